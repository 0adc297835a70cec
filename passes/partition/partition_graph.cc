#include <utility>

#include "ir/dependencies.h"
#include "passes/partition/op_groups.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

// Calls `visit` with the two regions of each dependency between regions. Fails if one runs against
// the order of the segments.
Status ForEachRegionEdge(const PlanState& state, auto visit) {
  const Module& module = state.module();
  for (const FunctionId function : state.functions()) {
    for (const BlockId block : module.BlocksUnder(module[function].body)) {
      const Dependencies graph(module, block);
      const std::vector<OpId>& ops = module[block].ops;
      for (uint32_t node = 0; node < graph.size(); ++node) {
        const int32_t to = state.region_of[ops[node]];
        for (const Dependencies::Edge& edge : graph.before(node)) {
          const int32_t from = state.region_of[ops[edge.node]];
          if (from == to || from == kNoIndex || to == kNoIndex) continue;
          // A target's own order may ignore state that its runtime does not track.
          if (!edge.value.valid() && state.ordering == Ordering::kOwn) continue;
          if (state.regions[from].segment > state.regions[to].segment) {
            return Fail("{} is scheduled before {}, which it depends on",
                        module.Describe(ops[node]), module.Describe(ops[edge.node]));
          }
          visit(from, to);
        }
      }
    }
  }
  return {};
}

// Uses nothing from the passes that made the regions: only the ops' own dependencies. Regions in
// different segments must follow the order of execution; within one, they must have some order.
Status VerifyRegions(const PlanState& state) {
  bool numbers_are_an_order = true;
  SL_TRY(ForEachRegionEdge(state,
                           [&](int32_t from, int32_t to) { numbers_are_an_order &= from < to; }));
  if (numbers_are_an_order) return {};

  Rows<uint32_t> sources;  // a row per edge
  std::vector<uint32_t> sinks;
  std::vector<uint32_t> waiting(state.regions.size());
  SL_TRY(ForEachRegionEdge(state, [&](int32_t from, int32_t to) {
    sources.Add(from);
    sources.EndRow();
    sinks.push_back(to);
    ++waiting[to];
  }));
  const Rows<uint32_t> edges_from = Transpose(sources, state.regions.size());
  std::vector<uint32_t> done;
  for (uint32_t region = 0; region < waiting.size(); ++region) {
    if (waiting[region] == 0) done.push_back(region);
  }
  for (size_t next = 0; next < done.size(); ++next) {
    for (const uint32_t edge : edges_from[done[next]]) {
      if (--waiting[sinks[edge]] == 0) done.push_back(sinks[edge]);
    }
  }
  if (done.size() != waiting.size()) return Fail("the regions form a cycle");
  return {};
}

}  // namespace

Result<int> MergeRegions(PlanState& state) {
  state.merged = true;
  state.stage = Stage::kScheduled;
  return static_cast<int>(state.segments.size());
}

Result<int> PartitionGraph(PlanState& state) {
  const size_t ops = state.module().num_ops();
  IdMap<OpId, int32_t> composite_of(ops, kNoIndex);
  for (size_t i = 0; i < state.composites.size(); ++i) {
    for (const OpId op : state.composites[i].ops) composite_of[op] = static_cast<int32_t>(i);
  }
  // A composite that is not placed as one has a region in each segment that it reaches.
  std::vector<int32_t> region_of_composite(state.composites.size(), kNoIndex);
  state.region_of = IdMap<OpId, int32_t>(ops, kNoIndex);
  state.regions.clear();
  for (int32_t segment = 0; std::cmp_less(segment, state.segments.size()); ++segment) {
    const Run& run = state.segments[segment];
    int32_t whole = kNoIndex;
    for (const OpId op : run.ops) {
      int32_t own = kNoIndex;
      int32_t& shared = composite_of[op] == kNoIndex ? own : region_of_composite[composite_of[op]];
      int32_t& region = state.merged ? whole : shared;
      if (region == kNoIndex || state.regions[region].segment != segment) {
        region = static_cast<int32_t>(state.regions.size());
        state.regions.push_back({state.DeviceOf(run.backend), segment});
      }
      state.region_of[op] = region;
    }
  }
  SL_TRY(VerifyRegions(state));
  return static_cast<int>(state.regions.size());
}

}  // namespace seamline
