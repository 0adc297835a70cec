#include "targets/ort/passes/partition.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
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

// By op. Returns the number of partitions.
int RecordDecisions(const PlanState& provider, IdMap<OpId, OuterDecision>& decisions) {
  decisions = IdMap<OpId, OuterDecision>(provider.module().num_ops());
  int partitions = 0;
  // Ops with the same rejections share them.
  std::map<const OpSupport::Rejection*, std::shared_ptr<const Refusal>> refusals;
  for (const Run& run : provider.segments) {
    const bool is_partition = provider.IsAccelerator(run.backend);
    for (const OpId op : run.ops) {
      if (is_partition) {
        decisions[op].partition = partitions;
        continue;
      }
      auto& refusal = refusals[provider.support[op].rejections.begin()];
      if (refusal == nullptr) refusal = RefusalOf(provider.support[op]);
      decisions[op].refusal = refusal;
    }
    partitions += is_partition ? 1 : 0;
  }
  return partitions;
}

// A lowered op has no decision yet. It stands where the op that it replaces stood, so it is in the
// partition that followed the last refused op before it.
void AdoptDecisions(PlanState& state, IdMap<OpId, OuterDecision> decisions,
                    const std::vector<Run>& runs) {
  const Module& module = state.module();
  decisions.resize(module.num_ops());
  IdMap<BlockId, int32_t> first(module.num_blocks(), kNoIndex);
  IdMap<OpId, int32_t> next(module.num_ops(), kNoIndex);
  for (const Run& run : llvm::reverse(runs)) {
    for (const OpId op : run.ops) {
      next[op] = first[run.block];
      if (decisions[op].refusal == nullptr) first[run.block] = decisions[op].partition;
    }
  }
  state.outer = IdMap<LayerId, OuterDecision>(module.num_layers());
  for (const OpId op : state.graph().ops) {
    int32_t& partition = first[module[op].block];
    if (decisions[op].refusal != nullptr) {
      partition = next[op];
    } else {
      decisions[op].partition = partition;
    }
    // A layer is pinned to the CPU only if all its ops are.
    for (const LayerId layer : module[op].origins) {
      if (state.outer[layer].partition == kNoIndex) state.outer[layer] = decisions[op];
    }
  }
  for (const OpId op : state.graph().ops) {
    const auto& origins = module[op].origins;
    if (origins.empty() || state.outer[origins[0]].partition != decisions[op].partition) {
      state.outer_parts[op] = decisions[op];
    }
  }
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
        "to float16 (plan that with --ort-precision fp16), or use the provider's default "
        "format (--ort-format neuralnetwork).");
  }
}

struct Partitioning {
  int partitions = 0;
  IdMap<OpId, OuterDecision> decisions;
  std::vector<Run> runs;
};

// Leaves the state's module as ONNX Runtime would run it.
Result<Partitioning> RunProvider(PlanState& state, const ort::Settings& settings) {
  SL_ASSIGN(const std::unique_ptr<Target> target, ort::MakeProvider(settings));
  target->set_settings(state.target().settings());
  const PlanOptions options{.shapes = state.options().shapes, .is_trial = state.options().is_trial};
  Module& module = state.MutableModule();
  PlanState provider(InPlace{module}, *target, options, state.functions());
  if (state.is_last_use()) provider.SetLastUse();
  provider.binds_shapes_last = !settings.fixed_shapes;
  PassManager passes(provider);
  if (settings.fixed_shapes) SL_TRY(passes.Run("bind-shapes"));
  SL_TRY(passes.Run(TargetPipeline(*target)));
  SL_TRY(passes.Reach(Stage::kScheduled));

  Partitioning found;
  found.partitions = RecordDecisions(provider, found.decisions);
  llvm::append_range(state.notes, provider.notes);
  state.notes.push_back(DescribePartitions(provider));
  PutInOrderOfExecution(provider.segments, module);
  found.runs = std::move(provider.segments);
  return found;
}

}  // namespace

Result<int> PartitionAsOnnxRuntime(PlanState& state, std::string_view /*argument*/) {
  SL_ASSIGN(const ort::Settings settings, ort::ReadSettings(state.target().settings()));
  const bool was_partitioned =
      state.module().attributes.Find(ort::kPartitionedAttribute) != nullptr;
  SL_ASSIGN(Partitioning found, RunProvider(state, settings));
  const std::string& chip = state.info().caveat;
  state.caveat = "inferred: no record exists of ONNX Runtime on any chip";
  if (!chip.empty()) state.caveat += "; " + chip;

  if (!was_partitioned) {
    Module& module = state.MutableModule();
    module.attributes.Set(ort::kPartitionedAttribute, true);
    const auto in_partition = [&](OpId op) {
      return !found.decisions.covers(op) || found.decisions[op].refusal == nullptr;
    };
    for (const FunctionId function : state.functions()) {
      SL_TRY(
          LowerOpsToMil(module, function, in_partition, settings.fp16 || settings.neural_network));
    }
    if (found.partitions > 0) NotePrecision(state, settings);
  }
  AdoptDecisions(state, std::move(found.decisions), found.runs);
  return found.partitions;
}

}  // namespace seamline
