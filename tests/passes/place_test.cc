#include "targets/apple/units.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Ops o0, o1, ... in a row, each with the given attributes.
Module Row(const std::vector<std::string>& ops) {
  std::string text = "func main(%o-1: fp16[64]) {\n";
  int i = 0;
  for (const std::string& op : ops) {
    text += fmt::format("%o{}: fp16[64] = t.f(%o{}, {})\n", i, i - 1, op);
    ++i;
  }
  return Ir(text + fmt::format("return %o{} }}", i - 1));
}

Plan PlanRow(const std::vector<std::string>& ops, Units units = Units::kAll,
             const PlanOptions& options = {}) {
  return Ok(MakePlan(Row(ops), ScriptedTarget(units), options));
}

constexpr const char* kHeavy = "@cpu: 2.0, @ane: 0.01";
constexpr const char* kLight = "@cpu: 0.05, @ane: 0.01";
constexpr const char* kRefused = "@cpu: 0.01, @if_ane: 0.01";

TEST(Place, OffloadsOnlyWhatPaysForItsSwitches) {
  // A whole model on the ANE pays a launch and a finish: 0.25 ms.
  EXPECT_EQ(DevicesOf(PlanRow({"@cpu: 0.25, @ane: 0.01"})), "cpu");
  EXPECT_EQ(DevicesOf(PlanRow({"@cpu: 0.27, @ane: 0.01"})), "ane");
  // A segment in the middle pays a launch and two changes: 0.375 ms.
  EXPECT_EQ(DevicesOf(PlanRow({kRefused, "@cpu: 0.38, @ane: 0.01", kRefused})), "cpu cpu cpu");
  EXPECT_EQ(DevicesOf(PlanRow({kRefused, "@cpu: 0.39, @ane: 0.01", kRefused})), "cpu ane cpu");
}

TEST(Place, HonoursEachChoiceOfUnits) {
  const std::vector<std::string> ops = {"@cpu: 9.0, @gpu: 1.0, @ane: 2.0",
                                        "@cpu: 9.0, @gpu: 2.0, @ane: 1.0"};
  EXPECT_EQ(DevicesOf(PlanRow(ops, Units::kAll)), "gpu ane");
  EXPECT_EQ(DevicesOf(PlanRow(ops, Units::kCpuAndNe)), "ane ane");
  EXPECT_EQ(DevicesOf(PlanRow(ops, Units::kCpuAndGpu)), "gpu gpu");
  const Plan cpu = PlanRow(ops, Units::kCpuOnly);
  EXPECT_EQ(DevicesOf(cpu), "cpu cpu");
  EXPECT_EQ(cpu.ops[0].supported.size(), 1);
  EXPECT_EQ(cpu.causes.at(0).refusal.rule, "compute_units");
  EXPECT_EQ(cpu.OffloadedCost(), 0);
}

TEST(Place, TellsStrandedFromCheaperElsewhere) {
  const Plan plan =
      PlanRow({kHeavy, kRefused, kLight, kLight, kRefused, kHeavy, "@cpu: 0.01, @ane: 3.0"});
  EXPECT_EQ(DevicesOf(plan), "ane cpu cpu cpu cpu ane cpu");
  EXPECT_EQ(plan.ops[0].why, Why::kOffloaded);
  EXPECT_EQ(plan.ops[1].why, Why::kUnsupported);
  EXPECT_EQ(plan.ops[2].why, Why::kStranded);
  EXPECT_EQ(plan.ops[2].blame, 1);
  EXPECT_EQ(plan.ops[3].blame, 4);
  EXPECT_EQ(plan.ops[6].why, Why::kCheaperElsewhere);
  ASSERT_EQ(plan.causes.size(), 2U);
  EXPECT_THAT(plan.causes[0].ops, ElementsAre(1, 4));
  EXPECT_THAT(plan.causes[0].stranded, ElementsAre(2, 3));
  // Two changes, a launch, and 0.04 ms for each light op.
  EXPECT_NEAR(plan.causes[0].gain_ms.value_or(0), 0.455, 1e-9);
  EXPECT_THAT(plan.causes[1].refusal.message, HasSubstr("0.01 ms on the CPU, 3 ms on the ANE"));
}

TEST(Place, RanksCausesByWhatAFixWins) {
  const Module module = Ir(R"(func main(%x: fp16[4]) {
    %a: fp16[4] = t.dear(%x, @cpu: 1.0, @if_ane: 0.99)
    %b: fp16[4] = t.f(%a, @cpu: 2.0, @ane: 0.01)
    %c: fp16[4] = t.cheap(%b, @cpu: 0.001, @if_ane: 0.001)
    %d: fp16[4] = t.f(%c, @cpu: 2.0, @ane: 0.01)
    return %d })");
  const Plan plan = Ok(MakePlan(module, ScriptedTarget(), {}));
  EXPECT_THAT(plan.causes.at(0).ops, ElementsAre(2));
  EXPECT_GT(plan.causes.at(1).cost, plan.causes[0].cost);
  EXPECT_EQ(plan.switches.at(0).cause, 1);
  EXPECT_EQ(plan.switches.at(1).cause, 0);
}

TEST(Place, MarksTiesAndCloseCalls) {
  EXPECT_EQ(PlanRow({kHeavy, "@cpu: 0.01, @ane: 0.01", kRefused}).ops[1].margin, Margin::kTie);
  const Plan close = PlanRow({kHeavy, "@cpu: 0.011, @ane: 0.01", kRefused});
  EXPECT_EQ(close.ops[1].margin, Margin::kClose);
  EXPECT_EQ(close.ops[1].runner_up, Device::kCpu);
  EXPECT_EQ(close.ops[0].margin, Margin::kClear);
}

TEST(Place, LeavesAnUnknownCostUnknown) {
  const Plan plan = PlanRow({kHeavy, "@note: 1", kHeavy});
  EXPECT_EQ(plan.ops[1].cost.optional(), std::nullopt);
  EXPECT_EQ(plan.totals.uncosted_ops, 1);
  EXPECT_EQ(PlanRow({"@note: 1"}).totals.ms, std::nullopt);
}

TEST(Place, FollowsARecord) {
  PlanOptions options;
  options.recorded.resize(3);
  options.recorded[LayerId(0)] = Device::kCpu;
  options.recorded[LayerId(1)] = apple::kNeuralEngine;
  const Plan plan = PlanRow({kHeavy, kRefused, kHeavy}, Units::kCpuAndNe, options);
  EXPECT_EQ(DevicesOf(plan), "cpu ane ane");
  EXPECT_TRUE(plan.ops[1].reasons.empty());
}

TEST(Place, FastestReordersToSaveSwitches) {
  const Module module = Ir(R"(func main(%x: fp16[4]) {
    %a: fp16[4] = t.f(%x, @cpu: 2.0, @ane: 0.01)
    %u: fp16[4] = t.f(%x, @cpu: 0.01)
    %b: fp16[4] = t.f(%a, %u, @cpu: 2.0, @ane: 0.01)
    return %b })");
  EXPECT_EQ(SegmentsOf(Ok(MakePlan(module, ScriptedTarget(), {}))), "ane(a) cpu(u) ane(b)");
  const Plan fastest = Ok(MakePlan(module, ScriptedTarget(), {.strategy = Strategy::kFastest}));
  EXPECT_EQ(SegmentsOf(fastest), "cpu(u) ane(a b)");
  EXPECT_NEAR(fastest.totals.runtime_latency_ms.value_or(0) - fastest.totals.latency_ms.value_or(0),
              ScriptedTarget::kSwitchMs, 1e-9);
}

TEST(Place, CutsSegmentsAtBarriers) {
  EXPECT_EQ(SegmentsOf(PlanRow({kHeavy, "@cpu: 2.0, @ane: 0.01, @barrier: true", kHeavy, kHeavy})),
            "ane(o0) ane(o1) ane(o2 o3)");
}

}  // namespace
}  // namespace seamline
