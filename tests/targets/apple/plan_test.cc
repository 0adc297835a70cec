// What the Apple target adds to a whole plan: choices, blockers, hazards and advice.
#include <string>
#include <vector>

#include "passes/planner.h"
#include "targets/apple/units.h"
#include "tests/targets/apple/apple_testing.h"

namespace seamline::apple {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

Plan PlanOf(const Module& module, const Target& target = *Apple()) {
  return Ok(MakePlan(module, target, {}));
}

std::string Devices(const Plan& plan) {
  std::string letters;
  for (const PlanOp& op : plan.ops) letters += DeviceLabel(op.device.value()).front();
  return letters;
}

std::vector<std::string> Findings(const Plan& plan) {
  std::vector<std::string> rules;
  rules.reserve(plan.findings.size());
  for (const PlanFinding& finding : plan.findings) rules.push_back(finding.about.rule);
  return rules;
}

Module Convolutions(int count) {
  std::string body = "const %w: fp16[64,64,3,3]\n";
  for (int i = 0; i < count; ++i) {
    body += fmt::format("%{}: fp16[1,64,32,32] = mil.conv(x: %v{}, weight: %w)\n",
                        i + 1 == count ? "y" : fmt::format("v{}", i + 1), i);
  }
  return Model("%v0: fp16[1,64,32,32]", body);
}

TEST(ApplePlan, SmallWorkDoesNotPayForTheLaunch) {
  EXPECT_EQ(Devices(PlanOf(Convolutions(1))), "C");
  EXPECT_EQ(Devices(PlanOf(Convolutions(4))), "AAAA");
}

// A linear layer, a reshape that costs the same on both, transposes, and the same again.
Module Attention(int tokens) {
  return Model(fmt::format("%x: fp16[{},768]", tokens), fmt::format(R"(
    const %w: fp16[768,768]
    %a: fp16[{0},768] = mil.linear(x: %x, weight: %w)
    %b: fp16[{0},768] = mil.identity(x: %a)
    %c: fp16[768,{0}] = mil.transpose(x: %b, perm: [1, 0])
    %d: fp16[{0},768] = mil.transpose(x: %c, perm: [1, 0])
    %e: fp16[768,{0}] = mil.transpose(x: %d, perm: [1, 0])
    %f: fp16[{0},768] = mil.transpose(x: %e, perm: [1, 0])
    %g: fp16[{0},768] = mil.identity(x: %f)
    %y: fp16[{0},768] = mil.linear(x: %g, weight: %w))",
                                                                    tokens));
}

TEST(ApplePlan, ATieSwitchesEarlyOnlyBeforeACostlyOp) {
  const auto pro = Apple("m4-pro");
  const Plan small = PlanOf(Attention(4096), *pro);
  EXPECT_EQ(Devices(small), "AAGGGGGA");
  EXPECT_EQ(small.ops[1].margin, Margin::kTie);
  EXPECT_EQ(Devices(PlanOf(Attention(16384), *pro)), "AGGGGGAA");
  EXPECT_EQ(Devices(PlanOf(Attention(4096), *Apple("m5-max"))), "GGGGGGGG");
}

TEST(ApplePlan, ANewerOpsetIsABlocker) {
  Module module = Convolutions(1);
  module[module.default_function].attributes.Set("opset", std::string("ios18"));
  EXPECT_THAT(Findings(PlanOf(module, *Apple("m2", "ios17"))), ElementsAre("needs_newer_os"));
  EXPECT_THAT(Findings(PlanOf(module, *Apple("m2", "macos15"))), IsEmpty());
}

TEST(ApplePlan, AGigabyteOfWeightsIsTooMuchForAPhone) {
  const Module module = Conv("1,24000,1,1", "24000,24000,1,1", "1,24000,1,1");
  EXPECT_THAT(Findings(PlanOf(module, *Apple("iphone16"))), Contains("oversized_model"));
  EXPECT_THAT(Findings(PlanOf(module)), Not(Contains("oversized_model")));
}

TEST(ApplePlan, OnlyTheDefaultOfARangeReachesTheAne) {
  const Module module = Model("%x: fp16[4096,?]", R"(
    flexible %x default [4096, 8192] range 4096 4096 range 1 8192
    %y: fp16[4096,?] = mil.silu(x: %x))");
  const Plan usual = PlanOf(module);
  EXPECT_TRUE(usual.ops[0].supported.contains(apple::kNeuralEngine));
  EXPECT_THAT(Findings(usual), ElementsAre("range_shapes"));
  const Plan other = Ok(MakePlan(module, *Apple(), {.shapes = {{"x", {4096, 16}}}}));
  ASSERT_EQ(other.ops[0].reasons.size(), 1U);
  EXPECT_EQ(other.ops[0].reasons[0].refusal.rule, "range_shape_off_default");
}

TEST(AppleEdges, CountBytesAndAdviseOnCasts) {
  const auto cast = [](int size) {
    return PlanOf(Model(fmt::format("%x: fp32[{}]", size), fmt::format(R"(
      %h: fp16[{0}] = mil.cast(x: %x, dtype: "fp16")
      %y: fp32[{0}] = mil.cast(x: %h, dtype: "fp32"))",
                                                                       size)));
  };
  const Plan plan = cast(65536);
  EXPECT_THAT(Findings(plan), ElementsAre("fp32_inputs", "fp32_outputs"));
  ASSERT_EQ(plan.totals.figures.size(), 3U);
  EXPECT_EQ(plan.totals.figures[0].value, 4 * 65536);
  EXPECT_EQ(plan.totals.figures[2].value, 8 * 65536);
  EXPECT_THAT(Findings(cast(16)), IsEmpty());
}

TEST(AppleEdges, SeeACacheButNotAnImage) {
  const Module cache =
      Model("%past: fp16[1,8,511,64], %x: fp16[1,8,1,64]",
            "%y: fp16[1,8,512,64] = mil.concat(values: %past, values: %x, axis: 2)");
  EXPECT_THAT(Findings(PlanOf(cache)), ElementsAre("cache_as_input"));
  EXPECT_THAT(Findings(PlanOf(Conv("1,3,512,512", "3,3,1,1", "1,3,512,512"))),
              Not(Contains("cache_as_input")));
}

TEST(AppleEdges, SeePaddingOfANarrowLastAxis) {
  EXPECT_THAT(Findings(PlanOf(Conv("1,512,512,1", "512,512,3,1", "1,512,512,1"))),
              ElementsAre("narrow_last_axis"));
}

TEST(AppleLayers, FollowTheReportedLimits) {
  const Plan plan = PlanOf(Model("%x: fp32[1,8,64,64]", R"(
    %a: fp32[1,8,64,64] = nn.pooling(x: %x, @kernelSize: [13, 13])
    %b: fp32[1,8,64,64] = nn.pooling(x: %a, @kernelSize: [14, 14])
    %c: fp32[1,8,64,64] = nn.addBroadcastable(x: %a, y: %b)
    %d: fp32[1,8,64,64] = nn.add(x: %c, y: %b)
    %e: fp32[1,8,64,64] = nn.custom(x: %d, @className: "Mine")
    %y: fp32[1,8,64,64] = coreml.scaler(inputs: %e))"));
  std::vector<std::string> verdicts;
  verdicts.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) {
    verdicts.push_back(op.reasons.empty() ? "ok" : op.reasons.back().refusal.rule);
  }
  EXPECT_THAT(verdicts, ElementsAre("ok", "layer_pool_window", "nd_layer", "ok", "custom_layer",
                                    "not_a_network"));
  // The logs behind this limit are older than the M4.
  EXPECT_EQ(plan.ops[1].reasons.back().refusal.evidence, Evidence::kInferred);
}

TEST(AppleLayers, CodeThatIsNotInTheFileHasNoCost) {
  const Plan plan = PlanOf(Model("%x: fp32[1,3,64,64]", R"(
    %a: fp32[1,3,64,64] = nn.custom(x: %x, @className: "Mine")
    %y: fp32[2048] = coreml.visionFeaturePrint(inputs: %a))"));
  EXPECT_EQ(plan.totals.uncosted_ops, 2);
  EXPECT_FALSE(plan.totals.ms.has_value());
  EXPECT_FALSE(plan.totals.latency_ms.has_value());
}

}  // namespace
}  // namespace seamline::apple
