// The "et" dialect: ExecuTorch's kernels under their own names, as in "et.aten::relu", and the
// calls of its delegates, as in "et.XnnpackBackend".
#pragma once

#include <span>

#include "ir/ops/op_info.h"

namespace seamline {

// A program stores no parameter's name, so a row names those that a rule or a count of work needs,
// as PyTorch's schemas do. An op without a row works all the same.
std::span<const OpInfo> ExecuTorchOps();

}  // namespace seamline
