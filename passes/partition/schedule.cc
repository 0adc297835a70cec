#include <algorithm>
#include <utility>

#include "passes/partition/fewest_segments.h"
#include "passes/partition/op_groups.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

// Off the accelerator there may be several backends. Within a level, each group joins the earliest
// wave of its backend that its dependencies allow: a heuristic, which keeps a backend's groups
// together.
std::vector<uint32_t> OrderLevel(const GroupGraph& graph, llvm::ArrayRef<uint32_t> level,
                                 const std::vector<BackendId>& backends,
                                 std::vector<uint32_t>& wave_of, std::vector<BackendId>& waves) {
  const auto first_wave = static_cast<uint32_t>(waves.size());
  for (const uint32_t group : level) {
    uint32_t wave = first_wave;
    for (const uint32_t earlier : graph.before[group]) wave = std::max(wave, wave_of[earlier]);
    while (wave < waves.size() && waves[wave] != backends[group]) ++wave;
    if (wave == waves.size()) waves.push_back(backends[group]);
    wave_of[group] = wave;
  }
  std::vector<uint32_t> order = level.vec();
  if (waves.size() > first_wave + 1) {
    std::ranges::stable_sort(order, {}, [&](uint32_t group) { return wave_of[group]; });
  }
  return order;
}

std::vector<OpId> FewestSegmentsOrder(PlanState& state, const BlockGroups& groups,
                                      const Placement& placement) {
  const GroupGraph graph = ConnectGroups(state.module(), groups);
  std::vector<BackendId> backends(graph.size());
  std::vector<bool> accelerated(graph.size());
  for (size_t group = 0; group < graph.size(); ++group) {
    backends[group] = placement[groups.ops[group][0]];
    accelerated[group] = backends[group] != kNoBackend && state.IsAccelerator(backends[group]);
  }
  Rows<uint32_t> level_of;
  uint32_t count = 0;
  for (const uint32_t level : AssignLevels(graph, accelerated)) {
    level_of.Add(level);
    level_of.EndRow();
    count = std::max(count, level + 1);
  }
  const Rows<uint32_t> levels = Transpose(level_of, count);

  std::vector<OpId> order;
  std::vector<uint32_t> wave_of(graph.size());
  std::vector<BackendId> waves;
  for (size_t level = 0; level < count; ++level) {
    for (const uint32_t group : OrderLevel(graph, levels[level], backends, wave_of, waves)) {
      order.insert(order.end(), groups.ops[group].begin(), groups.ops[group].end());
    }
  }
  return order;
}

std::vector<OpId> OrderBlock(PlanState& state, const BlockGroups& groups,
                             const Placement& placement, Ordering ordering) {
  if (ordering == Ordering::kOwn)
    return state.target().Order(state.graph(), groups.block, placement);
  // An outer runtime has fixed the order of its partitions already.
  if (ordering == Ordering::kFewestSegments && state.outer.empty()) {
    return FewestSegmentsOrder(state, groups, placement);
  }
  return groups.ops.items();
}

class Segmenter {
 public:
  Segmenter(PlanState& state, const Placement& placement, Ordering ordering)
      : state_(state), placement_(placement), orders_(state.module().num_blocks()) {
    for (const BlockGroups& groups : FindGroups(state)) {
      orders_[groups.block] = OrderBlock(state, groups, placement, ordering);
    }
  }

  std::vector<Run> Cut() {
    for (const FunctionId function : state_.functions()) {
      CutBlock(function, state_.module()[function].body);
    }
    return std::move(runs_);
  }

 private:
  void CutBlock(FunctionId function, BlockId block) {
    bool open = false;
    for (const OpId id : orders_[block]) {
      const OpView op(state_.module(), id);
      if (const BackendId backend = placement_[id]; backend != kNoBackend) {
        const bool barrier = state_.target().IsBarrier(op);
        const int32_t partition = state_.PartitionOf(id);
        if (!open || barrier || runs_.back().backend != backend ||
            runs_.back().partition != partition) {
          runs_.push_back({function, block, backend, partition, {}});
        }
        runs_.back().ops.push_back(id);
        open = !barrier;
      }
      for (const BlockId nested : op.op().blocks) {
        CutBlock(function, nested);
        open = false;
      }
    }
  }

  PlanState& state_;
  const Placement& placement_;
  IdMap<BlockId, std::vector<OpId>> orders_;
  std::vector<Run> runs_;
};

}  // namespace

std::vector<Run> ScheduleRuns(PlanState& state, const Placement& placement, Ordering ordering) {
  return Segmenter(state, placement, ordering).Cut();
}

Result<int> Schedule(PlanState& state) {
  state.segments = ScheduleRuns(state, state.placement, state.ordering);
  return static_cast<int>(state.segments.size());
}

}  // namespace seamline
