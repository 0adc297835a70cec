// The latency of a model under each choice of compute units.
#include "passes/partition/partition.h"

namespace seamline {

std::vector<UnitsLatency> CompareUnits(PlanState& /*state*/, const Timeline& /*own*/) { return {}; }

}  // namespace seamline
