// Pipes as inputs: `<(git show main:baseline.json)`, /dev/stdin, or a named pipe.
//
// A pipe can be read only once, and readers open a file as often as they like. So its first reader
// copies it into a nameless temporary file, which then stands in for it.
#pragma once

#include <string>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

// While it lives, a pipe whose path ends one of `words` may be read, from any thread. No other may:
// one that lies inside a model's package would have its reader wait for ever. Only the first of
// several that live at one time counts.
class PipeInputs {
 public:
  explicit PipeInputs(std::vector<std::string> words);
  PipeInputs(const PipeInputs&) = delete;
  PipeInputs& operator=(const PipeInputs&) = delete;
  ~PipeInputs();

 private:
  bool is_first_ = false;
};

// A new descriptor of what the file or pipe holds, which the caller closes.
Result<int> OpenForReading(const std::string& path);

// The folder that the paths written in this file start from. For a pipe or standard input, which
// lie in none, that is the current one.
std::string FolderOf(const std::string& path);

}  // namespace seamline
