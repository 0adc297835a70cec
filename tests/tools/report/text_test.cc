#include <llvm/ADT/STLExtras.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tests/support/planning.h"
#include "tools/report/plan/plan_tables.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/style.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A chain of ops, one for each letter. On `bare`, only "s" runs on the NPU.
Plan ChainOf(std::string_view letters) {
  std::string text = "func main(%v0: fp16[4]) {\n";
  for (size_t i = 0; i < letters.size(); ++i) {
    text += fmt::format("%v{}: fp16[4] = t.{}(%v{})\n", i + 1, letters[i], i);
  }
  return PlanOnBare(Ir(text + fmt::format("return %v{} }}", letters.size())));
}

std::string Times(int count, std::string_view text) {
  std::string out;
  for (int i = 0; i < count; ++i) out += text;
  return out;
}

TEST(Style, WidthIgnoresColourAndCountsWideScriptsTwice) {
  EXPECT_EQ(TextWidth(Style{.colour = true}.Paint(Tone::kBad, "a→b")), 3);
  EXPECT_EQ(TextWidth("層a"), 3);
}

TEST(Style, ShortenKeepsBothEndsAndWholeCharacters) {
  EXPECT_EQ(Shorten("encoder_layers_12_output", 13), "enco…2_output");
  EXPECT_EQ(Shorten("short", 5), "short");
  for (int width = 2; width < 12; ++width) {
    const std::string text = Shorten("層層層層層層層層", width);
    EXPECT_LE(TextWidth(text), width);
    EXPECT_EQ(Printable(text), text);
  }
}

TEST(Style, WrapIndentsAndKeepsANumberWithItsUnit) {
  EXPECT_EQ(Wrap("it wins 12 ms here", 12, "- "), "- it wins\n  12 ms here\n");
}

TEST(Table, AlignsColumnsAndEscapesControlCharacters) {
  Table table({{"op"}, {"n", Align::kRight}, {"note"}});
  table.Add({"a\x1b", "1"});
  table.Add({"層", "100", "x"});
  EXPECT_EQ(table.Text({}),
            "op       n  note\n"
            "a\\x1b    1\n"
            "層     100  x\n");
}

TEST(Table, MarkdownKeepsNamesAsText) {
  EXPECT_EQ(MarkdownText("var_12"), "var_12");
  EXPECT_EQ(MarkdownText("_a|<b>[c]*"), R"(\_a\|\<b\>\[c\]\*)");
  EXPECT_EQ(MarkdownText("@team a://b"), R"(@&zwj;team a\://b)");
}

TEST(Table, CsvDisarmsFormulasButNotNumbers) {
  EXPECT_EQ(CsvField("=cmd()"), "'=cmd()");
  EXPECT_EQ(CsvField(" @a"), "' @a");
  EXPECT_EQ(CsvField("-1+2"), "'-1+2");
  EXPECT_EQ(CsvField("-1.5e-3"), "-1.5e-3");
  EXPECT_EQ(CsvField("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(Wording, NeverRoundsAShareToNoneOrAll) {
  EXPECT_EQ(FormatShare(1e-7), "<0.1%");
  EXPECT_EQ(FormatShare(0.99999), ">99.9%");
  EXPECT_EQ(FormatShare(1.0), "100%");
  EXPECT_EQ(FormatShare(std::nullopt), "?");
}

TEST(Wording, TimesHaveThreeDigitsAndNoExponent) {
  EXPECT_EQ(FormatMs(0.01234), "12.3 µs");
  EXPECT_EQ(FormatMs(999.7), "1 s");
  EXPECT_EQ(FormatMs(2e7), "20000 s");
}

TEST(Wording, ModulesOfOneListShareAName) {
  Plan plan = ChainOf("uuu");
  plan.ops[0].source = Symbol("layers.0.fc1");
  plan.ops[1].source = Symbol("layers.11.fc1");
  plan.ops[2].source = Symbol("layers.2.attention");
  plan.ops[2].source_is_guess = true;
  EXPECT_EQ(SourceText(plan, {0}), "layers.0.fc1");
  EXPECT_EQ(SourceText(plan, {0, 1}), "layers.*.fc1");
  EXPECT_EQ(SourceText(plan, {0, 1, 2}), "layers.* (guess)");
}

TEST(Strip, ShowsAShortPlanInFull) {
  EXPECT_EQ(SegmentStrip(ChainOf("ssussu"), {}, 1), "NPU 2 → CPU 1 → NPU 2 → CPU 1\n");
}

TEST(Strip, FoldsRepetition) {
  EXPECT_EQ(SegmentStrip(ChainOf("uu" + Times(24, "sssu") + "s"), {}, 1),
            "CPU 2 → (NPU 3 → CPU 1) ×24 → NPU 1\n");
}

TEST(Strip, GivesRangesWhenSizesDoNotRepeat) {
  std::string letters;
  for (int size = 1; size <= 30; ++size) letters += Times(size, "s") + "u";
  EXPECT_EQ(SegmentStrip(ChainOf(letters), {}, 1), "(NPU 1–30 → CPU 1) ×30\n");
}

TEST(Strip, CountsManySegmentsOnOneDevice) {
  Plan plan = ChainOf("uu");
  plan.segments = std::vector(9, plan.segments[0]);
  EXPECT_EQ(SegmentStrip(plan, {}, 1), "CPU 18, in 9 segments\n");
}

TEST(PlanText, LatencySaysThatItLeavesOpsOut) {
  Plan plan = ChainOf("ssu");
  plan.totals.latency_ms = 2;
  EXPECT_THAT(PlanText(plan, {}, false), HasSubstr("Latency   2 ms (nominal"));
  plan.totals.uncosted_ops = 1;
  EXPECT_THAT(PlanText(plan, {}, false), HasSubstr("Latency   ≥ 2 ms"));
}

TEST(PlanText, FitsAScreenAndSaysWhatItLeavesOut) {
  std::string letters;
  for (int i = 0; i < 300; ++i) letters += Times(1 + i % 7, "s") + static_cast<char>('a' + i % 17);
  Plan plan = ChainOf(letters);
  for (int cause = 0; cause < 17; ++cause) {
    plan.causes.push_back(
        {.refusal = {.rule = "r", .message = Times(30, "why "), .fix = "do"}, .ops = {cause}});
    plan.findings.push_back({FindingKind::kHazard, {.rule = "h", .message = Times(30, "risk ")}});
  }
  const std::string text = PlanText(plan, {}, false);
  EXPECT_LE(llvm::count(text, '\n'), 38);
  for (const std::string& line : Split(text, '\n')) EXPECT_LE(TextWidth(line), 100) << line;
  EXPECT_THAT(text, HasSubstr("more causes"));
  EXPECT_THAT(text, HasSubstr("more hazards"));
  EXPECT_THAT(PlanText(plan, {}, true), Not(HasSubstr("more causes")));
}

TEST(PlanText, ADeviceWithoutEstimatesHasNoShare) {
  Plan plan = ChainOf("ssu");
  plan.ops[2].cost = {};
  plan.totals.devices[0].cost = 1;
  plan.totals.devices[1].cost = 0;
  EXPECT_EQ(Headline(plan), "2 of 3 ops on the NPU, 1 device switch: sure");
  EXPECT_EQ(DeviceCost(plan, plan.totals.devices[1]), std::nullopt);
}

TEST(ModuleTable, PutsFallbacksFirstAndJoinsListsToFit) {
  Plan plan = ChainOf("sssu");
  for (int i = 0; i < 3; ++i) plan.ops[i].source = Symbol(fmt::format("layers.{}", i));
  plan.ops[3].source = Symbol("tail");
  const std::vector<std::string> lines = Split(ModuleTableText(plan, {}, 2), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_THAT(lines[1], ::testing::StartsWith("tail"));
  EXPECT_THAT(lines[2], ::testing::StartsWith("layers.*"));
  EXPECT_THAT(ModuleTableText(plan, {}, 4), HasSubstr("layers.2"));
}

}  // namespace
}  // namespace seamline
