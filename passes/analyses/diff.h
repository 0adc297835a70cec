// A prediction beside a recorded placement: where they differ, and why. Like a Plan, it stands
// alone.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/analyses/record_join.h"
#include "passes/plan/plan.h"
#include "passes/plan_options.h"
#include "passes/target/record.h"
#include "passes/target/target.h"

namespace seamline {

// Why an op ran elsewhere than predicted.
enum class Mismatch : uint8_t {
  kNone,          // they agree, or the record is silent
  kSupportRule,   // our rules are wrong about one of the two devices
  kCostEstimate,  // both devices take it, and our estimates favour the wrong one
  kTie,           // both choices cost the same
  kKnockOn,       // it follows a neighbour that was mispredicted
  kFallback,      // the whole model ran on the CPU
};
std::string_view MismatchName(Mismatch mismatch);  // "support-rule"

struct DiffOp {
  int32_t recorded = kNoIndex;  // in Record::ops
  std::optional<Device> predicted;
  std::optional<Device> actual;  // null where the record is silent
  Mismatch cause = Mismatch::kNone;
  int32_t blame = kNoIndex;  // with kKnockOn, the op that it follows
  bool support_differs = false;
  std::optional<double> cost;  // its share: the record's where that has costs, else ours
  std::optional<double> ms;    // `cost` times the recorded median time of a prediction
  std::string detail;          // the cause in a sentence
  std::string message;         // the runtime's own refusal, where the record has one
};

// `agreed` out of `total`, both counts or both shares of cost.
struct Agreement {
  std::optional<double> share() const {
    return total > 0 ? std::optional(agreed / total) : std::nullopt;
  }

  double agreed = 0;
  double total = 0;
};

// Mismatched ops with one cause, one pair of devices and one explanation.
struct MismatchGroup {
  Mismatch cause = Mismatch::kNone;
  std::vector<int32_t> ops;       // the first speaks for all
  std::vector<int32_t> knock_on;  // those that follow them
  double cost = 0;                // the share of all these
};

// One device's totals, which is all that some records have.
struct DiffTotal {
  Device device = Device::kCpu;
  int64_t predicted_ops = 0;
  std::optional<int64_t> actual_ops;
  double predicted_cost = 0;
  std::optional<double> actual_cost;
};

struct DiffSummary {
  int64_t OpsMoved(Device predicted, Device actual) const {
    const auto found = confusion.find({predicted, actual});
    return found != confusion.end() ? found->second : 0;
  }

  std::map<std::pair<Device, Device>, int64_t> confusion;  // ops, by predicted and actual device
  std::vector<DiffTotal> totals;                           // the accelerator first
  Agreement ops;
  Agreement cost;
  Agreement support;  // the same set of devices takes the op
  Agreement choice;   // the same device, among the ops whose support is not known to be wrong
  int64_t predicted_switches = 0;
  int64_t actual_switches = 0;
  int64_t matched_switches = 0;  // between the same devices at the same op
  int64_t ties = 0;
  int64_t silent_ops = 0;     // predicted to run, and absent from the record
  bool cpu_fallback = false;  // an accelerator was predicted, and everything ran on the CPU
  bool differs = false;       // in more than ties
};

struct Diff {
  bool totals_only() const { return method == JoinMethod::kTotals; }

  Plan predicted;
  // The same ops on the recorded devices, and as predicted where the record is silent.
  Plan actual;
  Record record;
  JoinMethod method = JoinMethod::kName;
  std::vector<DiffOp> ops;            // one for each of the ops of either plan
  std::vector<int32_t> unmatched;     // in Record::ops: those that the model lacks
  std::vector<MismatchGroup> groups;  // the costliest first, ties last
  DiffSummary summary;
  std::vector<std::string> notes;
};

Result<Diff> MakeDiff(const Module& module, const Target& target, const PlanOptions& options,
                      Record record);

// Diff::actual for a reader who sees nothing else of the diff: with the recorded times, and notes
// on what is still predicted. An error if the record has totals only.
Result<Plan> RecordedPlan(const Diff& diff);

}  // namespace seamline
