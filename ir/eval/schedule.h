// What is settled about a function before it runs: that it can run, when each tensor is freed, and
// how much memory that takes.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::eval {

enum class Precision : uint8_t {
  kModel,  // each op's result is rounded to the type that the model declares
  kFp32,   // fp16 and bf16 are read as fp32
};

DType Effective(DType declared, Precision precision);

struct Schedule {
  // The values that no op needs after this one.
  IdMap<OpId, llvm::SmallVector<ValueId, 2>> freed_after;
  // A compressed weight, which is expanded when an op needs it and not where it stands.
  IdMap<OpId, bool> on_demand;
};

// Fails, naming them all, if there are op types without an evaluator; or if a weight is missing.
Result<Schedule> MakeSchedule(const Module& module, FunctionId function);

// The most bytes that tensors hold at one time, by their types; one of unknown size counts nothing.
// Weights in a file do not count, since the system can drop their pages.
int64_t PeakBytes(const Module& module, FunctionId function, const Schedule& schedule,
                  Precision precision);

// The least of the machine's memory, the container's and the process's limit.
int64_t MemoryLimit();

}  // namespace seamline::eval
