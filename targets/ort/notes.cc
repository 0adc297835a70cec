#include "targets/ort/notes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "ir/formats/onnx/overridable.h"
#include "ir/support/strings.h"
#include "passes/pass_manager.h"
#include "targets/ort/ort.h"

namespace seamline::ort {
namespace {

void NoteOpenShapes(PlanState& state) {
  constexpr size_t kMostListed = 4;
  std::vector<std::string> flags;
  for (const FunctionId function : state.functions()) {
    for (const FlexibleInput& input : state.module()[function].flexible_inputs) {
      const Value& value = state.module()[input.value];
      if (!value.type.ranked || value.type.is_static() || flags.size() > kMostListed) continue;
      Dims example = value.type.dims;
      std::ranges::replace(example, kUnknownDim, 1);
      flags.push_back(flags.size() < kMostListed
                          ? fmt::format("--shape {}={}", value.name, FormatDims(example))
                          : "...");
    }
  }
  if (flags.empty()) return;
  if (state.binds_shapes_last && !state.options().shapes.empty()) {
    state.notes.emplace_back(
        "--shape gives the costs, but the provider still sees dynamic sizes. Add --ort-shapes "
        "fixed to plan the model made static, which `fix --with static_shapes` writes.");
    return;
  }
  state.notes.push_back(fmt::format(
      "Some input sizes are dynamic, so costs are unknown and the provider refuses more. For "
      "costs, give them, as in {}; with --ort-shapes fixed, that plans the model made static.",
      Join(flags, " ")));
}

void NoteOverridable(PlanState& state) {
  const auto count = static_cast<int64_t>(onnx::OverridableNames(state.module()).size());
  if (count == 0) return;
  state.notes.push_back(
      fmt::format("The graph lists {} among its inputs, so ONNX Runtime does not treat {} as "
                  "constant; `fix --with onnx_constant_weights` changes that.",
                  Plural(count, "initializer"), count == 1 ? "it" : "them"));
}

Status NoteMlProgram(Settings settings, PlanState& state) {
  settings.neural_network = false;
  SL_ASSIGN(const std::unique_ptr<Target> target, MakeProvider(settings));
  const PlanOptions defaults;
  PlanState other(state.module(), *target, defaults, state.functions());
  SL_TRY(PassManager(other).Reach(Stage::kScheduled));
  int64_t partitions = 0;
  int64_t kept = 0;
  for (const Run& run : other.segments) {
    partitions += other.IsAccelerator(run.backend) ? 1 : 0;
    kept += other.IsAccelerator(run.backend) ? 0 : std::ssize(run.ops);
  }
  state.notes.push_back(fmt::format(
      "This is the provider's default, a NeuralNetwork. Its option ModelFormat=MLProgram "
      "(--ort-format mlprogram) would give {}, with {} left on the CPU.",
      Plural(partitions, "partition"), Plural(kept, "op")));
  return {};
}

}  // namespace

Status AddProviderNotes(const Settings& settings, PlanState& state) {
  if (state.options().is_trial) return {};
  // A short report shows only the first notes.
  if (settings.format_is_default) SL_TRY(NoteMlProgram(settings, state));
  NoteOpenShapes(state);
  NoteOverridable(state);
  return {};
}

}  // namespace seamline::ort
