#include "passes/partition/fewest_segments.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <utility>

namespace seamline {
namespace {

using Levels = std::vector<uint32_t>;

// The bounds that keep the search linear.
constexpr int kSweeps = 4;
constexpr size_t kMaxEdgesPerMove = 96;
constexpr size_t kMaxReaders = 32;  // of a tensor that the search takes into account

// The nearest level to `level`, in the direction of `step`, that suits a group.
uint32_t Suited(uint32_t level, bool accelerated, int step) {
  return (level % 2 == 1) == accelerated ? level : level + static_cast<uint32_t>(step);
}

class LevelSearch {
 public:
  LevelSearch(const GroupGraph& graph, const std::vector<bool>& accelerated)
      : graph_(graph), accelerated_(accelerated), earliest_(graph.size()), latest_(graph.size()) {
    uint32_t top = 0;
    for (uint32_t group = 0; group < graph.size(); ++group) {
      uint32_t level = 0;
      for (const uint32_t other : graph.before[group]) level = std::max(level, earliest_[other]);
      earliest_[group] = Suited(level, accelerated[group], 1);
      top = std::max(top, Suited(earliest_[group], false, 1));
    }
    for (auto group = static_cast<uint32_t>(graph.size()); group-- > 0;) {
      uint32_t level = top;
      for (const uint32_t other : graph.after[group]) level = std::min(level, latest_[other]);
      latest_[group] = Suited(level, accelerated[group], -1);
    }
  }

  Levels Run() {
    Levels best;
    int64_t fewest = 0;
    const auto keep_if_best = [&] {
      int64_t ports = 0;
      for (uint32_t tensor = 0; tensor < graph_.tensors.size(); ++tensor) ports += Ports(tensor);
      if (!best.empty() && ports >= fewest) return;
      best = levels_;
      fewest = ports;
    };
    for (const int first_step : {1, -1}) {
      levels_ = first_step > 0 ? earliest_ : latest_;
      keep_if_best();
      for (int sweep = 0; sweep < kSweeps; ++sweep)
        Sweep(sweep % 2 == 0 ? first_step : -first_step);
      keep_if_best();
    }
    Gather(best);
    return best;
  }

 private:
  // How many accelerator segments `tensor` enters or leaves.
  int64_t Ports(uint32_t tensor) const {
    llvm::SmallVector<uint32_t, 8> levels;
    bool on_host = graph_.tensors[tensor].producer == GroupGraph::kOutside;
    for (const uint32_t group : graph_.ends[tensor]) {
      if (accelerated_[group]) levels.push_back(levels_[group]);
      on_host |= !accelerated_[group];
    }
    llvm::sort(levels);
    const int64_t segments = std::unique(levels.begin(), levels.end()) - levels.begin();
    // Whether the block returns it makes no difference: then it crosses wherever it is made.
    return segments == 1 && !on_host ? 0 : segments;
  }

  // Moves that change nothing are taken too: they carry groups across plateaus to a later gain.
  void Sweep(int step) {
    const auto size = static_cast<uint32_t>(graph_.size());
    for (uint32_t i = 0; i < size; ++i) {
      const uint32_t group = step > 0 ? size - 1 - i : i;
      if (!accelerated_[group] || levels_[group] == Limit(group, step)) continue;
      const uint32_t next = levels_[group] + static_cast<uint32_t>(2 * step);
      const uint32_t shared = NearestSharedLevel(group, step);
      if (shared == next || shared == levels_[group] || !TryMove(group, shared, step)) {
        TryMove(group, next, step);
      }
    }
  }

  uint32_t Limit(uint32_t group, int step) const {
    return step > 0 ? latest_[group] : earliest_[group];
  }
  static bool Beyond(uint32_t a, uint32_t b, int step) { return step > 0 ? a > b : a < b; }

  // The nearest segment in that direction which has one of the group's tensors; else its own.
  uint32_t NearestSharedLevel(uint32_t group, int step) const {
    uint32_t nearest = levels_[group];
    for (const uint32_t tensor : graph_.touched[group]) {
      if (graph_.ends[tensor].size() > kMaxReaders) continue;
      for (const uint32_t other : graph_.ends[tensor]) {
        const uint32_t level = levels_[other];
        if (accelerated_[other] && Beyond(level, levels_[group], step) &&
            (nearest == levels_[group] || Beyond(nearest, level, step))) {
          nearest = level;
        }
      }
    }
    return nearest;
  }

  // Moves `group`, and pushes along those that may not be overtaken. False if that takes too much.
  bool Push(uint32_t group, uint32_t level, int step) {
    undo_ = {{group, std::exchange(levels_[group], level)}};
    size_t edges = 0;
    size_t next = 0;
    while (next < undo_.size()) {
      const uint32_t moved = undo_[next++].first;
      const llvm::ArrayRef<uint32_t> ahead = step > 0 ? graph_.after[moved] : graph_.before[moved];
      edges += ahead.size() + graph_.touched[moved].size();
      if (edges > kMaxEdgesPerMove) return false;
      for (const uint32_t other : ahead) {
        if (!Beyond(levels_[moved], levels_[other], step)) continue;
        const uint32_t pushed = Suited(levels_[moved], accelerated_[other], step);
        undo_.emplace_back(other, std::exchange(levels_[other], pushed));
      }
    }
    return true;
  }

  int64_t PortsOf(llvm::ArrayRef<uint32_t> tensors) const {
    int64_t ports = 0;
    for (const uint32_t tensor : tensors) ports += Ports(tensor);
    return ports;
  }

  bool TryMove(uint32_t group, uint32_t level, int step) {
    if (Beyond(level, Limit(group, step), step)) return false;
    const bool within_bounds = Push(group, level, step);
    llvm::SmallVector<uint32_t, 32> tensors;
    for (const auto& change : undo_) {
      if (!within_bounds || !accelerated_[change.first]) continue;
      for (const uint32_t tensor : graph_.touched[change.first]) {
        if (graph_.ends[tensor].size() <= kMaxReaders) tensors.push_back(tensor);
      }
    }
    llvm::sort(tensors);
    tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
    const int64_t ports_after = PortsOf(tensors);
    // Swapping backwards undoes the move, and swapping forwards again redoes it.
    for (auto& change : llvm::reverse(undo_)) std::swap(levels_[change.first], change.second);
    if (!within_bounds || ports_after > PortsOf(tensors)) return false;
    for (const auto& change : undo_) levels_[change.first] = change.second;
    return true;
  }

  // The first and last levels each cost a switch, so they are emptied where their groups can join
  // others. No port depends on the level of a group that is off the accelerator.
  void Gather(Levels& levels) const {
    const auto size = static_cast<uint32_t>(graph_.size());
    bool needs_first = false;
    for (uint32_t group = size; group-- > 0;) {
      if (accelerated_[group]) continue;
      uint32_t level = latest_[group];
      for (const uint32_t other : graph_.after[group]) level = std::min(level, levels[other]);
      levels[group] = Suited(level, false, -1);
      needs_first |= levels[group] == 0;
    }
    for (uint32_t group = 0; group < size; ++group) {
      if (accelerated_[group]) continue;
      uint32_t level = needs_first ? 0 : 2;
      for (const uint32_t other : graph_.before[group]) level = std::max(level, levels[other]);
      levels[group] = Suited(level, false, 1);
    }
  }

  const GroupGraph& graph_;
  const std::vector<bool>& accelerated_;
  Levels earliest_;
  Levels latest_;
  Levels levels_;
  llvm::SmallVector<std::pair<uint32_t, uint32_t>, 32> undo_;  // a group, and its level before
};

}  // namespace

std::vector<uint32_t> AssignLevels(const GroupGraph& graph, const std::vector<bool>& accelerated) {
  return LevelSearch(graph, accelerated).Run();
}

}  // namespace seamline
