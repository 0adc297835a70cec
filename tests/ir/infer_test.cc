#include "ir/infer.h"

#include <random>

#include "ir/formats/npy/npy.h"
#include "ir/ops/work.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The type of %y.
std::string TypeOfY(std::string_view inputs, std::string_view body) {
  Module module = Ir(fmt::format("func main({}) {{ {} return %y }}", inputs, body));
  Ok(InferTypes(module, FunctionId(0)));
  return module[module[module[FunctionId(0)].body].results[0]].type.ToString();
}

TEST(Infer, FollowsComputedShapes) {
  EXPECT_EQ(TypeOfY("%x: fp16[2,10,8]", R"(
    %s = mil.shape(%x)
    %n = mil.gather(%s, 1)
    %f = mil.cast(%n, "fp16")
    %half = mil.mul(%f, fp16[](0.5))
    %m = mil.cast(%half, "int32")
    %to = mil.concat(values: %m, values: -1, axis: 0)
    %y = mil.reshape(%x, %to))"),
            "fp16[5,32]");
}

TEST(Infer, FollowsShapesThatArePartlyKnown) {
  EXPECT_EQ(TypeOfY("%x: fp16[?,10,8], %n: int32[1]", R"(
    %s = mil.shape(%x)
    %twice = mil.mul(%s, 2)
    %front = mil.slice_by_size(%twice, [0], [2])
    %to = mil.concat(values: %front, values: %n, values: [3], axis: 0)
    %y = mil.fill(%to))"),
            "fp32[?,20,?,3]");
}

TEST(Infer, TakesNothingFromArithmeticOnUnknownSizes) {
  // Both stand-ins for the unknown size would give 5 here, and 0 and 1 would both pick a 4.
  EXPECT_EQ(
      TypeOfY("%x: fp16[?,10]", "%s = mil.shape(%x) %m = mil.maximum(%s, 5) %y = mil.fill(%m)"),
      "fp32[?,10]");
  EXPECT_EQ(TypeOfY("%i: int32[1]", "%m = mil.gather([4, 4, 9], %i) %y = mil.fill(%m)"), "fp32[?]");
}

TEST(Infer, KeepsTheSizesThatALoopDoesNotChange) {
  EXPECT_EQ(TypeOfY("%x: fp16[1,4], %go: bool[]", R"(
    %same: fp16[?,?], %grown: fp16[?,?] = mil.while_loop(%x, %x) block(%a: fp16[?,?], %b: fp16[?,?]) {
      return %go
    } block(%c: fp16[?,?], %d: fp16[?,?]) {
      %e: fp16[?,?] = mil.relu(%c)
      %f: fp16[?,?] = mil.concat(values: %d, values: %e, axis: 0)
      return %e, %f
    }
    %y: fp16[*] = mil.matmul(%same, %grown, transpose_y: true))"),
            "fp16[1,?]");
}

TEST(Infer, KeepsWhatBothBranchesShare) {
  EXPECT_EQ(TypeOfY("%a: fp16[2,4], %b: fp16[3,4], %p: bool[]",
                    "%y = mil.cond(%p) block() { return %a } block() { return %b }"),
            "fp16[?,4]");
}

TEST(Infer, EndsOnLoopsNestedToAnyDepth) {
  std::string body = "%r0: fp16[?] = mil.concat(values: %v0, values: %x, axis: 0) return %r0";
  for (int i = 1; i < 40; ++i) {
    body = fmt::format(
        "%r{0}: fp16[?] = mil.while_loop(%x) block(%c{0}: fp16[?]) {{ return %go }} "
        "block(%v{1}: fp16[?]) {{ {2} }} return %r{0}",
        i, i - 1, body);
  }
  Module module = Ir("func main(%x: fp16[1], %go: bool[]) { " + body + " }");
  Ok(InferTypes(module, FunctionId(0)));
  EXPECT_EQ(module[module[OpNamed(module, "r0")].results[0]].type.ToString(), "fp16[?]");
}

TEST(Infer, TypesTheOpsOfOlderOpsetsAndCompressedWeights) {
  EXPECT_EQ(TypeOfY("%x: fp16[2,3,8,8], %roi: fp16[5,1,4,1,1]",
                    "%y = mil.crop_resize(%x, roi: %roi, target_height: 6)"),
            "fp16[5,2,3,6,1]");
  EXPECT_EQ(TypeOfY("%b: fp16[1,9,4], %s: fp16[1,9,3]",
                    "%a, %y, %c, %d = mil.non_maximum_suppression(%b, %s, 0.5, 0.1, 2)"),
            "fp16[1,2,3]");
  EXPECT_EQ(TypeOfY("",
                    "const %i: uint4[4,6] const %t: fp16[1,1,16,2]"
                    "%y = mil.constexpr_lut_to_dense(%i, %t, vector_axis: 0)"),
            "fp16[8,6]");
  EXPECT_EQ(TypeOfY("%x: fp16[2,3,4]", "%y = mil.reshape(%x, [1, 0, -1, 0])"), "fp16[1,2,3,4]");
}

TEST(Infer, NamesEachOpThatDoesNotFitAndCarriesOn) {
  Module module = Ir(R"(func main(%a: fp16[2,3], %b: fp16[4,5]) {
    %c: fp16[2,?] = mil.matmul(%a, %b)
    %d: fp16[7,7] = mil.relu(%b)
    %e: fp16[?,?] = mil.relu(%c)
    return %e })");
  const Inference inference = Infer(module, FunctionId(0));
  ASSERT_EQ(inference.errors.size(), 2U);
  EXPECT_EQ(inference.errors[0].message, "matmul 'c': the inner sizes differ: 3 and 4");
  EXPECT_EQ(inference.errors[1].message,
            "relu 'd': is declared as fp16[7,7], but its operands give fp16[4,5]");
  EXPECT_EQ(inference.refined, 1);
  EXPECT_EQ(inference.certain_error.value_or(Error{}).message, inference.errors[0].message);
}

TEST(Infer, ATileOfNoRepeatsAtRunTimeHasAnUnknownSize) {
  EXPECT_EQ(TypeOfY("%x: fp16[1,2,8], %n: int32[1]",
                    "%reps = mil.concat(%n, [3], [0], axis: 0)\n%y = mil.tile(%x, %reps)"),
            "fp16[?,6,?]");
}

TEST(Infer, AnErrorInABranchIsNotCertain) {
  Module module = Ir(R"(func main(%p: bool[], %a: fp16[2,3]) {
    %y: fp16[2,3] = mil.cond(%p) block() {
      %c: fp16[2,3] = mil.matmul(%a, %a)
      return %c
    } block() {
      return %a
    }
    return %y })");
  const Inference inference = Infer(module, FunctionId(0));
  EXPECT_EQ(inference.errors.size(), 1U);
  EXPECT_FALSE(inference.certain_error);
}

// Under the sanitizers, this also finds reads out of bounds and overflows.
TEST(Infer, GivesSoundTypesOrAnErrorForAnyOperands) {
  std::mt19937 random(7);
  const std::vector<int64_t> numbers = {0, 1, 1, 2, 2, 3, -1, -2, 5, INT64_MAX, INT64_MIN};
  const std::vector<std::string> words = {"custom", "same", "reflect", "fp16", "int32", "EXACT"};
  const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
  const auto operand = [&](Module& module, BlockId body) {
    Type type = Type::Scalar(pick(std::vector{DType::kInt64, DType::kFp32, DType::kBool}));
    for (size_t axis = random() % 3 * (random() % 3); axis > 0; --axis) {
      type.dims.push_back(static_cast<int64_t>(random() % 5));
    }
    const unsigned kind = random() % 8;
    if (kind == 0) return module.AddConstant("", ToTensor(pick(words)));
    if (kind == 1) return module.AddArgument(body, "", Type::Unranked(type.dtype));
    if (kind == 2) {
      for (int64_t& dim : type.dims) dim = pick(std::vector<int64_t>{dim, kUnknownDim, INT64_MAX});
      return module.AddArgument(body, "", type);
    }
    std::vector<int64_t> values(static_cast<size_t>(Product(type.dims)));
    for (int64_t& value : values) value = pick(numbers);
    return module.AddConstant("", Tensor::FromInts(type, values));
  };
  int evaluated = 0;
  for (const OpInfo& info : DialectOps("mil")) {
    for (int trial = 0; trial < 120; ++trial) {
      Module module;
      const BlockId body = module[module.AddFunction("main")].body;
      Op op = {.type = info.type};
      for (const Param& param : info.params) {
        if (random() % 4 == 0) continue;
        op.operands.push_back({param.name, operand(module, body)});
        if (param.variadic) op.operands.push_back({param.name, operand(module, body)});
      }
      const OpId id = module.AppendOp(body, std::move(op));
      const ValueId result = module.AddResult(id, "y", {});
      const Inference inference = Infer(module, FunctionId(0));
      for (const int64_t dim : module[result].type.dims)
        ASSERT_GE(dim, kUnknownDim) << info.type.str();
      ASSERT_GE(CountWork(OpView(module, id)).flops.value_or(0), 0) << info.type.str();
      evaluated += inference.values[result].contents != nullptr ? 1 : 0;
    }
  }
  EXPECT_GT(evaluated, 1000);
}

TEST(MilWork, CountsTwoPerMultiplyAdd) {
  const Module module = Ir(R"(func main(%x: fp16[1,8,10,10], %v: fp16[?,5]) {
    const %w: fp16[6,4,3,3]
    const %m: fp16[7,10]
    %conv = mil.conv(%x, %w, groups: 2)
    %linear = mil.linear(%x, %m)
    %unknown = mil.matmul(%v, %v, transpose_y: true)
    return %conv })");
  const auto flops = [&](const char* name) {
    return CountWork(OpView(module, OpNamed(module, name))).flops.optional();
  };
  EXPECT_EQ(flops("conv"), 2 * (6 * 8 * 8) * (4 * 3 * 3));
  EXPECT_EQ(flops("linear"), 2 * (8 * 10 * 7) * 10);
  EXPECT_EQ(flops("unknown"), std::nullopt);
}

std::string Npy(std::string_view header, std::string_view data) {
  return fmt::format("\x93NUMPY\x01{}{}{}{}{}", '\0', static_cast<char>(header.size()), '\0',
                     header, data);
}

TEST(Npy, ReadsEitherOrderOfAxesAndBytes) {
  const std::string data("\0\1\0\2\0\3\0\4\0\5\0\6", 12);
  const Tensor tensor =
      Ok(ParseNpy(Npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }", data)));
  EXPECT_EQ(tensor.type().ToString(), "int16[2,3]");
  EXPECT_THAT(Ok(tensor.Ints()), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST(Npy, SaysWhatIsWrong) {
  const std::string good = Npy("{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }", "ab");
  Ok(ParseNpy(good));
  for (size_t size = 0; size < good.size(); ++size)
    EXPECT_FALSE(ParseNpy(good.substr(0, size)).ok());
  EXPECT_THAT(ErrorOf(ParseNpy("PK\3\4")), HasSubstr(".npz"));
  EXPECT_THAT(ErrorOf(ParseNpy(Npy("{'descr': '|O', 'shape': (), }", ""))), HasSubstr("numbers"));
}

}  // namespace
}  // namespace seamline
