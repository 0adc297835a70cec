#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "passes/partition/partition.h"
#include "passes/partition/shortest_path.h"

namespace seamline {
namespace {

Choice ChooseShortestPath(PlanState& state) {
  const size_t ops = state.module().num_ops();
  Choice choice{Placement(ops, kNoBackend), PathOrdering(state), IdMap<OpId, Contest>(ops)};
  for (const Stretch& stretch : FindStretches(state)) {
    const Chain::Path& path = stretch.shortest;
    const std::vector<Contest> contests = stretch.chain.Contests(path);
    for (size_t step = 0; step < path.backends.size(); ++step) {
      for (const OpId op : stretch.ops(step)) {
        choice.placement[op] = path.backends[step];
        choice.contests[op] = contests[step];
      }
    }
  }
  return choice;
}

// Moves ops to the devices that a record shows. The record is the truth, so it also overrules a
// refusal.
void FollowRecord(PlanState& state) {
  const auto& recorded = state.options().recorded;
  state.contests = {};
  for (const OpId op : state.graph().ops) {
    const LayerId layer = state.module()[op].origins.front();
    const std::optional<Device> device = recorded.covers(layer) ? recorded[layer] : std::nullopt;
    BackendId& backend = state.placement[op];
    if (!device || backend == kNoBackend || state.DeviceOf(backend) == *device) continue;
    OpSupport& support = state.support[op];
    BackendId real = state.BackendOn(*device, support.backends);
    if (real == kNoBackend) real = state.BackendOn(*device, state.all_backends());
    if (real == kNoBackend) continue;
    backend = real;
    support.backends.insert(real);
    support.unknown &= !state.IsAccelerator(real);
    support.ForgetRejections([&](const OpSupport::Rejection& rejection) {
      return state.DeviceOf(rejection.backend) == *device;
    });
  }
}

void FollowRecordedRefusals(PlanState& state) {
  for (const OpId op : state.graph().ops) {
    if (state.placement[op] == kNoBackend) continue;
    OpSupport& support = state.support[op];
    const LayerId layer = state.module()[op].origins.front();
    for (const auto& entry :
         llvm::make_range(state.options().recorded_refusals.equal_range(layer))) {
      const Reason& reason = entry.second;
      if (reason.device == state.DeviceOf(state.placement[op])) continue;
      support.unknown &= reason.device != state.info().accelerator;
      support.ForgetRejections([&](const OpSupport::Rejection& rejection) {
        return state.DeviceOf(rejection.backend) == reason.device;
      });
      for (BackendId backend = 0; backend < state.info().backends.size(); ++backend) {
        if (state.DeviceOf(backend) == reason.device) support.Refuse(backend, reason.refusal);
      }
    }
  }
}

}  // namespace

Choice ChooseGreedily(PlanState& state, Device device) {
  Choice choice{Placement(state.module().num_ops(), kNoBackend)};
  for (const BlockGroups& groups : FindGroups(state)) {
    for (size_t group = 0; group < groups.ops.size(); ++group) {
      const BackendSet allowed = state.support[groups.ops[group][0]].backends;
      BackendId backend = state.BackendOn(device, allowed);
      for (BackendId next = 0; backend == kNoBackend && next < state.info().backends.size();
           ++next) {
        backend = state.BackendOn(state.DeviceOf(next), allowed);
      }
      for (const OpId op : groups.ops[group]) choice.placement[op] = backend;
    }
  }
  return choice;
}

Choice ChooseAsRuntime(PlanState& state) {
  if (state.info().placing == Placing::kShortestPath) return ChooseShortestPath(state);
  Choice choice = ChooseGreedily(state, state.info().accelerator);
  choice.ordering = state.info().ordering;
  return choice;
}

Result<int> PlaceOps(PlanState& state) {
  Choice choice;
  switch (state.options().strategy) {
    case Strategy::kRuntime:
      choice = ChooseAsRuntime(state);
      break;
    case Strategy::kGreedy:
      choice = ChooseGreedily(state, state.info().accelerator);
      break;
    case Strategy::kFastest:
      choice = ChooseFastest(state);
      break;
  }
  state.placement = std::move(choice.placement);
  state.ordering = choice.ordering;
  state.contests = std::move(choice.contests);
  if (!state.options().recorded.empty()) FollowRecord(state);
  if (!state.options().recorded_refusals.empty()) FollowRecordedRefusals(state);
  if (!state.options().recorded.empty() || !state.options().recorded_refusals.empty()) {
    state.memo.reset();
  }
  return static_cast<int>(llvm::count_if(state.graph().ops, [&](OpId op) {
    return state.placement[op] != kNoBackend && state.IsAccelerator(state.placement[op]);
  }));
}

}  // namespace seamline
