// Where each op of a model runs, why, and what it costs. A Plan stands alone: reports read it, and
// never the module. Its parts refer to each other by position, with kNoIndex for "none".
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/containers/compact_vector.h"
#include "ir/containers/shared_list.h"
#include "ir/containers/shared_value.h"
#include "ir/module.h"
#include "ir/ops/work.h"
#include "passes/target/device.h"
#include "passes/target/figure.h"
#include "passes/target/timeline.h"
#include "patterns/verdict.h"

namespace seamline {

inline constexpr int32_t kNoIndex = -1;

enum class Strategy : uint8_t { kRuntime, kGreedy, kFastest };
std::string_view StrategyName(Strategy strategy);

// Why an op is, or is not, on the accelerator.
enum class Why : uint8_t {
  kOffloaded,
  kUnsupported,
  kStranded,  // supported, but an unsupported neighbour makes the switch too dear
  kCheaperElsewhere,
  kBoundary,  // no fallback: the host always converts what enters or leaves the accelerator
  kFolded,    // runs nowhere
};
std::string_view WhyName(Why why);

// How nearly the runtime's choice went to another device.
enum class Margin : uint8_t { kClear, kClose, kTie };

// How probable it is that a prediction is right.
enum class Confidence : uint8_t { kSure, kLikely, kUnsure };
std::string_view ConfidenceName(Confidence confidence);
Confidence ConfidenceOf(double probability);

struct PlanTensor {
  SharedString name;
  SharedType type;
  int32_t producer = kNoIndex;  // in Plan::ops
  bool is_weight = false;
  bool is_input = false;
  bool is_output = false;
};

struct Reason {
  Device device = Device::kCpu;
  Refusal refusal;
};

// One of the ops that a source op was lowered to.
struct Part {
  Symbol type;
  Device device = Device::kCpu;
  std::optional<double> ms;
};

// An op of the source model, whatever was fused, folded or merged.
struct PlanOp {
  // Negative where there is none.
  float EstimateOn(Device on) const {
    const size_t position = supported.position(on);
    return position < estimates.size() ? estimates[position] : -1;
  }
  // Once `supported` is complete, and holds `on`.
  void SetEstimateOn(Device on, float estimate) {
    estimates.resize(supported.size(), -1);
    estimates[supported.position(on)] = estimate;
  }

  Layer layer;
  LayerId layer_id;
  int32_t subgraph = kNoIndex;  // TFLite only

  std::optional<Device> device;  // null if it is folded away
  DeviceSet supported;
  Why why = Why::kFolded;
  bool unknown = false;    // no rule knows it on the accelerator; `why` is then kUnsupported
  bool undecided = false;  // a limit could not be checked, since a size is unknown
  bool source_is_guess = false;
  Margin margin = Margin::kClear;
  std::optional<Device> runner_up;  // with a close call or a tie
  Confidence confidence = Confidence::kSure;
  float probability = 1;     // that it runs on `device`
  int32_t rival = kNoIndex;  // unless it is sure, the likeliest outcome that moves it
  Amount<float> latency_ms;  // its real time; 0 if it fuses into another op
  Symbol backend;

  int32_t segment = kNoIndex;
  int32_t region = kNoIndex;
  int32_t composite = kNoIndex;
  int32_t cause = kNoIndex;       // set for every op that runs off the accelerator
  int32_t blame = kNoIndex;       // the op that strands this one
  int32_t fused_into = kNoIndex;  // the op that is charged for this one's work

  Amount<double> cost;  // share of all ops' `ms`, 0 to 1; null where a size is unknown
  Amount<double> ms;    // the target's estimate; see Plan::estimate_label
  // The best on each device of `supported`, in its order; or empty. Read it with EstimateOn.
  CompactVector<float, 3> estimates;
  SharedValue<Work> work;

  CompactVector<int32_t, 3> inputs;  // in Plan::tensors; weights too, but not parameters
  CompactVector<int32_t, 1> outputs;
  SharedList<Reason> reasons;    // one per device that refuses it
  CompactVector<Part, 0> parts;  // empty unless there are several
  CompactVector<Figure, 0> figures;

  Symbol source;  // the module of the user's network that it came from, or empty

  Symbol source_location;  // "model.py:41", or empty
};

// A longest run of ops on one backend, within one block.
struct Segment {
  Symbol function;
  Symbol path;
  Device device = Device::kCpu;
  Symbol backend;
  int32_t partition = kNoIndex;  // the outer runtime's partition that it lies in
  std::vector<int32_t> ops;      // in order of execution
  int32_t unsupported = 0;       // how many the accelerator refuses: U if any, else S
  int32_t cause = kNoIndex;      // the weightiest reason why it is off the accelerator
  double ms = 0;
  double cost = 0;
  double latency_ms = 0;  // of its ops
  bool uncosted = false;  // some op has no cost, so `ms` and `cost` are lower bounds
};

struct Switch {
  int32_t segment = kNoIndex;  // the one entered; the one left comes just before it
  Device from = Device::kCpu;
  Device to = Device::kCpu;
  int32_t at = kNoIndex;  // the first op after the switch
  std::vector<int32_t> tensors;
  std::optional<int64_t> bytes;  // null if a size is unknown
  int32_t cause = kNoIndex;
  double ms = 0;  // what the target's estimate charges for it
  double latency_ms = 0;
};

struct Region {
  Device device = Device::kCpu;
  int32_t segment = kNoIndex;
};

struct Composite {
  std::string name;
  std::vector<int32_t> ops;
};

// A root cause of ops running off the accelerator.
struct Cause {
  Why why = Why::kUnsupported;    // or kCheaperElsewhere
  Refusal refusal;                // of the first op, if values differ
  std::vector<int32_t> ops;       // those that it applies to
  std::vector<int32_t> stranded;  // those that it drags along
  double cost = 0;                // the share of all these
  // By how much the latency would fall if the accelerator took `ops`; null if unknown.
  std::optional<double> gain_ms;
  // Set if it falls much further once the other causes in the same segments are fixed too.
  std::optional<double> joint_gain_ms;
  std::vector<int32_t> companions;
};

struct PlanFinding {
  FindingKind kind = FindingKind::kAdvice;
  Refusal about;
  std::vector<int32_t> ops;
};

// Another outcome than the predicted one, and likely enough to mention.
struct Rival {
  Device device;
  std::vector<int32_t> ops;  // that would run there instead
  bool is_whole = false;     // so that all of the model would, apart from what that device refuses
  double probability = 0;
  std::optional<double> lead;  // by what share of its estimate the prediction beats it
  std::string because;         // Doubt::about, of the doubt that bears on it most
  std::string settle;
};

// The latency of the model under one choice of compute units.
struct UnitsLatency {
  std::string units;
  double ms = 0;
  std::optional<TimeRange> range_ms;
  // Whether it is the fastest, or so near to the fastest that the two cannot be told apart.
  bool may_be_fastest = false;
};

struct Delegate;
struct ModelInterface;

struct DeviceTotal {
  Device device = Device::kCpu;
  int64_t ops = 0;
  int64_t segments = 0;
  double ms = 0;
  double cost = 0;
  double latency_ms = 0;  // of its ops
};

struct Totals {
  std::vector<DeviceTotal> devices;  // those that the target has, the accelerator first
  std::optional<double> ms;          // ops, launches and switches; null if no op has a cost
  double overhead_ms = 0;            // the launches and switches in `ms`
  std::optional<double> latency_ms;  // the real time of one call
  std::optional<TimeRange> latency_range_ms;
  std::optional<Decoding> decoding;
  // The fastest first. Only those choices that the plan's own compute units include.
  std::vector<UnitsLatency> alternatives;
  // With a strategy other than kRuntime, the `latency_ms` of the runtime's own choice.
  std::optional<double> runtime_latency_ms;
  int64_t uncosted_ops = 0;
  int64_t unknown_ops = 0;
  int64_t folded_ops = 0;
  int64_t crossing_bytes = 0;  // over the switches' tensors of known size
  int64_t weight_bytes = 0;    // as stored
  std::vector<Figure> figures;
};

struct Plan {
  // The share of cost on the accelerator, 0 to 1; null if no op has a cost.
  std::optional<double> OffloadedCost() const;
  std::string_view units_name() const;

  std::string model;  // the file's name
  std::string format;
  std::string target;
  std::string target_title;
  std::string caveat;
  std::string os;
  std::string rules_version;  // changes with the built-in rules and costs that made the plan
  std::string units;          // the chosen compute units; empty if the target offers no choice
  Strategy strategy = Strategy::kRuntime;
  bool merged = false;
  bool recorded = false;  // the devices come from a record, not from the prediction
  Device accelerator;
  Device main_accelerator;  // what it would be under the default compute units
  std::string estimate_label;
  bool estimate_is_latency = true;
  // That no more than a stray op runs elsewhere than predicted; null if nothing was predicted.
  std::optional<double> probability;
  std::shared_ptr<const ModelInterface> interface;  // null if it is not known
  // By Segment::partition. Null unless the file itself says which ops another runtime takes.
  std::shared_ptr<const std::vector<Delegate>> delegates;
  std::vector<std::string> functions;

  std::vector<PlanOp> ops;  // in source order
  std::vector<PlanTensor> tensors;
  std::vector<int32_t> inputs;  // in `tensors`
  std::vector<int32_t> outputs;
  std::vector<Segment> segments;  // in order of execution; a nested block's follow its op
  std::vector<Switch> switches;
  std::vector<Region> regions;
  std::vector<Composite> composites;
  std::vector<Cause> causes;          // those whose fix would win most come first
  std::vector<PlanFinding> findings;  // blockers first
  std::vector<Rival> rivals;          // the likeliest first
  std::vector<std::string> notes;
  Totals totals;
};

// What to call an op in a report: its output, else its own name, else "type#index".
std::string DisplayName(const PlanOp& op);

}  // namespace seamline
