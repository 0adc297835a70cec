// Data files built into the program: every .rules, .json and .slir file under targets/, and every
// file in an assets/ folder under tools/. They go by their paths in the source tree.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace seamline {

struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

// Sorted by path. The build generates the definition.
std::span<const EmbeddedFile> AllEmbeddedFiles();

std::optional<std::string_view> FindEmbeddedFile(std::string_view path);
// The files whose paths start with `prefix`, sorted by path.
std::vector<EmbeddedFile> EmbeddedFilesUnder(std::string_view prefix);

}  // namespace seamline
