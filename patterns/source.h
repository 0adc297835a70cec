// The text of a rule file, places in it, and diagnostics that point at them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline::rules {

struct SourceFile {
  std::string name;
  std::string text;
};

// A range of bytes in a file, which must outlive it.
struct Span {
  Span() = default;
  // Offsets fit, by kMaxTextBytes.
  Span(const SourceFile* in, size_t from, size_t to)
      : file(in), begin(static_cast<uint32_t>(from)), end(static_cast<uint32_t>(to)) {}

  std::string_view text() const {
    return file != nullptr ? std::string_view(file->text.data() + begin, end - begin) : "";
  }
  // The text on one line, shortened if it is long.
  std::string Excerpt() const;
  // As in "ane.rules:12".
  std::string Location() const;

  const SourceFile* file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;
};

// Keeps the first error in a file. Later ones are usually its echoes.
class Diagnostics {
 public:
  void Report(Span span, std::string_view message);
  bool failed() const { return error_.has_value(); }
  Status status() const { return error_ ? Status(*error_) : Status(); }

 private:
  std::optional<Error> error_;
};

}  // namespace seamline::rules
