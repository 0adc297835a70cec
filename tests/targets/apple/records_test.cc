// Each format's sample here is our own, and tells of the same run: a conv on the ANE, then an acos
// on the CPU.
#include <string>

#include "ir/support/strings.h"
#include "passes/target/record.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/units.h"
#include "targets/registry.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Sample {
  const char* format;
  const char* ops;  // as Summary gives them
  const char* text;
};

constexpr const char* kNamed = "conv c ane ca 0.75, acos y cpu c 0.25";

constexpr Sample kSamples[] = {
    {"capture", kNamed, R"({"schema": 1, "chip": "m4", "ops": [
{"function": "main", "op": "ios18.conv", "output": "c", "preferred": "ane", "supported": ["cpu", "ane"], "cost": 0.75},
{"function": "main", "op": "ios18.acos", "output": "y", "preferred": "cpu", "supported": ["cpu"], "cost": 0.25}]})"},
    {"placement-report", "conv  ane ca 0.75, acos  cpu c 0.25",
     R"({"compute_units": "CPU_AND_NE", "ops_by_device": {"ane": 1, "cpu": 1, "other": 0}, "ops": [
{"op": "ios18.conv", "device": "ane", "cost": 0.75, "supported": ["ane", "cpu"]},
{"op": "ios18.acos", "device": "cpu", "cost": 0.25, "supported": ["cpu"]}]})"},
    {"json", kNamed, R"({"compute_plan": {"operations": [
{"operator_name": "const", "preferred_device": "unknown"},
{"operator_name": "conv", "outputs": ["c"], "preferred_device": "MLNeuralEngineComputeDevice", "supported_devices": ["MLCPUComputeDevice", "neuralEngine"], "estimated_cost_weight": 75},
{"operator_name": "acos", "outputs": ["y"], "preferred_device": "CPU", "supported_devices": ["CPU"], "estimated_cost_weight": 25}]}})"},
    {"json", "conv c ane  ?, acos y cpu  ?", R"({"op": "conv", "output": "c", "device": "ANE"}
{"op": "acos", "output": "y", "device": "CPU"})"},
    {"coremlprofiler", kNamed, R"([
{"op_number": 1, "operator_id": "c", "operatorName": "conv", "cost": 0.75, "preferred_device": "ANE", "supported_devices": "CPU, ANE"},
{"op_number": 2, "operator_id": "y", "operatorName": "acos", "cost": 0.25, "preferred_device": "CPU", "supported_devices": "CPU"}])"},
    {"coremlprofiler", kNamed, R"({"main": {"inputs": [], "block": {"operations": [
{"operatorName": "conv", "outputs": [{"name": "c"}], "cost": 0.75, "preferred_device": "ANE", "supported_devices": "CPU, ANE",
 "blocks": [{"operations": [{"operatorName": "acos", "outputs": [{"name": "y"}], "cost": 0.25, "preferred_device": "CPU", "supported_devices": "CPU"}]}]}]}}})"},
    {"argmaxtools", "conv_transpose  ane ca 0.75, acos  cpu c 0.25", R"({
"10_ios16.acos_x": {"dispatch": "CPU", "supported": ["CPU"], "cost": 25},
"9_ios16.conv_transpose_weight_x": {"dispatch": "ANE", "supported": ["CPU", "ANE"], "cost": 75}})"},
    {"xcode", "conv c ane a ?, acos y cpu  ?", R"({"computeUnit": 3,
"deviceInfo": {"modelName": "iPhone 15 Pro", "serialNumber": "SECRET", "displayName": "SECRET"},
"deviceResults": {"predict": {"samples": [0.004, 0.001, 0.002]},
"modelStructure": {"program": {"_0": {"functions": {"main": {"block": {"operations": [
{"operatorName": "const", "outputs": [{"name": "w"}]},
{"operatorName": "conv", "outputs": [{"name": "c"}], "deviceUsage": {"preferred": {"deviceType": {"neuralEngine": {}}}, "supported": [{"deviceType": {"neuralEngine": {}}}]}},
{"operatorName": "acos", "outputs": [{"name": "y"}], "deviceUsage": {"preferred": {"deviceType": {"cpu": {}}}}}]}}}}}}}})"},
    {"coreml-cli", " y cpu  ? No acos, sorry", R"({"hardware": {"chip": "Apple M2 Max"},
"models": [{"fallback": {"total_ops": 2, "ane_ops": 1, "gpu_ops": 0, "cpu_ops": 1,
"reasons": [{"reason": "No acos, sorry", "ops": ["y"]}]}}]})"},
    {"coreml-profiling", "conv  ane  0.75, acos  cpu  0.25", R"(
10:00 p[1:2] operation ios17.conv, device <MLNeuralEngineComputeDevice: 0x1>, cost 75.0000%
10:00 p[1:2] operation ios17.acos, device <MLCPUComputeDevice: 0x2>, cost 25.0000%)"},
    {"onnxruntime-log", "conv  ane  0.75, acos  cpu  0.25", R"(
10:00 p[1:2] Operation: conv, Device Usage: <MLNeuralEngineComputeDevice: 0x1>, Estimated Cost: 0.75
10:00 p[1:2] Operation: acos, Device Usage: <MLCPUComputeDevice: 0x2>, Estimated Cost: 0.25)"},
    {"segmentation-csv", "conv  ane ca 0.75, acos  cpu c 0.25 No acos, sorry",
     R"(DebugName, OpType, SelectedBackend, backend_0, backend_1, backend_2, backend_3, est_time_0, est_time_1, est_time_2, est_time_3, invalid_0, invalid_1, invalid_2, invalid_3
acos:10:12, acos, "bnns", , bnns, , , , 1, , , No acos, sorry, , , 
conv:9:12, conv, "ane", ane, bnns, , , 3, 9, , , , , , )"},
    {"segmentation-log", "conv c ane ca 0.75, acos y cpu c 0.25 No \"acos\"", R"(
10:00 p[1:2] at /H14G.bundle/analytics.mil:10:12, {
    BackendSupport =     {
        "classic_cpu" = 1;
    };
    DebugName = "acos:10:12";
    EstimatedRunTime =     {
        "classic_cpu" = 1;
    };
    OpPath =     (
                {
            Name = main;
        },
                {
            Output = "y_4D454D5F4F5054";
        }
    );
    OpType = acos;
    SelectedBackend = "\"classic_cpu\"";
    ValidationMessages =     {
        ane = "No \"acos\"";
    };
}
10:00 p[1:2] at /H14G.bundle/analytics.mil:9:12, {
    BackendSupport =     {
        ane = 1;
        bnns = 1;
    };
    DebugName = "conv:9:12";
    EstimatedRunTime =     {
        ane = "3";
    };
    OpPath =     (
                {
            Name = main;
            Output = c;
        }
    );
    OpType = conv;
    SelectedBackend = "\"ane\"";
})"},
    {"analytics", "relu c ane ca 0.75, acos y cpu c 0.25 No \"acos\"", R"(program(1.3)
{
  func main<ios18>(tensor<fp16, [4]> x) [Launch_ane_ms = fp64(0x1p-3), Launch_classic_cpu_ms = fp64(0x0p+0)] {
    tensor<fp16, [4]> c = relu(x = x)[BackendSupport = list<string, 3>(["unsupported", "bnns", "ane"]), EstimatedRuntime = dict<string, fp64>({{"ane", 3}, {"bnns", 9}}), SelectedBackend = string("ane")];
    tensor<fp16, [4]> y_4D454D5F4F5054 = acos(x = c)[BackendSupport = list<string, 3>(["unsupported", "bnns", "unsupported"]), EstimatedRuntime = dict<string, fp64>({{"bnns", 1}}), SelectedBackend = string("bnns"), ValidationMessage = dict<string, string>({{"ane", "No \"acos\""}})];
    tensor_buffer<fp16, shape=[4], strides=[1], interleave_factors=[1]> y = tensor_to_tensor_buffer<ios17>(input = y_4D454D5F4F5054)[SelectedBackend = string("bnns")];
  } -> (y);
})"},
};

Result<Record> Read(std::string_view text) { return ReadRecord(TempDir().Write("record", text)); }

std::string Summary(const Record& record) {
  std::vector<std::string> ops;
  for (const RecordedOp& op : record.ops) {
    std::string supported;
    for (const Device device : op.supported.value_or(DeviceSet())) {
      supported += DeviceName(device)[0];
    }
    ops.push_back(fmt::format("{} {} {} {} {}", op.type.substr(op.type.rfind('.') + 1), op.output,
                              DeviceName(op.device.value()), supported,
                              op.cost ? FormatExactDouble(*op.cost) : "?"));
    for (const RecordedBackend& backend : op.backends) {
      if (!backend.message.empty()) ops.back() += " " + backend.message;
    }
  }
  return Join(ops, ", ");
}

Record SampleRecord(std::string_view format) {
  for (const Sample& sample : kSamples) {
    if (sample.format == format) return Ok(Read(sample.text));
  }
  return {};
}

TEST(Records, ReadsEveryFormatByContent) {
  for (const Sample& sample : kSamples) {
    const Record record = Ok(Read(sample.text));
    EXPECT_EQ(record.format, sample.format);
    EXPECT_EQ(Summary(record), sample.ops) << sample.format;
  }
}

TEST(Records, ReadsWhatWindowsAndShellsSave) {
  for (const Sample& sample : kSamples) {
    std::string utf16 = "\xff\xfe";
    for (const char c : std::string_view(sample.text)) {
      utf16 += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
    }
    const std::string text = sample.text;
    const std::string noisy = "[W:1] Torch 9 is untested\n{'a': 1}\n" + text + "\ndone\n";
    EXPECT_EQ(Summary(Ok(Read(utf16))), sample.ops) << sample.format;
    EXPECT_EQ(Summary(Ok(Read("\xef\xbb\xbf" + text))), sample.ops) << sample.format;
    if (!text.starts_with("program")) {
      EXPECT_EQ(Summary(Ok(Read(noisy))), sample.ops) << sample.format;
    }
  }
}

TEST(Records, ReadsALogCopiedFromAWebPage) {
  EXPECT_EQ(Summary(Ok(Read("operation\u00a0mul,\u00a0device <MLCPUComputeDevice>, cost 100%"))),
            "mul  cpu  1.0");
}

TEST(Records, ReadsHowTheRunWasMade) {
  const Record xcode = SampleRecord("xcode");
  EXPECT_EQ(xcode.chip, "iphone15-pro");
  EXPECT_EQ(xcode.units, "cpu-and-ne");
  EXPECT_EQ(xcode.ops.at(0).function, "main");
  EXPECT_EQ(xcode.predict.value().median_ms, 2);
  EXPECT_EQ(SampleRecord("coreml-cli").chip, "m2-max");
  EXPECT_EQ(SampleRecord("coreml-cli").rest, apple::kNeuralEngine);
  EXPECT_EQ(SampleRecord("segmentation-log").chip, "m2");
  EXPECT_EQ(SampleRecord("analytics").units, "cpu-and-ne");
  EXPECT_EQ(SampleRecord("argmaxtools").ops.at(0).index, 9);
  EXPECT_EQ(SampleRecord("placement-report").totals.size(), 2);
}

TEST(Records, NeverQuotesADevicesIdentity) {
  for (const char* text : {R"({"deviceInfo": {"serialNumber": "SECRET)",
                           R"({"deviceInfo": {"displayName": "SECRET" "x"}})"}) {
    EXPECT_THAT(ErrorOf(Read(text)), testing::AllOf(HasSubstr("JSON"), Not(HasSubstr("SECRET"))));
  }
}

TEST(Records, NamesWhatIsWrong) {
  const auto error = [](std::string_view text) { return ErrorOf(Read(text)); };
  EXPECT_THAT(error(""), HasSubstr("empty"));
  EXPECT_THAT(error("hello"), HasSubstr("not a recorded placement"));
  EXPECT_THAT(error(R"({"ops": [{"op": "a", "dev)"), HasSubstr("truncated"));
  EXPECT_THAT(error("note\n{\"ops\": x}"), HasSubstr("line 2, column 9"));
  EXPECT_THAT(error(R"([{"op": "a", "device": "ＣＰＵ"}])"), HasSubstr("is not a device"));
  EXPECT_THAT(error(R"({"a": 1})"), HasSubstr("no list of ops"));
  EXPECT_THAT(error(R"({"schema": 2, "ops": []})"), HasSubstr("schema 2"));
  EXPECT_THAT(error(R"([{"op": "a", "device": "tpu"}])"),
              HasSubstr("op 1: \"tpu\" is not a device"));
  EXPECT_THAT(error(R"([{"op": "a", "device": "cpu", "cost": -1}])"), HasSubstr("its cost"));
  EXPECT_THAT(
      error(R"({"a": [{"op": "a", "device": "cpu"}], "b": [{"op": "a", "device": "ane"}]})"),
      HasSubstr("several lists"));
  EXPECT_THAT(error("{\"a\":" + std::string(100000, '[') + std::string(100000, ']') + "}"),
              HasSubstr("no list of ops"));
}

TEST(Records, SurvivesEveryTruncation) {
  for (const Sample& sample : kSamples) {
    const std::string_view text = sample.text;
    for (size_t size = 1; size < text.size(); size += 7) {
      const RecordSource source{"r", text.substr(0, size), text.substr(0, size)};
      for (const RecordReader& reader : apple::RecordReaders()) {
        const auto read = reader.read(source);
        EXPECT_TRUE(!read.ok() || !*read || (*read)->ops.size() <= 2);
      }
    }
  }
}

}  // namespace
}  // namespace seamline
