// Imports an ExecuTorch program (.pte). Each method becomes a function whose ops are its kernel and
// delegate calls, in the "et" dialect; ir/delegates.h says how the delegates are kept.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ir/module.h"
#include "ir/support/files.h"
#include "ir/support/result.h"

namespace seamline::executorch {

inline constexpr std::string_view kFormat = "executorch";

inline constexpr std::string_view kCoreMlBackend = "CoreMLBackend";
inline constexpr std::string_view kEthosUBackend = "EthosUBackend";
inline constexpr std::string_view kXnnpackBackend = "XnnpackBackend";

// Lists. A method has the first two, and the module the last, each as "NAME = VALUE".
inline constexpr std::string_view kArenasAttribute = "arenas";
inline constexpr std::string_view kKernelsAttribute = "kernels";
inline constexpr std::string_view kConstantMethodsAttribute = "constant_methods";

bool LooksLikeProgram(std::string_view bytes);

// With the path of its `etrecord`, ops get their source, and a delegate whose graph is not in the
// file gives way to the ops that it took. An error about the record names it.
Result<Module> Import(std::shared_ptr<const MappedFile> file, const std::string& etrecord = {});

}  // namespace seamline::executorch
