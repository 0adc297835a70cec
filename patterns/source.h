// The text of a rule file, places in it, and diagnostics that point at them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "ir/result.h"

namespace seamline::rules {

struct SourceFile {
  std::string name;
  std::string text;
};

// A range of bytes in a file, which must outlive it.
struct Span {
  // The text on one line, shortened if it is long.
  std::string Excerpt() const;
  // As in "ane.rules:12".
  std::string Location() const;

  const SourceFile* file = nullptr;
  size_t begin = 0;
  size_t end = 0;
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
