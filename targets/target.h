// What the planner asks of a target: its backends and policies as data, its rules, and its costs.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/result.h"
#include "ir/uses.h"
#include "patterns/rules.h"
#include "targets/device.h"
#include "targets/figure.h"

namespace seamline {

// The rough model of real time: an op takes the longer of its arithmetic and its memory traffic.
struct Roofline {
  double gflops = 1;
  double gigabytes_per_second = 1;
  double launch_ms = 0;  // per segment
};

struct Backend {
  std::string name;  // "bnns", "classic_cpu"
  Device device = Device::kCpu;
  Roofline roofline;
  // What the runtime's own estimate charges for each segment, and for ending a block here.
  double launch_ms = 0;
  double finish_ms = 0;
};

enum class Placing : uint8_t {
  kGreedy,        // the accelerator takes all that it supports
  kShortestPath,  // least estimated cost over the ops in file order
};

enum class Ordering : uint8_t {
  kFile,
  kFewestSegments,
  kOwn,  // Target::Order
};

struct TargetInfo {
  std::string name;    // "m4-pro"
  std::string title;   // "Apple M4 Pro"
  std::string family;  // "apple", "ethos-u", "bnns", "ort", "bare"
  std::string os;      // empty if it has no meaning here
  // For the headline, as in "inferred from M3; no record of this chip exists". Often empty.
  std::string caveat;
  Units units = Units::kAll;
  bool has_units = false;  // whether `units` means anything here

  // Only those that `units` allows. The first is the host, which takes an op that nothing accepts.
  std::vector<Backend> backends;
  // What S and U refer to. With cpu-and-gpu it is the GPU; with cpu-only it has no backend.
  Device accelerator = Device::kCpu;
  bool host_runs_everything = false;  // so rules are not asked about it
  // Set if the rules list all that the accelerator supports: an op that none names is then refused
  // with this evidence and source, not unknown.
  std::optional<Refusal> unlisted;

  // The dialects that the rules speak of; empty for any. A model in another is lowered or refused.
  std::vector<std::string> dialects;
  std::vector<std::string> passes;  // run before merge-composite, by name
  Placing placing = Placing::kGreedy;
  Ordering ordering = Ordering::kFewestSegments;

  // What Estimate's figures are, for reports: "Core ML's own estimate, not latency".
  std::string estimate_label = "rough roofline latency";
  double change_ms = 0;  // what the estimate charges for each change of backend
  // The rough model of moving a tensor between devices.
  double transfer_ms = 0;
  double transfer_gigabytes_per_second = 10;
};

// The part of a module that is being planned.
struct Graph {
  const Module& module;
  const Uses& uses;
  const std::vector<FunctionId>& functions;
  const std::vector<OpId>& ops;  // all in `functions`, in program order, but for kWeight and kStage
  const std::vector<CompositeMatch>* composites = nullptr;
};

struct OpSupport {
  struct Rejection {
    BackendId backend;
    Refusal refusal;
  };

  void Refuse(BackendId backend, Refusal refusal) {
    backends.erase(backend);
    rejections.push_back({backend, std::move(refusal)});
  }

  BackendSet backends;
  bool unknown = false;    // no rule knows it on the accelerator
  bool undecided = false;  // accepted, though a limit could not be checked
  bool dropped = false;    // the target's compiler removes it, so it runs nowhere
  // Filled in for the devices that refuse it on every backend.
  llvm::SmallVector<Rejection, 0> rejections;
};
using SupportTable = IdMap<OpId, OpSupport>;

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

  // Runs after the rules, for what they cannot say, such as refusals that spread along a chain.
  virtual Status AdjustSupport(const Graph& /*graph*/, SupportTable& /*support*/) const {
    return {};
  }

  // "What will it choose": the runtime's own cost of `op` in ms, by backend; null where a size is
  // unknown. Backends that refuse the op have one too, to tell what a fix would win.
  using Estimates = llvm::SmallVector<std::optional<double>, 4>;
  virtual Estimates Estimate(const OpView& op) const;
  // "How long will it take", roughly, in ms.
  virtual std::optional<double> Latency(const OpView& op, BackendId backend) const;
  double TransferLatency(int64_t bytes) const;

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

 protected:
  // Sets the info, and tells the rules the names of all places, allowed by the units or not.
  // Backends on a device that the units exclude are dropped. Call it before adding rules.
  void Init(TargetInfo info);

 private:
  TargetInfo info_;
  RuleSet rules_;
  std::map<std::string, std::string> settings_;
};

}  // namespace seamline
