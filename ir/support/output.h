// Writing where the user asks, without losing anything of theirs.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "ir/support/result.h"

namespace seamline {

// A path that may be written. It is resolved once, so the guard and the writer mean the same place.
// Resolve it before the work, so that a slip costs no time.
//
// No output may be, hold or lie in one of `inputs` or the package around it, nor lie in any other
// Core ML bundle. A symbolic link is followed and stays a link, and what is replaced keeps its
// mode.
class Output {
 public:
  // A file that is there already is replaced: the user has named it.
  static Result<Output> File(const std::string& name, llvm::ArrayRef<std::string> inputs);
  // A folder that is there already must be empty, or hold only what its receipt vouches for.
  static Result<Output> Folder(const std::string& name, llvm::ArrayRef<std::string> inputs);

  // As the user typed it, for messages.
  const std::string& name() const { return name_; }
  bool IsSamePlace(const Output& other) const { return path_ == other.path_; }

  // With each, a reader sees the old content or the whole new one, and after Ctrl-C or an error
  // nothing has changed. `fill` is given an empty folder.
  Status Write(std::string_view bytes) const;
  // As Write, of the pieces that `make` gives to its sink.
  using Sink = std::function<void(std::string_view)>;
  Status Stream(const std::function<Status(const Sink&)>& make) const;
  Status Fill(const std::function<Status(const std::string& folder)>& fill) const;

 private:
  Output(std::string name, std::string path) : name_(std::move(name)), path_(std::move(path)) {}

  std::string name_;
  std::string path_;  // absolute, with no link in it
};

// Writes one file of a folder that Output::Fill has given.
Status PutFile(const std::string& path, std::string_view bytes);

}  // namespace seamline
