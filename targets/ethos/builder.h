// Assembles a Program: the buffers that values live in, and commands of the common forms.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/model/program.h"
#include "targets/ethos/tensors.h"

namespace seamline::ethos {

// The last three axes, with all others folded into the height. An unknown size counts as 1.
Extent ExtentOf(llvm::ArrayRef<int64_t> dims);

class ProgramBuilder {
 public:
  ProgramBuilder(const Flow& flow, const Accelerator& npu, WeightProfiles& profiles)
      : flow_(flow), npu_(npu), profiles_(profiles) {}

  const Flow& flow() const { return flow_; }
  const Accelerator& npu() const { return npu_; }
  // Commands are charged to `op` from here on, and run `repeats` times.
  void Begin(OpId op, int64_t repeats = 1);

  // Where the value is. It gets a buffer of its own unless it has been bound.
  Access At(ValueId value);
  void Bind(ValueId value, const Access& place);
  bool IsBound(ValueId value) const { return places_.count(value.index) != 0; }
  Buffer& buffer(const Access& access) { return program_.buffers[access.buffer]; }
  Access Temporary(const Extent& extent, int64_t element_bytes);
  // One of the compiler's own making, such as zeros.
  Access Constant(const Extent& extent, int64_t element_bytes);
  // A temporary with the extent and element size of `other`.
  Access Like(const Access& other) { return Temporary(other.extent, buffer(other).element_bytes); }

  // Indices for Command::weights.
  int Weights(ValueId value);
  int PartOfWeights(ValueId value);  // Stored apart from any other part.
  int UniformWeights();

  // The reference is good until the next command is added.
  Command& Add(Unit unit, llvm::ArrayRef<Access> inputs, llvm::ArrayRef<Access> outputs);
  Command& Copy(const Access& input, const Access& output);
  // A copy through an activation, which merges into the command before it if it can.
  void Activate(const Access& input, const Access& output, OutputWork activation,
                int64_t table_bytes);
  // Returns `output`. The element sizes refine `work`.
  Access Elementwise(OutputWork work, llvm::ArrayRef<Access> inputs, const Access& output);
  // As Elementwise, with a scalar constant as the second input.
  Access WithScalar(OutputWork work, const Access& input, const Access& output);

  // Gives the last command an activation, if the current op has made any.
  void FinishWith(OutputWork activation);

  Program Finish() &&;

 private:
  const Flow& flow_;
  const Accelerator& npu_;
  WeightProfiles& profiles_;
  Program program_;
  llvm::DenseMap<uint32_t, Access> places_;
  llvm::DenseMap<uint32_t, int> weights_;
  std::map<int64_t, Access> fills_;  // By size.
  std::map<std::vector<double>, int> scalings_;
  int scaling_ = 0;
  OpId op_;
  int64_t repeats_ = 1;
};

// The same place, seen with another extent; and a part of it.
inline Access Viewed(Access access, const Extent& extent) {
  access.extent = extent;
  return access;
}
inline Access Part(const Access& access, const Extent& extent) {
  return {access.buffer, extent, access.partial || extent.volume() != access.extent.volume()};
}

}  // namespace seamline::ethos
