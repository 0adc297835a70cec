#include "passes/analyses/compare.h"

#include <random>

#include "passes/analyses/check.h"
#include "passes/plan/guess_sources.h"
#include "targets/apple/units.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A chain from words: "fc:NAME" is heavy and has a weight, "relu" is light, "even" costs the same
// everywhere, and any other type runs only on the CPU.
Plan Export(const std::string& words, const std::string& prefix = "v") {
  std::string text = "func main(%x: fp16[4]) {\n";
  std::string last = "x";
  int count = 0;
  const std::vector<std::string> list = Split(words, ' ');
  for (const std::string& word : list) {
    std::string op = fmt::format("t.{}(x: %{}, @cpu: 1.0)", word, last);
    if (word == "relu") op = fmt::format("t.relu(x: %{}, @cpu: 0.02, @ane: 0.01)", last);
    if (word == "even") op = fmt::format("t.even(x: %{}, @cpu: 0.01, @ane: 0.01)", last);
    if (word.starts_with("fc:")) {
      text += fmt::format("const %{}_weight: fp16[4,4]\n", word.substr(3));
      op = fmt::format("t.fc(x: %{}, w: %{}_weight, @cpu: 9.0, @ane: 1.0)", last, word.substr(3));
    }
    last = ++count == std::ssize(list) ? "y" : prefix + std::to_string(count);
    text += fmt::format("%{}: fp16[4] = {}\n", last, op);
  }
  Plan plan = Ok(MakePlan(Ir(text + "return %y\n}"), ScriptedTarget(Units::kCpuAndNe), {}));
  // Times play no part unless a test sets them.
  plan.totals.latency_ms = 0;
  return plan;
}

Comparison Compare(const std::string& before, const std::string& after) {
  return ComparePlans(Export(before, "a"), Export(after, "b"));
}

// "failure fallback, warning tie".
std::string Objections(const Plan& plan, const Plan* baseline, const Policy& policy = {}) {
  static constexpr const char* kSeverities[] = {"failure", "warning", "accepted"};
  std::vector<std::string> words;
  for (const Objection& objection :
       CheckPlan(plan, baseline != nullptr ? std::optional(Measured(*baseline)) : std::nullopt,
                 policy)
           .objections) {
    words.push_back(
        fmt::format("{} {}", kSeverities[static_cast<int>(objection.severity)], objection.kind));
  }
  return Join(words, ", ");
}

TEST(Comparison, NamesOnlyTheOpThatWasAddedWhereverItGoes) {
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    std::vector<std::string> words;
    for (int i = 0; i < 12; ++i) {
      const std::array<std::string, 3> kinds = {fmt::format("fc:l{}", i), "relu", "cumsum"};
      words.push_back(kinds[random() % 3]);
    }
    const std::string before = Join(words, " ");
    ASSERT_TRUE(Compare(before, before).unchanged());
    const auto at = static_cast<int32_t>(random() % 13);
    words.insert(words.begin() + at, "acos");
    const Comparison worse = Compare(before, Join(words, " "));
    ASSERT_THAT(worse.added, ElementsAre(at)) << before;
    ASSERT_THAT(worse.removed, IsEmpty());
    ASSERT_EQ(worse.introduced.size(), 1) << before;
    ASSERT_THAT(worse.introduced[0].ops, ElementsAre(at));
    ASSERT_THAT(Compare(Join(words, " "), before).fixed.at(0).ops, ElementsAre(at));
  }
}

TEST(Comparison, AFixInOneLayerHidesNoFallbackInAnother) {
  const Comparison result = Compare("fc:a acos fc:b fc:c", "fc:a fc:b acos fc:c");
  EXPECT_THAT(OpsOf(result.fixed), ElementsAre(1));
  EXPECT_THAT(OpsOf(result.introduced), ElementsAre(2));
}

TEST(Comparison, SeesThroughRenumberedAndRenamedWeights) {
  EXPECT_THAT(Compare("fc:n_0 fc:n_1 cumsum fc:n_3 relu fc:n_5",
                      "relu fc:n_1 fc:n_2 cumsum fc:n_4 relu fc:n_6")
                  .added,
              ElementsAre(0));
  EXPECT_TRUE(Compare("fc:a acos fc:b", "fc:model_a acos fc:model_b").unchanged());
}

TEST(Comparison, IgnoresTheOrderOfBranches) {
  const auto plan = [](const char* first, const char* second) {
    return PlanOnBare(Ir(fmt::format(
        "func main(%x: fp16[4]) {{\n{}\n{}\n%y: fp16[4] = t.s(x: %a, y: %b)\nreturn %y\n}}", first,
        second)));
  };
  const char* a = "%a: fp16[4] = t.s(x: %x)";
  const char* b = "%b: fp16[4] = t.u(x: %x)";
  EXPECT_THAT(AlignPlans(plan(a, b), plan(b, a)).before_of, ElementsAre(1, 0, 2));
}

TEST(Comparison, ShowsChangedPortsAndShapes) {
  const auto plan = [](const char* type) {
    return PlanOnBare(
        Ir(fmt::format("func main(%x: {0}) {{\n%y: {0} = t.s(x: %x)\nreturn %y\n}}", type)));
  };
  const Comparison result = ComparePlans(plan("fp32[4]"), plan("fp16[8]"));
  EXPECT_EQ(result.ports.size(), 2);
  EXPECT_THAT(result.retyped, ElementsAre(0));
  EXPECT_FALSE(result.unchanged());
}

TEST(Check, FailsOnlyOnWhatTheBaselineLacks) {
  const Plan baseline = Export("fc:a cumsum fc:b fc:c");
  EXPECT_EQ(Objections(Export("fc:a cumsum fc:b fc:c", "w"), &baseline), "");
  EXPECT_EQ(Objections(Export("fc:a fc:b fc:c"), &baseline), "");
  EXPECT_EQ(Objections(Export("fc:a cumsum fc:b acos fc:c"), &baseline),
            "failure fallback, failure switches");
}

TEST(Check, FailsOnEveryFallbackOnlyIfAskedTo) {
  const Plan plan = Export("fc:a cumsum fc:b fc:c");
  EXPECT_EQ(Objections(plan, nullptr), "warning fallback");
  EXPECT_EQ(Objections(plan, nullptr, {.no_fallbacks = true}), "failure fallback");
  EXPECT_EQ(Objections(plan, &plan, {.no_fallbacks = true}), "failure fallback");
}

TEST(Check, PassesAMoveToTheAcceleratorThatAddsASwitch) {
  const Plan baseline = Export("acos cumsum");
  EXPECT_EQ(Objections(Export("acos cumsum fc:a"), &baseline), "");
}

Plan Timed(const std::string& words, double ms) {
  Plan plan = Export(words);
  plan.totals.latency_ms = ms;
  plan.totals.latency_range_ms = TimeRange{ms / 2, ms * 2};
  for (DeviceTotal& total : plan.totals.devices) total.latency_ms = total.cost * ms;
  return plan;
}

TEST(Check, FailsOnASlowdownThatOneModelOfTimeShows) {
  Plan baseline = Timed("fc:a fc:b", 10);
  EXPECT_EQ(Objections(Timed("fc:a fc:b", 10.9), &baseline), "");
  EXPECT_EQ(Objections(Timed("fc:a fc:b", 11.1), &baseline), "failure slowdown");
  EXPECT_EQ(Objections(Timed("fc:a fc:b", 14), &baseline, {.max_slowdown = 0.5}), "");
  baseline.totals.latency_range_ms.reset();
  EXPECT_EQ(Objections(Timed("fc:a fc:b", 30), &baseline), "");
}

TEST(Check, DoubtsASlowdownAcrossDevices) {
  const Plan baseline = Timed("acos", 10);
  EXPECT_EQ(Objections(Timed("fc:a", 15), &baseline), "warning slowdown");
  EXPECT_EQ(Objections(Timed("fc:a", 25), &baseline), "failure slowdown");
}

TEST(Check, OnlyWarnsOfANewFallbackInAFasterPlan) {
  const Plan baseline = Timed("fc:a fc:b fc:c", 10);
  EXPECT_EQ(Objections(Timed("fc:a fc:b acos", 4), &baseline), "warning fallback");
  EXPECT_EQ(Objections(Timed("acos", 1), &baseline), "failure fallback");
}

TEST(Check, SaysHowSureAFindingIs) {
  Plan baseline = Export("fc:a fc:b");
  Plan plan = baseline;
  plan.ops[1].device = Device::kCpu;
  plan.ops[1].why = Why::kCheaperElsewhere;
  const auto confidence = [&] {
    return CheckPlan(plan, Measured(baseline), {}).objections.at(0).confidence;
  };
  EXPECT_EQ(confidence(), Confidence::kSure);
  baseline.ops[1].confidence = Confidence::kLikely;
  EXPECT_EQ(confidence(), Confidence::kLikely);
  plan.ops[1].confidence = Confidence::kUnsure;
  EXPECT_EQ(confidence(), Confidence::kUnsure);
}

TEST(Check, FailsOnACertainHazardAndWarnsOfANewOne) {
  Plan plan = Export("fc:a");
  const Plan clean = plan;
  plan.findings.push_back({FindingKind::kHazard, {.rule = "risk"}, {0}});
  EXPECT_EQ(Objections(plan, &clean), "warning hazard");
  EXPECT_EQ(Objections(plan, &plan), "");
  plan.findings[0].about.certainty = Certainty::kCertain;
  EXPECT_EQ(Objections(plan, &plan), "failure hazard");
  EXPECT_EQ(Objections(plan, &plan, {.accepted = {{.op = "fc"}}}), "failure hazard");
  EXPECT_EQ(Objections(plan, &plan, {.accepted = {{.rule = "risk"}}}), "accepted hazard");
}

TEST(Check, FailsOnANewSwitchWithoutANewFallback) {
  const Plan baseline = Export("fc:a cumsum acos");
  Plan plan = Export("fc:a cumsum fc:b acos");
  plan.totals.devices = baseline.totals.devices;  // a larger share would make it an improvement
  EXPECT_EQ(Objections(plan, &baseline), "failure switches");
}

TEST(Check, HoldsThresholds) {
  const Plan plan = Export("fc:a cumsum fc:b fc:c");
  EXPECT_EQ(Objections(plan, nullptr, {.max_switches = 2, .min_offload = 0.75}), "");
  EXPECT_EQ(Objections(plan, nullptr, {.max_switches = 1, .min_offload = 0.76}),
            "failure switches, failure offload, warning fallback");
}

TEST(Check, NeverLeavesAnUncostedFallbackOutOfTheShare) {
  Plan plan = Export("fc:a acos");
  plan.ops[1].cost = {};
  plan.ops[0].work = Work{.flops = 95.0};
  plan.ops[1].work = Work{.flops = 5.0};
  EXPECT_EQ(Objections(plan, nullptr, {.min_offload = 0.95}), "");
  EXPECT_EQ(Objections(plan, nullptr, {.min_offload = 0.96}), "failure offload, warning fallback");
  plan.ops[1].work = {};
  EXPECT_EQ(Objections(plan, nullptr, {.min_offload = 0.01}), "failure offload, warning fallback");
}

TEST(Check, OnlyWarnsOfATie) {
  Plan offloaded = Export("fc:a even cumsum");
  Plan left = offloaded;
  ASSERT_EQ(left.ops[1].margin, Margin::kTie);
  offloaded.ops[1].device = apple::kNeuralEngine;
  left.ops[1].device = Device::kCpu;
  left.ops[1].runner_up = apple::kNeuralEngine;
  EXPECT_EQ(Objections(left, &offloaded), "warning tie");
}

TEST(Check, AcceptsAFallbackWithItsSwitchesAndNoOther) {
  const Plan baseline = Export("fc:l_0_in fc:l_0_out fc:l_1_in fc:l_1_out");
  const Plan plan = Export("fc:l_0_in acos relu acos fc:l_0_out fc:l_1_in fc:l_1_out");
  const auto accepting = [&](Acceptance entry) {
    return Objections(plan, &baseline, {.accepted = {std::move(entry)}});
  };
  for (const Acceptance& entry :
       {Acceptance{.op = "acos"}, {.module = "l.0"}, {.module = "l.*"}, {.rule = "no_cost"}}) {
    EXPECT_EQ(accepting(entry), "accepted fallback");
  }
  for (const Acceptance& entry : {Acceptance{.op = "asin"},
                                  {.op = "acos", .module = "l.1"},
                                  {.op = "acos", .target = "m1"}}) {
    EXPECT_EQ(accepting(entry), "failure fallback, failure switches");
  }
}

TEST(Check, DoesNotBlameTheModelForNewRules) {
  const Module module = Ir(
      "func main(%x: fp16[4]) {\n%a: fp16[4] = t.s(x: %x)\n%y: fp16[4] = t.u(x: %a)\nreturn %y\n}");
  Plan baseline = PlanOnBare(module, {.allow = {"t.s", "t.u"}});
  EXPECT_EQ(Objections(PlanOnBare(module), &baseline), "failure fallback, failure switches");
  baseline.rules_version = "older";
  EXPECT_EQ(Objections(PlanOnBare(module), &baseline), "warning rules-changed");

  Plan old_export = Export("fc:a fc:b");
  old_export.rules_version = "older";
  EXPECT_EQ(Objections(Export("fc:a acos fc:b"), &old_export),
            "failure fallback, failure switches");
}

TEST(Check, ReportsBlockersAndUnknownOpsThatTheBaselineHasToo) {
  Plan plan = Export("fc:a acos");
  plan.ops[1].unknown = true;
  plan.findings.push_back({FindingKind::kBlocker});
  EXPECT_EQ(Objections(plan, &plan), "failure blocker, warning unknown-op");
}

TEST(GuessSources, FindsTheOwnerOfAWeight) {
  EXPECT_EQ(WeightOwner("layers_8_fc1_weight_to_fp16_palettized"), "layers_8_fc1");
  EXPECT_EQ(WeightOwner("bn1.running_var"), "bn1");
  for (const char* generated :
       {"const_12_to_fp16", "linear_0_bias_0_to_fp16", "op_9", "weight", ""}) {
    EXPECT_EQ(WeightOwner(generated), "");
  }
}

std::vector<std::string_view> Sources(const Plan& plan) {
  std::vector<std::string_view> sources;
  sources.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) sources.push_back(op.source.str());
  return sources;
}

TEST(GuessSources, PutsAResidualAddInItsBlock) {
  const Plan plan = PlanOnBare(Ir(R"(func main(%x: fp16[4]) {
  const %p_layers_0_self_attn_q_proj_weight: fp16[4,4]
  const %p_layers_0_self_attn_o_proj_weight: fp16[4,4]
  const %p_layers_1_ln_1_weight: fp16[4]
  %q: fp16[4] = t.fc(x: %x, w: %p_layers_0_self_attn_q_proj_weight)
  %s: fp16[4] = t.softmax(x: %q)
  %o: fp16[4] = t.fc(x: %s, w: %p_layers_0_self_attn_o_proj_weight)
  %r: fp16[4] = t.add(x: %x, y: %o)
  %y: fp16[4] = t.norm(x: %r, w: %p_layers_1_ln_1_weight)
  return %y
})"));
  EXPECT_THAT(Sources(plan), ElementsAre("layers.0.self_attn.q_proj", "layers.0.self_attn",
                                         "layers.0.self_attn.o_proj", "layers.0", "layers.1.ln_1"));
  EXPECT_TRUE(plan.ops[1].source_is_guess);
}

TEST(GuessSources, KnowsMultiheadAttention) {
  EXPECT_THAT(Sources(Export("fc:attn_in_proj softmax fc:attn_out_proj fc:head")),
              ElementsAre("attn", "attn", "attn", "head"));
}

}  // namespace
}  // namespace seamline
