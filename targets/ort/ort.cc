#include "targets/ort/ort.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "passes/planner.h"
#include "targets/ort/functions.h"
#include "targets/ort/notes.h"
#include "targets/ort/passes/freeze.h"
#include "targets/ort/passes/lower_to_mil.h"
#include "targets/ort/passes/ort_optimize.h"
#include "targets/ort/passes/partition.h"
#include "targets/ort/rewrites.h"
#include "targets/ort/waves.h"
#include "targets/registry.h"

namespace seamline::ort {
namespace {

constexpr Device kCoreMl = *Device::Standard("coreml");
constexpr BackendId kProvider = 1;
constexpr std::string_view kLibrary =
    "the Core ML provider in onnxruntime 1.32.0 for macOS (MIT): its symbols and log messages";

// Too cheap to pay for a trip into Core ML on its own.
bool IsTrivial(Symbol type) {
  constexpr auto kTrivial =
      std::to_array<std::string_view>({"Cast", "Ceil", "Flatten", "Identity", "Reshape", "Squeeze",
                                       "Tile", "Transpose", "Unsqueeze"});
  return llvm::is_contained(kTrivial, type.base());
}

Refusal InSubgraph() {
  return {.rule = "subgraph",
          .message = "the provider leaves the bodies of If, Loop and Scan alone",
          .source = std::string(kLibrary),
          .fix = "set the provider's EnableOnSubgraphs (--ort-subgraphs on)"};
}

Refusal InTrivialPartition() {
  return {.rule = "trivial_partition",
          .message = "the provider drops a partition that only casts, reshapes or transposes",
          .source = std::string(kLibrary),
          .fix = "make one of the ops around it acceptable to the provider"};
}

Refusal KeptBefore() {
  return {.rule = "kept_before",
          .message = "it was left on the CPU when this model was partitioned and saved",
          .source = "the saved model",
          .fix = "plan the .onnx file to see why"};
}

std::vector<std::string> PassesOf(const Settings& settings) {
  if (settings.fixed_shapes) return {"ort-optimize"};
  return {"ort-optimize", std::string(kBindShapesLast)};
}

class ProviderTarget : public Target {
 public:
  explicit ProviderTarget(const Settings& settings) : settings_(settings) {
    const std::string format = settings.neural_network ? "NeuralNetwork" : "ML Program";
    // The rates are nominal: which device Core ML then picks is an Apple target's question.
    Init({.name = "ort-coreml",
          .title = fmt::format("{}, Core ML provider ({})", kRuntimeName, format),
          .family = "ort",
          .data = "targets/ort/rules/",
          .backends = {{"cpu", Device::kCpu, {200, 50, 0}},
                       {"coreml", kCoreMl, {2000, 50, 0.1}, 0.1}},
          .accelerator = kCoreMl,
          .host_runs_everything = true,
          .unlisted =
              Refusal{.rule = "no_builder",
                      .message = fmt::format("the provider has no {} form of this op", format),
                      .evidence = Evidence::kDocumented,
                      .source = "the provider's op tables in the onnxruntime 1.32.0 wheel",
                      .fix = "express it with ops that the provider takes"},
          .dialects = {"onnx"},
          .passes = PassesOf(settings),
          .ordering = Ordering::kOwn,
          .estimate_label = "nominal rates, not real hardware",
          .transfer_ms = 0.01});
    rules().SetChipValue("ml_program", !settings.neural_network);
    rules().SetChipValue("static_shapes", settings.static_shapes);
    AddModelFunctions(rules());
  }

  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    const auto accepts = [&](OpId op) { return support[op].backends.contains(kProvider); };
    const bool is_partitioned = graph.module.attributes.Find(kPartitionedAttribute) != nullptr;
    for (const OpId op : graph.ops) {
      if (graph.module[op].type.dialect() == "mil") {
        support[op].backends.insert(kProvider);
      } else if (is_partitioned) {
        support[op].rejections.clear();
        support.Refuse(op, kProvider, KeptBefore());
      }
      const bool nested = graph.module[graph.module[op].block].parent.valid();
      if (nested && !settings_.subgraphs && !is_partitioned && accepts(op))
        support.Refuse(op, kProvider, InSubgraph());
    }
    for (const FunctionId function : graph.functions) {
      for (const BlockId block : graph.module.BlocksUnder(graph.module[function].body)) {
        for (const Wave& wave : SortInWaves(graph, block, accepts)) {
          const auto is_trivial = [&](OpId op) { return IsTrivial(graph.module[op].type); };
          if (!llvm::all_of(wave.accepted, is_trivial)) continue;
          for (const OpId op : wave.accepted) support.Refuse(op, kProvider, InTrivialPartition());
        }
      }
    }
    return {};
  }

  std::vector<OpId> Order(const Graph& graph, BlockId block,
                          const Placement& placement) const override {
    const auto accepts = [&](OpId op) { return placement[op] == kProvider; };
    std::vector<OpId> order;
    for (const Wave& wave : SortInWaves(graph, block, accepts)) {
      llvm::append_range(order, wave.refused);
      llvm::append_range(order, wave.accepted);
    }
    return order;
  }

 private:
  Settings settings_;
};

Result<std::unique_ptr<Target>> Make(const TargetOptions& options) {
  SL_ASSIGN(const Settings settings, ReadSettings(options.settings));
  if (settings.fp16) {
    return Fail("--ort-precision decides devices inside Core ML; use it with an Apple target");
  }
  return MakeProvider(settings);
}

Status AddRewritesBehindProvider(Target& target) {
  const auto is_ours = [](const Lowering& lowering) { return lowering.pass == "ort-partition"; };
  if (target.info().family != "ort" && llvm::none_of(target.info().lowerings, is_ours)) return {};
  SL_ASSIGN(const Settings settings, ReadSettings(target.settings()));
  return AddRewrites(settings, target);
}

// With --ort-optimize off, functions are still expanded.
Result<int> PrepareForProvider(PlanState& state, std::string_view argument) {
  if (state.module().attributes.Find(kPartitionedAttribute) != nullptr) return 0;
  SL_ASSIGN(const Settings settings, ReadSettings(state.target().settings()));
  SL_ASSIGN(const int changed, settings.optimize ? OnEachFunction<OrtOptimize>(state, argument)
                                                 : OnEachFunction<OrtExpand>(state, argument));
  if (state.info().family == "ort") SL_TRY(AddProviderNotes(settings, state));
  return changed;
}

}  // namespace

TargetFamily OrtFamily() {
  return {.name = "ort",
          .names = [] { return std::vector<std::string>{"ort-coreml"}; },
          .make = Make,
          .settings = SettingFlags(),
          .passes = {{.name = "ort-optimize",
                      .summary = "Fold and fuse ONNX ops as ONNX Runtime does first",
                      .run = PrepareForProvider,
                      .listed_after = "dead-code",
                      .data = "targets/ort/optimiser/"},
                     {.name = "ort-freeze-shapes",
                      .summary = "Fix an ONNX model's inputs at --shape, or at a batch of 1",
                      .run = OnEachFunction<OrtFreezeShapes>,
                      .listed_after = "freeze-shapes"},
                     {.name = "ort-freeze-initializers",
                      .summary = "Take an ONNX model's initializers out of its inputs",
                      .run = OnEachFunction<OrtFreezeInitializers>,
                      .listed_after = "ort-freeze-shapes"},
                     {.name = "lower-to-mil",
                      .summary = "Replace ONNX ops by MIL ops",
                      .run = OnEachFunction<LowerToMil>,
                      .listed_after = "ort-optimize",
                      .data = "targets/ort/lowering/"},
                     {.name = "ort-partition",
                      .run = PartitionAsOnnxRuntime,
                      .is_transform = false,
                      .data = "targets/ort/"}},
          .lowerings = {{"onnx", "mil", "lower-to-mil"}},
          .extend = AddRewritesBehindProvider};
}

Result<std::unique_ptr<Target>> MakeProvider(const Settings& settings) {
  auto target = std::make_unique<ProviderTarget>(settings);
  target->set_catalogue(AllPasses());
  SL_TRY(target->rules().AddEmbedded("targets/ort/rules/"));
  return std::unique_ptr<Target>(std::move(target));
}

}  // namespace seamline::ort
