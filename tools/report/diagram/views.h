// The diagrams. Each keeps to a size that Graphviz lays out at once and a person can read, and
// says what it folded or left out to get there.
#pragma once

#include <cstdint>

#include "passes/plan/plan.h"
#include "tools/report/diagram/picture.h"
#include "tools/report/plan/side.h"

namespace seamline {
struct Diff;
}

namespace seamline::diagram {

// A card for each segment, in order of execution, and an arrow for each switch.
Picture DrawOverview(const Plan& plan);
// Two overviews, side by side.
Picture DrawPair(const Side& left, const Side& right);
// Predicted beside actual, row by row.
Picture DrawDiff(const Diff& diff);

// The ops on either side of each switch, and those that the accelerator refuses.
Picture DrawBoundaries(const Side& side);
// The producers and consumers of one op, and theirs.
Picture DrawNeighbourhood(const Side& side, int32_t op);
// Every op, inside its segment and its composite.
Picture DrawOps(const Side& side);

}  // namespace seamline::diagram
