#include "ir/support/json.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

using nlohmann::json;

constexpr std::string_view kSpace = " \t\n";
constexpr size_t kNowhere = std::string_view::npos;

// A log line may well start with a bracket, but not with one of these pairs.
bool OpensJson(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  const size_t next = text.find_first_not_of(kSpace, 1);
  if (next == kNowhere) return true;
  return std::string_view(text[0] == '{' ? "\"}" : "{]").find(text[next]) != kNowhere;
}

size_t FindJson(std::string_view text, size_t from) {
  while ((from = text.find_first_not_of(kSpace, from)) != kNowhere) {
    if (OpensJson(text.substr(from))) return from;
    from = text.find('\n', from);
  }
  return kNowhere;
}

Error SyntaxError(std::string_view text, size_t offset) {
  if (offset >= text.size()) return Fail("the JSON stops short; is the file truncated?");
  const std::string_view before = text.substr(0, offset);
  return Fail("line {}, column {}: this is not valid JSON", std::ranges::count(before, '\n') + 1,
              offset - (before.rfind('\n') + 1) + 1);
}

}  // namespace

bool HoldsJson(std::string_view text) { return FindJson(text, 0) != kNowhere; }

Result<json> ParseJsonInput(std::string_view text) {
  size_t start = FindJson(text, 0);
  if (start == kNowhere) return Fail("expected a JSON object");
  std::istringstream stream{std::string(text)};
  json documents = json::array();
  while (start != kNowhere) {
    stream.seekg(static_cast<std::streamoff>(start));
    try {
      stream >> documents.emplace_back();
    } catch (const json::parse_error& error) {
      return SyntaxError(text, start + error.byte - 1);
    } catch (const json::exception&) {
      return Fail("a number in the JSON is out of range");
    }
    const size_t end = text.find_first_not_of(kSpace, static_cast<size_t>(stream.tellg()));
    // What follows a list's element means that the start of the document is missing.
    if (end != kNowhere && std::string_view(",]}").find(text[end]) != kNowhere) {
      return SyntaxError(text, end);
    }
    start = FindJson(text, end);
  }
  if (documents.size() == 1) return std::move(documents[0]);
  return documents;
}

Result<json> ParseStrictJson(std::string_view text) {
  std::vector<std::set<std::string>> open;  // the keys of each object that has begun
  std::optional<std::string> repeated;
  const auto watch = [&](int /*depth*/, json::parse_event_t event, const json& value) {
    if (event == json::parse_event_t::object_start) open.emplace_back();
    if (event == json::parse_event_t::object_end) open.pop_back();
    if (event == json::parse_event_t::key && !open.back().insert(TextOf(value)).second) {
      repeated = repeated.value_or(TextOf(value));
    }
    return true;
  };
  try {
    json document = json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    if (repeated) return Fail("the key {} is given twice", Quote(*repeated));
    return document;
  } catch (const json::parse_error& error) {
    return SyntaxError(text, error.byte - 1);
  } catch (const json::exception&) {
    return Fail("a number in the JSON is out of range");
  }
}

Result<json> ReadJsonFile(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  try {
    return json::parse(text);
  } catch (const json::parse_error& error) {
    const size_t offset = std::min(error.byte > 0 ? error.byte - 1 : 0, text.size());
    return Error{PointAt(path, text, offset, "this is not valid JSON")};
  } catch (const json::exception&) {
    return Fail("{}: has a number that is out of range", path);
  }
}

const json& Member(const json& object, std::initializer_list<std::string_view> keys) {
  static const json null;
  for (const std::string_view key : keys) {
    const auto found = object.find(key);
    if (found != object.end() && !found->is_null()) return *found;
  }
  return null;
}

const json& Member(const json& object, std::string_view key) { return Member(object, {key}); }

std::string TextOf(const json& value, std::string_view otherwise) {
  return value.is_string() ? value.get<std::string>() : std::string(otherwise);
}

std::optional<double> NumberOf(const json& value) {
  const std::optional<double> number =
      value.is_number() ? value.get<double>() : ParseDouble(TextOf(value));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> CountOf(const json& value) {
  const std::optional<double> number = NumberOf(value);
  if (!number || *number < 0 || *number > 0x1p53 || *number != std::floor(*number)) return {};
  return static_cast<int64_t>(*number);
}

Status CheckSchema(const json& document) {
  const std::optional<int64_t> schema = CountOf(Member(document, "schema"));
  if (schema.value_or(1) == 1) return {};
  return Fail("it has schema {}, and this version of Seamline reads schema 1", *schema);
}

}  // namespace seamline
