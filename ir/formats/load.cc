#include "ir/formats/load.h"

#include "ir/files.h"
#include "ir/formats/text/parser.h"

namespace seamline {

Result<Module> LoadModel(const std::string& path) {
  SL_ASSIGN(const auto file, MappedFile::Open(path));
  if (!LooksLikeTextIr(file->bytes())) return Fail("{}: is not a model that Seamline reads", path);
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  return ParseTextIr(text, path);
}

}  // namespace seamline
