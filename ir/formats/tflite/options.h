// The options of a TFLite operator as attributes.
#pragma once

#include "ir/attribute.h"
#include "ir/support/result.h"

namespace seamline::tflite {

namespace wire {
struct Operator;
}  // namespace wire

// Leaves out the options of operators that no target looks into.
Result<Attributes> ReadOptions(const wire::Operator& op);

}  // namespace seamline::tflite
