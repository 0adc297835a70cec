// The planner against brute force, on small seeded random graphs.
#include <algorithm>
#include <limits>
#include <map>
#include <random>
#include <set>

#include "ir/formats/text/printer.h"
#include "passes/analyses/opt.h"
#include "passes/partition/partition.h"
#include "targets/apple/units.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();

// The test's own view of a graph, which shares nothing with the planner's.
struct Node {
  std::string type;
  std::vector<int> inputs;  // -1 is the model's input
  std::vector<int> after;   // the inputs, and earlier accesses to the state that conflict
  int elements = 1;
  std::array<double, 3> ms = {};  // on the CPU, GPU and ANE
};

class Sample {
 public:
  Sample(unsigned seed, int size, bool with_state = false) : random_(seed) {
    for (int i = 0; i < size; ++i) {
      Node node{.type = Below(3) > 0 ? "t.s" : "t.u", .elements = 1 + Below(200)};
      if (with_state && Below(3) == 0)
        node.type = Below(2) == 0 ? "mil.read_state" : "mil.coreml_update_state";
      for (int n = node.type == "mil.read_state" ? 0 : 1 + Below(3); n > 0; --n)
        node.inputs.push_back(Below(i + 1) - 1);
      node.after = node.inputs;
      std::erase(node.after, -1);
      for (int j = 0; j < i && node.type.starts_with("mil"); ++j) {
        const bool both_read = node.type == "mil.read_state" && nodes[j].type == node.type;
        if (nodes[j].type.starts_with("mil") && !both_read) node.after.push_back(j);
      }
      node.ms = {Below(64) / 64.0, Below(4) > 0 ? Below(32) / 64.0 : kImpossible,
                 node.type == "t.s" ? Below(32) / 64.0 : kImpossible};
      nodes.push_back(std::move(node));
    }
  }

  Module Build() const {
    std::string text = "func main(%n-1: fp16[50], %state: state<fp16[4]>) {\n";
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = nodes[i];
      text += fmt::format("%n{}: fp16[{}] = {}(@cpu: {}", i, node.elements, node.type, node.ms[0]);
      if (node.ms[1] != kImpossible) text += fmt::format(", @gpu: {}", node.ms[1]);
      if (node.ms[2] != kImpossible) text += fmt::format(", @ane: {}", node.ms[2]);
      if (node.type.starts_with("mil")) text += ", state: %state";
      for (const int input : node.inputs) text += fmt::format(", value: %n{}", input);
      text += ")\n";
    }
    return Ir(text + fmt::format("return %n{} }}", nodes.size() - 1));
  }

  std::vector<Node> nodes;

 private:
  int Below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

  std::mt19937 random_;
};

// Calls `visit` with every way to give each of `size` things one of `choices` numbers.
template <typename Visit>
void ForEachAssignment(size_t size, int choices, Visit visit) {
  std::vector<int> digits(size);
  for (size_t carry = 0; carry < size;) {
    visit(digits);
    for (carry = 0; carry < size && ++digits[carry] == choices; ++carry) digits[carry] = 0;
  }
}

bool IsAcyclic(const std::vector<Node>& nodes, const std::vector<int>& group) {
  std::array<uint64_t, 64> reaches = {};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const int j : nodes[i].after) {
      if (group[j] != group[i]) reaches[group[j]] |= uint64_t{1} << group[i];
    }
  }
  const int count = *std::ranges::max_element(group) + 1;
  for (int via = 0; via < count; ++via) {
    for (int from = 0; from < count; ++from) {
      if (((reaches[from] >> via) & 1) != 0) reaches[from] |= reaches[via];
    }
    if (((reaches[via] >> via) & 1) != 0) return false;
  }
  return true;
}

bool FitsInRegions(const std::vector<Node>& nodes, int regions) {
  const auto supported = static_cast<size_t>(std::ranges::count(nodes, "t.s", &Node::type));
  if (regions == 0) return supported == 0;
  bool fits = false;
  ForEachAssignment(supported, regions, [&](const std::vector<int>& digits) {
    std::vector<int> group;
    group.reserve(nodes.size());
    size_t next = 0;
    for (const Node& node : nodes) {
      group.push_back(node.type == "t.s" ? digits[next++]
                                         : regions + static_cast<int>(group.size()));
    }
    fits = fits || IsAcyclic(nodes, group);
  });
  return fits;
}

std::vector<int> RegionsOf(const Plan& plan) {
  std::vector<int> regions;
  regions.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) regions.push_back(op.region);
  return regions;
}

TEST(Properties, MergedRegionsAreAcyclicAndFewest) {
  int with_several = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    const Sample sample(seed, 11, seed % 2 == 0);
    const Plan plan = PlanOnBare(sample.Build(), {.merge_regions = true});
    const auto count =
        static_cast<int>(std::ranges::count(plan.regions, Device::kNpu, &Region::device));
    EXPECT_TRUE(IsAcyclic(sample.nodes, RegionsOf(plan))) << seed;
    EXPECT_TRUE(count == 0 || !FitsInRegions(sample.nodes, count - 1)) << seed;
    with_several += count > 1 ? 1 : 0;
  }
  EXPECT_GT(with_several, 50);
}

TEST(Properties, EveryStrategyKeepsDataAndStateInOrder) {
  for (unsigned seed = 0; seed < 90; ++seed) {
    const Sample sample(seed, 30, true);
    const Plan plan = Ok(
        MakePlan(sample.Build(), ScriptedTarget(), {.strategy = static_cast<Strategy>(seed % 3)}));
    std::set<int> done;
    for (const Segment& segment : plan.segments) {
      for (const int32_t op : segment.ops) {
        for (const int earlier : sample.nodes[op].after)
          EXPECT_TRUE(done.contains(earlier)) << seed;
        done.insert(op);
      }
    }
    EXPECT_EQ(done.size(), sample.nodes.size());
  }
}

TEST(Properties, MergingChangesNoDeviceAndNoTotal) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Module module = Sample(seed, 20, true).Build();
    PlanOptions options{.strategy = static_cast<Strategy>(seed % 3)};
    const Plan apart = Ok(MakePlan(module, ScriptedTarget(), options));
    options.merge_regions = true;
    const Plan merged = Ok(MakePlan(module, ScriptedTarget(), options));
    EXPECT_EQ(apart.regions.size(), apart.ops.size());
    EXPECT_EQ(merged.regions.size(), merged.segments.size());
    EXPECT_EQ(SegmentsOf(apart), SegmentsOf(merged));
    EXPECT_EQ(apart.totals.ms, merged.totals.ms);
    EXPECT_EQ(apart.totals.crossing_bytes, merged.totals.crossing_bytes);
    double layers_ms = merged.totals.overhead_ms;
    for (const PlanOp& op : merged.ops) layers_ms += op.ms.value_or(0);
    EXPECT_NEAR(layers_ms, merged.totals.ms.value_or(0), 1e-9);
  }
}

TEST(Properties, TheRuntimesPathIsTheShortest) {
  constexpr double kSwitch = ScriptedTarget::kSwitchMs;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Sample sample(seed, 7);
    double least = kImpossible;
    ForEachAssignment(sample.nodes.size(), 3, [&](const std::vector<int>& device) {
      double ms = device.back() > 0 ? kSwitch : 0;
      for (size_t i = 0; i < device.size(); ++i) {
        ms += sample.nodes[i].ms[device[i]];
        if (i == 0 || device[i] != device[i - 1])
          ms += (i > 0 ? kSwitch : 0) + (device[i] > 0 ? kSwitch : 0);
      }
      least = std::min(least, ms);
    });
    EXPECT_NEAR(Ok(MakePlan(sample.Build(), ScriptedTarget(), {})).totals.ms.value_or(0), least,
                1e-9)
        << seed;
  }
}

// Op time, and one transfer for each tensor that both devices need.
double CutCost(const Sample& sample, const Target& target, const std::vector<int>& on_ane) {
  std::map<int, std::set<int>> devices = {{-1, {0}}, {static_cast<int>(on_ane.size()) - 1, {0}}};
  double ms = 0;
  for (size_t i = 0; i < on_ane.size(); ++i) {
    ms += sample.nodes[i].ms[on_ane[i] == 1 ? 2 : 0];
    devices[static_cast<int>(i)].insert(on_ane[i]);
    for (const int input : sample.nodes[i].inputs) devices[input].insert(on_ane[i]);
  }
  for (const auto& [tensor, needs] : devices) {
    const int64_t elements = tensor < 0 ? 50 : sample.nodes[tensor].elements;
    if (needs.size() == 2) ms += target.TransferLatency(2 * elements);
  }
  return ms;
}

TEST(Properties, TheCutIsMinimal) {
  const ScriptedTarget target(Units::kCpuAndNe);
  const PlanOptions options;
  int split = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Sample sample(seed, 8);
    const Module module = sample.Build();
    PlanState state(module, target, options, module.functions());
    Ok(PassManager(state).Reach(Stage::kAnnotated));
    const Choice cut = ChooseByCut(state, Device::kCpu, apple::kNeuralEngine, 0);
    std::vector<int> on_ane;
    for (const OpId op : state.graph().ops) on_ane.push_back(cut.placement[op]);
    double least = kImpossible;
    ForEachAssignment(on_ane.size(), 2, [&](const std::vector<int>& other) {
      least = std::min(least, CutCost(sample, target, other));
    });
    EXPECT_NEAR(CutCost(sample, target, on_ane), least, 1e-6) << seed;
    split += std::ranges::count(on_ane, 1) > 0 ? 1 : 0;
  }
  EXPECT_GT(split, 25);
}

TEST(Properties, FastestIsNeverSlowerThanTheOtherStrategies) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Module module = Sample(seed, 20).Build();
    const auto latency = [&](Strategy strategy) {
      return Ok(MakePlan(module, ScriptedTarget(), {.strategy = strategy})).totals.latency_ms;
    };
    EXPECT_LE(latency(Strategy::kFastest),
              std::min(latency(Strategy::kRuntime), latency(Strategy::kGreedy)))
        << seed;
  }
}

TEST(Properties, OutlinedTextPlansAsTheModelDid) {
  const std::unique_ptr<Target> bare = Ok(MakeTarget({.name = "bare"}));
  for (unsigned seed = 0; seed < 40; ++seed) {
    const PlanOptions options{.allow = {"t.s"}, .merge_regions = seed % 2 == 0};
    const Outcome outcome =
        Ok(RunExperiment(Sample(seed, 20, true).Build(), *bare, options, {.keep_outlined = true}));
    const std::string text = PrintTextIr(outcome.outlined);
    const Module again = Ir(text);
    EXPECT_EQ(PrintTextIr(again), text);
    const Plan plan = Ok(MakePlan(again, *bare, options));
    EXPECT_EQ(DevicesOf(plan), DevicesOf(outcome.plan)) << seed;
    EXPECT_EQ(plan.totals.devices[0].segments, outcome.plan.totals.devices[0].segments) << seed;
  }
}

}  // namespace
}  // namespace seamline
