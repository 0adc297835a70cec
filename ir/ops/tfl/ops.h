// The `tfl` dialect: TFLite's builtin operators under their own names, as in "tfl.CONV_2D".
//
// Operands that carry the data being computed on are called x, y, condition, indices or xs. A model
// states every result type, so the table infers none.
#pragma once

#include <cstdint>
#include <span>

#include "ir/ops/op_info.h"

namespace seamline {

std::span<const OpInfo> TflOps();

namespace tfl {

// "tfl.BUILTIN_300" for a code that is newer than the table.
Symbol BuiltinType(int32_t code);

}  // namespace tfl
}  // namespace seamline
