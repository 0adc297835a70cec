// From TFLite operators to the NPU's primitive commands, in the way that Vela lowers them.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "ir/module.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/program.h"
#include "targets/ethos/tensors.h"

namespace seamline::ethos {

// `order` is that of one subgraph. Command::op is the index of an OpId. An operator that the NPU
// has no lowering for, and that the user forced onto it, costs one elementwise pass.
Program Lower(const Flow& flow, llvm::ArrayRef<OpId> order, const Accelerator& npu,
              WeightProfiles& profiles);

}  // namespace seamline::ethos
