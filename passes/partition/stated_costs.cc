// The times that rules state: a `cost` for one op, and `ms` or `saves` for a composite.
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "passes/partition/partition.h"

namespace seamline {
namespace {

// The members share the composite's time as they would have shared their own.
void ShareCompositeTime(PlanState& state, const CompositeMatch& composite, BackendId backend) {
  double apart = 0;
  for (const OpId op : composite.ops) apart += state.Latency(op, backend).value_or(0);
  const double fused = composite.ms ? *composite.ms : std::max(0.0, apart - *composite.saves_ms);
  for (const OpId op : composite.ops) {
    const std::optional<double> own = state.Latency(op, backend);
    if (!own && !composite.ms) continue;
    const double share = apart > 0 ? own.value_or(0) / apart : op == composite.ops.back() ? 1 : 0;
    state.StateTime(op, backend, fused * share);
  }
}

}  // namespace

Status ApplyStatedCosts(PlanState& state) {
  state.ForgetStatedTimes();
  const Graph& graph = state.graph();
  const std::vector<Place> places = PlacesOf(state.info());
  SL_ASSIGN(const std::vector<StatedCost> costs,
            FindStatedCosts(state.target().rules(), places, graph.module, graph.uses, graph.ops));
  for (const StatedCost& cost : costs) {
    state.StateTime(cost.op, static_cast<BackendId>(cost.place), cost.ms);
  }
  for (const CompositeMatch& composite : state.composites) {
    if (!composite.ms && !composite.saves_ms) continue;
    for (BackendId backend = 0; backend < places.size(); ++backend) {
      if (composite.places.empty() ||
          llvm::is_contained(composite.places, places[backend].backend)) {
        ShareCompositeTime(state, composite, backend);
      }
    }
  }
  return {};
}

}  // namespace seamline
