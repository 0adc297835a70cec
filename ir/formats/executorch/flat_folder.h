// A folder as a Core ML delegate stores it: the files end to end, and then a JSON index whose bytes
// are in reverse.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline::executorch {

inline constexpr size_t kMaxFolderIndexBytes = size_t{1} << 20;
inline constexpr size_t kMaxFolderPathBytes = 1024;

class FlatFolder {
 public:
  // Refuses a name that is no single part of a path, and an entry that is listed twice, as in a
  // cycle. Nothing is ever written to disk, or looked for there.
  static Result<FlatFolder> Read(std::string_view bytes);

  // `path` is as in "model.mlpackage/Manifest.json". The view is into `bytes`.
  std::optional<std::string_view> Find(std::string_view path) const;
  size_t index_bytes() const { return index_bytes_; }

 private:
  std::map<std::string, std::string_view, std::less<>> files_;
  size_t index_bytes_ = 0;
};

}  // namespace seamline::executorch
