// What each pass does to the graph. test_folding.py checks that the results stay the same.
#include "passes/transforms/canonicalise.h"

#include "ir/verifier.h"
#include "passes/transforms/transforms.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Module After(Transform pass, std::string_view text, const PlanOptions& options = {}) {
  Module module = Ir(text);
  Ok(pass(module, FunctionId(0), options));
  Ok(Verify(module));
  return module;
}

const Value& Output(const Module& module) {
  return module[module[module[FunctionId(0)].body].results[0]];
}

// The output's type once `shapes` are bound, or the error.
std::string Bound(std::string_view text, std::map<std::string, Dims> shapes) {
  Module module = Ir(text);
  const Result<int> bound = BindShapes(module, FunctionId(0), {.shapes = std::move(shapes)});
  return bound.ok() ? Output(module).type.ToString() : ErrorOf(bound);
}

TEST(BindShapes, TakesTheGivenShapeOrTheDefault) {
  constexpr std::string_view kModel = R"(func main(%ids: fp16[1,?]) {
    flexible %ids default [1, 8] range 1 1 range 2 64
    %y = mil.tile(%ids, [3, 2])
    return %y })";
  EXPECT_EQ(Bound(kModel, {}), "fp16[3,16]");
  EXPECT_EQ(Bound(kModel, {{"ids", {1, 64}}}), "fp16[3,128]");
  EXPECT_EQ(Bound(kModel, {{"ids", {1, 65}}}), "--shape ids=1x65: axis 1 must be from 2 to 64");
  EXPECT_EQ(Bound(kModel, {{"ids", {2, 8}}}), "--shape ids=2x8: axis 0 must be 1");
  EXPECT_EQ(Bound(kModel, {{"ids", {8}}}), "--shape ids=8: the input has rank 2");
  EXPECT_EQ(Bound(kModel, {{"mask", {8}}}), "--shape: there is no input 'mask'; the model has ids");
  EXPECT_EQ(After(BindShapes, kModel)[FunctionId(0)].flexible_inputs.size(), 1U);
}

TEST(BindShapes, KeepsEnumeratedShapesTogether) {
  constexpr std::string_view kModel = R"(func main(%a: fp16[?], %b: fp16[?]) {
    flexible %a default [1] shape [1] shape [2]
    flexible %b default [10] shape [10] shape [20]
    %y = mil.concat(values: %a, values: %b, axis: 0)
    return %y })";
  EXPECT_EQ(Bound(kModel, {}), "fp16[11]");
  EXPECT_EQ(Bound(kModel, {{"b", {20}}}), "fp16[22]");
  EXPECT_EQ(Bound(kModel, {{"a", {3}}}), "--shape a=3: the model allows only 1, 2");
  EXPECT_THAT(Bound(kModel, {{"a", {1}}, {"b", {20}}}), HasSubstr("with the other shapes given"));
}

TEST(BindShapes, GivesASymbolOneSizeAndLeavesTheRestUnknown) {
  constexpr std::string_view kModel = R"(func main(%a: fp16[?,4], %b: fp16[?,?]) {
    flexible %a symbol "n" symbol ""
    flexible %b symbol "n" symbol "m"
    %y = mil.relu(%b)
    return %y })";
  EXPECT_EQ(Bound(kModel, {}), "fp16[?,?]");
  EXPECT_EQ(Bound(kModel, {{"a", {7, 4}}}), "fp16[7,?]");
  EXPECT_THAT(Bound(kModel, {{"a", {7, 4}}, {"b", {6, 1}}}),
              HasSubstr("'n' cannot be both 7 and 6"));
  EXPECT_THAT(Bound(kModel, {{"a", {7, 5}}}), HasSubstr("declared as fp16[?,4]"));
}

TEST(BindShapes, RetypesAModelThatWasTypedAtItsDefault) {
  EXPECT_EQ(Bound("func main(%x: fp16[8]) { flexible %x default [8] range 1 -1"
                  "  %y: fp16[8] = mil.relu(%x) return %y }",
                  {{"x", {30}}}),
            "fp16[30]");
}

TEST(BindShapes, StillPlansAModelThatDoesNotFit) {
  const Plan plan = PlanOnBare(Ir(R"(func main(%x: fp16[?]) {
    flexible %x default [7]
    %y: fp16[2,?] = mil.reshape(%x, [2, -1])
    return %y })"));
  EXPECT_THAT(plan.notes, ::testing::Contains(HasSubstr("reshape 'y': cannot reshape 7 to 2x?")));
}

TEST(FoldConstants, LeavesEffectsAndHugeResults) {
  const Module module = After(FoldConstants, R"(func main(%x: fp32[2,3]) {
    %s = mil.shape(%x)
    %noise = mil.random_normal(%s)
    %huge = mil.fill([4096, 4096])
    %zero = mil.floor_div(1, 0)
    %n = mil.reduce_prod(%s)
    return %n })");
  EXPECT_EQ(OpTypes(module), "random_normal fill floor_div");
  EXPECT_EQ(Output(module).name, "n");
  EXPECT_THAT(Ok(Output(module).constant->Ints()), ElementsAre(6));
}

TEST(FoldConstants, LeavesAnOpWhoseDeclaredTypeIsWrong) {
  const Module module = After(FoldConstants, R"(func main() {
    const %m: fp32[1,2] = [1.0, 2.0]
    %y: fp32[9,9] = mil.matmul(%m, %m, transpose_y: true)
    %none: fp32[0,2000000000] = mil.slice_by_size(%m, [0, 0], [0, 2000000000])
    return %y })");
  EXPECT_EQ(OpTypes(module), "matmul slice_by_size");
}

TEST(Folding, SaysWhenWeightsAreMissing) {
  constexpr std::string_view kModel = R"(func main(%x: fp32[1,2,4,4]) {
    const %w: fp32[2,2,1,1]
    %flat = mil.reshape(%w, [4])
    %t = mil.transpose(%w, [1, 0, 2, 3])
    %c = mil.conv(%x, %w)
    %y = mil.mul(%c, 2.0)
    return %y })";
  const Module folded = After(FoldConstants, kModel);
  EXPECT_EQ(OpTypes(folded), "transpose conv mul");
  EXPECT_THAT(folded.notes,
              ElementsAre("fold-constants needs weights, and left 1 op unchanged, from "
                          "transpose 't' on: the weights are missing"));
  EXPECT_THAT(After(FoldScaleAxis, kModel).notes, ElementsAre(HasSubstr("from conv 'c' on")));
}

std::string AfterScaling(std::string_view tail) {
  return OpTypes(After(FoldScaleAxis, fmt::format(R"(func main(%x: fp16[1,2,2,2]) {{
    const %w: fp16[2,2,1,1] = [1.0, 2.0, 3.0, 400.0]
    %c = mil.conv(%x, %w)
    {} }})",
                                                  tail)));
}

TEST(FoldScaleAxis, FoldsOnlyWhatKeepsResults) {
  EXPECT_EQ(AfterScaling("%y = mil.mul(fp16[2,1,1]([2.0, 3.0]), %c) return %y"), "conv");
  EXPECT_EQ(AfterScaling("%y = mil.mul(%c, fp16[2]([2.0, 3.0])) return %y"), "conv mul");
  EXPECT_EQ(AfterScaling("%y = mil.mul(%c, fp16[](2.0)) return %y, %c"), "conv mul");
  EXPECT_EQ(AfterScaling("%y = mil.real_div(fp16[](2.0), %c) return %y"), "conv real_div");
  EXPECT_EQ(AfterScaling("%y = mil.mul(%c, fp16[](1000.0)) return %y"), "conv mul");  // overflows
  EXPECT_EQ(AfterScaling("%y = mil.add(%c, fp16[](1.0)) return %y"), "conv add");
  EXPECT_EQ(AfterScaling("%r = mil.relu(%c) %y = mil.mul(%r, fp16[](2.0)) return %y"), "conv relu");
  EXPECT_EQ(AfterScaling("%r = mil.relu(%c) %y = mil.mul(%r, fp16[](-2.0)) return %y"),
            "conv relu mul");
}

TEST(DynamicToStatic, WritesInWhatIsKnownOfAShape) {
  Module module = After(DynamicToStatic, R"(func main(%x: fp16[?,12,64]) {
    %s = mil.shape(%x)
    %n = mil.gather(%s, 0)
    %h = mil.gather(%s, 1)
    %width = mil.mul(%h, 64)
    %to = mil.concat(values: %n, values: %width, axis: 0)
    %y = mil.reshape(%x, %to)
    return %y })");
  Ok(RemoveDeadCode(module, FunctionId(0), {}));
  EXPECT_EQ(OpTypes(module), "reshape");
  EXPECT_EQ(OpView(module, OpNamed(module, "y")).Ints("shape"), (std::vector<int64_t>{-1, 768}));
}

TEST(AlterLayout, CancelsTransposesAcrossElementwiseOps) {
  const Module module = After(AlterLayout, R"(func main(%x: fp32[1,3,4,5]) {
    const %bias: fp32[3]
    %t = mil.transpose(%x, [0, 2, 3, 1])
    %a = mil.add(%t, %bias)
    %r = mil.relu(%a)
    %j = mil.concat(values: %r, values: %t, axis: -1)
    %back = mil.transpose(%j, [0, 3, 1, 2])
    %y = mil.max_pool(%back, [2, 2])
    return %y })");
  EXPECT_EQ(OpTypes(module), "add relu concat max_pool");
  EXPECT_THAT(module.notes, IsEmpty());
}

TEST(AlterLayout, LeavesWhatWouldNotPay) {
  EXPECT_EQ(OpTypes(After(AlterLayout, R"(func main(%x: fp32[2,3]) {
    %t = mil.transpose(%x, [1, 0])
    %a = mil.relu(%t)
    %b = mil.tanh(%t)
    return %a, %b })")),
            "transpose relu tanh");
}

TEST(DeadCode, KeepsWritesAndWhatBlocksCapture) {
  const Module module =
      After(RemoveDeadCode, R"(func main(%x: fp16[4], %s: state<fp16[4]>, %p: bool[]) {
    %unread = mil.read_state(%s)
    %dead = mil.relu(%unread)
    %captured = mil.tanh(%x)
    %unused = mil.cond(%p) block() {
      %also_dead = mil.exp(%x)
      mil.write_state(%s, %captured)
      return %x
    } block() { return %x }
    return %x })");
  EXPECT_EQ(OpTypes(module), "tanh cond write_state");
}

}  // namespace
}  // namespace seamline
