// The error of each op along a model's graph.
#pragma once

#include "tools/report/commands/verify.h"
#include "tools/report/diagram/picture.h"

namespace seamline::diagram {

// A long model is drawn in stretches of ops, apart from those around the first fault.
Picture DrawErrors(const VerifyView& view);

// Where an error lies on the scale that all pictures use: from 0 at 1e-7 to 1 at 1 and beyond.
double ErrorLevel(double error);
// Blue within the tolerance, orange beyond it, and red if not finite.
Colours ErrorColours(double error, double tolerance);

}  // namespace seamline::diagram
