// A shortest path splits wherever two placements agree, so each run of neighbouring mismatches has
// its cause within itself:
//
//   predicted  ANE  ANE ANE ANE  ANE
//   actual     ANE [CPU CPU CPU] ANE
//
// A wrong support rule in the run explains it. If there is none, both placements were open to the
// runtime: they cost the same, or our estimates rank them wrongly.
#include "passes/analyses/mismatches.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace seamline {
namespace {

// Estimates are kept in single precision, so sums that differ by less than this share are equal.
constexpr double kTieTolerance = 1e-6;
// In a run that estimates explain, an op with less than this share of the largest difference in
// cost only follows the others.
constexpr double kFollowerShare = 0.1;
// A model that merely runs better on the CPU than we think is not this many times dearer there.
constexpr double kFallbackFactor = 2;

bool Differs(const DiffOp& op) { return op.predicted && op.actual && op.predicted != op.actual; }

class Explainer {
 public:
  Explainer(const TargetInfo& target, Diff& diff) : target_(target), diff_(diff) {}

  void Run() {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<int32_t>> blocks;
    for (int32_t i = 0; i < std::ssize(diff_.ops); ++i) {
      const Layer& layer = Planned(i).layer;
      if (Op(i).predicted && Op(i).actual) {
        blocks[{layer.function.str(), layer.path.str()}].push_back(i);
      }
    }
    for (const auto& block : blocks) ExplainBlock(block.second);
    if (IsCpuFallback()) MarkCpuFallback();
    Group();
  }

 private:
  // Neighbouring mismatches, and the devices on which both placements enter and leave them.
  struct Stretch {
    llvm::ArrayRef<int32_t> ops;
    std::optional<Device> before;
    std::optional<Device> after;
  };

  DiffOp& Op(int32_t i) const { return diff_.ops[i]; }
  const PlanOp& Planned(int32_t i) const { return diff_.predicted.ops[i]; }
  const RecordedOp* Recorded(int32_t i) const {
    return Op(i).recorded == kNoIndex ? nullptr : &diff_.record.ops[Op(i).recorded];
  }

  void ExplainBlock(llvm::ArrayRef<int32_t> ops) {
    for (size_t start = 0, end = 0; start < ops.size(); start = end + 1) {
      for (end = start; end < ops.size() && Differs(Op(ops[end]));) ++end;
      if (end == start) continue;
      Explain({ops.slice(start, end - start), start > 0 ? Op(ops[start - 1]).actual : std::nullopt,
               end < ops.size() ? Op(ops[end]).actual : std::nullopt});
    }
  }

  void Explain(const Stretch& stretch) {
    bool wrong_rule = false;
    for (const int32_t i : stretch.ops) {
      Op(i).detail = WrongRule(i);
      if (Op(i).detail.empty()) continue;
      Op(i).cause = Mismatch::kSupportRule;
      wrong_rule = true;
    }
    if (!wrong_rule && IsTie(stretch)) {
      for (const int32_t i : stretch.ops) {
        Op(i).cause = Mismatch::kTie;
        Op(i).detail = "both placements have the same estimated cost";
      }
      return;
    }
    if (!wrong_rule) BlameEstimates(stretch.ops);
    MarkFollowers(stretch.ops);
  }

  // What our rules get wrong about the op's two devices, or nothing.
  std::string WrongRule(int32_t i) const {
    const Device predicted = *Op(i).predicted;
    const Device actual = *Op(i).actual;
    const PlanOp& op = Planned(i);
    if (!op.supported.contains(actual)) {
      if (op.unknown && actual == diff_.predicted.accelerator) {
        return fmt::format("no rule knows it, and the {} takes it", DeviceLabel(actual));
      }
      const auto reason = std::ranges::find(op.reasons, actual, &Reason::device);
      if (reason == op.reasons.end()) {
        return fmt::format("it ran on the {}, which this plan rules out", DeviceLabel(actual));
      }
      return fmt::format("rule {} refuses it, but the {} takes it", reason->refusal.rule,
                         DeviceLabel(actual));
    }
    const RecordedOp* recorded = Recorded(i);
    const bool listed = recorded != nullptr && recorded->supported;
    // A greedy runtime leaves behind only what it cannot take.
    const bool greedy = target_.placing == Placing::kGreedy && predicted == target_.accelerator;
    if (listed ? !recorded->supported->contains(predicted) : greedy || HasMessage(i, predicted)) {
      return fmt::format("our rules accept it, but the {} refuses it", DeviceLabel(predicted));
    }
    return "";
  }

  bool HasMessage(int32_t i, Device device) const {
    return Recorded(i) != nullptr && llvm::any_of(Recorded(i)->backends, [&](const auto& backend) {
             return backend.device == device && !backend.message.empty();
           });
  }

  // Ours, or the runtime's own where the record has it.
  std::optional<double> Estimate(int32_t i, Device device, bool from_record) const {
    std::optional<double> best;
    if (!from_record) {
      const float ms = Planned(i).EstimateOn(device);
      return ms >= 0 ? std::optional<double>(ms) : best;
    }
    if (Recorded(i) == nullptr) return best;
    for (const RecordedBackend& backend : Recorded(i)->backends) {
      if (backend.device == device && backend.ms && (!best || backend.ms < best)) best = backend.ms;
    }
    return best;
  }

  // What the estimate charges for going from one device to the next; null is the block's edge.
  double StepCost(std::optional<Device> from, std::optional<Device> to) const {
    if (from == to) return 0;
    const auto backend = std::ranges::find(target_.backends, to ? *to : *from, &Backend::device);
    if (backend == target_.backends.end()) return 0;
    return to ? backend->estimated_launch_ms + (from ? target_.estimated_change_ms : 0)
              : backend->estimated_finish_ms;
  }

  std::optional<double> PathCost(const Stretch& stretch, std::optional<Device> DiffOp::* side,
                                 bool from_record) const {
    double total = 0;
    std::optional<Device> last = stretch.before;
    for (const int32_t i : stretch.ops) {
      const std::optional<double> ms = Estimate(i, *(Op(i).*side), from_record);
      if (!ms) return std::nullopt;
      total += *ms + StepCost(last, Op(i).*side);
      last = Op(i).*side;
    }
    return total + StepCost(last, stretch.after);
  }

  bool IsTie(const Stretch& stretch) const {
    if (target_.placing != Placing::kShortestPath) return false;
    for (const bool from_record : {true, false}) {
      const std::optional<double> predicted = PathCost(stretch, &DiffOp::predicted, from_record);
      const std::optional<double> actual = PathCost(stretch, &DiffOp::actual, from_record);
      if (predicted && actual) return std::abs(*predicted - *actual) <= kTieTolerance * *actual;
    }
    return false;
  }

  void BlameEstimates(llvm::ArrayRef<int32_t> ops) {
    const auto gap = [&](int32_t i) {
      return std::abs(Estimate(i, *Op(i).actual, false).value_or(0) -
                      Estimate(i, *Op(i).predicted, false).value_or(0));
    };
    double widest = 0;
    for (const int32_t i : ops) widest = std::max(widest, gap(i));
    for (const int32_t i : ops) {
      if (gap(i) < kFollowerShare * widest) continue;
      Op(i).cause = Mismatch::kCostEstimate;
      const bool listed = Recorded(i) != nullptr && Recorded(i)->supported;
      Op(i).detail = fmt::format("our estimates favour the {} over the {}{}",
                                 DeviceLabel(*Op(i).predicted), DeviceLabel(*Op(i).actual),
                                 listed ? "" : "; the record does not say whether both take it");
    }
  }

  // Each op that has no cause yet follows the last one that has, or else the first.
  void MarkFollowers(llvm::ArrayRef<int32_t> ops) {
    int32_t leader = *llvm::find_if(ops, [&](int32_t i) { return Op(i).cause != Mismatch::kNone; });
    for (const int32_t i : ops) {
      if (Op(i).cause != Mismatch::kNone) {
        leader = i;
        continue;
      }
      Op(i).cause = Mismatch::kKnockOn;
      Op(i).blame = leader;
      Op(i).detail = fmt::format("it follows {}", DisplayName(Planned(leader)));
    }
  }

  // When its compiler fails, Core ML withdraws the accelerator from every op.
  bool IsCpuFallback() const {
    int64_t lost = 0;
    bool offered = false;
    for (int32_t i = 0; i < std::ssize(diff_.ops); ++i) {
      if (Op(i).actual && !Op(i).actual->is_host()) return false;
      if (Differs(Op(i)) && Op(i).cause != Mismatch::kTie) ++lost;
      const RecordedOp* recorded = Recorded(i);
      offered |= recorded != nullptr && recorded->supported && recorded->supported->size() > 1;
    }
    if (lost < 2 || (diff_.record.coverage != Record::Coverage::kWhole && !diff_.record.rest &&
                     diff_.summary.silent_ops > 0)) {
      return false;
    }
    return !offered || diff_.actual.totals.ms.value_or(0) >
                           kFallbackFactor * diff_.predicted.totals.ms.value_or(0);
  }

  void MarkCpuFallback() {
    diff_.summary.cpu_fallback = true;
    for (DiffOp& op : diff_.ops) {
      if (!Differs(op)) continue;
      op.cause = Mismatch::kFallback;
      op.blame = kNoIndex;
      op.detail = "the whole model ran on the CPU";
    }
  }

  void Group() {
    std::vector<MismatchGroup>& groups = diff_.groups;
    std::map<std::tuple<Device, Device, std::string_view, std::string_view>, size_t> positions;
    std::vector<size_t> group_of(diff_.ops.size());
    for (int32_t i = 0; i < std::ssize(diff_.ops); ++i) {
      const DiffOp& op = Op(i);
      if (op.cause == Mismatch::kNone || op.cause == Mismatch::kKnockOn) continue;
      const auto [entry, added] =
          positions.try_emplace({*op.predicted, *op.actual, op.detail, op.message}, groups.size());
      if (added) groups.push_back({.cause = op.cause});
      group_of[i] = entry->second;
    }
    for (int32_t i = 0; i < std::ssize(diff_.ops); ++i) {
      if (Op(i).cause == Mismatch::kNone) continue;
      const bool follows = Op(i).cause == Mismatch::kKnockOn;
      MismatchGroup& group = groups[group_of[follows ? Op(i).blame : i]];
      (follows ? group.knock_on : group.ops).push_back(i);
      group.cost += Op(i).cost.value_or(0);
    }
    std::ranges::stable_sort(groups, {}, [](const MismatchGroup& group) {
      return std::pair(group.cause == Mismatch::kTie, -group.cost);
    });
  }

  const TargetInfo& target_;
  Diff& diff_;
};

}  // namespace

void ExplainMismatches(const TargetInfo& target, Diff& diff) { Explainer(target, diff).Run(); }

}  // namespace seamline
