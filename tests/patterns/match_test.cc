#include <string>

#include "ir/support/strings.h"
#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using testing::EndsWith;

// A function of %x and %y, whose statements are separated by semicolons. Each result is fp16[4].
Module Graph(std::string_view statements, std::string_view results = "%out") {
  std::string text =
      "func main(%x: fp16[4], %y: fp16[4]) {\n const %w: fp16[4]\n"
      "const %half: fp16[] = 0.5\n const %third: fp16[] = 0.33333\n";
  for (std::string statement : Split(statements, ';')) {
    text += statement.replace(statement.find(" = "), 3, ": fp16[4] = mil.") + "\n";
  }
  return Ir(fmt::format("{}return {}\n}}", text, results));
}

std::string Matches(std::string_view clauses, std::string_view statements,
                    std::string_view results = "%out") {
  return Composites(fmt::format("composite c {{ match {} }}", clauses), Graph(statements, results));
}

TEST(Match, CommutativeOperandsSwap) {
  EXPECT_EQ(Matches("add(relu(), const)", "%a = relu(%x); %out = add(%w, %a)"), "c(a out)");
  EXPECT_EQ(Matches("add(x: relu(), y: const)", "%a = relu(%x); %out = add(%w, %a)"), "c(a out)");
  EXPECT_EQ(Matches("sub(relu(), const)", "%a = relu(%x); %out = sub(%w, %a)"), "");
}

TEST(Match, OneNameTwiceIsADiamond) {
  EXPECT_EQ(Matches("mul(v, sigmoid(v))", "%a = sigmoid(%x); %out = mul(%a, %x)"), "c(a out)");
  EXPECT_EQ(Matches("mul(v, sigmoid(v))", "%a = sigmoid(%x); %out = mul(%a, %y)"), "");
  EXPECT_EQ(Matches("add(r @ relu(), tanh(r))", "%a = relu(%x); %b = tanh(%a); %out = add(%b, %a)"),
            "c(a b out)");
}

TEST(Match, RetriesAnEarlierOperandWhenALaterOneFails) {
  EXPECT_EQ(Matches("sub(add(p, q), p)", "%a = add(%x, %y); %out = sub(%a, %y)"), "c(a out)");
  EXPECT_EQ(Matches("add(p, q) where q.is_const", "%out = add(%w, %x)"), "c(out)");
}

TEST(Match, OptionalOpsAndAlternativesGoInOrder) {
  const std::string_view chain = "%a = add(%x, %w); %out = relu(%a)";
  EXPECT_EQ(Matches("relu?(add())", chain), "c(a out)");
  EXPECT_EQ(Matches("r @ relu?(add()) where r == none", chain), "c(a)");
  EXPECT_EQ(Matches("relu(_ | add())", chain), "c(out)");
  EXPECT_EQ(Matches("(tanh | relu)(add() | _)", chain), "c(a out)");
  EXPECT_EQ(Matches("relu?(add())", chain, "%a, %out"), "c(a)");
}

TEST(Match, ConstantsMatchToTheirPrecision) {
  EXPECT_EQ(Matches("mul(_, 0.5)", "%out = mul(%half, %x)"), "c(out)");
  EXPECT_EQ(Matches("mul(_, 0.3333333)", "%out = mul(%x, %third)"), "c(out)");
  EXPECT_EQ(Matches("mul(_, 0.334)", "%out = mul(%x, %third)"), "");
  EXPECT_EQ(Matches("mul(_, 0.5)", "%out = mul(%x, %w)"), "");
  EXPECT_EQ(Matches("softmax(axis: -1)", "%out = softmax(%x)"), "c(out)");
  EXPECT_EQ(Matches("reduce_sum(axes: [0])", "%out = reduce_sum(%x, axes: [0])"), "c(out)");
}

TEST(Match, OperandsMayBeAbsent) {
  const std::string_view linear = "%out = linear(%x, %w)";
  EXPECT_EQ(Matches("linear(_, _, b)", linear), "");
  EXPECT_EQ(Matches("linear(_, _, b?) where b == none", linear), "c(out)");
  EXPECT_EQ(Matches("linear(bias: none)", linear), "c(out)");
}

TEST(Match, VariadicOperands) {
  const std::string_view three = "%a = relu(%x); %b = relu(%y); %out = concat(%a, %b, axis: 0)";
  EXPECT_EQ(Matches("concat(relu(v)...)", three), "c(a b out)");
  EXPECT_EQ(Matches("concat(_, relu())", three), "c(b out)");
  EXPECT_EQ(Matches("concat(values: [relu(), _...])", three), "c(a out)");
  EXPECT_EQ(Matches("concat(values: [_])", three), "");
  EXPECT_EQ(Matches("concat(values: vs) where len(vs) == 2", three), "c(out)");
}

TEST(Match, SeveralResults) {
  const Module gated = Ir(R"(func main(%x: fp16[4]) {
    %a: fp16[2], %b: fp16[2] = mil.split(%x, num_splits: 2, axis: 0)
    %s: fp16[2] = mil.sigmoid(%b)
    %out: fp16[2] = mil.mul(%a, %s)
    return %out })");
  EXPECT_EQ(Composites("composite c { match mul((s @ split())[0], sigmoid(s[1])) }", gated),
            "c(a s out)");
  EXPECT_EQ(Composites("composite c { match mul(s @ split()[0], sigmoid(s[1])) }", gated),
            "c(a s out)");
  EXPECT_EQ(Composites("composite c { match mul(_, sigmoid(split()[0])) escapes }", gated), "");
}

TEST(Match, SharedPatternsKeepTheirCapturesApart) {
  const Module module = Graph("%a = mul(%x, %x); %b = mul(%y, %y); %out = sub(%a, %b)");
  EXPECT_EQ(Composites("pattern squared = mul(v, v)  pattern both(f, p) = f(p, p)\n"
                       "composite c { match both(sub, squared) }",
                       module),
            "c(a b out)");
}

TEST(Match, Dominators) {
  const std::string_view pattern = "dominates(softmax(), through: relu | tanh, to: add)";
  const std::string diamond = "%p = softmax(%x); %a = relu(%p); %b = tanh(%a); %c = relu(%p); ";
  EXPECT_EQ(Matches(pattern, diamond + "%out = add(%b, %c)"), "c(p a b c out)");
  EXPECT_EQ(Matches(pattern, diamond + "%out = add(%b, %c)", "%a, %out"), "");
  EXPECT_EQ(Matches(pattern, diamond + "%d = sin(%c); %out = add(%b, %d)"), "");
  EXPECT_EQ(Matches(pattern, "%p = softmax(%x); %out = add(%p, %y)"), "");
}

TEST(Composite, EarlierRulesThenLaterRootsWin) {
  const Module chain = Graph("%a = relu(%x); %b = relu(%a); %c = relu(%b); %out = tanh(%c)");
  EXPECT_EQ(Composites("composite two { match relu(relu()) }", chain), "two(b c)");
  EXPECT_EQ(Composites("composite end { match tanh(relu()) } composite two { match relu(relu()) }",
                       chain),
            "two(a b) end(c out)");
}

TEST(Composite, ALaterLayerGoesFirst) {
  const Module chain = Graph("%a = relu(%x); %out = tanh(%a)");
  RuleSet rules = Rules("composite built_in { match relu }");
  rules.BeginLayer();
  Ok(rules.Add(kPreamble + "composite mine { match tanh(relu()) }", "user.rules"));
  EXPECT_EQ(Explain(rules, "mine", chain, "out"), "mine matches relu 'a', tanh 'out'");
}

TEST(Composite, ARejectedMatchClaimsNothing) {
  EXPECT_EQ(
      Matches("relu(relu(v)) where v.is_input", "%a = relu(%x); %b = relu(%a); %out = relu(%b)"),
      "c(a b)");
}

TEST(Composite, InnerResultsEscapeOnlyWithoutACycle) {
  const std::string_view side = "%a = relu(%x); %s = sin(%a); %out = add(%a, %y)";
  EXPECT_EQ(Matches("add(relu(), _)", side, "%s, %out"), "");
  EXPECT_EQ(Matches("add(relu(), _) escapes", side, "%s, %out"), "c(a out)");
  EXPECT_EQ(Matches("add(relu(), _) escapes", "%a = relu(%x); %s = sin(%a); %out = add(%a, %s)"),
            "");
  // Each of the two would be fine alone.
  EXPECT_EQ(
      Matches("sub(relu(), _) escapes",
              "%a = relu(%x); %b = relu(%y); %c = sub(%a, %b); %out = sub(%b, %a)", "%c, %out"),
      "c(b out)");
}

TEST(Composite, StateOrderCountsTowardsCycles) {
  const Module module = Ir(R"(func main(%s: state<fp16[4]>, %x: fp16[4]) {
    %old: fp16[4] = mil.read_state(%s)
    mil.write_state(%s, %x)
    %new: fp16[4] = mil.read_state(%s)
    %out: fp16[4] = mil.sub(%old, %new)
    return %out })");
  EXPECT_EQ(Composites("composite c { match sub(read_state(), _) }", module), "");
  EXPECT_EQ(Composites("composite c { match sub(_, read_state()) }", module), "c(new out)");
}

TEST(ExplainMatch, SaysHowFarItGot) {
  const Module module = Graph("%a = tanh(%x); %b = add(%a, %w); %out = relu(%b)", "%a, %out");
  const RuleSet rules = Rules(R"(
    pattern deep = relu(add(sin(), const))
    composite ranked { match relu(add(v, const))  where v.rank == 4 }
    composite leaky { match add(tanh(), _) }
    composite first { match relu }
    composite second { match relu(add()) }
    rewrite shrink { match relu(v)  into tensor(1, "int32") })");
  EXPECT_EQ(Explain(rules, "deep", module, "out"),
            "deep does not match at relu 'out': expected 'sin()', found tanh 'a'");
  EXPECT_THAT(Explain(rules, "ranked", module, "out"),
              EndsWith("'v.rank == 4' is false (it compares 1 with 4)"));
  EXPECT_THAT(Explain(rules, "leaky", module, "b"),
              EndsWith("'a' is also used outside the match; add 'escapes' to allow that"));
  EXPECT_EQ(Explain(rules, "first", module, "out"), "first matches relu 'out'");
  EXPECT_THAT(Explain(rules, "second", module, "out"),
              EndsWith("relu 'out' already belongs to 'first'"));
  EXPECT_THAT(Explain(rules, "shrink", module, "out"),
              EndsWith("'into' gives int32[], but 'out' is fp16[4]"));
  EXPECT_THAT(ErrorOf(ExplainMatch(rules, "frist", module, Uses(module), OpId(0))),
              EndsWith("did you mean 'first'?"));
}

}  // namespace
}  // namespace seamline
