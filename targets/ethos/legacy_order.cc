#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/dependencies.h"
#include "targets/ethos/order.h"

namespace seamline::ethos {
namespace {

// A node is an op's position in the block.
class LegacySequencer {
 public:
  LegacySequencer(const Flow& flow, BlockId block)
      : flow_(flow),
        module_(flow.module()),
        block_(module_[block]),
        graph_(module_, block),
        readers_(block_.ops.size()) {
    for (uint32_t node = 0; node < readers_.size(); ++node) {
      if (!IsLive(node)) continue;
      for (const Dependencies::Edge& edge : graph_.before(node))
        readers_[edge.node].push_back(node);
    }
  }

  std::vector<OpId> Run() {
    std::vector<uint32_t> order = Backwards();
    std::ranges::reverse(order);
    // A CPU op moves to the next one, or to the end, unless the NPU reads its result before then.
    std::vector<size_t> slot(readers_.size());
    std::vector<size_t> due(readers_.size());  // When the NPU first needs the op's inputs.
    size_t next_host = order.size();
    for (size_t at = order.size(); at-- > 0;) {
      const uint32_t node = order[at];
      size_t needed = std::numeric_limits<size_t>::max();
      for (const uint32_t reader : readers_[node]) needed = std::min(needed, due[reader]);
      slot[node] = due[node] = at;
      if (!IsHost(node)) {
        // A slice happens as its readers read.
        if (View(node).kind() == OpKind::kSlice && flow_.is_view(block_.ops[node])) {
          slot[node] = due[node] = std::min(needed, order.size());
        }
      } else if (!IsEarly(node)) {
        due[node] = slot[node] = next_host = needed >= next_host ? next_host : at;
      }
    }
    std::ranges::stable_sort(order, {}, [&](uint32_t node) {
      const bool early = IsHost(node) && IsEarly(node);
      return std::tuple(!early, early ? node : slot[node]);
    });
    std::vector<OpId> ops;
    ops.reserve(order.size());
    for (const uint32_t node : order) ops.push_back(block_.ops[node]);
    return ops;
  }

 private:
  OpView View(uint32_t node) const { return {module_, block_.ops[node]}; }
  bool IsLive(uint32_t node) const { return flow_.fate(block_.ops[node]) != Fate::kDropped; }
  bool IsHost(uint32_t node) const { return flow_.fate(block_.ops[node]) == Fate::kHost; }

  // It reads only the graph's inputs, and not even a constant.
  bool IsEarly(uint32_t node) const {
    return graph_.before(node).empty() &&
           llvm::none_of(View(node).op().operands,
                         [&](const Operand& in) { return module_[in.value].is_constant(); });
  }

  // From the first output and the first input, depth first. An op comes once all its readers have.
  std::vector<uint32_t> Backwards() const {
    std::vector<size_t> waiting(readers_.size());
    std::vector<uint32_t> stack;
    const auto push_source = [&](ValueId value) {
      const OpId producer = module_[value].producer;
      if (producer.valid()) stack.push_back(flow_.uses().position(producer));
    };
    // Each entry of the stack is one read that is done. Ops without results count as outputs.
    const auto push_inputs = [&](uint32_t node) {
      const size_t start = stack.size();
      for (const Operand& in : View(node).op().operands) push_source(in.value);
      for (const Dependencies::Edge& edge : graph_.before(node)) {
        if (!edge.value.valid()) stack.push_back(edge.node);
      }
      if (View(node).kind() != OpKind::kConcat || IsHost(node)) {
        std::reverse(stack.begin() + static_cast<std::ptrdiff_t>(start), stack.end());
      }
    };
    for (uint32_t node = 0; node < readers_.size(); ++node) {
      if (IsLive(node)) push_inputs(node);
    }
    for (const uint32_t node : std::exchange(stack, {})) ++waiting[node];
    for (uint32_t node = 0; node < readers_.size(); ++node) {
      if (View(node).op().results.empty()) stack.push_back(node);
    }
    for (const ValueId result : llvm::reverse(block_.results)) push_source(result);
    for (const uint32_t node : stack) ++waiting[node];

    std::vector<uint32_t> order;
    while (!stack.empty()) {
      const uint32_t node = stack.back();
      stack.pop_back();
      if (!IsLive(node) || --waiting[node] > 0) continue;
      order.push_back(node);
      push_inputs(node);
    }
    return order;
  }

  const Flow& flow_;
  const Module& module_;
  const Block& block_;
  Dependencies graph_;
  std::vector<llvm::SmallVector<uint32_t, 2>> readers_;
};

}  // namespace

std::vector<OpId> LegacySequence(const Flow& flow, BlockId block) {
  return LegacySequencer(flow, block).Run();
}

}  // namespace seamline::ethos
