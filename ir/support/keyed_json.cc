#include "ir/support/keyed_json.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

std::string PathOfMember(const std::string& outer, std::string_view key) {
  return outer.empty() ? std::string(key) : fmt::format("{}.{}", outer, key);
}

}  // namespace

struct KeyedJson::Content {
  nlohmann::json document;
  std::map<std::string, size_t> offsets;  // by path
};

// The library keeps no positions, but it reads a stream no further than it must. So at each event
// the stream stands just past the token.
KeyedJson::KeyedJson(std::string file, std::string text)
    : file_(std::move(file)), text_(std::move(text)), content_(std::make_unique<Content>()) {
  using Event = nlohmann::json::parse_event_t;
  constexpr size_t kDeepest = 16;
  struct Level {
    std::string path;
    int items = -1;  // so far, in a list
  };
  std::vector<Level> open;
  std::string path;
  std::istringstream stream(text_);
  const auto watch = [&](int /*depth*/, Event event, const nlohmann::json& value) {
    const auto end =
        static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    const size_t length = value.is_string() ? value.dump().size() : 1;
    const size_t start = end - std::min(end, length);
    if (event == Event::object_end || event == Event::array_end) {
      open.pop_back();
    } else if (event == Event::key) {
      path = PathOfMember(open.back().path, TextOf(value));
      if (!content_->offsets.emplace(path, start).second) {
        Complain(start, fmt::format("'{}' is given twice", path));
      }
    } else {
      if (!open.empty() && open.back().items >= 0) {
        path = fmt::format("{}[{}]", open.back().path, open.back().items++);
        content_->offsets.emplace(path, start);
      }
      if (event != Event::value) open.push_back({path, event == Event::array_start ? 0 : -1});
      if (open.size() > kDeepest) throw std::length_error("too deep");
    }
    return true;
  };
  try {
    content_->document =
        nlohmann::json::parse(stream, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::json::parse_error& error) {
    Complain(std::min(error.byte > 0 ? error.byte - 1 : 0, text_.size()),
             error.byte > text_.size() ? "the JSON stops short; is the file truncated?"
                                       : "this is not valid JSON");
  } catch (const nlohmann::json::exception&) {
    Complain(content_->offsets[path], fmt::format("'{}' has a number that is out of range", path));
  } catch (const std::length_error&) {
    Complain(content_->offsets[path], fmt::format("this nests deeper than {}", kDeepest));
  }
}

KeyedJson::~KeyedJson() = default;

JsonKey KeyedJson::root() {
  return {*this, content_->document, "", std::min(text_.find('{'), text_.size())};
}

void KeyedJson::Complain(size_t offset, std::string_view message) {
  if (!error_) error_ = Error{PointAt(file_, text_, offset, message)};
}

JsonKey::JsonKey(KeyedJson& file, const nlohmann::json& value, std::string path,
                 size_t outer_offset)
    : file_(&file), value_(&value), path_(std::move(path)), offset_(outer_offset) {
  const auto own = file.content_->offsets.find(path_);
  if (own != file.content_->offsets.end()) offset_ = own->second;
}

bool JsonKey::present() const { return !value_->is_null(); }

void JsonKey::Require(bool holds, std::string_view problem) const {
  if (holds) return;
  const std::string subject = path_.empty() ? "the document" : fmt::format("'{}'", path_);
  file_->Complain(offset_, fmt::format("{} {}", subject, problem));
}

JsonKey JsonKey::operator[](std::string_view key) const {
  return {*file_, Member(*value_, key), PathOfMember(path_, key), offset_};
}

std::vector<JsonKey> JsonKey::Items() const {
  if (value_->is_string()) return {*this};
  Require(!present() || value_->is_array(), "must be a list");
  std::vector<JsonKey> items;
  for (size_t i = 0; value_->is_array() && i < value_->size(); ++i) {
    items.push_back({*file_, (*value_)[i], fmt::format("{}[{}]", path_, i), offset_});
  }
  return items;
}

std::vector<std::pair<std::string, JsonKey>> JsonKey::Members() const {
  Require(value_->is_object() || (!present() && !path_.empty()), "must be an object");
  std::vector<std::pair<std::string, JsonKey>> members;
  if (!value_->is_object()) return members;
  for (const auto& item : value_->items()) members.emplace_back(item.key(), (*this)[item.key()]);
  return members;
}

void JsonKey::Allow(const std::vector<std::string>& keys) const {
  for (const auto& [name, member] : Members()) {
    if (llvm::is_contained(keys, name)) continue;
    const std::string hint = DidYouMean(name, keys);
    file_->Complain(member.offset_,
                    fmt::format("unknown key '{}'{}", member.path_,
                                hint.empty() ? "; there are " + Join(keys, ", ") : hint));
  }
}

std::string JsonKey::Text(const std::optional<std::string>& otherwise) const {
  if (!present() && otherwise) return *otherwise;
  Require(present(), "is missing");
  Require(value_->is_string(), "must be a string");
  return TextOf(*value_);
}

double JsonKey::Number(std::optional<double> otherwise) const {
  if (!present() && otherwise) return *otherwise;
  Require(present(), "is missing");
  const std::optional<double> number = NumberOf(*value_);
  Require(number.has_value(), "must be a number, as in 1500 or 0.25");
  return number.value_or(1);
}

bool JsonKey::Flag(bool otherwise) const {
  Require(!present() || value_->is_boolean(), "must be true or false");
  return value_->is_boolean() ? value_->get<bool>() : otherwise;
}

size_t JsonKey::Choice(const std::vector<std::string>& words,
                       std::optional<size_t> otherwise) const {
  if (!present() && otherwise) return *otherwise;
  const std::string word = Text();
  const auto found = llvm::find(words, word);
  if (found != words.end()) return found - words.begin();
  const std::string hint = DidYouMean(word, words);
  Require(false, fmt::format("is '{}', which is none of {}{}", word, Join(words, ", "), hint));
  return 0;
}

}  // namespace seamline
