// The evaluators of MIL's ops, which read an op's parameters and call the shared kernels.
#pragma once

#include "ir/eval/call.h"

namespace seamline::eval {

void AddMilMath(Evaluators& table);
void AddMilMovement(Evaluators& table);
void AddMilLayers(Evaluators& table);
void AddMilImages(Evaluators& table);
void AddMilWeights(Evaluators& table);
void AddMilSources(Evaluators& table);

}  // namespace seamline::eval
