// Where a command's results go: standard output, and files chosen by their extension.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/output.h"
#include "ir/result.h"
#include "tools/cli/command.h"

namespace seamline {

struct OutputFlags {
  bool json = false;
  std::vector<std::string> files;
};

// --json, and -o for `extensions`, such as {".svg", ".json"}.
void AddOutputFlags(Command& command, OutputFlags& flags,
                    const std::vector<std::string>& extensions);

// Fails if a file has none of `extensions`, or may not be written. A .mlpackage is a folder.
Result<std::vector<Output>> ResolveOutputs(const std::vector<std::string>& files,
                                           const std::vector<std::string>& extensions,
                                           const std::vector<std::string>& inputs);

// Renders every file, given its extension, and only then writes each.
Status WriteOutputs(const std::vector<Output>& outputs,
                    const std::function<Result<std::string>(std::string_view)>& render);

// A line on standard error, unless `message` is empty.
void Warn(const std::string& message);

// Writes to standard output, and reports a full disk.
Status Print(std::string_view text);

}  // namespace seamline
