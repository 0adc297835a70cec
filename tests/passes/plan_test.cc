#include "ir/formats/text/printer.h"
#include "passes/analyses/explain.h"
#include "passes/analyses/sweep.h"
#include "passes/plan/plan_json.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Plan, CountsATensorOncePerReceivingDevice) {
  const Plan plan = PlanOnBare(Ir(R"(func main(%x: fp16[8]) {
    %a: fp16[100] = t.s(%x)
    %b: fp16[10] = t.u(%a)
    %c: fp16[?] = t.s(%b)
    %d: fp16[1] = t.u(%c, %a)
    return %d })"));
  ASSERT_EQ(plan.switches.size(), 3U);
  EXPECT_EQ(plan.switches[0].bytes, 200);
  EXPECT_EQ(plan.switches[1].bytes, 20);
  EXPECT_EQ(plan.switches[2].bytes, std::nullopt);
  EXPECT_EQ(plan.switches[2].tensors.size(), 1U);
  EXPECT_EQ(plan.totals.crossing_bytes, 220);
}

TEST(Plan, PlansNestedBlocksAfterTheirOp) {
  const Plan plan = PlanOnBare(Ir(R"(func main(%x: fp16[8]) {
    %a: fp16[8] = t.s(%x)
    %r: fp16[8] = t.cond(%x) block() { %b: fp16[8] = t.s(%a) return %b }
                             block() { %c: fp16[8] = t.u(%a) return %c }
    %z: fp16[8] = t.s(%r)
    return %z })"));
  EXPECT_EQ(SegmentsOf(plan), "npu(a) cpu(r) npu(b) cpu(c) npu(z)");
  EXPECT_EQ(plan.ops[3].layer.path.str(), "1/1");
  EXPECT_EQ(Ok(FindPlanOp(plan, "1/1/0")), 3);
  EXPECT_EQ(Ok(FindPlanOp(plan, "cond")), 1);
  EXPECT_THAT(ErrorOf(FindPlanOp(plan, "s")), HasSubstr("means 3 ops"));
}

TEST(Plan, FollowsTensorsThroughPipelineStages) {
  const Plan plan = PlanOnBare(Ir(R"(func main(%x: fp16[8]) {
    %s: fp16[8] = core.stage(%x) block(%in: fp16[8]) { %a: fp16[8] = t.s(%in) return %a }
    %t: fp16[8] = core.stage(%s) block(%in: fp16[8]) { %b: fp16[8] = t.u(%in) return %b }
    return %t })"));
  EXPECT_EQ(SegmentsOf(plan), "npu(a) cpu(b)");
  EXPECT_EQ(plan.switches.at(0).bytes, 16);
}

TEST(Plan, ListsEveryLayerAfterFusionLoweringAndFolding) {
  const Plan plan = PlanOnBare(Ir(R"(
    layers { 0: t.conv "c" in main at 0  1: t.norm "n" in main at 1
             2: t.shape "gone" in main at 2  3: t.big "y" in main at 3 }
    func main(%x: fp16[8]) {
      %n: fp16[8] = t.s(%x) from [0, 1]
      %p: fp16[8000] = t.u(%n) from [3]
      %y: fp16[8] = t.s(%p) from [3]
      return %y })"));
  EXPECT_EQ(DevicesOf(plan), "npu npu - cpu");
  EXPECT_EQ(plan.ops[1].fused_into, 0);
  EXPECT_EQ(plan.ops[1].cost.optional(), 0);
  EXPECT_EQ(plan.ops[2].region, kNoIndex);
  EXPECT_EQ(plan.ops[3].parts.size(), 2U);
  EXPECT_NEAR(plan.ops[0].cost.value_or(0) + plan.ops[3].cost.value_or(0), 1, 1e-12);
}

TEST(Plan, ChangesAModuleOnlyInPlace) {
  Module module = Ir(R"(
    func main(%x: fp16[8]) { %y: fp16[8] = core.call(%x, @callee: "inner") return %y }
    func inner(%x: fp16[8]) { %y: fp16[8] = t.op(%x, @cpu: 9, @ane: 1) return %y })");
  const std::string before = PrintTextIr(module);
  EXPECT_EQ(DevicesOf(Ok(MakePlan(module, ScriptedTarget(), {}))), "- ane");
  EXPECT_EQ(PrintTextIr(module), before);
  const size_t ops = module.num_ops();
  EXPECT_EQ(DevicesOf(Ok(MakePlan(InPlace{module}, ScriptedTarget(), {}))), "- ane");
  EXPECT_GT(module.num_ops(), ops);  // by the inlined copy
}

TEST(Sweep, PlansAFunctionAloneAsInTheWhole) {
  const Module module = Ir(R"(
    func main(%x: fp16[8]) { %y: fp16[8] = t.op(%x, @cpu: 1, @ane: 9) return %y }
    func inner(%x: fp16[8]) { %y: fp16[8] = t.op(%x, @cpu: 9, @ane: 1) return %y }
    func outer(%x: fp16[8]) {
      %a: fp16[8] = t.op(%x, @cpu: 2)
      %y: fp16[8] = core.call(%a, @callee: "inner")
      return %y
    })");
  const CasePlanner planner(module);
  for (const char* function : {"main", "inner", "outer"}) {
    const Plan alone = Ok(planner.Make(ScriptedTarget(), {.function = function}));
    const Plan whole = Ok(MakePlan(module, ScriptedTarget(), {.function = function}));
    EXPECT_EQ(PlanJson(alone), PlanJson(whole)) << function;
    EXPECT_EQ(alone.ops.back().layer_id, whole.ops.back().layer_id) << function;
  }
}

TEST(Sweep, ListsFunctionsShapesAndRangeEnds) {
  const Module module = Ir(R"(
    func main(%x: fp16[1,?]) { flexible %x default [1, 8] shape [1, 8] shape [1, 16] return %x }
    func long(%x: fp16[?]) { flexible %x default [4] range 2 64 return %x })");
  std::vector<std::string> labels;
  for (const SweepCase& one : ListCases(module, {}, {true, true})) labels.push_back(one.label);
  EXPECT_THAT(labels,
              ElementsAre("main x=1x8", "main x=1x16", "long x=4", "long x=2", "long x=64"));
  EXPECT_EQ(ListCases(module, {}, {}).size(), 1U);
}

}  // namespace
}  // namespace seamline
