#include "patterns/source.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "ir/support/strings.h"

namespace seamline::rules {

std::string Span::Excerpt() const {
  constexpr size_t kLongest = 100;
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(llvm::StringRef(file->text).slice(begin, end), words);
  const std::string line = llvm::join(words, " ");
  return line.size() <= kLongest ? line : line.substr(0, line.rfind(' ', kLongest)) + " ...";
}

std::string Span::Location() const {
  const std::string_view before = std::string_view(file->text).substr(0, begin);
  // Every rule asks at start-up, and searching is several times quicker than counting.
  size_t line = 1;
  for (size_t at = before.find('\n'); at != std::string_view::npos; at = before.find('\n', at + 1))
    ++line;
  return fmt::format("{}:{}", file->name, line);
}

void Diagnostics::Report(Span span, std::string_view message) {
  if (!failed()) error_ = Error{PointAt(span.file->name, span.file->text, span.begin, message)};
}

}  // namespace seamline::rules
