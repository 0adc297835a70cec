#include "passes/analyses/record_join.h"

#include "ir/support/strings.h"
#include "targets/apple/units.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A function whose ops have these types, and the outputs v0, v1 and so on.
std::string ChainOfTypes(std::string_view name, const std::string& types) {
  std::string text = fmt::format("func {}(%x: fp16[4]) {{\n", name);
  int count = 0;
  for (const std::string& type : Split(types, ' ')) {
    text += fmt::format("%v{}: fp16[4] = mil.{}(x: %x)\n", count++, type);
  }
  return text + "return %v0\n}\n";
}

Record Nameless(const std::string& types) {
  Record record{.file = "r.json"};
  for (const std::string& type : Split(types, ' ')) {
    record.ops.push_back({.type = "ios18." + type, .device = apple::kNeuralEngine});
  }
  return record;
}

std::vector<int32_t> Positions(const RecordJoin& join) {
  std::vector<int32_t> positions;
  positions.reserve(join.ops.size());
  for (size_t i = 0; i < join.ops.size(); ++i) positions.push_back(join.ops[LayerId(i)]);
  return positions;
}

TEST(RecordJoin, PrefersNamesToOrder) {
  Record record = Nameless("relu relu");
  record.ops[0].output = "v1";
  record.ops[1].output = "v0";
  const RecordJoin join = Ok(JoinRecord(record, Ir(ChainOfTypes("main", "relu relu"))));
  EXPECT_EQ(join.method, JoinMethod::kName);
  EXPECT_THAT(Positions(join), ElementsAre(1, 0));
}

TEST(RecordJoin, FallsBackToPositionWhenNamesAreOfAnotherExport) {
  Record record = Nameless("relu sin");
  record.ops[0].output = "v1";
  record.ops[1].output = "v2";
  const RecordJoin join = Ok(JoinRecord(record, Ir(ChainOfTypes("main", "relu sin"))));
  EXPECT_EQ(join.method, JoinMethod::kPosition);
  EXPECT_THAT(Positions(join), ElementsAre(0, 1));
}

TEST(RecordJoin, AlignsAndReportsWhatIsLeft) {
  std::string half;
  for (int i = 0; i < 6; ++i) half += "relu sin ";
  const Module module = Ir(ChainOfTypes("main", "identity " + half + half));
  const RecordJoin join = Ok(JoinRecord(Nameless(half + "cast " + half), module));
  EXPECT_EQ(join.method, JoinMethod::kAligned);
  EXPECT_THAT(join.unmatched, ElementsAre(12));
  EXPECT_FALSE(join.devices[LayerId(0)]);
  EXPECT_EQ(join.ops[LayerId(24)], 24);
}

TEST(RecordJoin, RefusesAnotherModelAtTheFirstOpThatDiffers) {
  const Module module = Ir(ChainOfTypes("main", "relu sin relu"));
  EXPECT_THAT(ErrorOf(JoinRecord(Nameless("relu cos relu"), module)),
              HasSubstr("r.json: is a record of another model: op 2 is ios18.cos in the record and "
                        "sin 'v1' in the model"));
  EXPECT_THAT(ErrorOf(JoinRecord(Nameless("relu"), module)), HasSubstr("op 2 is missing"));
  EXPECT_THAT(ErrorOf(JoinRecord({.totals = {{Device::kCpu, 9}}}, module)),
              HasSubstr("it counts 9 ops, and this one has 3"));
}

TEST(RecordJoin, TakesAnExcerptForTheStart) {
  Record record = Nameless("relu");
  record.coverage = Record::Coverage::kPartial;
  const Module module = Ir(ChainOfTypes("main", "relu sin relu"));
  EXPECT_THAT(Positions(Ok(JoinRecord(record, module))), ElementsAre(0, -1, -1));
  record.ops[0].type = "cos";
  EXPECT_THAT(ErrorOf(JoinRecord(record, module)), HasSubstr("this one has no cos"));
}

TEST(RecordJoin, PutsUnnamedOpsOnTheRestDevice) {
  const Record record{.ops = {{.output = "v1", .device = Device::kCpu}},
                      .coverage = Record::Coverage::kPartial,
                      .rest = apple::kNeuralEngine};
  const RecordJoin join = Ok(JoinRecord(record, Ir(ChainOfTypes("main", "relu sin"))));
  EXPECT_EQ(join.devices[LayerId(0)], apple::kNeuralEngine);
  EXPECT_EQ(join.devices[LayerId(1)], Device::kCpu);
}

TEST(RecordJoin, FindsItsFunction) {
  const Module module = Ir(ChainOfTypes("a", "relu") + ChainOfTypes("b", "relu sin"));
  EXPECT_THAT(Positions(Ok(JoinRecord(Nameless("relu sin relu"), module, "a"))),
              ElementsAre(2, -1, -1));
  Record record = Nameless("relu sin");
  for (RecordedOp& op : record.ops) op.function = "b";
  EXPECT_EQ(RecordedFunction(record, module), "b");
  EXPECT_THAT(ErrorOf(JoinRecord(record, module, "a")), HasSubstr("records function 'b', not 'a'"));
}

TEST(RecordJoin, TellsNestedOpsApartByPath) {
  const Module module = Ir(R"(func main(%x: fp16[4]) {
  %y: fp16[4] = t.cond(x: %x) block() {
    %v: fp16[4] = t.relu(x: %x)
    return %v
  } block() {
    %v~2: fp16[4] = t.relu(x: %x)
    return %v~2
  }
  return %y
})");
  const Record record{
      .ops = {{.output = "y"}, {.path = "0/1", .output = "v"}, {.path = "0/0", .output = "v"}}};
  EXPECT_THAT(Positions(Ok(JoinRecord(record, module))), ElementsAre(0, 2, 1));
  EXPECT_THAT(Positions(Ok(JoinRecord(Nameless("cond"), module))), ElementsAre(0, -1, -1));
}

TEST(RecordJoin, JoinsLayersByTheirOwnNames) {
  const Module module = Ir(R"(func main(%x: fp32[4]) {
  %a: fp32[4] = t.one(x: %x) name "b"
  %b: fp32[4] = t.two(x: %a) name "c"
  return %b
})");
  const Record record{.ops = {{.type = "activation", .name = "c"}, {.type = "unary", .name = "b"}}};
  EXPECT_THAT(Positions(Ok(JoinRecord(record, module))), ElementsAre(1, 0));
}

TEST(RecordJoin, JoinsSubgraphsByIndex) {
  const Module module = Ir(R"(func f(%x: int8[4]) {
  @subgraph: 0
  %a: int8[4] = t.one(x: %x)
  return %a
}
func g(%x: int8[4]) {
  @subgraph: 1
  %a: int8[4] = t.one(x: %x)
  return %a
})");
  const Record record{.ops = {{.subgraph = 1, .index = 0}, {.subgraph = 0, .index = 0}}};
  EXPECT_THAT(Positions(Ok(JoinRecord(record, module))), ElementsAre(1, 0));
}

}  // namespace
}  // namespace seamline
