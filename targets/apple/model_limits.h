// Limits that concern a whole model rather than one op: its OS, its size and its flexible shapes.
#pragma once

#include "passes/target/target.h"
#include "targets/apple/chips.h"

namespace seamline::apple {

// A model with range shapes reaches the ANE only at its default shape.
void RefuseOtherShapes(const Graph& graph, BackendId ane, SupportTable& support);

// Adds a blocker if the model needs a newer OS than `os`.
void AssessOs(const Graph& graph, int os, Review& review);

// Adds hazards, and advice on range shapes if the plan uses the ANE.
void AssessSizeAndShapes(const Graph& graph, const Chip& chip, bool uses_ane, Review& review);
// Whether it has more weights than the ANE is known to hold.
bool IsOversized(const Graph& graph, const Chip& chip);

}  // namespace seamline::apple
