#include "passes/partition/min_cut.h"

#include <algorithm>
#include <utility>

namespace seamline {

uint32_t FlowNetwork::AddNode() {
  first_.push_back(kEnd);
  return static_cast<uint32_t>(first_.size() - 1);
}

void FlowNetwork::AddEdge(uint32_t from, uint32_t to, int64_t capacity, int64_t back_capacity) {
  const auto edge = static_cast<uint32_t>(edges_.size());
  edges_.push_back({to, std::exchange(first_[from], edge), capacity});
  edges_.push_back({from, std::exchange(first_[to], edge + 1), back_capacity});
}

// Distances from the source over edges with capacity to spare. False if the sink is out of reach.
// The sink gets the largest distance, so that one phase pushes along paths of every length.
bool FlowNetwork::FindLevels() {
  level_.assign(first_.size(), kEnd);
  level_[kSource] = 0;
  std::vector<uint32_t> queue = {kSource};
  for (size_t head = 0; head < queue.size(); ++head) {
    const uint32_t node = queue[head];
    for (uint32_t e = first_[node]; e != kEnd; e = edges_[e].next) {
      const Edge& edge = edges_[e];
      if (edge.spare == 0 || level_[edge.to] != kEnd) continue;
      level_[edge.to] = edge.to == kSink ? kEnd - 1 : level_[node] + 1;
      if (edge.to != kSink) queue.push_back(edge.to);
    }
  }
  return level_[kSink] != kEnd;
}

void FlowNetwork::PushBlockingFlow() {
  std::vector<uint32_t> untried = first_;
  std::vector<uint32_t> path;
  while (true) {
    const uint32_t node = path.empty() ? kSource : edges_[path.back()].to;
    if (node == kSink) {
      const auto narrowest =
          std::ranges::min_element(path, {}, [&](uint32_t e) { return edges_[e].spare; });
      const int64_t flow = edges_[*narrowest].spare;
      for (const uint32_t e : path) {
        edges_[e].spare -= flow;
        edges_[e ^ 1].spare += flow;
      }
      path.erase(narrowest, path.end());
      continue;
    }
    uint32_t& e = untried[node];
    const auto advances = [&](const Edge& edge) {
      return edge.spare > 0 && (edge.to == kSink || level_[edge.to] == level_[node] + 1);
    };
    while (e != kEnd && !advances(edges_[e])) e = edges_[e].next;
    if (e != kEnd) {
      path.push_back(e);
    } else if (path.empty()) {
      return;
    } else {
      level_[node] = kEnd;  // a dead end for the rest of this phase
      path.pop_back();
    }
  }
}

std::vector<bool> FlowNetwork::MinimumCut() {
  while (FindLevels()) PushBlockingFlow();
  std::vector<bool> with_source(first_.size());
  for (size_t node = 0; node < first_.size(); ++node) with_source[node] = level_[node] != kEnd;
  return with_source;
}

}  // namespace seamline
