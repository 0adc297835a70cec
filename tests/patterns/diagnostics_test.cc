#include <random>
#include <string>
#include <utility>

#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using testing::HasSubstr;

std::string LoadError(const std::string& text) {
  return ErrorOf(EmptyRules().Add(kPreamble + text, "t.rules"));
}

TEST(Diagnostics, ShowLineColumnAndCaret) {
  EXPECT_EQ(LoadError("composite c {\n  match relu(cnov(x))\n}"),
            "t.rules:4:14: unknown op 'cnov'; did you mean 'conv'?\n"
            "    match relu(cnov(x))\n"
            "               ^");
}

TEST(Diagnostics, NameTheCauseAndTheLikelyFix) {
  const std::pair<std::string, std::string> cases[] = {
      {"support s { match relu | sigmiod }", "did you mean 'sigmoid'?"},
      {"support s { match conv(x, stride: s) }",
       "mil.conv has no parameter 'stride'; did you mean 'strides'?"},
      {"support s { match conv where op.grops == 1 }", "did you mean 'groups'?"},
      {"support s { match conv where op.shape == [] }", "its result has '.out.shape'"},
      {"support s { match relu(x) where x.dtpye == 1 }", "did you mean 'dtype'?"},
      {"support s { match relu(x, y) }", "mil.relu has only 1 operand"},
      {"support s { match relu(conv) }", "write 'conv()' for the op"},
      {"support s { match relu(op @ conv()) }", "'op' always names the root"},
      {"support s { match const }", "must be an op"},
      {"support s on npo { match relu }", "did you mean 'npu'?"},
      {"support s { match relu where chip.max_widht > 1 }", "did you mean 'max_width'?"},
      {"support s { match relu where lenn([]) }", "did you mean 'len'?"},
      {"support s { match relu where len([], []) }", "'len' takes 1 argument, not 2"},
      {"support s { match relu where op.type = 'a' }", "compare with '=='"},
      {"support s { match relu evidence mesured }", "did you mean 'measured'?"},
      {"support s { match relu source K }", "unknown source 'K'"},
      {"support s { match relu into op }", "'into' does not belong in a 'support' rule"},
      {"support s { match relu(x) where mil.sin(x) }", "only a rewrite can build"},
      {"support s { match relu say 'a' say 'b' }", "already has 'say'"},
      {"support s { match relu say \"{nope}\" }", "3:30: unknown name 'nope'"},
      {"support s { match relu say \"open }", "does not end on its line"},
      {"support s { where true }", "expected 'match'"},
      {"support s { match relu", "expected '}', found the end"},
      {"suport s { match relu }", "did you mean 'support'?"},
      {"limit s { match relu }", "a limit needs a 'require'"},
      {"rewrite r { match relu }", "needs 'match' and 'into'"},
      {"rewrite r { match tan(x) into sin(x) }", "write 'mil.sin'"},
      {"rewrite r { match tan(x) into mil.sigmod(x) }", "did you mean 'mil.sigmoid'?"},
      {"let f(n) = f(n)", "unknown function 'f'"},
      {"let a = 1 let a = 2", "already declared at t.rules:3"},
      {"let a = 3x3", "'3x3' is not a 64-bit number"},
      {"pattern p(a) = relu(a) support s { match p }", "'p' takes 1 pattern, not 0"},
      {"disable nothing", "unknown rule 'nothing'"},
      {"let a = " + std::string(500, '('), "nests too deeply"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(LoadError(text), HasSubstr(message)) << text;
}

TEST(Diagnostics, RequireAKnownVersion) {
  EXPECT_THAT(ErrorOf(RuleSet().Add("dialect mil", "f")), HasSubstr("start with 'version 1'"));
  EXPECT_THAT(ErrorOf(RuleSet().Add("version 2", "f")), HasSubstr("reads version 1 only"));
}

TEST(Diagnostics, RefusePatternsThatDoubleWithEachLine) {
  std::string text = "pattern p0 = relu(_)\n";
  for (int i = 1; i < 40; ++i) text += fmt::format("pattern p{0} = add(p{1}, p{1})\n", i, i - 1);
  EXPECT_THAT(LoadError(text), HasSubstr("too large"));
}

TEST(Diagnostics, AFailedFileAddsNothing) {
  RuleSet rules = Rules("support s { match relu }");
  EXPECT_FALSE(rules.Add(kPreamble + "disable s  composite c { match add }  oops", "f").ok());
  ASSERT_EQ(rules.List().size(), 1);
  EXPECT_EQ(rules.List()[0].name, "s");
}

TEST(Diagnostics, EveryTypoGivesALocatedErrorOrARuleThatRuns) {
  const std::string good = kPreamble + R"(
    pattern biased(p) = add(p, b @ const)
    let wide(t) = any(d > chip.max_width for d in t.shape[1:])
    limit l on npu { match relu?(biased(x)) | concat([a, _...])  require not wide(op.out) else "{found}" }
    composite c { match dominates(x, through: relu, to: (add() where it.rank == 1))  escapes }
    rewrite r { match sub(x, y?)  into fold t = x for i in range(2) do mil.add(t, y) })";
  const Module model = Ir(R"(func main(%x: fp16[4]) {
    %a: fp16[4] = mil.relu(%x)
    %b: fp16[4] = mil.add(%a, %x)
    %c: fp16[4] = mil.sub(%b, %b)
    return %c })");
  Ok(EmptyRules().Add(good, "f"));
  std::mt19937 random(1);
  int loaded = 0;
  for (int i = 0; i < 600; ++i) {
    std::string text = good;
    text.replace(random() % text.size(), random() % 4,
                 good.substr(random() % good.size(), random() % 3));
    RuleSet rules = EmptyRules();
    if (const Status status = rules.Add(text, "f"); !status.ok()) {
      EXPECT_THAT(status.error().message, testing::ContainsRegex("^f:[0-9]+:[0-9]+: "));
      continue;
    }
    ++loaded;
    for (const RuleInfo& rule : rules.List()) {
      for (const char* output : {"b", "c"}) {
        const auto answer =
            ExplainMatch(rules, rule.name, model, Uses(model), OpNamed(model, output));
        EXPECT_THAT(answer.ok() ? answer->text : answer.error().message, HasSubstr(rule.name));
      }
    }
  }
  EXPECT_GT(loaded, 30);
}

}  // namespace
}  // namespace seamline
