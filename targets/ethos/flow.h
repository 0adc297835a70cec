// What Vela makes of a subgraph once each operator has its device: which operators disappear, and
// which the NPU does in passing.
#pragma once

#include <cstdint>

#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/uses.h"

namespace seamline::ethos {

enum class Fate : uint8_t {
  kDropped,  // Nothing needs its results.
  kHost,     // Passed through: it runs on the CPU, or was compiled before.
  kNpu,
};

// An `ethos-u` operator: the result of an earlier compilation.
bool IsPrecompiled(const OpView& op);

// The number in the function's "subgraph" attribute, else its position.
int64_t SubgraphNumber(const Module& module, FunctionId function);

bool SameQuantization(const Value& a, const Value& b);

// A constant whose values the model holds.
bool HasData(const Module& module, ValueId value);

Fate RunningFate(const OpView& op, bool on_npu);
// Drops what reaches no output, given the ops that the NPU takes.
IdMap<OpId, Fate> FindFates(const Module& module, const IdMap<OpId, bool>& on_npu);

class Flow {
 public:
  // The module must outlive the flow.
  Flow(const Module& module, IdMap<OpId, Fate> fates);

  const Module& module() const { return module_; }
  const Uses& uses() const { return uses_; }
  Fate fate(OpId op) const { return fates_[op]; }
  // Whether the op needs no work of its own, since its readers can use its input directly: most
  // reshapes and slices, and padding that a convolution takes over.
  bool is_view(OpId op) const { return views_[op]; }
  // Whether the readers of this result of a slicing op read the op's input instead.
  bool IsWindow(ValueId result) const;
  // Whether `reader` pads its input itself, in place of the PAD before it.
  bool AbsorbsPadding(OpId pad, OpId reader) const;
  // Whether this input of a concatenation or a PAD is written straight into that op's result.
  bool IsWrittenInPlace(ValueId part) const;
  // Whether the CPU or the caller reads the value.
  bool Leaves(ValueId value) const;

 private:
  bool IsRemovedReshape(const OpView& op) const;
  bool IsView(const OpView& op) const;

  const Module& module_;
  Uses uses_;
  IdMap<OpId, Fate> fates_;
  IdMap<OpId, bool> views_;
  IdMap<ValueId, bool> from_outside_;  // Is, or is a reshape of, data that the NPU did not make.
};

}  // namespace seamline::ethos
