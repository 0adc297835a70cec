// Finding a model, and the source that it was exported from, in the user's repository.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace seamline {

struct RepositoryLine {
  std::string path;  // from the root, with forward slashes
  int64_t line = 1;
};

class Repository {
 public:
  // Relative paths start from `folder`. The root is the nearest folder from there upwards that has
  // a .git, or else `folder` itself.
  explicit Repository(const std::filesystem::path& folder);

  // For a model outside the repository, only its name: the rest would differ from run to run.
  std::string PathOfModel(const std::string& model) const;

  // `location` is like "model.py:41". A path from another machine or folder is found by the longest
  // tail of it that exists here. Null for an installed package's file, or any other outside.
  std::optional<RepositoryLine> FindSource(std::string_view location,
                                           const std::string& model) const;

 private:
  std::optional<std::string> Inside(const std::filesystem::path& path) const;
  std::optional<std::string> FindTail(const std::filesystem::path& path,
                                      const std::string& model) const;

  std::filesystem::path folder_;
  std::filesystem::path root_;
};

}  // namespace seamline
