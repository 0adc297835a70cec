// Doubts carried through the shortest path.
#include <random>

#include "tests/support/planning.h"

namespace seamline {
namespace {

using Doubting = Doubt::Kind;
constexpr BackendId kOnGpu = 1;
constexpr BackendId kOnAne = 2;

class DoubtingTarget : public ScriptedTarget {
 public:
  explicit DoubtingTarget(std::vector<Doubt> doubts) : doubts_(std::move(doubts)) {}
  std::vector<Doubt> Doubts(const Graph&, const SupportTable&) const override { return doubts_; }

 private:
  std::vector<Doubt> doubts_;
};

Plan PlanInDoubt(const std::vector<std::string>& costs, std::vector<Doubt> doubts) {
  std::string text = "func main(%v0: fp16[1]) {\n";
  for (size_t i = 0; i < costs.size(); ++i) {
    text += fmt::format("%v{}: fp16[1] = t.f(%v{}, {})\n", i + 1, i, costs[i]);
  }
  text += fmt::format("return %v{} }}", costs.size());
  return Ok(MakePlan(Ir(text), DoubtingTarget(std::move(doubts)), {}));
}

TEST(Confidence, IsTheChanceThatALeadSurvivesAnUncertainRate) {
  const std::vector<std::string> ops(4, "@cpu: 100.0, @gpu: 11.0, @ane: 10.0");
  // The GPU wins if its factor is below 10/11, which is 0.095 in logarithms.
  for (const auto& [spread, chance, level] :
       {std::tuple(0.02, 1.0, Confidence::kSure), std::tuple(0.095, 0.84, Confidence::kLikely),
        std::tuple(1.0, 0.54, Confidence::kUnsure)}) {
    const Plan plan = PlanInDoubt(ops, {{Doubting::kRate, kOnGpu, spread, {}, "the GPU's rate"}});
    EXPECT_EQ(DevicesOf(plan), "ane ane ane ane");
    EXPECT_NEAR(plan.ops[2].probability, chance, 0.02);
    EXPECT_EQ(plan.ops[2].confidence, level);
    EXPECT_NEAR(plan.probability.value(), chance, 0.02);
    EXPECT_EQ(plan.rivals.size(), level == Confidence::kSure ? 0 : 1);
  }
}

TEST(Confidence, NamesTheRivalItsLeadAndTheDoubtThatMatters) {
  const Plan plan = PlanInDoubt(std::vector<std::string>(4, "@cpu: 100.0, @gpu: 11.0, @ane: 10.0"),
                                {{Doubting::kRate, kOnAne, 0.01, {}, "a small doubt"},
                                 {Doubting::kRate, 0, 0.5, {}, "a doubt about another device"},
                                 {Doubting::kRate, kOnGpu, 0.3, {}, "the GPU's rate", "probe it"}});
  const Rival& rival = plan.rivals.at(0);
  EXPECT_EQ(rival.device, Device::kGpu);
  EXPECT_TRUE(rival.is_whole);
  EXPECT_NEAR(rival.lead.value(), 4 / 40.25, 1e-6);
  EXPECT_EQ(rival.because, "the GPU's rate");
  EXPECT_EQ(rival.settle, "probe it");
}

TEST(Confidence, AWrongVerdictMovesTheOpsThatItStrandsToo) {
  const std::string heavy = "@cpu: 9.0, @ane: 1.0";
  const std::string light = "@cpu: 0.02, @ane: 0.01";
  const Plan plan = PlanInDoubt({heavy, heavy, "@cpu: 0.5, @if_ane: 0.1", light, "@cpu: 0.5"},
                                {{Doubting::kVerdict, kOnAne, 0.5, {OpId(2)}, "a rule"}});
  EXPECT_EQ(DevicesOf(plan), "ane ane cpu cpu cpu");
  std::vector<float> chances;
  chances.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) chances.push_back(op.probability);
  EXPECT_THAT(chances, testing::ElementsAre(1, 1, 0.5, 0.5, 1));
  EXPECT_EQ(plan.rivals.at(0).because, "a rule");
  EXPECT_THAT(plan.rivals[0].ops, testing::ElementsAre(2, 3));
}

TEST(Confidence, AFailedCompilationTakesEveryOp) {
  const Plan plan = PlanInDoubt(std::vector<std::string>(3, "@cpu: 9.0, @ane: 1.0"),
                                {{Doubting::kFailure, kOnAne, 0.125, {}, "it may not compile"}});
  EXPECT_EQ(plan.probability, 0.875);
  EXPECT_EQ(plan.rivals.at(0).device, Device::kCpu);
  EXPECT_TRUE(plan.rivals[0].is_whole);
}

// The scenarios have a shortest path of their own, which must be the planner's.
TEST(Confidence, WithNoRealDoubtEveryClearChoiceIsSure) {
  std::mt19937 random(7);
  int clear = 0;
  for (int round = 0; round < 60; ++round) {
    std::vector<std::string> ops;
    for (int i = 0; i < 12; ++i) {
      const auto cost = [&] { return 0.01 + (static_cast<double>(random() % 10000) / 10000); };
      ops.push_back(fmt::format("@cpu: {}", cost()));
      for (const char* device : {"gpu", "ane"}) {
        if (random() % 4 > 0) ops.back() += fmt::format(", @{}: {}", device, cost());
      }
    }
    for (const PlanOp& op : PlanInDoubt(ops, {{Doubting::kRate, kOnGpu, 0, {}, "none"}}).ops) {
      if (op.margin != Margin::kClear) continue;
      ++clear;
      EXPECT_EQ(op.confidence, Confidence::kSure);
    }
  }
  EXPECT_GT(clear, 500);
}

}  // namespace
}  // namespace seamline
