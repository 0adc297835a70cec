#include "ir/support/embedded.h"

namespace seamline {

std::optional<std::string_view> FindEmbeddedFile(std::string_view path) {
  for (const EmbeddedFile& file : AllEmbeddedFiles()) {
    if (file.path == path) return file.text;
  }
  return std::nullopt;
}

std::vector<EmbeddedFile> EmbeddedFilesUnder(std::string_view prefix) {
  std::vector<EmbeddedFile> files;
  for (const EmbeddedFile& file : AllEmbeddedFiles()) {
    if (file.path.starts_with(prefix)) files.push_back(file);
  }
  return files;
}

}  // namespace seamline
