// Text for people: quoting, safe printing, sizes, and "did you mean".
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seamline {

// In double quotes, with \" \\ and \xNN for control characters and bytes that are not UTF-8.
std::string Quote(std::string_view text);

// Valid UTF-8 with control and direction-changing characters spelt \xNN. Everything that came from
// a file passes through here on its way to a terminal or a picture.
std::string Printable(std::string_view text);

// The shortest text that reads back as the same double, and never as an integer: "1.0", "inf".
std::string FormatExactDouble(double value);

// "512 B", "1.5 KiB", "12 MiB".
std::string FormatBytes(int64_t bytes);
// "16,657".
std::string FormatCount(int64_t count);
// "1 op", "3 ops"; give `plural` where adding an s is wrong.
std::string Plural(int64_t count, std::string_view noun, std::string_view plural = {});

std::string Lowercase(std::string_view text);
std::string Join(llvm::ArrayRef<std::string> parts, std::string_view separator);
// The non-empty pieces between separators, without the spaces around them.
std::vector<std::string> Split(std::string_view text, char separator);
// The whole of `text` as a number, whatever the locale.
std::optional<int64_t> ParseInt(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);

// Equal for equal texts on every machine and in every release. Not for secrets.
uint64_t StableHash(std::string_view text);

// "; did you mean 'conv'?" if a candidate is a likely misspelling of `word`, else "".
std::string DidYouMean(std::string_view word, llvm::ArrayRef<std::string> candidates);

// "file:line:column: message", then the line with a caret under the byte at `offset`.
std::string PointAt(std::string_view file, std::string_view text, size_t offset,
                    std::string_view message);

}  // namespace seamline
