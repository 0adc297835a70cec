#include <string>
#include <utility>

#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using testing::HasSubstr;

constexpr std::string_view kModel = R"(
  func main(%x: fp16[1,8,?,32]) {
    const %w: fp16[4,8,3,5]
    const %table: int32[2,2] = [1, 2, 3, 4]
    %y: fp16[1,4,?,14] = mil.conv(%x, %w, strides: [1, 2])
    %z: fp16[1,4,?,14] = mil.add(%y, %y)
    %t: int32[2,2] = mil.identity(%table)
    return %y, %z, %t
  })";

// The value of `expression` at the op that gives `output`, or the fault that it meets.
std::string Evaluated(std::string_view expression, std::string_view output = "y") {
  const Module module = Ir(kModel);
  const Uses uses(module);
  const RuleSet rules =
      Rules(fmt::format("ops activation = relu | tanh\n let twice(n) = 2 * n\n"
                        "refuse r {{ match _  let value = {}  say \"{{value}}\" }}",
                        expression));
  SupportChecker checker(rules, {{"npu", "npu"}}, module, uses);
  Refusal why;
  EXPECT_EQ(checker.Check(OpNamed(module, output), 0, &why), Verdict::kRefused);
  return checker.status().ok() ? why.message : ErrorOf(checker.status());
}

void ExpectValues(std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [expression, value] : cases)
    EXPECT_EQ(Evaluated(expression), value) << expression;
}

TEST(Expression, Arithmetic) {
  ExpectValues({{"1 + 2 * 3 - 4", "3"},
                {"7 / 2", "3.5"},
                {"-7 // 2", "-4"},
                {"-7 % 3", "2"},
                {"-2 ** 2", "-4"},
                {"2 ** 3 ** 2", "512"},
                {"2 ** -1", "0.5"},
                {"1_000 + 1e3", "2000"},
                {"2 ** 62 * 4", "1.84467e+19"},
                {"1 // 0", "?"},
                {"ceil_div(7, 2)", "4"},
                {"[floor(-1.5), ceil(1.2), round(2.5), int(-1.5), abs(-3)]", "[-2, 2, 3, -1, 3]"},
                {"1 <= 5 <= 3", "false"},
                {"twice(chip.max_width)", "30"}});
}

TEST(Expression, Lists) {
  ExpectValues({{"[1, 2, 3][-1]", "3"},
                {"[1, 2, 3][3]", "none"},
                {"[1, 2, 3][1:]", "[2, 3]"},
                {"[1, 2, 3][:-5]", "[]"},
                {"[0] * 2 + [1]", "[0, 0, 1]"},
                {"range(5, 0, -2)", "[5, 3, 1]"},
                {"[a * b for [a, b] in zip([1, 2], [3, 4]) if b > 3]", "[8]"},
                {"[[i, j] for i in range(2) for j in range(i + 1)]", "[[0, 0], [1, 0], [1, 1]]"},
                {"fold [a, b] = [0, 1] for i in range(6) do [b, a + b]", "[8, 13]"},
                {"let xs = [3, 1, 3]; [sum(xs), product(xs), min(xs), max(4, 9), len(xs)]",
                 "[7, 9, 1, 9, 3]"},
                {"sorted(unique([3, 1, 3]))", "[1, 3]"},
                {"replace(reversed([1, 2]), -1, 7)", "[2, 7]"},
                {"flatten(enumerate(['a']))", "[0, a]"},
                {"[index_of([4, 5], 5), index_of([], 1)]", "[1, none]"},
                {"count(x > 1 for x in [1, 2, 3])", "2"},
                {"'tanh' in activation", "true"},
                {"3 not in [1, 2]", "true"},
                {"'a{{' \"{1 + 1}\" + 'c'", "a{2c"}});
}

TEST(Expression, UnknownsSpreadUnlessTheyDoNotMatter) {
  ExpectValues({{"op.x.shape", "[1, 8, ?, 32]"},
                {"op.x.size + 1", "?"},
                {"op.x.shape[2] == 3", "?"},
                {"false and unknown", "false"},
                {"unknown and false", "false"},
                {"unknown or true", "true"},
                {"not unknown", "?"},
                {"if unknown then 1 else 2", "?"},
                {"op.x.shape[2] ?? 0", "0"},
                {"all(d < 64 for d in op.x.shape)", "?"},
                {"all(d < 16 for d in op.x.shape)", "false"},
                {"any(d == 32 for d in op.x.shape if d > 1)", "true"},
                {"op.x.shape == [1]", "false"},
                {"max(op.x.shape)", "?"},
                {"known(op.x.shape)", "false"},
                {"op.weight.values", "?"},
                {"op.bias.shape[0]", "none"},
                {"op.bias < 1", "?"}});
}

TEST(Expression, ParametersReadAlikeWhereverTheyAreStored) {
  ExpectValues({{"op.strides[1]", "2"},
                {"op.strides == [1, 2]", "true"},
                {"op.groups", "1"},
                {"op.dilations", "[1, 1]"},
                {"op['pad_type']", "valid"},
                {"op.bias == none", "true"}});
  EXPECT_EQ(Evaluated("[op.x.value, op.x.values, op.x[1][0]]", "t"),
            "[[[1, 2], [3, 4]], [1, 2, 3, 4], 3]");
}

TEST(Expression, Graph) {
  ExpectValues(
      {{"[op.type, op.dialect, op.kind, len(op.inputs), op.blocks]", "[conv, mil, conv, 3, 0]"},
       {"[op.weight.dtype, op.weight.bits, op.weight.rank, op.weight.bytes]", "[fp16, 16, 4, 960]"},
       {"[op.x.is_input, op.x.is_const, op.out.is_output, op.x.producer]",
        "[true, false, true, none]"},
       {"op.out.users", "[add 'z']"},
       {"op.out.users[0] is add(a, a)", "true"},
       {"op is not activation", "true"},
       {"op is conv(input, const)", "true"},
       {"op.weight is 0", "?"},
       {"[op.x.is_quantized, op.x.scales]", "[false, []]"}});
}

TEST(Expression, FaultsNameTheirPlace) {
  EXPECT_EQ(
      Evaluated("1 + 'a'"),
      "t.rules:5: in '1 + 'a'': cannot combine an integer and a string (rule 'r', at conv 'y')");
  EXPECT_THAT(Evaluated("let [a, b] = [1]; a"), HasSubstr("cannot unpack 1 values into 2 names"));
  EXPECT_THAT(Evaluated("op.x.strides"), HasSubstr("a tensor has no member 'strides'"));
  EXPECT_THAT(Evaluated("fold a = [] for i in range(99) do [a, a]"), HasSubstr("nest too deeply"));
  EXPECT_THAT(Evaluated("let xs = range(100000); [len(xs + xs) for x in xs for y in xs]"),
              HasSubstr("too many steps"));
}

}  // namespace
}  // namespace seamline
