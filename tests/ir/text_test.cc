#include "ir/formats/text/parser.h"
#include "ir/formats/text/printer.h"
#include "ir/ops/op_view.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using ::testing::HasSubstr;

void ExpectRoundTrip(std::string_view text) { EXPECT_EQ(PrintTextIr(Ir(text)), text); }

std::string ParseError(std::string_view text) { return ErrorOf(ParseTextIr(text, "m.slir")); }

TEST(TextIr, RoundTripsEveryConstruct) {
  ExpectRoundTrip(R"(seamline-ir 1
format "mlprogram"
default second
@version: 9
note "weights are missing"

func main(%x: fp16[1,?], %s: state<fp16[4]>, %l: list<fp32[*]>, %d: opaque) {
  @opset: "ios18"
  flexible %x default [1, 8] range 1 1 range 1 -1 shape [1, 8] shape [1, 16] symbol "" symbol "n"
  const %w: int8[4,4] quant [0.5, 0.25] [0, -1] axis 1
  const %b: fp16[3] = [1.0, -inf, 6.103515625e-05]
  %a: fp16[1,?], %"odd \"name\"\x0a": int32[] = t.two(x: %x, w: %w, b: %b, axis: -1, eps: fp16[](0.5), @mode: "same") at 7 name "op_1"
  t.write(state: %s, flags: bool[2]([1, 0]))
  %r: fp16[1,?] = t.loop(x: %a) block(%i: int32[]) {
    %a~2: fp16[1,?] = t.step(x: %a, i: %i)
    return %a~2
  } block(%i~2: int32[]) {
    return
  }
  return %r, %a
}

func second(%x: fp32[]) {
  return %x
}
)");
}

TEST(TextIr, RoundTripsProvenance) {
  ExpectRoundTrip(R"(seamline-ir 1
format "onnx"
layers {
  0: t.conv "c" in main at 2
  1: t.norm "y" in main path "1/0" at 5 name "bn"
  2: t.shape "folded" in main at 6
}

func main(%x: fp32[4]) {
  %y: fp32[4] = t.conv(x: %x) from [0, 1]
  return %y
}
)");
}

TEST(TextIr, KeepsLargeConstantsOnlyInFull) {
  std::string values = "0";
  for (int i = 1; i < 100; ++i) values += ", " + std::to_string(i % 8);
  const Module module = Ir("func main() { const %w: uint3[100] = [" + values + "] return %w }");
  const Module again = Ir(PrintTextIr(module));
  const ValueId result = again[again[FunctionId(0)].body].results[0];
  EXPECT_EQ(Ok(again[result].constant->Ints())[99], 3);
  EXPECT_THAT(PrintTextIr(module, TextDetail::kNoWeights), HasSubstr("const %w: uint3[100]\n"));
}

TEST(TextIr, NumbersNestedOpsByPath) {
  const Module module = Ir(R"(func main(%x: fp32[1]) {
    %s: fp32[1] = core.stage(%x) block(%in: fp32[1]) {
      %a: fp32[1] = t.first(%in)
      %b: fp32[1] = t.cond(%a) block() { return %a } block() { %c: fp32[1] = t.f(%a) return %c }
      return %b
    }
    return %s })");
  EXPECT_EQ(module.num_layers(), 3U);
  EXPECT_EQ(module[module[OpNamed(module, "b")].origins[0]].path.str(), "0");
  EXPECT_EQ(module[module[OpNamed(module, "c")].origins[0]].path.str(), "0/1/1");
}

TEST(TextIr, PointsAtErrors) {
  EXPECT_EQ(ParseError("func main(%x: fp32[1]) {\n  %y = t.f(%z)\n  return %y }"),
            "m.slir:2:12: 'z' is not defined\n    %y = t.f(%z)\n             ^");
  EXPECT_THAT(ParseError("seamline-ir 2"), HasSubstr("version 2"));
  EXPECT_THAT(ParseError("func f(%x: fp32[1], %x: fp32[1]) { return }"),
              HasSubstr("already defined"));
  EXPECT_THAT(ParseError("func f() { const %c: fp32[3] = [1, 2] return }"),
              HasSubstr("do not make"));
  EXPECT_THAT(ParseError("func f() { %y = relu() return }"), HasSubstr("with its dialect"));
  EXPECT_THAT(ParseError("func f() { t.if() block() { %a = t.f() return } return %a }"),
              HasSubstr("'a' is not defined"));
  EXPECT_THAT(ParseError("func f() { return } func f() { return }"), HasSubstr("two functions"));
  EXPECT_THAT(ParseError("func f() { core.call(@callee: \"g\") return }"),
              HasSubstr("does not exist"));
}

TEST(TextIr, RefusesCallsThatCannotBeInlined) {
  const auto error_of = [](const std::string& call) {
    return ParseError("func f() { " + call + " return } func g(%x: fp16[1]) { return }");
  };
  EXPECT_THAT(error_of(R"(core.call(callee: "g"))"), HasSubstr("needs the attribute @callee"));
  EXPECT_THAT(error_of("core.call(@callee: 1)"), HasSubstr("needs the attribute @callee"));
  EXPECT_THAT(error_of(R"(core.call(@callee: "g"))"), HasSubstr("takes 1 values"));
  EXPECT_THAT(error_of(R"(core.call(1, @callee: "g") block() { return })"),
              HasSubstr("cannot have blocks"));
}

TEST(TextIr, RefusesEveryTruncation) {
  const std::string text =
      R"(func f(%x: fp32[1]) { const %c: int8[2] = hex "0102" %y = t.f(%x, k: ["a"]) block() { return } return %y })";
  Ok(ParseTextIr(text, "m.slir"));
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(ParseTextIr(text.substr(0, size), "m.slir").ok()) << size;
  }
}

TEST(TextIr, RefusesEndlessNesting) {
  std::string text = "func f() { ";
  for (int i = 0; i < 100000; ++i) text += "t.if() block() { ";
  EXPECT_THAT(ParseError(text), HasSubstr("nest deeper than 64"));
}

}  // namespace
}  // namespace seamline
