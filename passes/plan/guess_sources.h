// Which module of the user's network each op came from, judged by the names that survive export.
#pragma once

#include <string_view>

#include "passes/plan/plan.h"

namespace seamline {

// The module that owns a weight, as the converter spelt it: "layers_8_fc1" for
// "layers_8_fc1_weight_to_fp16". Empty if the name is a generated one, as "const_12" is.
std::string_view WeightOwner(std::string_view weight);

// Sets PlanOp::source, as a guess, wherever names give a clue.
void GuessSources(Plan& plan);

}  // namespace seamline
