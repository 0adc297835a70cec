// All that a rule can see of an op without looking at its neighbours. Networks repeat their layers,
// so what a rule says about one op is kept for all others with the same signature.
#pragma once

#include <string>

#include "ir/module.h"

namespace seamline::rules {

// Whether a signature holds this constant's values.
bool IsInSignature(const Tensor& tensor);

// The op's type and attributes; the types of its results; and for each operand its name, type,
// small values, the type of its producer, and any earlier operand that it repeats. False, for an op
// with too many operands to be worth it.
bool WriteSignature(const Module& module, OpId op, std::string& signature);

}  // namespace seamline::rules
