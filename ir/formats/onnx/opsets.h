// What differs between ONNX's opsets, as far as writing a new node needs it. The IR has one form of
// each op, and the file must have that of its own opset.
#pragma once

#include <cstdint>
#include <string_view>

namespace seamline::onnx {

// The first opset that has this op of the default domain.
int64_t FirstOpsetOf(std::string_view op_type);

// The name of the attribute that holds this parameter in `opset`; empty if it is an input there.
std::string_view AttributeForm(std::string_view op_type, std::string_view parameter, int64_t opset);

// Whether the input must be int64. The rule language's integers are int32.
bool NeedsInt64(std::string_view op_type, std::string_view parameter);

}  // namespace seamline::onnx
