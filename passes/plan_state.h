// What the passes work on: a module, and side tables that fill up on the way to a Plan.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/uses.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"
#include "patterns/rules.h"

namespace seamline {

// How far planning has come. Each stage needs those before it; changing the module undoes all.
enum class Stage : uint8_t { kModel, kAnnotated, kPlaced, kScheduled, kPartitioned };

// A run of ops on one backend, in order of execution.
struct Run {
  FunctionId function;
  BlockId block;
  BackendId backend = kNoBackend;
  int32_t partition = kNoIndex;
  std::vector<OpId> ops;
};

// How nearly an op went elsewhere.
struct Contest {
  Margin margin = Margin::kClear;
  BackendId runner_up = kNoBackend;
};

// What an outer runtime has decided about a layer before this target sees it.
struct OuterDecision {
  int32_t partition = kNoIndex;            // each is placed on its own, and no segment spans two
  std::shared_ptr<const Refusal> refusal;  // if set, it stays on the host for this reason
};

// A module that its owner no longer needs as it is, so that passes may change it without a copy.
struct InPlace {
  Module& module;
};

// What passes/partition has worked out from the ops' support, and would otherwise work out again.
struct PartitionMemo;

class PlanState {
 public:
  // All three must outlive the state.
  PlanState(const Module& source, const Target& target, const PlanOptions& options,
            std::vector<FunctionId> functions);
  PlanState(InPlace source, const Target& target, const PlanOptions& options,
            std::vector<FunctionId> functions);
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  ~PlanState() = default;

  const Module& module() const { return writable_ != nullptr ? *writable_ : source_; }
  // Forgets all that was worked out. The first use copies a source that is not InPlace.
  Module& MutableModule();
  const Graph& graph() { return graph_ ? *graph_ : MakeGraph(); }
  // Says that the state is used no more once the plan is built, so that building it may free parts.
  void SetLastUse() { is_last_use_ = true; }
  bool is_last_use() const { return is_last_use_; }
  // These do nothing but for a last use, and the first two only to a module that is its own.
  // Between passes: compacts a large module, once much of it has been erased.
  void ReleaseErasedOps();
  void ReleaseLayers(LayerId end);
  void ReleaseCosts();

  const Target& target() const { return target_; }
  const TargetInfo& info() const { return target_.info(); }
  const PlanOptions& options() const { return options_; }
  const std::vector<FunctionId>& functions() const { return functions_; }
  // Whether the file fixes the split of the function that is planned; see ir/delegates.h.
  bool has_delegates() const;

  Device DeviceOf(BackendId backend) const { return info().backends[backend].device; }
  bool IsAccelerator(BackendId backend) const { return DeviceOf(backend) == info().accelerator; }
  // The first backend of `allowed` on `device`, or kNoBackend.
  BackendId BackendOn(Device device, BackendSet allowed) const;
  BackendSet all_backends() const;
  int32_t PartitionOf(OpId op) const;
  // The target's Estimate, remembered, and its Latency; but first what rules have stated.
  std::optional<double> Estimate(OpId op, BackendId backend) {
    const uint32_t row = EstimateRow(op);
    const double ms = estimates_[row + backend];
    return ms < 0 ? std::nullopt : std::optional(ms);
  }
  // Where the op's estimates begin in estimates(), by backend; negative where there is none. Ops
  // that are alike may share a row.
  uint32_t EstimateRow(OpId op) {
    return row_of_.covers(op) && row_of_[op] != kNoRow ? row_of_[op] : AddEstimateRow(op);
  }
  const std::vector<double>& estimates() const { return estimates_; }
  std::optional<double> Latency(OpId op, BackendId backend) const;
  void StateTime(OpId op, BackendId backend, std::optional<double> ms);
  void ForgetStatedTimes();
  bool has_stated_times() const { return !stated_.empty(); }

  Stage stage = Stage::kModel;
  IdMap<LayerId, OuterDecision> outer;  // empty unless there is an outer runtime
  // In place of their layer's, for the ops of a layer that the outer runtime has split.
  std::map<OpId, OuterDecision> outer_parts;
  bool binds_shapes_last = false;  // --shape waits until the ops have their backends
  std::string caveat;              // in place of the target's, if set
  std::vector<std::string> notes;
  std::shared_ptr<const ModelInterface> interface;  // of the source, before any pass
  std::set<std::string> data;  // the prefixes of the built-in files that passes have loaded

  std::vector<CompositeMatch> composites;  // merge-composite
  SupportTable support;                    // annotate-target
  std::shared_ptr<PartitionMemo> memo;     // reset it after changing either of the two above
  Placement placement;                     // place
  IdMap<OpId, Contest> contests;           // empty unless a shortest path chose
  Ordering ordering = Ordering::kFile;     // the one that goes with the placement
  std::vector<Run> segments;               // schedule
  bool merged = false;                     // merge-regions
  IdMap<OpId, int32_t> region_of;          // partition-graph
  std::vector<Region> regions;

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;

  const Graph& MakeGraph();
  uint32_t AddEstimateRow(OpId op);
  void ForgetEstimates();

  const Module& source_;
  const Target& target_;
  const PlanOptions& options_;
  std::vector<FunctionId> functions_;
  std::optional<Module> copy_;
  Module* writable_ = nullptr;  // the copy, or the source if that is InPlace
  bool is_last_use_ = false;

  std::optional<Uses> uses_;
  std::optional<AlikeOps> alike_;
  std::vector<OpId> ops_;
  std::optional<Graph> graph_;
  std::vector<double> estimates_;
  IdMap<OpId, uint32_t> row_of_;
  std::optional<AlikeMemo<uint32_t>> shared_rows_;
  std::vector<double> stated_;  // by op, then backend
};

}  // namespace seamline
