#include "targets/apple/latency/demand.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/ops/work.h"

namespace seamline::apple {
namespace {

using Role = Demand::Role;

// Chains of views and of decompression are short. The limit keeps a contrived one linear.
constexpr int kLongestChain = 8;

// `type` is a Type or a SharedType.
float BytesIn(const auto& type) { return static_cast<float>(type.bytes().value_or(0)); }

Traffic TrafficIn(const auto& type, float passes = 1) {
  return {passes * BytesIn(type), passes * static_cast<float>(type.elements().value_or(0))};
}

void operator+=(Traffic& sum, Traffic part) {
  sum.bytes += part.bytes;
  sum.elements += part.elements;
}

bool IsSliceUpdate(const OpView& op) { return op.type() == "mil.slice_update"; }

// Whether `value` is a state's own memory, or a part of it.
bool LiesInState(const Module& module, ValueId value) {
  for (int step = 0; step < kLongestChain && module[value].producer.valid(); ++step) {
    const OpView op(module, module[value].producer);
    if (op.kind() == OpKind::kState) return true;
    const bool is_view = op.kind() == OpKind::kReshape || op.kind() == OpKind::kSlice;
    if ((!is_view && !IsSliceUpdate(op)) || op.op().operands.empty()) return false;
    value = op.Input("x").valid() ? op.Input("x") : op.op().operands[0].value;
  }
  return false;
}

float StoredBytesOf(const Module& module, ValueId weight, int depth = 0) {
  const Value& value = module[weight];
  // A palette with sparse indices is the deepest that compression nests.
  if (!value.producer.valid() || depth > 2) return BytesIn(value.type);
  float bytes = 0;
  for (const Operand& operand : module[value.producer].operands) {
    bytes += StoredBytesOf(module, operand.value, depth + 1);
  }
  return std::min(bytes, BytesIn(value.type));
}

Role RoleOf(OpKind kind) {
  switch (kind) {
    case OpKind::kReshape:
    case OpKind::kSlice:
    case OpKind::kShape:
    case OpKind::kState:
    case OpKind::kControl:
      return Role::kView;
    case OpKind::kActivation:
    case OpKind::kUnary:
    case OpKind::kBinary:
    case OpKind::kCompare:
    case OpKind::kSelect:
    case OpKind::kCast:
    case OpKind::kQuantize:
      return Role::kElementwise;
    default:
      return Role::kKernel;
  }
}

void AddOperandsAndResults(const OpView& op, Demand& demand) {
  const Module& module = op.module();
  ValueId previous;
  for (const Operand& operand : op.op().operands) {
    if (std::exchange(previous, operand.value) == operand.value) continue;
    const SharedType type = module[operand.value].type;
    if (IsWeight(module, operand.value)) {
      demand.stored_bytes += StoredBytesOf(module, operand.value);
      if (demand.flops > 0) demand.expanded_bytes += 2 * TrafficIn(type).elements;
    } else if (LiesInState(module, operand.value)) {
      demand.state_bytes += BytesIn(type);
    } else {
      demand.activations += TrafficIn(type);
    }
  }
  for (const ValueId result : op.op().results) demand.activations += TrafficIn(module[result].type);
}

// The scores are written, normalised and read, as if the op were spelled out.
void AddAttentionScores(const OpView& op, Demand& demand) {
  const Type& query = op.InputType("query");
  const Type& key = op.InputType("key");
  if (!query.is_static() || !key.is_static() || query.rank() < 2 || key.rank() < 2) return;
  Type scores = query;
  scores.dims.back() = key.dims[key.rank() - 2];
  demand.activations += TrafficIn(scores, 4);
}

// The operand's producer, past reshapes, if nothing else needs what lies between.
OpId SoleProducer(const Graph& graph, ValueId value) {
  for (int step = 0; step < kLongestChain; ++step) {
    const OpId producer = graph.module[value].producer;
    if (!producer.valid() || graph.uses.users(value).size() != 1 || graph.uses.is_returned(value)) {
      break;
    }
    const OpView op(graph.module, producer);
    if (op.kind() != OpKind::kReshape || op.op().operands.empty()) return producer;
    value = op.Input("x").valid() ? op.Input("x") : op.op().operands[0].value;
  }
  return {};
}

// The operand through which an elementwise op fuses into the kernel before it.
struct Fusion {
  OpId producer;
  ValueId through;
};

// Of several kernels that feed it, only the last has all the operands at hand.
Fusion FindFusion(const Graph& graph, const OpView& op, const Demands& demands) {
  const Module& module = graph.module;
  const auto elements =
      op.op().results.empty() ? std::nullopt : module[op.op().results[0]].type.elements();
  Fusion fusion;
  for (const Operand& operand : op.op().operands) {
    if (module[operand.value].type.elements() != elements) continue;
    const OpId producer = SoleProducer(graph, operand.value);
    if (!producer.valid() || demands[producer].role < Role::kElementwise) continue;
    if (!fusion.producer.valid() ||
        graph.uses.position(producer) >= graph.uses.position(fusion.producer)) {
      fusion = {producer, operand.value};
    }
  }
  return fusion;
}

// The convolution or pool that does the padding itself, if there is one.
OpId ReaderThatPads(const Graph& graph, const OpView& pad) {
  if (pad.op().results.size() != 1 || graph.uses.is_returned(pad.op().results[0])) return {};
  const llvm::ArrayRef<OpId> readers = graph.uses.users(pad.op().results[0]);
  if (readers.size() != 1 || pad.String("mode").value_or("constant") != "constant") return {};
  const OpKind kind = OpView(graph.module, readers[0]).kind();
  return kind == OpKind::kConv || kind == OpKind::kPool ? readers[0] : OpId();
}

// Whether its demand may turn on more than its signature: on how a weight is stored, or on whether
// an operand lies in a state.
bool LooksFurther(const OpView& op, bool has_states) {
  const Module& module = op.module();
  return llvm::any_of(op.op().operands, [&](const Operand& operand) {
    if (!module[operand.value].producer.valid()) return false;
    return IsWeight(module, operand.value) || (has_states && LiesInState(module, operand.value));
  });
}

}  // namespace

Demand DemandOf(const OpView& op) {
  const Work work = CountWork(op);
  if (!work.flops || !work.input_bytes || !work.weight_bytes || !work.output_bytes) return {};
  const OpKind kind = op.kind();
  Demand demand{.role = op.type().base() == "batch_norm" ? Role::kElementwise : RoleOf(kind),
                .is_fp32 = op.ResultType().dtype == DType::kFp32};
  if (demand.role == Role::kView) return demand;
  if (kind == OpKind::kGather) {
    // Only the rows that it picks are read, however large the table.
    demand.activations = TrafficIn(op.ResultType(), 2);
    return demand;
  }
  if (IsSliceUpdate(op) && op.Input("x").valid() && LiesInState(op.module(), op.Input("x"))) {
    demand.activations = TrafficIn(op.InputType("update"), 2);
    return demand;
  }
  if (kind <= OpKind::kRecurrent) demand.flops = static_cast<float>(*work.flops);
  AddOperandsAndResults(op, demand);
  if (kind == OpKind::kMatmul || kind == OpKind::kAttention) {
    demand.is_product = kind == OpKind::kAttention || *work.weight_bytes <= 2;
  }
  if (kind == OpKind::kAttention) AddAttentionScores(op, demand);
  if (const Type& x = op.InputType("x"); kind == OpKind::kRecurrent && x.rank() == 3) {
    // Each step after the first passes over the weights again.
    const float again = std::max(0.0F, static_cast<float>(x.dims[0] - 1));
    demand.activations +=
        {again * static_cast<float>(*work.weight_bytes), again * demand.expanded_bytes / 2};
  }
  return demand;
}

Demands::Demands(const Graph& graph) : ops_(graph.module.num_ops()) {
  const auto add = [&](Demand demand) {
    distinct_.push_back(demand);
    return static_cast<uint32_t>(distinct_.size() - 1);
  };
  AlikeMemo<uint32_t> known(graph.alike);
  bool has_states = false;  // so far, which covers all that an op can read
  for (const OpId id : graph.ops) {
    const OpView op(graph.module, id);
    has_states |= op.kind() == OpKind::kState;
    std::optional<uint32_t> own;
    std::optional<uint32_t>& kept = LooksFurther(op, has_states) ? own : known[id];
    if (!kept) kept = add(DemandOf(op));
    if (const Role role = distinct_[*kept].role;
        role == Role::kKernel && op.kind() == OpKind::kPad) {
      ops_[id].partner = ReaderThatPads(graph, op);
    } else if (const Fusion fusion =
                   role == Role::kElementwise ? FindFusion(graph, op, *this) : Fusion();
               fusion.producer.valid()) {
      ops_[id].partner = fusion.producer;
      const Traffic shared = TrafficIn(graph.module[fusion.through].type);
      if (distinct_[*kept].shared != shared) {
        kept = add(distinct_[*kept]);
        distinct_.back().shared = shared;
      }
    }
    ops_[id].demand = *kept;
  }
}

}  // namespace seamline::apple
