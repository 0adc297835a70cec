#include "targets/ort/waves.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>

#include "ir/dependencies.h"

namespace seamline::ort {
namespace {

// One op, or a unit. It is kept at the position of its last op.
struct Node {
  llvm::SmallVector<uint32_t, 1> members;
  uint32_t waiting = 0;  // edges from nodes that are not sorted yet
  uint32_t wave = 0;
  bool accepted = true;
};

// For each position in the block, the position of its node.
std::vector<uint32_t> FindNodes(const Graph& graph, BlockId block) {
  const std::vector<OpId>& ops = graph.module[block].ops;
  llvm::DenseMap<uint32_t, size_t> unit_of;
  std::vector<uint32_t> ends;  // by unit
  for (size_t i = 0; graph.composites != nullptr && i < graph.composites->size(); ++i) {
    const CompositeMatch& match = (*graph.composites)[i];
    if (!match.atomic || graph.module[match.ops.front()].block != block) continue;
    for (const OpId op : match.ops) unit_of[op.index] = ends.size();
    ends.push_back(0);
  }
  std::vector<uint32_t> node_of(ops.size());
  for (auto position = static_cast<uint32_t>(ops.size()); position-- > 0;) {
    const auto unit = unit_of.find(ops[position].index);
    node_of[position] = position;
    if (unit == unit_of.end()) continue;
    ends[unit->second] = std::max(ends[unit->second], position);
    node_of[position] = ends[unit->second];
  }
  return node_of;
}

}  // namespace

std::vector<Wave> SortInWaves(const Graph& graph, BlockId block,
                              llvm::function_ref<bool(OpId)> accepts) {
  const std::vector<OpId>& ops = graph.module[block].ops;
  const Dependencies dependencies(graph.module, block);
  const std::vector<uint32_t> node_of = FindNodes(graph, block);
  std::vector<Node> nodes(ops.size());
  for (uint32_t position = 0; position < ops.size(); ++position) {
    Node& node = nodes[node_of[position]];
    node.members.push_back(position);
    node.accepted = node.accepted && accepts(ops[position]);
    for (const Dependencies::Edge& edge : dependencies.after(position)) {
      if (node_of[edge.node] != node_of[position]) ++nodes[node_of[edge.node]].waiting;
    }
  }

  // Which wave a node joins does not depend on the order of the sort, so it stays near the file's.
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (uint32_t position = 0; position < ops.size(); ++position) {
    if (node_of[position] == position && nodes[position].waiting == 0) ready.push(position);
  }
  std::vector<Wave> waves;
  while (!ready.empty()) {
    const Node& node = nodes[ready.top()];
    ready.pop();
    if (node.wave >= waves.size()) waves.resize(node.wave + 1);
    for (const uint32_t member : node.members) {
      (node.accepted ? waves[node.wave].accepted : waves[node.wave].refused).push_back(ops[member]);
      for (const Dependencies::Edge& edge : dependencies.after(member)) {
        Node& next = nodes[node_of[edge.node]];
        if (&next == &node) continue;
        next.wave = std::max(next.wave, node.wave + (node.accepted && !next.accepted ? 1 : 0));
        if (--next.waiting == 0) ready.push(node_of[edge.node]);
      }
    }
  }
  return waves;
}

}  // namespace seamline::ort
