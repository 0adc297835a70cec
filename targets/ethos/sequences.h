// Operators that the NPU has no command for, and runs as a sequence of others.
#pragma once

#include "ir/ops/op_view.h"
#include "targets/ethos/builder.h"

namespace seamline::ethos {

// Each takes the places of the op's input `x` and of its first result.
void LowerSoftmax(ProgramBuilder& builder, const Access& in, const Access& out);
void LowerReduction(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out);
void LowerResize(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out);
void LowerPrelu(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out);
void LowerSquaredDifference(ProgramBuilder& builder, const OpView& op, const Access& in,
                            const Access& out);
void LowerLstm(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out);
// BATCH_MATMUL, and FULLY_CONNECTED with computed weights.
void LowerMatmul(ProgramBuilder& builder, const OpView& op, const Access& in, const Access& out);
void LowerTranspose(ProgramBuilder& builder, const Access& in, const Access& out);

}  // namespace seamline::ethos
