#include "tests/support/testing.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "ir/formats/text/parser.h"
#include "ir/support/files.h"
#include "ir/support/output.h"
#include "ir/support/strings.h"

namespace seamline {

Module Ir(std::string_view text) { return Ok(ParseTextIr(text, "test.slir")); }

OpId OpNamed(const Module& module, std::string_view output) {
  for (const FunctionId function : module.functions()) {
    for (const OpId op : module.Walk(module[function].body)) {
      for (const ValueId result : module[op].results) {
        if (module[result].name == output) return op;
      }
    }
  }
  throw std::runtime_error("no op defines " + std::string(output));
}

std::string OpTypes(const Module& module) {
  std::vector<std::string> types;
  for (const OpId op : module.Walk(module[module.default_function].body)) {
    types.emplace_back(module[op].type.base());
  }
  return Join(types, " ");
}

std::string SourcePath(std::string_view relative) {
  return SEAMLINE_SOURCE_DIR "/" + std::string(relative);
}

TempDir::TempDir() : path_((std::filesystem::temp_directory_path() / "seamline-XXXXXX").string()) {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Path(std::string_view name) const { return path_ + "/" + std::string(name); }

std::string TempDir::Write(std::string_view name, std::string_view bytes) const {
  std::string path = Path(name);
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  Ok(PutFile(path, bytes));
  return path;
}

}  // namespace seamline
