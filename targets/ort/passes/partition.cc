#include "targets/ort/passes/partition.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "passes/pass_manager.h"
#include "passes/planner.h"
#include "targets/ort/ort.h"
#include "targets/ort/passes/lower_to_mil.h"

namespace seamline {
namespace {

std::shared_ptr<const Refusal> RefusalOf(const OpSupport& support) {
  Refusal refusal = support.rejections.empty() ? Refusal() : support.rejections.front().refusal;
  refusal.rule = "ort_" + refusal.rule;
  refusal.message = "kept by ONNX Runtime: " + refusal.message;
  return std::make_shared<const Refusal>(std::move(refusal));
}

// Returns the number of partitions.
int RecordDecisions(const PlanState& provider, IdMap<LayerId, OuterDecision>& decisions) {
  decisions = IdMap<LayerId, OuterDecision>(provider.module().num_layers());
  int partitions = 0;
  for (const Run& run : provider.segments) {
    const bool is_partition = provider.IsAccelerator(run.backend);
    for (const OpId op : run.ops) {
      const OuterDecision decision =
          is_partition ? OuterDecision{.partition = partitions}
                       : OuterDecision{.refusal = RefusalOf(provider.support[op])};
      for (const LayerId layer : provider.module()[op].origins) decisions[layer] = decision;
    }
    partitions += is_partition ? 1 : 0;
  }
  return partitions;
}

void PutInOrderOfExecution(const std::vector<Run>& segments, Module& module) {
  for (const Run& run : segments) module[run.block].ops.clear();
  for (const Run& run : segments) llvm::append_range(module[run.block].ops, run.ops);
}

std::string DescribePartitions(const PlanState& provider) {
  constexpr size_t kMostListed = 8;
  std::vector<std::string> sizes;
  int64_t partitions = 0;
  int64_t kept = 0;
  for (const Run& run : provider.segments) {
    const auto count = static_cast<int64_t>(run.ops.size());
    if (!provider.IsAccelerator(run.backend)) {
      kept += count;
    } else if (++partitions; sizes.size() <= kMostListed) {
      sizes.push_back(sizes.size() < kMostListed ? FormatCount(count) : "...");
    }
  }
  return fmt::format(
      "{} gives Core ML {}{} and keeps {} on its own CPU; --target ort-coreml shows "
      "that level alone.",
      ort::kRuntimeName, Plural(partitions, "partition"),
      sizes.empty() ? "" : fmt::format(" (ops: {})", Join(sizes, ", ")), Plural(kept, "op"));
}

bool ComputesInFp32(PlanState& state) {
  return llvm::any_of(state.graph().ops, [&](OpId id) {
    const OpView op(state.module(), id);
    return op.type().dialect() == "mil" && op.kind() != OpKind::kCast &&
           op.ResultType().dtype == DType::kFp32;
  });
}

void NotePrecision(PlanState& state, const ort::Settings& settings) {
  if (settings.neural_network) {
    state.notes.emplace_back(
        "A NeuralNetwork runs in fp16 on the ANE whatever its types, so it is planned as an fp16 "
        "ML Program, and sizes are those of fp16.");
  } else if (settings.fp16) {
    state.notes.emplace_back("The model is planned as if it had been converted to float16.");
  } else if (ComputesInFp32(state)) {
    state.notes.emplace_back(
        "The provider keeps an ML Program in fp32, which the ANE does not run. Convert the model "
        "to float16 (plan that with --ort-precision fp16), or use the provider's NeuralNetwork "
        "format, its default (--ort-format neuralnetwork).");
  }
}

// Leaves the state's module as ONNX Runtime would run it. Returns the number of partitions.
Result<int> RunProvider(PlanState& state, const ort::Settings& settings) {
  SL_ASSIGN(const std::unique_ptr<Target> target, ort::MakeProvider(settings));
  const PlanOptions defaults;
  Module& module = state.MutableModule();
  PlanState provider(InPlace{module}, *target, defaults, state.functions());
  PassManager passes(provider);
  SL_TRY(passes.Run(TargetPipeline(*target)));
  SL_TRY(passes.Reach(Stage::kScheduled));

  const int partitions = RecordDecisions(provider, state.outer);
  // A short report may show only the first note, and with open sizes the rest say little.
  if (const auto note = ort::DescribeOpenShapes(provider.graph())) state.notes.push_back(*note);
  state.notes.push_back(DescribePartitions(provider));
  PutInOrderOfExecution(provider.segments, module);
  return partitions;
}

}  // namespace

Result<int> PartitionAsOnnxRuntime(PlanState& state, std::string_view /*argument*/) {
  SL_ASSIGN(const ort::Settings settings, ort::ReadSettings(state.target().settings()));
  SL_ASSIGN(const int partitions, RunProvider(state, settings));
  const std::string& chip = state.info().caveat;
  state.caveat = "inferred: no record exists of ONNX Runtime on any chip";
  if (!chip.empty()) state.caveat += "; " + chip;

  Module& module = state.MutableModule();
  const auto in_partition = [&](OpId op) { return state.PartitionOf(op) != kNoIndex; };
  for (const FunctionId function : state.functions()) {
    SL_TRY(LowerOpsToMil(module, function, in_partition, settings.fp16 || settings.neural_network));
  }
  if (partitions > 0) NotePrecision(state, settings);
  return partitions;
}

}  // namespace seamline
