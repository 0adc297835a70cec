#include "passes/analyses/diff.h"

#include "targets/apple/units.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A chain of ops v0, v1, ... with these costs.
Module ChainOfOps(const std::vector<std::string>& costs) {
  std::string text = "func main(%v: fp16[4]) {\n";
  std::string last = "v";
  for (size_t i = 0; i < costs.size(); ++i) {
    text += fmt::format("%v{}: fp16[4] = t.op(x: %{}, {})\n", i, last, costs[i]);
    last = fmt::format("v{}", i);
  }
  return Ir(text + "return %" + last + "\n}");
}

// "ane" ran there and may run on either; "cpu!" was refused by the ANE.
Record Ran(const std::string& devices) {
  Record record{.file = "r.json"};
  for (const std::string& word : Split(devices, ' ')) {
    RecordedOp op{.output = fmt::format("v{}", record.ops.size()),
                  .device = Device::Standard(word.substr(0, 3)),
                  .supported = DeviceSet()};
    op.supported->insert(Device::kCpu);
    if (word.ends_with('!')) {
      op.backends.push_back({.device = apple::kNeuralEngine, .message = "No."});
    } else {
      op.supported->insert(apple::kNeuralEngine);
    }
    record.ops.push_back(op);
  }
  return record;
}

Diff DiffOf(const Module& module, const Record& record) {
  return Ok(MakeDiff(module, ScriptedTarget(Units::kCpuAndNe), {}, record));
}

std::string Causes(const Diff& diff) {
  std::vector<std::string> names;
  names.reserve(diff.ops.size());
  for (const DiffOp& op : diff.ops) names.emplace_back(MismatchName(op.cause));
  return Join(names, " ");
}

constexpr const char* kDear = "@cpu: 9.0, @ane: 1.0";
constexpr const char* kCheap = "@cpu: 0.01, @ane: 0.01";

TEST(Diff, AgreesWithItself) {
  const Diff diff = DiffOf(ChainOfOps({kDear, "@cpu: 1.0", kDear}), Ran("ane cpu! ane"));
  EXPECT_FALSE(diff.summary.differs);
  EXPECT_EQ(diff.summary.support.share(), 1);
  EXPECT_EQ(diff.summary.matched_switches, 2);
  EXPECT_EQ(diff.ops[1].message, "No.");
}

TEST(Diff, BlamesAWrongRuleAndScoresChoiceApart) {
  const Diff diff = DiffOf(ChainOfOps({kDear, kCheap, kCheap, kDear}), Ran("ane cpu! cpu ane"));
  EXPECT_EQ(Causes(diff), "none support-rule knock-on none");
  EXPECT_TRUE(diff.summary.differs);
  EXPECT_THAT(diff.groups.at(0).knock_on, ElementsAre(2));
  EXPECT_EQ(diff.summary.OpsMoved(apple::kNeuralEngine, Device::kCpu), 2);
  EXPECT_EQ(diff.summary.support.share(), 0.75);
  EXPECT_EQ(diff.summary.choice.total, 3);
  EXPECT_EQ(diff.summary.actual_switches, 2);
  EXPECT_EQ(diff.summary.matched_switches, 0);
}

TEST(Diff, NamesARuleThatRefusesTooMuch) {
  const Diff diff = DiffOf(ChainOfOps({kDear, "@cpu: 1.0", kDear}), Ran("ane ane ane"));
  EXPECT_THAT(diff.ops[1].detail, HasSubstr("rule no_cost refuses it"));
  EXPECT_TRUE(diff.actual.switches.empty());
}

TEST(Diff, BlamesEstimatesWhereBothDevicesTakeTheOp) {
  const Diff diff = DiffOf(ChainOfOps({kDear, kDear, kCheap, kDear}), Ran("ane cpu cpu ane"));
  EXPECT_EQ(Causes(diff), "none cost-estimate knock-on none");
}

TEST(Diff, TiesAloneAreNoDifference) {
  const Module module = ChainOfOps({kDear, kCheap, "@cpu: 1.0"});
  const Diff early = DiffOf(module, Ran("ane cpu cpu!"));
  const Diff late = DiffOf(module, Ran("ane ane cpu!"));
  EXPECT_EQ(early.summary.ties + late.summary.ties, 1);
  EXPECT_FALSE(early.summary.differs || late.summary.differs);
}

TEST(Diff, CallsOutAWholeModelOnTheCpu) {
  const Diff diff = DiffOf(ChainOfOps({kDear, kDear}), Ran("cpu! cpu!"));
  EXPECT_TRUE(diff.summary.cpu_fallback);
  EXPECT_EQ(Causes(diff), "cpu-fallback cpu-fallback");
  // A near thing that went the other way is a matter of estimates.
  const char* marginal = "@cpu: 1.2, @ane: 1.0";
  EXPECT_EQ(Causes(DiffOf(ChainOfOps({marginal, marginal}), Ran("cpu cpu"))),
            "cost-estimate cost-estimate");
}

TEST(Diff, ComparesTotals) {
  const Module module = ChainOfOps({kDear, kDear, "@cpu: 1.0"});
  const Diff same = DiffOf(module, {.totals = {{apple::kNeuralEngine, 2}, {Device::kCpu, 1}}});
  EXPECT_FALSE(same.summary.differs);
  EXPECT_THAT(ErrorOf(RecordedPlan(same)), HasSubstr("totals only"));
  EXPECT_TRUE(DiffOf(module, {.totals = {{Device::kCpu, 3}}}).summary.cpu_fallback);
}

TEST(Diff, TheRecordedPlanHasTheRecordsReasonsCostsAndTimes) {
  Record record = Ran("ane cpu! ane");
  for (RecordedOp& op : record.ops) op.cost = op.device == Device::kCpu ? 0.5 : 0.25;
  record.predict = Timing{.runs = 3, .median_ms = 8};
  const Diff diff = DiffOf(ChainOfOps({kDear, kCheap, kDear}), record);
  const Plan plan = Ok(RecordedPlan(diff));
  EXPECT_EQ(DevicesOf(plan), "ane cpu ane");
  EXPECT_EQ(plan.ops[1].why, Why::kUnsupported);
  EXPECT_EQ(plan.causes.at(0).refusal.message, "No.");
  EXPECT_EQ(plan.OffloadedCost(), 0.5);
  EXPECT_EQ(diff.ops[1].ms, 4);
}

}  // namespace
}  // namespace seamline
