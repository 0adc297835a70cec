// Reading JSON that other programs and people wrote: tolerant of what surrounds it, strict about
// what it says.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

// Whether some line of `text` opens a JSON object, or a list of objects.
bool HoldsJson(std::string_view text);

// The document in `text`, without the log lines above and below it. Objects that follow each
// other, as in JSON Lines, become a list. An error names the line and never quotes the text.
Result<nlohmann::json> ParseJsonInput(std::string_view text);
// A file that holds one document and nothing else. Its path opens any message.
Result<nlohmann::json> ReadJsonFile(const std::string& path);

// For files that people write or edit: one document and nothing else but comments, with no key
// given twice. An error does not name the file.
Result<nlohmann::json> ParseStrictJson(std::string_view text);

// The first of `keys` that `object` has and that is not null; else a null value. `object` may be
// anything, so calls can be chained.
const nlohmann::json& Member(const nlohmann::json& object,
                             std::initializer_list<std::string_view> keys);
const nlohmann::json& Member(const nlohmann::json& object, std::string_view key);

// `otherwise`, or null, if the value is of another type.
std::string TextOf(const nlohmann::json& value, std::string_view otherwise = {});
std::optional<double> NumberOf(const nlohmann::json& value);  // finite; "0.5" counts too
std::optional<int64_t> CountOf(const nlohmann::json& value);  // whole, from 0 to 2^53

// An error if the document states a "schema" that this build does not read.
Status CheckSchema(const nlohmann::json& document);

}  // namespace seamline
