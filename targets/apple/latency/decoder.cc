#include "targets/apple/latency/decoder.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace seamline::apple {
namespace {

// What a tensor holds, as bits.
constexpr uint8_t kPassedIn = 1;   // rows of an input, which have met no weights
constexpr uint8_t kProjected = 2;  // rows that this call has made with weights
constexpr uint8_t kScores = 4;     // an attention's, once normalised
constexpr uint8_t kCache = kPassedIn | kProjected;
constexpr uint8_t kAny = kCache | kScores;

// An operand that is broadcast, as a mask or a rotary table is, brings no rows of its own.
uint8_t ContentOf(const OpView& op, const Demand& demand, const IdMap<ValueId, uint8_t>& contents) {
  const OpKind kind = op.kind();
  if (kind == OpKind::kState) return kCache;
  if (demand.flops > 0) return demand.is_product ? 0 : kProjected;
  // A softmax may be spelled out.
  if (kind == OpKind::kSoftmax || op.type().base() == "exp") return kScores;
  if (kind == OpKind::kReduce) return 0;
  uint8_t content = 0;
  for (const Operand& operand : op.op().operands) {
    const bool is_broadcast = demand.role == Demand::Role::kElementwise &&
                              op.TypeOf(operand.value).elements() != op.ResultType().elements();
    content |=
        contents[operand.value] & (is_broadcast || kind == OpKind::kNorm ? kProjected : kAny);
  }
  return content;
}

// What the values of an attention hold, if `op`, a product, is the one that weighs them.
std::optional<uint8_t> AttendedContent(const OpView& op, const IdMap<ValueId, uint8_t>& contents) {
  if (op.kind() == OpKind::kAttention) {
    return op.Input("value").valid() ? contents[op.Input("value")] : uint8_t{0};
  }
  if (op.op().operands.size() < 2) return std::nullopt;
  const uint8_t first = contents[op.op().operands[0].value];
  const uint8_t second = contents[op.op().operands[1].value];
  if (((first | second) & kScores) == 0) return std::nullopt;
  return (first & kScores) != 0 ? second : first;
}

bool Attends(const Graph& graph, const Demands& demands, bool needs_cache) {
  const Module& module = graph.module;
  IdMap<ValueId, uint8_t> contents(module.num_values());
  for (const FunctionId function : graph.functions) {
    for (const ValueId input : module[module[function].body].arguments) {
      const Type& type = module[input].type;
      if (IsFloat(type.dtype) && type.rank() >= 3) contents[input] = kPassedIn;
    }
  }
  for (const OpId id : graph.ops) {
    const OpView op(module, id);
    if (demands[id].is_product) {
      const std::optional<uint8_t> values = AttendedContent(op, contents);
      if (values && (!needs_cache || (*values & kCache) == kCache)) return true;
    }
    const uint8_t content = ContentOf(op, demands[id], contents);
    for (const ValueId result : op.op().results) contents[result] = content;
  }
  return false;
}

// Token ids go in, and pick rows of a table; a layer with a result for each row is the head.
bool IsWholeDecoder(const Graph& graph, const Demands& demands) {
  std::set<int64_t> vocabularies;
  for (const OpId id : graph.ops) {
    const OpView op(graph.module, id);
    const ValueId table = op.kind() == OpKind::kGather ? op.Input("x") : ValueId();
    if (table.valid() && IsWeight(graph.module, table) && op.TypeOf(table).rank() == 2) {
      vocabularies.insert(op.TypeOf(table).dims[0]);
    }
  }
  const auto last = llvm::find_if(llvm::reverse(graph.ops),
                                  [&](OpId op) { return demands[op].expanded_bytes > 0; });
  return llvm::any_of(OpView(graph.module, *last).ResultType().dims,
                      [&](int64_t size) { return vocabularies.contains(size); });
}

}  // namespace

std::optional<DecoderStep> FindDecoderStep(const Graph& graph, const Demands& demands) {
  // Each token meets each weight once. The head may see only the last, so the layers vote.
  std::map<int64_t, int64_t> votes;
  bool has_product = false;
  for (const OpId op : graph.ops) {
    const Demand& demand = demands[op];
    has_product |= demand.is_product;
    if (demand.is_product || demand.expanded_bytes <= 0) continue;
    ++votes[std::llround(std::clamp(demand.flops / demand.expanded_bytes, 1.0F, 1e9F))];
  }
  if (!has_product || votes.empty()) return std::nullopt;
  const auto most = std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; });
  // An encoder of flexible length may well be planned at one token.
  const bool is_flexible = llvm::any_of(graph.functions, [&](FunctionId function) {
    return !graph.module[function].flexible_inputs.empty();
  });
  if (!Attends(graph, demands, /*needs_cache=*/most->first > 1 || is_flexible)) return std::nullopt;
  return DecoderStep{most->first, IsWholeDecoder(graph, demands)};
}

}  // namespace seamline::apple
