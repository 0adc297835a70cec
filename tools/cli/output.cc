#include "tools/cli/output.h"

#include <llvm/ADT/STLExtras.h>

#include <cerrno>
#include <cstdio>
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

Result<std::vector<Output>> ResolveOutputs(const std::vector<std::string>& files,
                                           const std::vector<std::string>& extensions,
                                           const std::vector<std::string>& inputs) {
  std::vector<Output> outputs;
  for (const std::string& file : files) {
    if (!llvm::is_contained(extensions, Extension(file))) {
      return Fail("{}: the name must end in one of {}", file, Join(extensions, " "));
    }
    const auto resolve = Extension(file) == ".mlpackage" ? Output::Folder : Output::File;
    SL_ASSIGN(Output output, resolve(file, inputs));
    outputs.push_back(std::move(output));
  }
  return outputs;
}

Status WriteOutputs(const std::vector<Output>& outputs,
                    const std::function<Result<std::string>(std::string_view)>& render) {
  std::vector<std::string> contents;
  for (const Output& output : outputs) {
    Result<std::string> rendered = render(Extension(output.name()));
    if (!rendered.ok()) return rendered.error().In(output.name());
    contents.push_back(*std::move(rendered));
  }
  for (size_t i = 0; i < contents.size(); ++i) SL_TRY(outputs[i].Write(contents[i]));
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
