// The ops of Core ML's Model Intermediate Language, iOS 15 to iOS 26.
//
// One entry serves every opset, so it lists the parameters of them all. A parameter has a default
// here only if every opset that has the op has the parameter: a writer may spell defaults out.
#pragma once

#include <span>

#include "ir/ops/op_info.h"

namespace seamline::mil {

std::span<const OpInfo> Ops();

}  // namespace seamline::mil
