#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "targets/apple/chips.h"
#include "targets/apple/learn/rates.h"
#include "targets/apple/learn/support.h"
#include "targets/apple/units.h"
#include "tests/targets/apple/apple_testing.h"

namespace seamline::apple {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

OpTraits Traits(const Module& module) { return TraitsOf(OpView(module, OpNamed(module, "y"))); }
OpTraits Kernel(int width) {
  return Traits(Conv("1,8,1,99", fmt::format("8,8,1,{}", width), "1,8,1,9"));
}

Observation Saw(OpTraits traits, bool accepted) {
  Observation op{.traits = std::move(traits), .recorded = {.device = Device::kCpu}};
  op.recorded.supported = DeviceSet();
  if (accepted) op.recorded.supported->insert(apple::kNeuralEngine);
  return op;
}

std::vector<Case> SupportCases() {
  return {{.name = "probes",
           .ops = {Saw(Kernel(3), true), Saw(Kernel(9), true), Saw(Kernel(12), false),
                   Saw(Kernel(20), false), Saw(Traits(Unary("tan", "fp16[4]")), false),
                   Saw(Traits(Unary("abs", "fp16[4]")), true),
                   Saw(Traits(Unary("abs", "fp16[5000]")), false),
                   Saw(Traits(Unary("abs", "int32[4]")), false),
                   Saw(Traits(Unary("sign", "int32[4]")), false)}}};
}

TEST(LearnSupport, FindsOpsTypesAndLimits) {
  std::vector<std::string> conflicts;
  const DeviceFacts facts = LearnSupport(SupportCases(), apple::kNeuralEngine, conflicts);
  EXPECT_TRUE(conflicts.empty());
  EXPECT_EQ(facts.Judge(Kernel(5)).verdict, Verdict::kSupported);
  EXPECT_EQ(facts.Judge(Kernel(10)).verdict, Verdict::kUndecided);
  EXPECT_EQ(facts.Judge(Kernel(13)).refusal.message,
            "kernel width 13 is too large: 9 passed and 12 was refused");
  EXPECT_EQ(facts.Judge(Traits(Unary("tan", "fp16[1,9]"))).refusal.rule, "op");
  EXPECT_EQ(facts.Judge(Traits(Unary("relu", "int32[4]"))).refusal.rule, "dtype");
  EXPECT_EQ(facts.Judge(Traits(Unary("relu", "fp16[6000]"))).refusal.rule, "limit");
  EXPECT_EQ(facts.Judge(Traits(Unary("sign", "fp16[4]"))).verdict, Verdict::kUnknown);
}

TEST(LearnSupport, ReportsARefusalBelowAPass) {
  std::vector<std::string> conflicts;
  const DeviceFacts facts =
      LearnSupport({{.name = "odd", .ops = {Saw(Kernel(9), true), Saw(Kernel(5), false)}}},
                   apple::kNeuralEngine, conflicts);
  EXPECT_THAT(conflicts, ElementsAre(HasSubstr("odd: the ANE refused conv")));
  EXPECT_TRUE(facts.limits.empty());
}

TEST(LearnSupport, IgnoresCapturesThatExcludedTheDevice) {
  std::vector<std::string> conflicts;
  std::vector<Case> cases = SupportCases();
  cases[0].units = Units::kCpuAndGpu;
  EXPECT_TRUE(LearnSupport(cases, apple::kNeuralEngine, conflicts).ops.empty());
}

TEST(Profile, RoundTripsAndNamesItsFaults) {
  std::vector<std::string> conflicts;
  Profile profile{.chip = "m9", .records = 1, .costs = Ok(FindChip("m4")).costs};
  profile.support[apple::kNeuralEngine] =
      LearnSupport(SupportCases(), apple::kNeuralEngine, conflicts);
  EXPECT_EQ(Ok(Profile::Parse(profile.ToJson())).ToJson(), profile.ToJson());

  const auto error = [](std::string_view more) {
    return ErrorOf(Profile::Parse(fmt::format(R"({{"kind": "seamline-profile", {}}})", more)));
  };
  EXPECT_THAT(ErrorOf(Profile::Parse("{}")), HasSubstr("not a profile"));
  EXPECT_THAT(error(R"("schema": 2)"), HasSubstr("schema 2"));
  EXPECT_THAT(error(R"("schema": 1, "costs": {"ane": {"conv": {"steps": [[0, -1]]}}})"),
              HasSubstr("costs.ane.conv: a rate must be positive"));
  EXPECT_THAT(error(R"("schema": 1, "costs": {"ane": {"bytes": {"form": "bytes"}}})"),
              HasSubstr("\"steps\" is missing"));
  EXPECT_THAT(error(R"("schema": 1, "support": {"ane": {"limits": [{"size": "girth"}]}})"),
              HasSubstr("support.ane: no size is called 'girth'"));
}

// Cost weights of one model on the ANE, from a chip whose convolutions have two rates.
TEST(LearnRates, RecoversStepsFromWeights) {
  const CostTable known = Ok(FindChip("m5-max")).costs;
  CostTable truth = known;
  truth.Set(apple::kNeuralEngine, CostKind::kConv, {Rate::Form::kWork, {{0, 200}, {50, 9000}}});
  std::mt19937 random(7);
  Case one;
  double total = 0;
  for (int i = 0; i < 200; ++i) {
    const auto bytes = 1000 * static_cast<double>(1000 + (random() % 100000));
    const auto intensity = static_cast<double>(1 + (random() % 100));
    const CostFeatures features =
        i == 0 ? CostFeatures{CostKind::kBytes, bytes, bytes}
               : CostFeatures{CostKind::kConv, bytes, bytes * intensity, intensity};
    const double ms = truth.EstimateMs(apple::kNeuralEngine, features);
    one.ops.push_back(
        {.features = features, .recorded = {.device = apple::kNeuralEngine, .cost = ms}});
    total += ms;
  }
  for (Observation& op : one.ops) op.recorded.cost = op.recorded.cost.value() / total;

  const CostTable learnt = LearnRates({one}, known);
  const Rate rate = learnt.rate(apple::kNeuralEngine, CostKind::kConv).value();
  ASSERT_EQ(rate.steps.size(), 2U);
  EXPECT_EQ(rate.At(10), 200);
  EXPECT_EQ(rate.At(90), 9000);
  EXPECT_NEAR(rate.steps[1].from, 50, 2);
  // The CPU was never chosen, so it must not come out faster than the ANE.
  EXPECT_LT(learnt.rate(Device::kCpu, CostKind::kConv).value().At(40), 200);
}

}  // namespace
}  // namespace seamline::apple
