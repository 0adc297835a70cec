#include <string>

#include "ir/formats/text/printer.h"
#include "ir/ops/op_view.h"
#include "ir/verifier.h"
#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using testing::HasSubstr;

Result<int> Rewrite(std::string_view rules, Module& module,
                    std::map<std::string, std::string> params = {}) {
  SL_ASSIGN(auto counts,
            ApplyRewrites(Rules(rules), {{"r"}, std::move(params)}, module, FunctionId(0)));
  SL_TRY(Verify(module));
  return counts["r"];
}

Module Chain() {
  return Ir(R"(func main(%x: fp16[4]) {
    %a: fp16[4] = mil.exp(%x)
    %b: fp16[4] = mil.tan(%a)
    %out: fp16[4] = mil.tan(%b)
    return %out })");
}

TEST(Rewrite, KeepsNamesAndProvenance) {
  Module module = Chain();
  EXPECT_EQ(
      Ok(Rewrite("rewrite r { match tan(x) into mil.real_div(mil.sin(x), mil.cos(x)) }", module)),
      2);
  EXPECT_EQ(OpTypes(module), "exp sin cos real_div sin cos real_div");
  EXPECT_EQ(module[module[OpNamed(module, "out")].origins[0]].type, "mil.tan");
}

TEST(Rewrite, RemovesWhatNothingReadsAndInheritsItsLayer) {
  Module module = Chain();
  EXPECT_EQ(Ok(Rewrite("rewrite r { match tan(exp(x)) let unused = mil.cos(x) into mil.sin(x) }",
                       module)),
            1);
  EXPECT_EQ(OpTypes(module), "sin tan");
  EXPECT_EQ(module[OpNamed(module, "b")].origins.size(), 2);
}

TEST(Rewrite, KeepsAMatchedOpThatOthersRead) {
  Module module = Chain();
  module[BlockId(0)].results.push_back(module[OpNamed(module, "a")].results[0]);
  Ok(Rewrite("rewrite r { match tan(exp(x)) into mil.sin(x) }", module));
  EXPECT_EQ(OpTypes(module), "exp sin tan");
}

TEST(Rewrite, CasesRunToAFixedPoint) {
  Module module = Chain();
  EXPECT_EQ(
      Ok(Rewrite("rewrite r { match sin(x) into x }  rewrite r { match tan(x) into mil.sin(x) }",
                 module)),
      4);
  EXPECT_EQ(OpTypes(module), "exp");
}

TEST(Rewrite, NumbersTakeTheTypeOfTheirOp) {
  Module module = Chain();
  Ok(Rewrite("rewrite r { match exp(x) into mil.softmax(mil.add(x, 1), axis: 0) }", module));
  const OpView softmax(module, OpNamed(module, "a"));
  EXPECT_EQ(softmax.InputType("axis").ToString(), "int32[]");
  EXPECT_EQ(OpView(module, module[softmax.Input("x")].producer).InputType("y").ToString(),
            "fp16[]");
}

TEST(Rewrite, FoldsAndTakesTheUsersParameters) {
  const std::string_view rule = R"(rewrite r {
    match exp(x)  param times = 1 "how often"
    into fold y = x for i in range(times) do mil.sin(y) })";
  Module module = Chain();
  Ok(Rewrite(rule, module, {{"times", "3"}}));
  EXPECT_EQ(OpTypes(module), "sin sin sin tan tan");
}

TEST(Rewrite, CopiesAnOpAndReplacesSeveralResults) {
  Module module = Ir(R"(func main(%x: fp16[4]) {
    %r: fp16[4] = mil.relu(%x)
    %a: fp16[2], %b: fp16[2] = mil.split(%r, num_splits: 2, axis: 0)
    return %b, %a })");
  Ok(Rewrite("rewrite r { match split(relu(x)) into [mil.relu(part) for part in copy(op, x: x)] }",
             module));
  EXPECT_EQ(OpTypes(module), "split relu relu");
  EXPECT_THAT(PrintTextIr(module, TextDetail::kBrief), HasSubstr("return %b, %a"));
}

TEST(Rewrite, FoldsOpsOnConstants) {
  const std::string_view rule = R"(rewrite r {
    match sub(x, w @ const)  into mil.add(x, folded(mil.mul(w, -1))) })";
  const auto rewritten_weight = [&](int64_t size, bool has_values) {
    Module module = Ir(fmt::format(R"(func main(%x: fp16[{0}]) {{
      const %w: fp16[{0}]
      %out: fp16[{0}] = mil.sub(%x, %w)
      return %out }})",
                                   size));
    Value& weight = module[OpView(module, OpId(0)).Input("y")];
    if (has_values) {
      weight.constant =
          std::make_shared<Tensor>(Tensor::FromDoubles(weight.type, std::vector<double>(size, 2)));
    }
    Ok(Rewrite(rule, module));
    EXPECT_EQ(OpTypes(module), "add");
    return *OpView(module, OpNamed(module, "out")).Constant("y");
  };
  EXPECT_THAT(Ok(rewritten_weight(2, true).Doubles()), testing::ElementsAre(-2, -2));
  const Tensor large = rewritten_weight(5000, true);
  EXPECT_FALSE(large.in_memory());
  EXPECT_EQ(Ok(large.Doubles()), std::vector<double>(5000, -2));
  EXPECT_FALSE(rewritten_weight(2, false).Doubles().ok());
}

TEST(Rewrite, DoesNotApplyOnUnknownsOrAnotherType) {
  Module module = Chain();
  EXPECT_EQ(Ok(Rewrite("rewrite r { match exp(x) into mil.add(x, x.value) }", module)), 0);
  EXPECT_EQ(Ok(Rewrite("rewrite r { match exp(x) into tensor(0, 'fp16', [5]) }", module)), 0);
  EXPECT_EQ(Ok(Rewrite("rewrite r { match exp(x) into mil.sin(op) }", module)), 0);
  EXPECT_EQ(OpTypes(module), "exp tan tan");
}

TEST(Rewrite, StopsWhenItMatchesItsOwnResult) {
  Module module = Chain();
  EXPECT_EQ(ErrorOf(Rewrite("rewrite r { match exp(x) into mil.exp(x) }", module)),
            "t.rules:3: rewrite 'r' does not come to an end; it may match its own result");
}

}  // namespace
}  // namespace seamline
