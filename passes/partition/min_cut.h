// A minimum s-t cut, by Dinic's algorithm, without recursion.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace seamline {

class FlowNetwork {
 public:
  static constexpr uint32_t kSource = 0;
  static constexpr uint32_t kSink = 1;
  // No cut may need an edge of this capacity.
  static constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::max() / 4;

  uint32_t AddNode();
  void AddEdge(uint32_t from, uint32_t to, int64_t capacity, int64_t back_capacity = 0);

  // For each node, whether it is on the source's side of the minimum cut that has the fewest there.
  std::vector<bool> MinimumCut();

 private:
  static constexpr uint32_t kEnd = std::numeric_limits<uint32_t>::max();

  // Edge e's reverse is e ^ 1.
  struct Edge {
    uint32_t to;
    uint32_t next;  // out of the same node
    int64_t spare;
  };

  bool FindLevels();
  void PushBlockingFlow();

  std::vector<Edge> edges_;
  std::vector<uint32_t> first_ = {kEnd, kEnd};
  std::vector<uint32_t> level_;
};

}  // namespace seamline
