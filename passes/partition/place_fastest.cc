// The placement with the least rough latency, on the real graph rather than a chain.
//
// With two devices, a tensor is transferred exactly when its producer and readers are not all on
// one. That is a hyperedge, which a cut pays for once through this gadget:
//
//   each end ──∞──> in ──transfer──> out ──∞──> each end
#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/partition/min_cut.h"
#include "passes/partition/partition.h"

namespace seamline {
namespace {

// Whole numbers keep the cut exact. The cap, near three hours, keeps sums from overflowing.
int64_t Ticks(double ms) {
  constexpr double kTicksPerMs = 1e6;
  constexpr double kLongestMs = 1e7;
  return std::llround(std::min(ms, kLongestMs) * kTicksPerMs);
}

int64_t GroupTicks(PlanState& state, llvm::ArrayRef<OpId> ops, BackendId backend) {
  double ms = 0;
  for (const OpId op : ops) ms += state.Latency(op, backend).value_or(0);
  return Ticks(ms);
}

void AddTransfer(FlowNetwork& network, llvm::ArrayRef<uint32_t> ends, int64_t ticks) {
  if (ends.size() == 2) network.AddEdge(ends[0], ends[1], ticks, ticks);
  if (ends.size() <= 2) return;
  const uint32_t in = network.AddNode();
  const uint32_t out = network.AddNode();
  network.AddEdge(in, out, ticks);
  for (const uint32_t end : ends) {
    network.AddEdge(end, in, FlowNetwork::kUnbounded);
    network.AddEdge(out, end, FlowNetwork::kUnbounded);
  }
}

// The source's side is `second`, so a group moves there only if that is strictly better. Groups
// that have no choice are merged into a terminal.
void CutBlock(PlanState& state, const BlockGroups& groups, Device first, Device second,
              double extra_transfer_ms, Placement& placement) {
  const GroupGraph graph = ConnectGroups(state.module(), groups);
  const auto backend_on = [&](Device device, size_t group) {
    return state.BackendOn(device, state.support[groups.ops[group][0]].backends);
  };
  FlowNetwork network;
  std::vector<uint32_t> nodes(graph.size());
  for (size_t group = 0; group < graph.size(); ++group) {
    const BackendId on_first = backend_on(first, group);
    const BackendId on_second = backend_on(second, group);
    if (on_first == kNoBackend || on_second == kNoBackend) {
      nodes[group] = on_second == kNoBackend ? FlowNetwork::kSink : FlowNetwork::kSource;
      continue;
    }
    nodes[group] = network.AddNode();
    const int64_t saving = GroupTicks(state, groups.ops[group], on_first) -
                           GroupTicks(state, groups.ops[group], on_second);
    if (saving > 0) network.AddEdge(FlowNetwork::kSource, nodes[group], saving);
    if (saving < 0) network.AddEdge(nodes[group], FlowNetwork::kSink, -saving);
  }
  for (size_t t = 0; t < graph.tensors.size(); ++t) {
    const GroupGraph::Tensor& tensor = graph.tensors[t];
    llvm::SmallVector<uint32_t, 8> ends;
    for (const uint32_t group : graph.ends[t]) ends.push_back(nodes[group]);
    const bool on_host = tensor.producer == GroupGraph::kOutside || tensor.leaves;
    if (on_host && first == state.DeviceOf(0)) ends.push_back(FlowNetwork::kSink);
    AddTransfer(network, ends,
                Ticks(state.target().TransferLatency(tensor.bytes) + extra_transfer_ms));
  }
  const std::vector<bool> moves = network.MinimumCut();
  for (size_t group = 0; group < graph.size(); ++group) {
    if (!moves[nodes[group]]) continue;
    for (const OpId op : groups.ops[group]) placement[op] = backend_on(second, group);
  }
}

}  // namespace

Choice ChooseByCut(PlanState& state, Device first, Device second, double extra_transfer_ms) {
  Choice choice = ChooseGreedily(state, first);
  for (const BlockGroups& groups : FindGroups(state)) {
    CutBlock(state, groups, first, second, extra_transfer_ms, choice.placement);
  }
  return choice;
}

Choice ChooseFastest(PlanState& state) {
  Choice best;
  std::optional<double> least;
  const auto consider = [&](Choice choice) {
    const double ms =
        RoughLatency(state, ScheduleRuns(state, choice.placement, choice.ordering)).value_or(0);
    if (least && ms >= *least) return;
    least = ms;
    best = {std::move(choice.placement), choice.ordering};
  };
  consider(ChooseAsRuntime(state));

  std::vector<Backend> devices;  // one backend of each, the host's first
  for (const Backend& backend : state.info().backends) {
    if (std::ranges::count(devices, backend.device, &Backend::device) == 0)
      devices.push_back(backend);
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    consider(ChooseGreedily(state, devices[i].device));
    for (size_t j = i + 1; j < devices.size(); ++j) {
      consider(ChooseByCut(state, devices[i].device, devices[j].device, 0));
      // A cut cannot see launches. A segment has at least a way in and a way out, so a second cut
      // charges each transfer half a launch, which removes segments too small to pay for theirs.
      const double launch = devices[i].roofline.launch_ms + devices[j].roofline.launch_ms;
      if (launch > 0)
        consider(ChooseByCut(state, devices[i].device, devices[j].device, launch / 2));
      // Nor can it see what fuses, or what else a target's own timeline charges for a switch. A
      // third cut keeps only the switches that win a tenth of the whole.
      if (state.info().ChoosesByOwnFigures() && *least > 0)
        consider(ChooseByCut(state, devices[i].device, devices[j].device, *least / 10));
    }
  }
  return best;
}

}  // namespace seamline
