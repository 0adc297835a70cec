// Computing ONNX ops on constants: those that exporters use to work out shapes.
#pragma once

#include <string_view>

#include "ir/ops/op_info.h"

namespace seamline::onnx {

// For "Add" and so on; null if there is none.
decltype(OpInfo::evaluate) FindEvaluator(std::string_view name);

}  // namespace seamline::onnx
