#include "targets/apple/learn/learn.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "ir/support/strings.h"
#include "passes/planner.h"
#include "targets/apple/apple.h"
#include "targets/apple/latency/latency.h"
#include "targets/apple/learn/examples.h"
#include "targets/apple/learn/rates.h"
#include "targets/apple/learn/support.h"
#include "targets/apple/learn/tune_rates.h"
#include "targets/apple/os.h"
#include "targets/apple/units.h"

namespace seamline {
namespace {

using apple::ParseUnits;
using apple::Units;
using Capture = Example::Capture;

constexpr std::string_view kUnknownChip = "unknown-chip";

// A record that does not tell allowed every device that it mentions.
Units UnitsOf(const Record& record) {
  if (const std::optional<Units> units = ParseUnits(record.units)) return *units;
  const auto mentions = [&](Device device) {
    return llvm::any_of(record.ops, [&](const RecordedOp& op) {
      return op.device == device || (op.supported && op.supported->contains(device));
    });
  };
  if (mentions(Device::kGpu))
    return mentions(apple::kNeuralEngine) ? Units::kAll : Units::kCpuAndGpu;
  return mentions(apple::kNeuralEngine) ? Units::kCpuAndNe : Units::kCpuOnly;
}

// One chip with one set of profiles, under whichever units and OS a record has.
class Targets {
 public:
  Targets(apple::Chip chip, std::vector<apple::Profile> profiles, std::string os)
      : chip_(std::move(chip)), profiles_(std::move(profiles)), os_(std::move(os)) {}

  Result<const Target*> For(const Record& record) {
    std::string os = record.os.empty() ? os_ : record.os;
    if (!apple::ParseOs(os).ok()) os.clear();
    std::unique_ptr<Target>& target = made_[{UnitsOf(record), os}];
    if (target == nullptr) {
      const TargetOptions options{
          .name = chip_.name, .os = os, .units = std::string(UnitsName(UnitsOf(record)))};
      SL_ASSIGN(target, apple::MakeAppleTarget(chip_, profiles_, options));
    }
    return target.get();
  }

 private:
  apple::Chip chip_;
  std::vector<apple::Profile> profiles_;
  std::string os_;
  std::map<std::pair<Units, std::string>, std::unique_ptr<Target>> made_;
};

// Sets the profile's chip and OS, and drops the captures of other chips.
Status ChooseChip(const std::string& wanted, std::vector<Example>& examples, Lesson& lesson) {
  std::set<std::string> chips;
  for (const Example& example : examples) {
    for (const Capture& capture : example.captures) chips.insert(capture.record.chip);
  }
  chips.erase("");
  if (chips.size() > 1 && !chips.contains(wanted)) {
    return Fail("the captures are of several chips ({}); choose one with --target",
                Join(std::vector(chips.begin(), chips.end()), ", "));
  }
  std::string& chip = lesson.profile.chip;
  chip = chips.size() == 1 ? *chips.begin() : wanted;
  if (chip.empty()) return Fail("the captures name no chip; say which with --target");
  std::set<std::string> systems;
  for (Example& example : examples) {
    std::erase_if(example.captures, [&](const Capture& capture) {
      const Record& record = capture.record;
      const bool other = !record.chip.empty() && record.chip != chip;
      if (other) lesson.skipped.push_back(fmt::format("{}: is of {}", record.file, record.chip));
      if (!other && !record.os.empty()) systems.insert(record.os);
      return other;
    });
  }
  std::erase_if(examples, [](const Example& example) { return example.captures.empty(); });
  lesson.profile.os = Join(std::vector(systems.begin(), systems.end()), ", ");
  // A chip that is newer than this program starts with no knowledge of its ANE.
  const bool is_known = llvm::is_contained(apple::ChipNames(), chip);
  lesson.target = wanted.empty() ? (is_known ? chip : std::string(kUnknownChip)) : wanted;
  return {};
}

PlanOptions OptionsFor(const Example& example, const Capture& capture) {
  return {.model = example.path, .function = capture.function};
}

Result<apple::Case> Observe(const Example& example, const Capture& capture, const Target& target) {
  const PlanOptions options = OptionsFor(example, capture);
  SL_ASSIGN(auto functions, SelectFunctions(example.module, options));
  PlanState state(example.module, target, options, std::move(functions));
  PassManager passes(state);
  SL_TRY(PrepareModel(state, passes));
  apple::Case one{capture.record.file, UnitsOf(capture.record), /*is_chain=*/true, {}};
  const Graph& graph = state.graph();
  for (const OpId id : graph.ops) {
    const OpView op(graph.module, id);
    const RecordedOp* recorded =
        op.op().origins.empty() ? nullptr : capture.join.Find(capture.record, op.op().origins[0]);
    const bool usable = recorded != nullptr && recorded->device &&
                        llvm::is_contained(apple::kAppleDevices, *recorded->device) &&
                        Allows(one.units, *recorded->device);
    one.is_chain &=
        usable && recorded->supported && op.op().block == graph.module[graph.ops[0]].block;
    if (usable) one.ops.push_back({apple::TraitsOf(op), apple::FeaturesOf(op), *recorded});
  }
  return one;
}

// Also lists, once each, what the rules have wrong.
Result<Accuracy> Measure(const std::vector<Example>& examples, Targets& targets,
                         std::set<std::string>& faults) {
  Accuracy accuracy;
  for (const Example& example : examples) {
    for (const Capture& capture : example.captures) {
      SL_ASSIGN(const Target* target, targets.For(capture.record));
      PlanOptions options = OptionsFor(example, capture);
      options.is_trial = true;
      SL_ASSIGN(const Plan plan, MakePlan(example.module, *target, options));
      for (const PlanOp& op : plan.ops) {
        const RecordedOp* recorded = capture.join.Find(capture.record, op.layer_id);
        if (recorded == nullptr || !recorded->device) continue;
        ++accuracy.ops;
        if (op.device == recorded->device) ++accuracy.right_device;
        if (!recorded->supported) continue;
        ++accuracy.with_support;
        if (op.supported == *recorded->supported) ++accuracy.right_support;
        for (Device device : {Device::kGpu, apple::kNeuralEngine}) {
          const bool takes = recorded->supported->contains(device);
          if (op.unknown || takes == op.supported.contains(device)) continue;
          faults.insert(fmt::format("the {} {} a {} that the rules {}", DeviceLabel(device),
                                    takes ? "took" : "refused", op.layer.type.base(),
                                    takes ? "refuse" : "accept"));
        }
      }
    }
  }
  return accuracy;
}

Status Fit(const std::vector<Example>& examples, Targets& targets, const apple::CostTable& known,
           bool tunes, Lesson& lesson) {
  std::vector<apple::Case> cases;
  std::map<Units, TargetInfo> infos;
  for (const Example& example : examples) {
    for (const Capture& capture : example.captures) {
      SL_ASSIGN(const Target* target, targets.For(capture.record));
      infos.try_emplace(UnitsOf(capture.record), target->info());
      Result<apple::Case> one = Observe(example, capture, *target);
      if (!one.ok()) return one.error().In(example.path);
      cases.push_back(*std::move(one));
    }
  }
  apple::Profile& profile = lesson.profile;
  profile.records = static_cast<int64_t>(cases.size());
  for (Device device : {Device::kGpu, apple::kNeuralEngine}) {
    apple::DeviceFacts facts = apple::LearnSupport(cases, device, lesson.conflicts);
    if (!facts.ops.empty()) profile.support[device] = std::move(facts);
  }
  profile.costs = apple::LearnRates(cases, known);
  if (tunes) TuneRates(cases, infos, known, profile.costs);
  return {};
}

// Each capture that has times, beside the plan of its model as it was recorded.
Result<std::vector<apple::TimedCall>> TimedCalls(const std::vector<Example>& examples,
                                                 Targets& targets) {
  std::vector<apple::TimedCall> calls;
  for (const Example& example : examples) {
    for (const Capture& capture : example.captures) {
      if (!capture.record.predict) continue;
      SL_ASSIGN(const Target* target, targets.For(capture.record));
      PlanOptions options = OptionsFor(example, capture);
      options.recorded = capture.join.devices;
      SL_ASSIGN(Plan plan, MakePlan(example.module, *target, options));
      calls.push_back({*capture.record.predict, std::move(plan)});
    }
  }
  return calls;
}

}  // namespace

Result<Lesson> Learn(const LearnOptions& options) {
  Lesson lesson;
  SL_ASSIGN(std::vector<Example> examples, ReadExamples(options.folders, lesson.skipped));
  if (examples.empty()) {
    return Fail("{}: no model with a capture beside it was found{}", Join(options.folders, ", "),
                lesson.skipped.empty() ? "" : "\n" + lesson.skipped.front());
  }
  for (const Example& example : examples) {
    lesson.inputs.push_back(example.path);
    for (const Capture& capture : example.captures) lesson.inputs.push_back(capture.record.file);
  }
  SL_TRY(ChooseChip(options.target, examples, lesson));
  lesson.models = static_cast<int64_t>(examples.size());
  SL_ASSIGN(const apple::Chip chip, apple::FindChip(lesson.target, options.fitted_folder));

  Targets before(chip, {}, lesson.profile.os);
  std::set<std::string> faults;
  SL_ASSIGN(lesson.before, Measure(examples, before, faults));
  lesson.corrections.assign(faults.begin(), faults.end());
  // tools/fit tunes for itself, on more kinds of record.
  SL_TRY(Fit(examples, before, chip.costs, /*tunes=*/options.fitted_folder.empty(), lesson));
  SL_ASSIGN(const std::vector<apple::TimedCall> calls, TimedCalls(examples, before));
  lesson.profile.latency_scale = apple::LearnLatencyScale(calls);
  Targets after(chip, {lesson.profile}, lesson.profile.os);
  SL_ASSIGN(lesson.after, Measure(examples, after, faults));
  return lesson;
}

}  // namespace seamline
