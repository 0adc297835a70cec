// What the planner asks of a target: its backends and policies as data, its rules, and its costs.
#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/alike.h"
#include "ir/containers/shared_list.h"
#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/support/result.h"
#include "ir/uses.h"
#include "passes/target/device.h"
#include "passes/target/doubt.h"
#include "passes/target/figure.h"
#include "passes/target/timeline.h"
#include "patterns/rules.h"

namespace seamline {

// The rough model of real time: an op takes the longer of its arithmetic and its memory traffic.
struct Roofline {
  double gflops = 1;
  double gigabytes_per_second = 1;
  double launch_ms = 0;  // per segment
};

struct Backend {
  std::string name;
  Device device = Device::kCpu;
  Roofline roofline;
  // What Target::Estimate's figures go with: a charge for each segment, and for ending a block
  // here. Where a runtime has an estimate of its own, these differ from real time.
  double estimated_launch_ms = 0;
  double estimated_finish_ms = 0;
  // For coming here from another backend; by default, the launch and
  // TargetInfo::estimated_change_ms.
  std::optional<double> estimated_entry_ms;
};

// A named set of devices that a user may confine a model to.
struct ComputeUnits {
  std::string name;
  std::vector<Device> devices;
  Device accelerator;  // what S and U then refer to; it need not be one of `devices`
};

// What reports call the compute units of a target that offers no choice.
inline constexpr std::string_view kAllUnits = "all";

// A way from the ops of one dialect to those of another.
struct Lowering {
  std::string from;
  std::string to;
  std::string pass;
};

struct PassCatalogue;

enum class Placing : uint8_t {
  kGreedy,        // the accelerator takes all that it supports
  kShortestPath,  // least estimated cost over the ops in file order
};

// Which way the shortest path goes where several cost the same.
enum class Ties : uint8_t {
  kSwitchLate,
  // So too, but a block ends on the accelerator, and a switch comes before an op that costs more
  // than the switch itself.
  kFavourAccelerator,
};

enum class Ordering : uint8_t {
  kFile,
  kFewestSegments,
  kOwn,  // Target::Order
};

struct TargetInfo {
  // What the estimate charges for changing to this backend.
  double EstimatedEntryMs(BackendId backend) const {
    return backends[backend].estimated_entry_ms.value_or(backends[backend].estimated_launch_ms +
                                                         estimated_change_ms);
  }
  // Whether the runtime chooses by figures of its own, which are no real times.
  bool ChoosesByOwnFigures() const {
    return placing == Placing::kShortestPath && !estimate_is_latency;
  }
  std::string_view units_name() const { return units.empty() ? kAllUnits : units; }

  std::string name;    // as --target takes it
  std::string title;   // for people
  std::string family;  // empty for a user's description
  std::string data;    // the prefix of the built-in files that it loads, if any
  std::string os;      // empty if it has no meaning here
  // For the headline, as in "inferred from M3; no record of this chip exists". Often empty.
  std::string caveat;
  std::vector<ComputeUnits> unit_choices;  // the default first; often none
  std::string units;                       // the name of the one chosen; empty if there are none

  // Only those that `units` allows. The first is the host, which takes an op that nothing accepts.
  std::vector<Backend> backends;
  Device accelerator;  // what S and U refer to; `units` may leave it without a backend
  // Init sets these two to what the target has, whatever the units.
  DeviceSet all_devices;
  Device main_accelerator;
  bool host_runs_everything = false;  // so rules are not asked about it
  // Set if the rules list all that the accelerator supports: an op that none names is then refused
  // with this evidence and source, not unknown.
  std::optional<Refusal> unlisted;

  // The dialects that the rules speak of; empty for any. A model in another is lowered or refused.
  std::vector<std::string> dialects;
  std::vector<Lowering> lowerings;  // in place of those that every target has, for the same edges
  std::vector<std::string> passes;  // run before merge-composite, by name
  Placing placing = Placing::kGreedy;
  Ties ties = Ties::kSwitchLate;
  Ordering ordering = Ordering::kFewestSegments;

  // What Estimate's figures are, for reports.
  std::string estimate_label = "rough roofline latency";
  // Whether those are Latency's, so that times which rules state take their place.
  bool estimate_is_latency = true;
  bool estimates_alike = false;      // whether Estimate sees only an op's signature: see ir/alike.h
  bool estimates_transfers = false;  // whether the estimate counts TransferLatency
  double estimated_change_ms = 0;    // what it charges for each change of backend
  // The rough model of moving a tensor between devices.
  double transfer_ms = 0;
  double transfer_gigabytes_per_second = 10;
};

// Sets `info.units` to the choice of that name, or to the default if `name` is empty.
Status ChooseUnits(std::string_view name, TargetInfo& info);

// The part of a module that is being planned.
struct Graph {
  const Module& module;
  const Uses& uses;
  const std::vector<FunctionId>& functions;
  const std::vector<OpId>& ops;  // all in `functions`, in program order, but for kWeight and kStage
  const AlikeOps& alike;
  const std::vector<CompositeMatch>* composites = nullptr;
  // What Target::Time has worked out that holds for every placement of this graph.
  mutable std::shared_ptr<const void> timing_memo;
};

struct OpSupport {
  struct Rejection {
    friend bool operator==(const Rejection&, const Rejection&) = default;

    BackendId backend;
    Refusal refusal;
  };

  void Refuse(BackendId backend, Refusal refusal) {
    backends.erase(backend);
    rejections.push_back({backend, std::move(refusal)});
  }
  void ForgetRejections(auto which) {
    if (std::ranges::any_of(rejections, which)) llvm::erase_if(rejections.Edit(), which);
  }

  BackendSet backends;
  bool unknown : 1 = false;    // no rule knows it on the accelerator
  bool undecided : 1 = false;  // accepted, though a limit could not be checked
  bool dropped : 1 = false;    // the target's compiler removes it, so it runs nowhere
  bool boundary : 1 = false;   // see Why::kBoundary
  uint32_t deciders = 0;       // for SupportTable::RuleOf
  // Filled in for the devices that refuse it on every backend.
  SharedList<Rejection> rejections;
};

class SupportTable : public IdMap<OpId, OpSupport> {
 public:
  // By backend, the rule that accepted or refused an op. Null where none did: no rule knows the op,
  // or the user, a composite or an outer runtime has overruled them.
  using Deciders = std::array<const RuleInfo*, kMaxBackends>;

  using IdMap::IdMap;

  const RuleInfo* RuleOf(OpId op, BackendId backend) const {
    return deciders_[(*this)[op].deciders][backend];
  }
  void SetRules(OpId op, const Deciders& deciders);
  void ForgetRule(OpId op, BackendId backend);

  // As OpSupport::Refuse, but ops that are refused in the same words share them.
  void Refuse(OpId op, BackendId backend, Refusal refusal);
  // Has `op` share its rejections with any other op that has the same.
  void ShareRejections(OpId op);

 private:
  std::vector<Deciders> deciders_ = {Deciders()};
  std::map<Deciders, uint32_t> numbers_ = {{Deciders(), 0}};
  std::unordered_map<size_t, SharedList<OpSupport::Rejection>> rejections_;  // by a hash
};

// kNoBackend for ops that run nowhere: weights, stages and dropped ops.
using Placement = IdMap<OpId, BackendId>;

// What a target has to say about a finished placement.
struct Review {
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<Figure> totals;
  IdMap<OpId, std::vector<Figure>> figures;  // empty, or one entry per op
  // If not empty, each op's time, in place of Estimate's: for costs that depend on the schedule.
  IdMap<OpId, std::optional<double>> ms;
  // An op for each further region that the compiler makes of a mere part of that op's work.
  std::vector<OpId> extra_regions;
};

class Target {
 public:
  virtual ~Target() = default;

  const TargetInfo& info() const { return info_; }
  const RuleSet& rules() const { return rules_; }
  RuleSet& rules() { return rules_; }
  // TargetOptions::settings, for a runtime that stands in front of this target.
  const std::map<std::string, std::string>& settings() const { return settings_; }
  void set_settings(std::map<std::string, std::string> settings) {
    settings_ = std::move(settings);
  }

  // The passes that it can name. Without one, it has the core's. `catalogue` must outlive it.
  const PassCatalogue* catalogue() const { return catalogue_; }
  void set_catalogue(const PassCatalogue& catalogue) { catalogue_ = &catalogue; }

  // Runs after the rules, for what they cannot say, such as refusals that spread along a chain.
  virtual Status AdjustSupport(const Graph& /*graph*/, SupportTable& /*support*/) const {
    return {};
  }

  // "What will it choose": the runtime's own cost of `op` in ms, by backend; null where a size is
  // unknown. Backends that refuse the op have one too, to tell what a fix would win.
  using Estimates = llvm::SmallVector<std::optional<double>, 4>;
  virtual Estimates Estimate(const OpView& op) const;
  // What may be wrong in `support` and in those estimates. By default, each rule is doubted by its
  // evidence, and no rate is.
  virtual std::vector<Doubt> Doubts(const Graph& graph, const SupportTable& support) const;

  // "How long will it take": one op on its own, in ms.
  virtual std::optional<double> Latency(const OpView& op, BackendId backend) const;
  double TransferLatency(int64_t bytes) const;
  // A whole call, if the target knows better than the sum of its ops, launches and transfers.
  virtual std::optional<Timeline> Time(const Graph& /*graph*/,
                                       llvm::ArrayRef<TimedSegment> /*segments*/) const {
    return std::nullopt;
  }

  // With Ordering::kOwn: all ops of `block`, in the order that the runtime runs them.
  virtual std::vector<OpId> Order(const Graph& graph, BlockId block,
                                  const Placement& /*placement*/) const {
    return graph.module[block].ops;
  }
  // Whether `op` is a segment of its own.
  virtual bool IsBarrier(const OpView& /*op*/) const { return false; }

  // `segments` holds the ops that run, in order. Findings of rules are gathered by the planner.
  virtual Result<Review> Assess(const Graph& /*graph*/, const Placement& /*placement*/,
                                const std::vector<std::vector<OpId>>& /*segments*/) const {
    return Review();
  }

  // The target that plans the ops inside `delegate`, a function of that kind (ir/delegates.h). Null
  // if there is nothing to predict there.
  virtual const Target* ForDelegate(const Function& /*delegate*/) const { return nullptr; }

 protected:
  // Sets the info, and tells the rules the names of all places, allowed by the units or not.
  // Backends on a device that the units exclude are dropped. Call it before adding rules.
  void Init(TargetInfo info);

 private:
  TargetInfo info_;
  RuleSet rules_;
  std::map<std::string, std::string> settings_;
  const PassCatalogue* catalogue_ = nullptr;
};

}  // namespace seamline
