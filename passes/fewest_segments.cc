#include "passes/fewest_segments.h"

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

// The nearest level to `level`, in the direction of `step`, that suits a unit.
uint32_t Suited(uint32_t level, bool accelerated, int step) {
  return (level % 2 == 1) == accelerated ? level : level + static_cast<uint32_t>(step);
}

class LevelSearch {
 public:
  LevelSearch(const UnitGraph& graph, const std::vector<bool>& accelerated)
      : graph_(graph), accelerated_(accelerated), earliest_(graph.size()), latest_(graph.size()) {
    uint32_t top = 0;
    for (uint32_t unit = 0; unit < graph.size(); ++unit) {
      uint32_t level = 0;
      for (const uint32_t other : graph.before[unit]) level = std::max(level, earliest_[other]);
      earliest_[unit] = Suited(level, accelerated[unit], 1);
      top = std::max(top, Suited(earliest_[unit], false, 1));
    }
    for (auto unit = static_cast<uint32_t>(graph.size()); unit-- > 0;) {
      uint32_t level = top;
      for (const uint32_t other : graph.after[unit]) level = std::min(level, latest_[other]);
      latest_[unit] = Suited(level, accelerated[unit], -1);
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
    bool on_host = graph_.tensors[tensor].producer == UnitGraph::kOutside;
    for (const uint32_t unit : graph_.ends[tensor]) {
      if (accelerated_[unit]) levels.push_back(levels_[unit]);
      on_host |= !accelerated_[unit];
    }
    llvm::sort(levels);
    const int64_t segments = std::unique(levels.begin(), levels.end()) - levels.begin();
    // Whether the block returns it makes no difference: then it crosses wherever it is made.
    return segments == 1 && !on_host ? 0 : segments;
  }

  // Moves that change nothing are taken too: they carry units across plateaus to a later gain.
  void Sweep(int step) {
    const auto size = static_cast<uint32_t>(graph_.size());
    for (uint32_t i = 0; i < size; ++i) {
      const uint32_t unit = step > 0 ? size - 1 - i : i;
      if (!accelerated_[unit] || levels_[unit] == Limit(unit, step)) continue;
      const uint32_t next = levels_[unit] + static_cast<uint32_t>(2 * step);
      const uint32_t shared = NearestSharedLevel(unit, step);
      if (shared == next || shared == levels_[unit] || !TryMove(unit, shared, step)) {
        TryMove(unit, next, step);
      }
    }
  }

  uint32_t Limit(uint32_t unit, int step) const {
    return step > 0 ? latest_[unit] : earliest_[unit];
  }
  static bool Beyond(uint32_t a, uint32_t b, int step) { return step > 0 ? a > b : a < b; }

  // The nearest segment in that direction which has one of the unit's tensors; else its own.
  uint32_t NearestSharedLevel(uint32_t unit, int step) const {
    uint32_t nearest = levels_[unit];
    for (const uint32_t tensor : graph_.touched[unit]) {
      if (graph_.ends[tensor].size() > kMaxReaders) continue;
      for (const uint32_t other : graph_.ends[tensor]) {
        const uint32_t level = levels_[other];
        if (accelerated_[other] && Beyond(level, levels_[unit], step) &&
            (nearest == levels_[unit] || Beyond(nearest, level, step))) {
          nearest = level;
        }
      }
    }
    return nearest;
  }

  // Moves `unit`, and pushes along those that may not be overtaken. False if that takes too much.
  bool Push(uint32_t unit, uint32_t level, int step) {
    undo_ = {{unit, std::exchange(levels_[unit], level)}};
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

  bool TryMove(uint32_t unit, uint32_t level, int step) {
    if (Beyond(level, Limit(unit, step), step)) return false;
    const bool within_bounds = Push(unit, level, step);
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

  // The first and last levels each cost a switch, so they are emptied where their units can join
  // others. No port depends on the level of a unit that is off the accelerator.
  void Gather(Levels& levels) const {
    const auto size = static_cast<uint32_t>(graph_.size());
    bool needs_first = false;
    for (uint32_t unit = size; unit-- > 0;) {
      if (accelerated_[unit]) continue;
      uint32_t level = latest_[unit];
      for (const uint32_t other : graph_.after[unit]) level = std::min(level, levels[other]);
      levels[unit] = Suited(level, false, -1);
      needs_first |= levels[unit] == 0;
    }
    for (uint32_t unit = 0; unit < size; ++unit) {
      if (accelerated_[unit]) continue;
      uint32_t level = needs_first ? 0 : 2;
      for (const uint32_t other : graph_.before[unit]) level = std::max(level, levels[other]);
      levels[unit] = Suited(level, false, 1);
    }
  }

  const UnitGraph& graph_;
  const std::vector<bool>& accelerated_;
  Levels earliest_;
  Levels latest_;
  Levels levels_;
  llvm::SmallVector<std::pair<uint32_t, uint32_t>, 32> undo_;  // a unit, and its level before
};

}  // namespace

std::vector<uint32_t> AssignLevels(const UnitGraph& graph, const std::vector<bool>& accelerated) {
  return LevelSearch(graph, accelerated).Run();
}

}  // namespace seamline
