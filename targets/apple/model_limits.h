// Limits that concern a whole model rather than one op: its OS, its size and its flexible shapes.
#pragma once

#include "targets/apple/chips.h"
#include "targets/target.h"

namespace seamline::apple {

// A model with range shapes reaches the ANE only at its default shape.
void RefuseOtherShapes(const Graph& graph, BackendId ane, SupportTable& support);

// Adds a blocker if the model needs a newer OS than `os`, and hazards of size and shapes.
void AssessModel(const Graph& graph, const Chip& chip, int os, Review& review);

}  // namespace seamline::apple
