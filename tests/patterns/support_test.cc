#include <array>
#include <string>

#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using testing::ElementsAre;

constexpr std::string_view kSupportModel = R"(
  func main(%x: fp16[1,8,32,32], %flexible: fp16[?]) {
    const %w3: fp16[8,8,1,3]
    const %w17: fp16[8,8,1,17]
    %narrow: fp16[1,8,32,30] = mil.conv(%x, %w3)
    %wide: fp16[1,8,32,16] = mil.conv(%x, %w17)
    %tan: fp16[1,8,32,32] = mil.tan(%x)
    %sin: fp16[1,8,32,32] = mil.sin(%x)
    %big: fp16[1,8,32,32] = mil.relu(%x)
    %open: fp16[?] = mil.relu(%flexible)
    return %narrow, %wide, %tan, %sin, %big, %open
  })";

constexpr std::string_view kRules = R"(
  source K "a study"
  let fits(t) = t.rank <= 4 and all(d <= 16 for d in t.shape)
  support common on npu, cpu { match conv | relu | tan  evidence documented }
  limit kernel on npu {
    match conv(_, w)
    require w.shape[-1] <= chip.max_width
    say "kernel width {found} is above {limit}"
    evidence measured  source K, "a note"  fix "split it at {chip.max_width}"
  }
  limit size on npu { match relu(x)  require fits(x) }
  refuse no_tan on npu { match tan }
)";

class Support : public testing::Test {
 protected:
  Verdict Check(std::string_view output, size_t place = 0) {
    SupportChecker checker(rules_, {{"npu", "npu"}, {"blas", "cpu"}}, module_, uses_);
    accepted_by_ = checker.AcceptingRule(OpNamed(module_, output), place).rule;
    return checker.Check(OpNamed(module_, output), place, &why_);
  }
  void AddLayer(const std::string& text) {
    rules_.BeginLayer();
    Ok(rules_.Add(kPreamble + text, "user.rules"));
  }

  Module module_ = Ir(kSupportModel);
  Uses uses_{module_};
  RuleSet rules_ = Rules(kRules);
  Refusal why_;
  std::string accepted_by_;
};

TEST_F(Support, GivesFourVerdicts) {
  EXPECT_EQ(Check("narrow"), Verdict::kSupported);
  EXPECT_EQ(accepted_by_, "common");
  EXPECT_EQ(Check("open"), Verdict::kUndecided);
  EXPECT_EQ(Check("sin"), Verdict::kUnknown);
  EXPECT_EQ(Check("tan"), Verdict::kRefused);
  EXPECT_EQ(why_.message, "tan is not supported");
  EXPECT_EQ(Check("tan", 1), Verdict::kSupported);
}

TEST_F(Support, ARefusalCarriesItsFacts) {
  ASSERT_EQ(Check("wide"), Verdict::kRefused);
  EXPECT_THAT((std::vector{why_.rule, why_.message, why_.found, why_.limit, why_.source, why_.fix}),
              ElementsAre("kernel", "kernel width 17 is above 15", "17", "15", "a study; a note",
                          "split it at 15"));
  EXPECT_EQ(why_.evidence, Evidence::kMeasured);
}

TEST_F(Support, FindsTheFailedComparisonInsideSharedConditions) {
  ASSERT_EQ(Check("big"), Verdict::kRefused);
  EXPECT_EQ(why_.message, "needs fits(x); found 32");
  EXPECT_EQ(why_.limit, "16");
}

TEST_F(Support, TheLatestLayerWithAnOpinionDecides) {
  AddLayer(
      "support mine on npu { match conv(_, w) where w.shape[-1] < 20 }\n"
      "refuse no_narrow on npu { match conv(_, w) where w.shape[-1] == 3 }\n"
      "limit size on npu { match relu(x) require x.rank < 5 }  disable no_tan");
  EXPECT_EQ(Check("wide"), Verdict::kSupported);
  EXPECT_EQ(Check("narrow"), Verdict::kRefused);
  EXPECT_EQ(Check("big"), Verdict::kSupported);
  EXPECT_EQ(Check("tan"), Verdict::kSupported);
}

TEST_F(Support, CallsNativeFunctions) {
  rules_.AddFunction("name_of", 1, [](const Module& module, const Uses&, auto arguments) {
    return Attribute(module[arguments[0].tensor].name);
  });
  AddLayer(
      "refuse r { match sin(x) say name_of(x) evidence (if x.rank > 1 then 'documented' else '') "
      "}");
  ASSERT_EQ(Check("sin"), Verdict::kRefused);
  EXPECT_EQ(why_.message, "x");
  EXPECT_EQ(why_.evidence, Evidence::kDocumented);
}

TEST_F(Support, ListsRulesWithTheChipFilledIn) {
  AddLayer("refuse old { match sin where chip.max_width < 9 }");
  const std::vector<RuleInfo> list = rules_.List();
  ASSERT_EQ(list.size(), 5);
  EXPECT_EQ(list[1].say, "kernel width {found} is above {limit}");
  EXPECT_EQ(list[1].fix, "split it at 15");
  EXPECT_FALSE(list[0].conditional);
  EXPECT_FALSE(list[1].inactive);
  EXPECT_TRUE(list[4].inactive);
  EXPECT_EQ(Check("sin"), Verdict::kUnknown);
}

// Each pair of ops differs in the one thing that its condition asks about.
TEST(SupportOfLikeOps, RemembersOnlyWhatTheyShare) {
  const Module module = Ir(R"(func main(%x: fp16[20], %y: fp16[20]) {
    const %ones: fp16[20] = [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]
    const %twos: fp16[20] = [2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2]
    %same: fp16[20] = mil.add(%x, %x)
    %apart: fp16[20] = mil.add(%x, %y)
    %by_one: fp16[20] = mil.mul(%x, %ones)
    %by_two: fp16[20] = mil.mul(%x, %twos)
    %of_one: fp16[20] = mil.relu(%by_one)
    %of_two: fp16[20] = mil.relu(%by_two)
    %first: fp16[20] = mil.softmax(%x, axis: 0)
    %last: fp16[20] = mil.softmax(%x, axis: -1)
    return %of_one })");
  const Uses uses(module);
  const std::array<std::string, 3> cases[] = {
      {"add(a, a)", "same", "apart"},
      {"mul(_, 1)", "by_one", "by_two"},
      {"softmax(axis: 0)", "first", "last"},
      {"relu(mul(_, 1))", "of_one", "of_two"},
      {"relu(a) where a.producer.y[0] == 1", "of_one", "of_two"},
      {"relu where op.out.is_output", "of_one", "of_two"},
      {"mul where op.out.users[0].out.is_output", "by_one", "by_two"},
  };
  for (const auto& [match, yes, no] : cases) {
    const RuleSet rules = Rules("support s { match " + match + " }");
    SupportChecker checker(rules, {{"npu", "npu"}}, module, uses);
    EXPECT_EQ(checker.Check(OpNamed(module, yes), 0), Verdict::kSupported) << match;
    EXPECT_EQ(checker.Check(OpNamed(module, no), 0), Verdict::kUnknown) << match;
  }
}

TEST_F(Support, GroupsFindingsByRuleAndMessage) {
  AddLayer(
      "hazard h { match tan | sin say 'rough' }  blocker b { match conv(_, w) require w.size < 200 "
      "}");
  const auto findings = Ok(FindFindings(rules_, module_, uses_, module_.Walk(BlockId(0))));
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].kind, FindingKind::kBlocker);
  EXPECT_THAT(findings[0].ops, ElementsAre(OpNamed(module_, "wide")));
  EXPECT_EQ(findings[1].kind, FindingKind::kHazard);
  EXPECT_EQ(findings[1].ops.size(), 2);
}

}  // namespace
}  // namespace seamline
