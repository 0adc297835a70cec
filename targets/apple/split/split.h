// Cutting an ML Program into pieces that Core ML can load alone and an app can chain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "passes/target/device.h"
#include "passes/target/target.h"

namespace seamline {

// An input, state or output. It has the same name in every piece that it appears in.
struct PiecePort {
  std::string name;
  Type type;
  std::optional<size_t> from;  // the piece that makes it; null for the model's own inputs
};

struct Piece {
  Module module;
  std::vector<PiecePort> inputs;  // states too
  std::vector<PiecePort> outputs;
  size_t ops = 0;     // of the model's, without those that carry values across a cut
  DeviceSet devices;  // that the plan of the whole model runs them on
};

struct SplitModel {
  std::string function;
  std::vector<Piece> pieces;  // in the order in which they must run
  std::vector<PiecePort> inputs;
  std::vector<PiecePort> outputs;
  std::vector<std::string> notes;
};

// Each of `cuts` names tensors, and its piece computes those and all else that they need. With no
// `cuts`, there is a piece per segment of the plan, except where a cut is impossible: through a
// state, a list or a tensor of unknown size, or around a piece without inputs or outputs.
// With `most_bytes`, pieces are instead cut to hold no more weights than that. Either way of
// choosing the cuts divides a state whose rows the pieces do not share. Flexible inputs are bound
// as they are for a plan.
Result<SplitModel> SplitProgram(const Module& module, const Target& target,
                                const PlanOptions& options,
                                const std::vector<std::vector<std::string>>& cuts,
                                std::optional<int64_t> most_bytes = std::nullopt);

}  // namespace seamline
