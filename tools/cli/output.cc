#include "tools/cli/output.h"

#include <llvm/ADT/STLExtras.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/files.h"
#include "ir/strings.h"

namespace seamline {

void AddOutputFlags(Command& command, OutputFlags& flags,
                    const std::vector<std::string>& extensions) {
  command.Group("Output");
  command.Flag("--json", flags.json, "Print JSON, and nothing else");
  command.Option("-o,--output", "FILE", flags.files,
                 "Write a file, by its extension: " + Join(extensions, " "));
}

Status CheckOutputs(const OutputFlags& flags, const std::vector<std::string>& extensions,
                    const std::vector<std::string>& inputs) {
  for (const std::string& file : flags.files) {
    if (!llvm::is_contained(extensions, Extension(file))) {
      return Fail("{}: the name must end in one of {}", file, Join(extensions, " "));
    }
    std::error_code error;
    const std::string folder = std::filesystem::path(file).parent_path().string();
    if (!folder.empty() && !file.ends_with('/') && !std::filesystem::is_directory(folder, error)) {
      return Fail("{}: cannot write: there is no folder {}", file, folder);
    }
    for (const std::string& input : inputs) SL_TRY(CheckNotOverwriting(input, file));
  }
  return {};
}

Status WriteOutputs(const OutputFlags& flags,
                    const std::function<Result<std::string>(std::string_view)>& render) {
  std::vector<std::string> contents;
  for (const std::string& file : flags.files) {
    Result<std::string> rendered = render(Extension(file));
    if (!rendered.ok()) return rendered.error().In(file);
    contents.push_back(*std::move(rendered));
  }
  for (size_t i = 0; i < contents.size(); ++i) {
    SL_TRY(WriteFileAtomically(flags.files[i], contents[i]));
  }
  return {};
}

void Warn(const std::string& message) {
  if (message.empty()) return;
  static_cast<void>(std::fputs(("seamline: warning: " + message + "\n").c_str(), stderr));
}

Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return Fail("cannot write to standard output: {}",
                Lowercase(std::generic_category().message(errno)));
  }
  return {};
}

}  // namespace seamline
