// The onnx dialect. Parameters have the specification's names. One that moved from an attribute to
// an input, such as `axes`, reads the same either way through OpView.
#pragma once

#include <cstdint>
#include <span>

#include "ir/ops/op_info.h"
#include "ir/type.h"

namespace seamline::onnx {

std::span<const OpInfo> Ops();

// For a number of ONNX's TensorProto.DataType; kUnknown if the IR has no such type.
DType DTypeOf(int64_t data_type);

}  // namespace seamline::onnx
