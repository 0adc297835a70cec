// The parameters that an op leaves to their defaults. Core ML's own converter always spells them
// out, and the runtime requires many of them, so a written program has them too.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"

namespace seamline::coreml {

// `opset` is "ios17" or the like.
std::vector<std::pair<std::string_view, Tensor>> OmittedParameters(const OpView& op,
                                                                   std::string_view opset);

}  // namespace seamline::coreml
