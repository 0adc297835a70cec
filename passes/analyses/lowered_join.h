// A record of the ops that a model is lowered to, as ONNX Runtime's log of Core ML's placement is.
#pragma once

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "passes/target/record.h"
#include "passes/target/target.h"

namespace seamline {

// The record in terms of the model's own ops, each on the device of its costliest part. It is given
// back as it is unless the target lowers the model to the record's dialect, and the ops then align.
Result<Record> InSourceOps(Record record, const Module& module, const Target& target,
                           const PlanOptions& options);

}  // namespace seamline
