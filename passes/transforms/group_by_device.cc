#include <algorithm>
#include <vector>

#include "ir/dependencies.h"
#include "passes/partition/partition.h"
#include "passes/transforms/transforms.h"

namespace seamline {

Result<int> GroupByDevice(PlanState& state) {
  // By what the accelerator could take, since the order is what keeps it from taking more.
  Placement wanted = state.placement;
  for (const OpId op : state.graph().ops) {
    const BackendId backend = state.BackendOn(state.info().accelerator, state.support[op].backends);
    if (wanted[op] != kNoBackend) wanted[op] = backend != kNoBackend ? backend : 0;
  }
  const std::vector<Run> runs = ScheduleRuns(state, wanted, Ordering::kFewestSegments);
  const size_t before = ScheduleRuns(state, wanted, Ordering::kFile).size();
  if (runs.size() >= before) return 0;

  // Ops that run nowhere, such as compressed weights, go first.
  IdMap<OpId, size_t> rank(state.module().num_ops(), 0);
  size_t next = 0;
  for (const Run& run : runs) {
    for (const OpId op : run.ops) rank[op] = ++next;
  }
  Module& module = state.MutableModule();
  for (const FunctionId function : state.functions()) {
    for (const BlockId block : module.BlocksUnder(module[function].body)) {
      std::ranges::stable_sort(module[block].ops, {}, [&](OpId op) { return rank[op]; });
      if (!SortBlock(module, block)) return Fail("reordering made a cycle");
    }
  }
  return static_cast<int>(before - runs.size());
}

}  // namespace seamline
