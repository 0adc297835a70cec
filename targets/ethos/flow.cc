#include "targets/ethos/flow.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace seamline::ethos {

bool IsPrecompiled(const OpView& op) {
  return op.type() == "tfl.CUSTOM" && op.String("custom_code") == "ethos-u";
}

int64_t SubgraphNumber(const Module& module, FunctionId function) {
  return module[function].attributes.Int("subgraph").value_or(function.index);
}

bool SameQuantization(const Value& a, const Value& b) {
  return a.quantization != nullptr && b.quantization != nullptr &&
         *a.quantization == *b.quantization;
}

bool HasData(const Module& module, ValueId value) {
  return value.valid() && module[value].is_constant() && module[value].constant->in_memory();
}

Fate RunningFate(const OpView& op, bool on_npu) {
  return on_npu && !IsPrecompiled(op) ? Fate::kNpu : Fate::kHost;
}

IdMap<OpId, Fate> FindFates(const Module& module, const IdMap<OpId, bool>& on_npu) {
  IdMap<OpId, Fate> fates(module.num_ops(), Fate::kDropped);
  const auto keep = [&](OpId op) {
    if (op.valid()) fates[op] = RunningFate({module, op}, on_npu[op]);
  };
  for (const FunctionId function : module.functions()) {
    const Block& body = module[module[function].body];
    for (const ValueId result : body.results) keep(module[result].producer);
    for (const OpId id : llvm::reverse(body.ops)) {
      const OpView op(module, id);
      if (op.op().results.empty()) keep(id);
      if (fates[id] == Fate::kDropped) continue;
      // The NPU takes a result's shape from its type, and knows a variable by its address. So
      // whatever computed that shape or the variable's handle is not needed.
      const bool only_data =
          fates[id] == Fate::kNpu && (op.kind() == OpKind::kReshape ||
                                      op.kind() == OpKind::kResize || op.kind() == OpKind::kState);
      for (const Operand& operand : op.op().operands) {
        // A SHAPE that Vela accepts becomes a constant.
        const OpId source = module[operand.value].producer;
        const bool folds = source.valid() && on_npu[source] && module[source].type == "tfl.SHAPE";
        if (!folds && (!only_data || operand.name == "x")) keep(source);
      }
    }
  }
  return fates;
}

Flow::Flow(const Module& module, IdMap<OpId, Fate> fates)
    : module_(module),
      uses_(module),
      fates_(std::move(fates)),
      views_(module.num_ops()),
      from_outside_(module.num_values(), true) {
  for (const FunctionId function : module.functions()) {
    for (const OpId id : module[module[function].body].ops) {
      if (fates_[id] != Fate::kNpu) continue;
      const OpView op(module, id);
      views_[id] = IsView(op);
      const bool aliases =
          views_[id] && op.kind() == OpKind::kReshape && from_outside_[op.Input("x")];
      for (const ValueId result : op.op().results) {
        from_outside_[result] = aliases || uses_.is_returned(result);
      }
    }
  }
}

bool Flow::Leaves(ValueId value) const {
  return uses_.is_returned(value) ||
         llvm::any_of(uses_.users(value), [&](OpId user) { return fates_[user] == Fate::kHost; });
}

// Something has to write a tensor that leaves the NPU, and one buffer cannot have two shapes.
bool Flow::IsRemovedReshape(const OpView& op) const {
  const ValueId input = op.Input("x");
  // A run of reshapes counts as one.
  constexpr int kLongestRun = 8;
  ValueId end = op.op().results[0];
  for (int step = 0; step < kLongestRun && !Leaves(end) && uses_.users(end).size() == 1; ++step) {
    const OpView next(module_, uses_.users(end)[0]);
    if (next.kind() != OpKind::kReshape || next.op().results.empty()) break;
    end = next.op().results[0];
  }
  const bool shared = uses_.users(input).size() > 1 && op.TypeOf(input).dims != op.TypeOf(end).dims;
  return !shared && !(from_outside_[input] && Leaves(end));
}

bool Flow::IsWindow(ValueId result) const {
  return !Leaves(result) && llvm::none_of(uses_.users(result), [&](OpId user) {
    const OpKind kind = OpView(module_, user).kind();
    return kind == OpKind::kTranspose || kind == OpKind::kTile || kind == OpKind::kGather ||
           kind == OpKind::kScatter || kind == OpKind::kSlice;
  });
}

bool Flow::IsWrittenInPlace(ValueId part) const {
  const OpId producer = module_[part].producer;
  if (!producer.valid() || fates_[producer] != Fate::kNpu || Leaves(part) ||
      uses_.users(part).size() != 1) {
    return false;
  }
  const Op& joiner = module_[uses_.users(part)[0]];
  const OpKind kind = OpView(module_, producer).kind();
  return (kind < OpKind::kReshape || kind == OpKind::kResize) && !joiner.results.empty() &&
         module_[part].type.rank() == module_[joiner.results[0]].type.rank() &&
         llvm::count_if(joiner.operands, [&](const Operand& in) { return in.value == part; }) ==
             1 &&
         SameQuantization(module_[part], module_[joiner.results[0]]);
}

bool Flow::AbsorbsPadding(OpId pad_id, OpId reader_id) const {
  const OpView pad(module_, pad_id);
  const OpView reader(module_, reader_id);
  if (pad.type() != "tfl.PAD" || fates_[pad_id] != Fate::kNpu || fates_[reader_id] != Fate::kNpu ||
      reader.kind() != OpKind::kConv || !pad.Input("x").valid() || pad.op().results.size() != 1 ||
      reader.Input("x") != pad.op().results[0] ||
      !SameQuantization(module_[pad.Input("x")], module_[pad.op().results[0]])) {
    return false;
  }
  const std::vector<int64_t> sides = pad.Ints("paddings").value_or(std::vector<int64_t>());
  const std::vector<int64_t> dilations = reader.Ints("dilations").value_or(std::vector<int64_t>());
  const Dims& filter = reader.InputType("weight").dims;
  if (sides.size() != 8 || filter.size() != 4 || dilations.size() != 2) return false;
  const bool pads_itself = reader.String("padding") == "SAME" && (filter[1] > 1 || filter[2] > 1);
  const auto within_kernel = [&](size_t axis) {
    return std::max(sides[2 * axis], sides[2 * axis + 1]) <=
           MultiplyDims(filter[axis] - 1, dilations[axis - 1]);
  };
  return !pads_itself && (sides[0] | sides[1] | sides[6] | sides[7]) == 0 && within_kernel(1) &&
         within_kernel(2);
}

bool Flow::IsView(const OpView& op) const {
  const auto& results = op.op().results;
  if (results.empty() || !op.Input("x").valid()) return false;
  switch (op.kind()) {
    case OpKind::kReshape:
      return IsRemovedReshape(op);
    case OpKind::kSlice:
      return llvm::all_of(results, [&](ValueId result) { return IsWindow(result); });
    case OpKind::kPad:
      return !uses_.is_returned(results[0]) &&
             llvm::all_of(uses_.users(results[0]),
                          [&](OpId user) { return AbsorbsPadding(op.id(), user); });
    case OpKind::kTranspose:
      // The two ends of a dilated convolution.
      return op.Has("block_shape");
    default:
      return false;
  }
}

}  // namespace seamline::ethos
