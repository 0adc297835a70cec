#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/fmt.h"
#include "tests/support/planning.h"
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/outline.h"
#include "tools/report/diagram/views.h"
#include "tools/report/text/repeats.h"

namespace seamline::diagram {
namespace {

using Kind = OutlineRow::Kind;

// An item for each letter. A capital is loosely the same as its small letter, and "x" is a topic.
std::vector<OutlineItem> Items(std::string_view letters) {
  std::vector<OutlineItem> items;
  for (const char letter : letters) {
    const auto key = uint64_t{static_cast<unsigned char>(letter)};
    items.push_back({key, key | 0x20, letter == 'x' ? 0 : -1, letter == 'w' ? 9.0 : 1.0});
  }
  return items;
}

// "a(bc)3[2]d": a repetition and its count, and a gap and its size.
std::string Outlined(std::string_view letters, size_t max_rows) {
  std::string text;
  std::vector<size_t> counts;
  for (const OutlineRow& row : MakeOutline(Items(letters), max_rows).rows) {
    if (row.kind == Kind::kItem) text += letters[row.members[0]];
    if (row.kind == Kind::kGap) text += fmt::format("[{}]", row.members.size());
    if (row.kind == Kind::kOpen) {
      text += '(';
      counts.push_back(row.count);
    }
    if (row.kind == Kind::kClose) {
      text += fmt::format("){}", counts.back());
      counts.pop_back();
    }
  }
  return text;
}

// Each op reads one or two earlier values, mostly recent ones, and some run on the CPU.
Plan RandomPlan(std::mt19937& random, size_t ops) {
  std::string text = "func main(%v0: fp16[64]) {\n";
  const size_t reach = 1 + random() % 12;
  for (size_t i = 1; i <= ops; ++i) {
    const size_t near = i - 1 - random() % std::min(i, reach);
    const size_t far = random() % 4 == 0 ? random() % i : near;
    const char type = "sssuv"[random() % 5];
    text += fmt::format("%v{}: fp16[64] = t.{}(%v{}, %v{})\n", i, type, near, far);
  }
  return PlanOnBare(Ir(text + fmt::format("return %v{} }}", ops)));
}

TEST(Repeats, PrefersWhatHidesMost) {
  EXPECT_THAT(FindRepeats({9, 1, 1, 2, 1, 1, 2, 1, 1, 2, 7}),
              ::testing::ElementsAre(Repeat{0, 1, 1}, Repeat{1, 3, 3}, Repeat{10, 1, 1}));
}

TEST(Outline, FoldsRepetitionWithinRepetition) {
  EXPECT_EQ(Outlined("abcbcdbcbcde", 9), "a((bc)2d)2e");
}

TEST(Outline, FoldsLooselyOnlyWhenItMust) {
  EXPECT_EQ(Outlined("abAbaB", 6), "abAbaB");
  EXPECT_EQ(Outlined("abAbaB", 5), "(ab)3");
  EXPECT_TRUE(MakeOutline(Items("abAbaB"), 5).loose);
}

TEST(Outline, KeepsTheHeaviestItemAndEachTopic) {
  EXPECT_EQ(Outlined("abcwdefxghi", 5), "[3]w[3]x[3]");
}

TEST(Outline, AccountsForEveryItemWithinItsRows) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string letters(random() % 120, ' ');
    const size_t variety = 1 + random() % 6;
    for (char& letter : letters) letter = "aAbxwc"[random() % variety];
    const size_t max_rows = 3 + random() % 10;
    std::vector<int> seen(letters.size());
    size_t rows = 0;
    int depth = 0;
    for (const OutlineRow& row : MakeOutline(Items(letters), max_rows).rows) {
      for (const int32_t member : row.members) ++seen[member];
      rows += row.members.empty() ? 0 : 1;
      if (row.kind == Kind::kOpen) ++depth;
      if (row.kind == Kind::kClose) --depth;
      ASSERT_GE(depth, 0) << letters;
    }
    ASSERT_EQ(depth, 0) << letters;
    ASSERT_LE(rows, max_rows) << letters;
    ASSERT_THAT(seen, ::testing::Each(1)) << letters;
  }
}

TEST(Views, TheOverviewStandsForEveryOpOnce) {
  std::mt19937 random(2);
  const Plan plan = RandomPlan(random, 600);
  std::vector<int> seen(plan.ops.size());
  size_t cards = 0;
  for (const FlowRow& row : PlanFlow({&plan}, 13).rows) {
    cards += row.ops.empty() ? 0 : 1;
    for (const int32_t op : row.ops) ++seen[op];
  }
  EXPECT_LE(cards, 13);
  EXPECT_THAT(seen, ::testing::Each(1));
}

TEST(Views, EveryOpHasAShapeAndEveryRoundItsSwitch) {
  constexpr int kOps = 60;
  std::string text = "func main(%v0: fp16[64]) {\n";
  for (int i = 0; i < kOps; ++i) {
    text += fmt::format("%v{}: fp16[64] = t.{}(%v{})\n", i + 1, i % 6 < 5 ? 's' : 'u', i);
  }
  const Plan plan = PlanOnBare(Ir(text + fmt::format("return %v{} }}", kOps)));
  ASSERT_EQ(plan.switches.size(), 19);
  for (const auto draw : {DrawBoundaries, DrawOps}) {
    const Picture picture = draw({&plan});
    std::vector<int> shapes(kOps);
    std::vector<int32_t> leaving;
    for (const Part& part : picture.parts()) {
      for (const int32_t op : part.ops) shapes[op] += part.switch_name.empty() ? 1 : 0;
      if (part.switch_name == "NPU → CPU") llvm::append_range(leaving, part.ops);
    }
    EXPECT_LT(picture.parts().size(), 15);
    EXPECT_THAT(shapes, ::testing::Each(1));
    EXPECT_EQ(leaving.size(), 20);
    EXPECT_TRUE(llvm::all_of(leaving, [](int32_t op) { return op % 6 >= 4; }));
  }
}

TEST(Views, ManySegmentsWithoutASwitchShareACard) {
  std::string text = "func main(%v0: fp16[4]) {\n";
  for (int i = 0; i < 20; ++i) {
    text += fmt::format("%v{}: fp16[4] = t.op{}(%v{}, @cpu: 1.0, @barrier: 1)\n", i + 1, i, i);
  }
  const Plan plan = Ok(MakePlan(Ir(text + "return %v20 }"), ScriptedTarget(), {}));
  ASSERT_EQ(plan.segments.size(), 20);
  const Flow flow = PlanFlow({&plan}, 13);
  ASSERT_EQ(flow.rows.size(), 3);  // with the inputs and the outputs
  EXPECT_EQ(flow.rows[1].ops.size(), 20);
}

// Graphviz can drop a node from its frame, or fail outright, on an unlucky mix of frames and edges.
TEST(Views, GraphvizDrawsEveryPartOfRandomGraphs) {
  const auto check = [](Picture picture) {
    const std::string svg = Ok(picture.Render(".svg"));
    EXPECT_FALSE(picture.parts().empty());
    EXPECT_EQ(llvm::StringRef(svg).count("id=\"part"), picture.parts().size());
  };
  std::mt19937 random(3);
  for (uint32_t round = 0; round < 12; ++round) {
    SCOPED_TRACE(round);
    const Plan plan = RandomPlan(random, 1 + random() % 90);
    Ok(DrawOverview(plan).Render(".svg"));
    check(DrawBoundaries({&plan}));
    check(DrawOps({&plan}));
    check(DrawNeighbourhood({&plan}, static_cast<int32_t>(random() % plan.ops.size())));
  }
}

}  // namespace
}  // namespace seamline::diagram
