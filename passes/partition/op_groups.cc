#include "passes/partition/op_groups.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include "ir/dependencies.h"
#include "passes/partition/memo.h"

namespace seamline {
namespace {

// The block's ops with the members of each group side by side; `leader` maps a position to that of
// its group's first member. Groups are convex, so such an order exists.
std::vector<uint32_t> GroupedOrder(const Dependencies& graph, const std::vector<uint32_t>& leader) {
  Rows<uint32_t> leaders;
  std::vector<uint32_t> waiting(graph.size());
  for (uint32_t node = 0; node < graph.size(); ++node) {
    leaders.Add(leader[node]);
    leaders.EndRow();
    for (const auto& edge : graph.before(node)) {
      if (leader[edge.node] != leader[node]) ++waiting[leader[node]];
    }
  }
  const Rows<uint32_t> members = Transpose(leaders, graph.size());
  // A group goes where its last member stood, which moves the fewest other ops.
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  std::vector<uint32_t> order;
  const auto emit = [&](uint32_t group, uint32_t reached) {
    for (const uint32_t node : members[group]) {
      order.push_back(node);
      for (const auto& edge : graph.after(node)) {
        const uint32_t next = leader[edge.node];
        if (next != group && --waiting[next] == 0 && members[next].back() <= reached) {
          ready.push(members[next].back());
        }
      }
    }
  };
  for (uint32_t node = 0; node < graph.size(); ++node) {
    if (members[leader[node]].back() == node && waiting[leader[node]] == 0) ready.push(node);
    while (!ready.empty()) {
      const uint32_t last = ready.top();
      ready.pop();
      emit(leader[last], node);
    }
  }
  return order;
}

Rows<OpId> GroupOps(PlanState& state, BlockId block, const IdMap<OpId, OpId>& leader_of) {
  const Module& module = state.module();
  const std::vector<OpId>& ops = module[block].ops;
  std::vector<uint32_t> leader(ops.size());
  std::vector<uint32_t> order(ops.size());
  std::iota(order.begin(), order.end(), 0);
  for (const uint32_t i : order) {
    const bool grouped = leader_of.covers(ops[i]) && leader_of[ops[i]].valid();
    leader[i] = grouped ? state.graph().uses.position(leader_of[ops[i]]) : i;
  }
  if (leader != order) order = GroupedOrder(Dependencies(module, block), leader);

  Rows<OpId> groups;
  groups.Reserve(ops.size());
  bool open = false;
  for (size_t i = 0; i < order.size(); ++i) {
    const OpId op = ops[order[i]];
    if (!state.support[op].dropped && OpView(module, op).kind() != OpKind::kWeight) {
      groups.Add(op);
      open = true;
    }
    const bool last = i + 1 == order.size() || leader[order[i + 1]] != leader[order[i]];
    if (last && std::exchange(open, false)) groups.EndRow();
  }
  return groups;
}

void AddDistinct(llvm::SmallVectorImpl<uint32_t>& items, Rows<uint32_t>& rows) {
  llvm::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  for (const uint32_t item : items) rows.Add(item);
  rows.EndRow();
}

void ConnectOrder(const Module& module, const BlockGroups& groups, GroupGraph& graph) {
  const std::vector<OpId>& ops = module[groups.block].ops;
  if (ops.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(ops);
  std::vector<uint32_t> position(highest.index - lowest.index + 1);
  for (uint32_t i = 0; i < ops.size(); ++i) position[ops[i].index - lowest.index] = i;

  const Dependencies dependencies(module, groups.block);
  std::vector<uint32_t> group_at(ops.size(), GroupGraph::kOutside);
  for (uint32_t group = 0; group < groups.ops.size(); ++group) {
    llvm::SmallVector<uint32_t, 8> earlier;
    for (const OpId op : groups.ops[group]) {
      const uint32_t node = position[op.index - lowest.index];
      group_at[node] = group;
      for (const auto& edge : dependencies.before(node)) {
        if (group_at[edge.node] < group) earlier.push_back(group_at[edge.node]);
      }
    }
    AddDistinct(earlier, graph.before);
  }
}

void ConnectTensors(const Module& module, const BlockGroups& groups, GroupGraph& graph) {
  // One block usually holds nearly the whole module; a table pays only then.
  const bool dense = groups.ops.size() * 64 > module.num_values();
  std::vector<uint32_t> table(dense ? module.num_values() : 0);
  llvm::DenseMap<uint32_t, uint32_t> map;
  const auto number = [&](ValueId value) {
    uint32_t& successor = dense ? table[value.index] : map[value.index];
    if (successor == 0) {
      graph.tensors.push_back({.bytes = module[value].type.bytes().value_or(0)});
      successor = static_cast<uint32_t>(graph.tensors.size());
    }
    return successor - 1;
  };
  for (uint32_t group = 0; group < groups.ops.size(); ++group) {
    llvm::SmallVector<uint32_t, 8> touched;
    for (const OpId op : groups.ops[group]) {
      for (const ValueId value : ValuesRead(module, op)) {
        if (IsMoved(module, value)) touched.push_back(number(value));
      }
      for (const ValueId value : module[op].results) {
        touched.push_back(number(value));
        graph.tensors[touched.back()].producer = group;
      }
    }
    AddDistinct(touched, graph.touched);
  }
  for (const ValueId value : module[groups.block].results) {
    const uint32_t tensor = number(value);
    graph.tensors[tensor].leaves = true;
  }
}

}  // namespace

bool IsMoved(const Module& module, ValueId value) {
  return !IsWeight(module, value) && module[value].type.kind != TypeKind::kState;
}

Rows<uint32_t> Transpose(const Rows<uint32_t>& rows, size_t size) {
  std::vector<uint32_t> starts(size + 1);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const uint32_t column : rows[row]) ++starts[column + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> items(starts.back());
  std::vector<uint32_t> next = starts;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (const uint32_t column : rows[row]) items[next[column]++] = row;
  }
  return {std::move(items), std::move(starts)};
}

const std::vector<BlockGroups>& FindGroups(PlanState& state) {
  auto& known = PartitionMemo::Of(state).blocks;
  if (known) return *known;
  const Module& module = state.module();
  IdMap<OpId, OpId> leader_of;
  for (const CompositeMatch& composite : state.composites) {
    if (!composite.atomic) continue;
    leader_of.resize(module.num_ops());
    for (const OpId op : composite.ops) leader_of[op] = composite.ops.front();
  }
  std::vector<BlockGroups> blocks;
  for (const FunctionId function : state.functions()) {
    for (const BlockId block : module.BlocksUnder(module[function].body)) {
      blocks.push_back({function, block, GroupOps(state, block, leader_of)});
    }
  }
  return known.emplace(std::move(blocks));
}

GroupGraph ConnectGroups(const Module& module, const BlockGroups& groups) {
  GroupGraph graph;
  ConnectOrder(module, groups, graph);
  ConnectTensors(module, groups, graph);
  graph.after = Transpose(graph.before, graph.size());
  graph.ends = Transpose(graph.touched, graph.tensors.size());
  return graph;
}

}  // namespace seamline
