// From a model's groups to the chains that the shortest path goes along.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "ir/dependencies.h"
#include "passes/partition/memo.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

double TransferMs(const PlanState& state, llvm::ArrayRef<ValueId> values) {
  double ms = 0;
  for (const ValueId value : values) {
    if (!IsMoved(state.module(), value)) continue;
    ms += state.target().TransferLatency(state.module()[value].type.bytes().value_or(0));
  }
  return ms;
}

// A chain knows only its neighbours, so a switch is charged what the next op reads.
std::vector<double> TransfersOf(const PlanState& state, const Stretch& stretch) {
  const size_t size = stretch.chain.size();
  std::vector<double> transfers(size + 1);
  for (size_t step = 0; step < size; ++step) {
    transfers[step] = EntryTransferMs(state, stretch.ops(step).front());
  }
  transfers[size] = TransferMs(state, state.module()[stretch.ops(size - 1).back()].results);
  return transfers;
}

uint32_t AddGroupCosts(PlanState& state, llvm::ArrayRef<OpId> ops, Chain& chain) {
  llvm::SmallVector<double, kMaxBackends> costs(state.info().backends.size());
  for (BackendId backend = 0; backend < costs.size(); ++backend) {
    for (const OpId op : ops) costs[backend] += state.Estimate(op, backend).value_or(0);
  }
  return chain.AddCosts(costs);
}

void AddSteps(PlanState& state, size_t steps, Stretch& stretch) {
  Chain& chain = stretch.chain;
  llvm::DenseMap<uint32_t, uint32_t> known;  // by the state's row of estimates
  for (size_t step = 0; step < steps; ++step) {
    const llvm::ArrayRef<OpId> ops = stretch.ops(step);
    const BackendSet allowed = state.support[ops[0]].backends;
    if (ops.size() > 1 || !state.info().estimates_alike) {
      chain.AddStep(AddGroupCosts(state, ops, chain), allowed);
      continue;
    }
    const auto [row, added] = known.try_emplace(state.EstimateRow(ops[0]));
    if (added) row->second = AddGroupCosts(state, ops, chain);
    chain.AddStep(row->second, allowed);
  }
  if (state.info().estimates_transfers) chain.SetTransfers(TransfersOf(state, stretch));
  stretch.shortest = chain.Shortest(chain.allowed());
}

// The groups in the target's own order. `positions` is scratch space.
std::vector<uint32_t> OwnOrder(PlanState& state, const BlockGroups& groups, const Placement& greedy,
                               IdMap<OpId, uint32_t>& positions) {
  uint32_t next = 0;
  for (const OpId op : state.target().Order(state.graph(), groups.block, greedy)) {
    positions[op] = next++;
  }
  std::vector<uint32_t> order(groups.ops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t group) { return positions[groups.ops[group][0]]; });
  return order;
}

std::vector<Stretch> MakeStretches(PlanState& state) {
  std::optional<Placement> greedy;
  if (PathOrdering(state) == Ordering::kOwn) {
    greedy = ChooseGreedily(state, state.info().accelerator).placement;
  }
  IdMap<OpId, uint32_t> positions(greedy ? state.module().num_ops() : 0);
  std::vector<Stretch> stretches;
  for (const BlockGroups& groups : FindGroups(state)) {
    const std::vector<uint32_t> order =
        greedy ? OwnOrder(state, groups, *greedy, positions) : std::vector<uint32_t>();
    const auto op_at = [&](size_t i) { return groups.ops[greedy ? order[i] : i][0]; };
    const auto is_stage = [&](size_t i) { return state.support[op_at(i)].backends.empty(); };
    for (size_t first = 0, end = 1; first < groups.ops.size(); first = end++) {
      if (is_stage(first)) continue;
      const int32_t partition = state.PartitionOf(op_at(first));
      while (end < groups.ops.size() && !is_stage(end) &&
             state.PartitionOf(op_at(end)) == partition) {
        ++end;
      }
      Stretch stretch{.groups = &groups, .first = first, .chain = Chain(state.info())};
      if (greedy) stretch.reordered.assign(order.data() + first, order.data() + end);
      AddSteps(state, end - first, stretch);
      stretches.push_back(std::move(stretch));
    }
  }
  return stretches;
}

}  // namespace

double EntryTransferMs(const PlanState& state, OpId op) {
  return TransferMs(state, ValuesRead(state.module(), op));
}

Ordering PathOrdering(PlanState& state) {
  if (state.info().ordering != Ordering::kOwn) return state.info().ordering;
  for (const BlockGroups& groups : FindGroups(state)) {
    for (size_t group = 0; group < groups.ops.size(); ++group) {
      if (groups.ops[group].size() > 1) return Ordering::kFile;
    }
  }
  return state.outer.empty() ? Ordering::kOwn : Ordering::kFile;
}

const std::vector<Stretch>& FindStretches(PlanState& state) {
  auto& stretches = PartitionMemo::Of(state).stretches;
  if (!stretches) stretches = MakeStretches(state);
  return *stretches;
}

}  // namespace seamline
