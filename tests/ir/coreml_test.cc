// MIL text, and what the Core ML importers and the writer do with damaged files.
#include <random>
#include <string>

#include "ir/formats/coreml/mil_text.h"
#include "ir/formats/coreml/package.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/ops/op_view.h"
#include "ir/support/files.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kProgram = R"mil(program(1.3)
[buildInfo = dict<string, string>({{"coremlc-version", "1.2"}})]
{
  func main<ios18>(tensor<fp16, [1, ?]> input, state<tensor<fp16, [1, 4]>> state)
      [FlexibleShapeInformation = tuple<tuple<string, dict<string, tensor<int32, [?]>>>,
          tuple<string, dict<string, list<tensor<int32, [2]>, ?>>>>(
          (("DefaultShapes", {{"input", [1, 8]}}), ("RangeDims", {{"input", [[1, 1], [2, -1]]}})))] {
    tensor<fp16, []> half = const()[val = tensor<fp16, []>(0x1p-1)];
    tensor<fp16, [3]> odd = const()[val = tensor<fp16, [3]>([-inf, nan, -0x1.8p+1])];
    tensor<fp16, [1, ?]> scaled = mul(y = half, x = input)[name = string("op \"1\"")];
    tensor<fp16, [1, 4]> a, tensor<fp16, [1, 4]> b =
        split(axis = int32(1), num_splits = int32(2), x = scaled);
    write_state(data = a, input = state);
    tensor<fp16, [4]> w = constexpr_cast()[output_dtype = string("fp16"), source_val =
        tensor<fp16, [4]>(BLOBFILE(path = string("@model_path/w.bin"), offset = uint64(64)))];
    tensor<fp16, [1, 4]> chosen = cond(pred = bool(true))
      () { tensor<fp16, [1, 4]> t = add(x = b, y = w); } -> (t)
      otherwise() { tensor<fp16, [1, 4]> t = relu(x = b); } -> (t);
    tensor_buffer<fp16, shape=[1, 8], strides=[32, 1]> output =
        concat<ios17>(axis = int32(1), values = (chosen, a))
        [Backends = list<string, 2>(["bnns", "ane"]), Runtime = dict<string, fp64>({{"ane", 1e-3}})];
  } -> (output);
})mil";

Result<Module> Parse(std::string_view text) { return coreml::ParseMilText(text, "model.mil"); }

std::string ErrorIn(std::string_view statements) {
  return ErrorOf(Parse(
      fmt::format("program(1.0) {{ func f<ios15>(fp32 x) {{\n{}\n}} -> (x); }}", statements)));
}

TEST(MilText, ConstantsAreValuesThatKeepTheirPositions) {
  const Module module = Ok(Parse(kProgram));
  const OpView mul(module, OpNamed(module, "scaled"));
  EXPECT_EQ(mul.Double("y"), 0.5);
  EXPECT_EQ(mul.op().operands.front().name, "x");
  const Layer& layer = module[mul.op().origins.front()];
  EXPECT_EQ(layer.index, 2);
  EXPECT_EQ(layer.name, "op \"1\"");
  EXPECT_EQ(module[module[OpNamed(module, "t")].origins.front()].path, "6/0");
  EXPECT_EQ(OpView(module, OpNamed(module, "w")).InputType("source_val").ToString(), "fp16[4]");
}

TEST(MilText, FlexibleShapesAndAttributesAreRead) {
  const Module module = Ok(Parse(kProgram));
  const FlexibleInput& input = module[FunctionId(0)].flexible_inputs.at(0);
  EXPECT_THAT(input.default_shape.value(), ElementsAre(1, 8));
  EXPECT_EQ(input.ranges.at(1).lower, 2);
  EXPECT_EQ(input.ranges.at(1).upper, kUnknownDim);
  EXPECT_EQ(module.attributes.String("buildInfo.coremlc-version"), "1.2");

  const OpView concat(module, OpNamed(module, "output"));
  EXPECT_EQ(concat.ResultType().ToString(), "fp16[1,8]");
  EXPECT_EQ(concat.Inputs("values").size(), 2U);
  EXPECT_EQ(concat.Double("Runtime.ane"), 1e-3);
  EXPECT_EQ(FormatAttribute(concat.Get("Backends").value()), R"(["bnns", "ane"])");
}

TEST(MilText, ErrorsSayWhereAndWhy) {
  EXPECT_THAT(ErrorIn("fp32 y = relu(x = z);"), HasSubstr("model.mil:2:19: 'z' is not defined"));
  EXPECT_THAT(ErrorIn("fp32 x = relu(x = x);"), HasSubstr("'x' is defined more than once"));
  EXPECT_THAT(ErrorIn("f(a = int8(200));"), HasSubstr("expected a value of type int8"));
  EXPECT_THAT(ErrorIn("f(a = tensor<fp32, [3]>([1]));"), HasSubstr("fp32[3] has 1 elements"));
  EXPECT_THAT(ErrorIn("f(a = fp32(" + std::string(100, '[')), HasSubstr("nests deeper than 32"));
  EXPECT_THAT(ErrorIn("f() () { fp32 t = g(); } -> (t); h(x = t);"),
              HasSubstr("'t' is not defined"));
  std::string nested;
  for (int i = 0; i < 100; ++i) nested += "f() () {";
  EXPECT_THAT(ErrorIn(nested), HasSubstr("blocks nest deeper than 64"));
}

TEST(MilText, EveryTruncationIsRefused) {
  for (size_t size = 0; size < kProgram.size(); ++size) {
    EXPECT_FALSE(Parse(kProgram.substr(0, size)).ok()) << size;
  }
}

TEST(MilText, WeightsOutsideTheModelAreNeverRead) {
  const Module module = Ok(Parse(R"mil(program(1.3) { func main<ios18>() {
    fp32 w = const()[val = fp32(BLOBFILE(path = string("@model_path/../w"), offset = uint64(0)))];
  } -> (w); })mil"));
  const ValueId weight = module[module[FunctionId(0)].body].results.at(0);
  EXPECT_THAT(ErrorOf(module[weight].constant->Bytes()), HasSubstr("leads outside the model"));
}

TEST(CoreMlModel, ADamagedFileIsRefusedOrSurvivesBeingWritten) {
  const TempDir folder;
  Ok(coreml::WritePackage(Ok(Parse(kProgram)), "",
                          Ok(Output::Folder(folder.Path("m.mlpackage"), {}))));
  const auto file = Ok(MappedFile::Open(Ok(coreml::RootModelPath(folder.Path("m.mlpackage")))));
  std::mt19937 random(1);
  int written = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes(file->bytes());
    char& byte = bytes[random() % bytes.size()];
    byte = static_cast<char>(byte ^ (1 << random() % 8));
    const std::string path = folder.Write("damaged.mlmodel", bytes);
    const Result<Module> module = LoadModel(path);
    if (!module.ok() ||
        !coreml::WritePackage(*module, path, Ok(Output::Folder(folder.Path("out.mlpackage"), {})))
             .ok()) {
      continue;
    }
    ++written;
    EXPECT_EQ(Ok(LoadModel(folder.Path("out.mlpackage"))).num_layers(), module->num_layers());
  }
  EXPECT_GT(written, 20);
  EXPECT_LT(written, 280);
}

}  // namespace
}  // namespace seamline
