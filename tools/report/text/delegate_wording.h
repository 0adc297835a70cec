// Words for the delegates that a file names, and for the lines of source that ops came from.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <string>

#include "ir/delegates.h"
#include "passes/plan/plan.h"

namespace seamline {

// "2 CoreMLBackend calls, 3 fallback kernels". Needs Plan::delegates.
std::string SplitText(const Plan& plan);
// "data 3.1 KiB, command 1.2 KiB, scratch 6 KiB".
std::string DelegateSizesText(const Delegate& delegate);
// "5 ops: 3 aten.relu.default, ...", the commonest first.
std::string DelegatedOpsText(const Delegate& delegate);

// "model.py:41, model.py:52 and 2 more", without folders; empty if no op has a line.
std::string SourceLinesText(const Plan& plan, llvm::ArrayRef<int32_t> ops);
// "model.py:41 (encoder.0)": the lines and the modules, as far as they are known.
std::string OriginText(const Plan& plan, llvm::ArrayRef<int32_t> ops);

}  // namespace seamline
