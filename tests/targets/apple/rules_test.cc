#include <string>
#include <vector>

#include "ir/ops/op_info.h"
#include "ir/uses.h"
#include "patterns/rules.h"
#include "targets/apple/chips.h"
#include "targets/apple/os.h"
#include "tests/targets/apple/apple_testing.h"

namespace seamline::apple {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// "ok", "unknown", or the rule that refuses the op, with what it found and its limit.
std::string Say(const Module& module, const Target& target = *Apple(), std::string_view op = "y",
                const std::string& device = "ane") {
  const Uses uses(module);
  SupportChecker checker(target.rules(), {{device, device}}, module, uses);
  Refusal why;
  const Verdict verdict = checker.Check(OpNamed(module, op), 0, &why);
  Ok(checker.status());
  if (verdict != Verdict::kRefused) return verdict == Verdict::kUnknown ? "unknown" : "ok";
  EXPECT_FALSE(why.source.empty()) << why.rule;
  return why.limit.empty() ? why.rule : fmt::format("{}: {} > {}", why.rule, why.found, why.limit);
}

std::vector<std::string> Hazards(const Module& module) {
  std::vector<std::string> names;
  const Uses uses(module);
  for (const Finding& finding :
       Ok(FindFindings(Apple()->rules(), module, uses, {OpNamed(module, "y")}))) {
    names.push_back(finding.about.rule);
  }
  return names;
}

TEST(AppleRules, KnowEveryMilOpOnTheGpuAndTheAne) {
  const auto target = Apple();
  for (const OpInfo& info : DialectOps("mil")) {
    if (info.kind == OpKind::kWeight) continue;
    const Module module = Model("", fmt::format("%y: fp16[1,4] = {}()", info.type.str()));
    EXPECT_NE(Say(module, *target), "unknown") << info.type.str();
    EXPECT_NE(Say(module, *target, "y", "gpu"), "unknown") << info.type.str();
  }
  EXPECT_EQ(Say(Unary("from_the_future", "fp16[4]")), "unknown");
  EXPECT_EQ(Say(Unary("relu", "fp16[4]"), *Apple("unknown-chip")), "unknown");
}

TEST(AppleRules, LimitKernelsByChipAndStride) {
  const auto conv = [](std::string_view kernel, std::string_view more = {}) {
    return Conv("1,8,64,64", fmt::format("8,8,{}", kernel), "1,8,4,4", more);
  };
  EXPECT_EQ(Say(conv("1,15")), "ok");
  EXPECT_EQ(Say(conv("1,16")), "conv_kernel_width: 16 > 15");
  EXPECT_EQ(Say(conv("1,15"), *Apple("m1")), "conv_kernel_width: 15 > 13");
  EXPECT_EQ(Say(conv("31,1")), "ok");
  EXPECT_EQ(Say(conv("32,1")), "conv_kernel_height: 32 > 31");
  EXPECT_EQ(Say(conv("32,32", ", strides: [32, 32]")), "ok");
  EXPECT_EQ(Say(conv("14,14", ", strides: [14, 14]"), *Apple("m1")), "conv_kernel_width: 14 > 13");
  EXPECT_EQ(Say(conv("16,16")), "ok");
  EXPECT_EQ(Say(conv("17,17")), "conv_kernel_width: 17 > 15");
  EXPECT_THAT(Hazards(conv("16,16")), ElementsAre("conv_16x16_compile"));
  EXPECT_THAT(Hazards(conv("16,16", ", strides: [16, 16]")), IsEmpty());
}

TEST(AppleRules, LimitSizesByOp) {
  EXPECT_EQ(Say(Unary("relu", "fp16[1,1,1,65536]")), "ok");
  EXPECT_EQ(Say(Unary("relu", "fp16[1,1,1,65537]")), "dimension: 65537 > 65536");
  EXPECT_EQ(Say(Unary("squeeze", "fp16[480000]")), "ok");
  EXPECT_EQ(Say(Unary("relu", "fp16[1,1,1,1,1,2]")), "rank: 6 > 5");
  EXPECT_EQ(Say(Unary("relu", "fp16[]")), "ok");
  EXPECT_THAT(Say(Unary("relu", "fp16[1,?]")), HasSubstr("dynamic_shape"));
  const auto m3 = Apple("m3-max");
  EXPECT_EQ(Say(Unary("silu", "fp16[1,17408]"), *m3), "width: 17408 > 16384");
  EXPECT_EQ(Say(Unary("mul", "fp16[1,17408]", ", y: %x"), *m3), "ok");
  EXPECT_EQ(Say(Unary("silu", "fp16[1,17408,1,1]"), *m3), "ok");
}

TEST(AppleRules, LimitDilationsOnSmallDies) {
  const auto conv = [](int kernel, int dilation, std::string_view chip, int width = 1024) {
    const std::string shape = fmt::format("1,8,{}", width);
    return Say(Conv(shape, fmt::format("8,8,{}", kernel), shape,
                    fmt::format(", dilations: [{}]", dilation)),
               *Apple(std::string(chip)));
  };
  EXPECT_THAT(conv(7, 5, "m2"), HasSubstr("conv_dilation"));
  EXPECT_EQ(conv(7, 5, "m2-ultra"), "ok");
  EXPECT_EQ(conv(3, 5, "m2"), "ok");
  EXPECT_EQ(conv(7, 3, "m2"), "ok");
  EXPECT_EQ(conv(7, 3, "m2", 16384), "conv_interleaved_width: 16386 > 16384");
}

TEST(AppleRules, TakeASliceUpdateOnlyAsAWriteToAState) {
  const auto write = [](std::string_view read) {
    return Model("%s: state<fp16[8,64]>, %x: fp16[1,64], %at: int32[1]", fmt::format(R"(
      const %zero: int32[1]
      %begin: int32[2] = mil.concat(values: %at, values: %zero, axis: 0)
      %old: fp16[8,64] = mil.read_state(input: %s)
      %new: fp16[8,64] = mil.slice_update(x: %old, update: %x, begin: %begin, end: %begin)
      mil.write_state(input: %s, data: %new)
      %y: fp16[8,64] = {})",
                                                                                     read));
  };
  const Module in_place = write("mil.read_state(input: %s)");
  EXPECT_EQ(Say(in_place, *Apple(), "new"), "ok");
  EXPECT_EQ(Say(in_place, *Apple(), "begin"), "ok");
  const Module shared = write("mil.relu(x: %new)");
  EXPECT_EQ(Say(shared, *Apple(), "new"), "standalone_slice_update");
  EXPECT_THAT(Say(shared, *Apple(), "begin"), HasSubstr("int32"));
}

TEST(AppleRules, RefuseWideTypes) {
  EXPECT_THAT(Say(Unary("add", "int32[4]", ", y: %x")), HasSubstr("int32"));
  EXPECT_EQ(Say(Unary("relu", "fp32[4]")), "fp32: fp32 > fp16");
  const Module cast = Model("%x: fp32[4]", "%y: fp16[4] = mil.cast(x: %x, dtype: \"fp16\")");
  EXPECT_EQ(Say(cast), "ok");
  EXPECT_THAT(Say(cast, *Apple("m2", "macOS 14.5")), HasSubstr("fp32_cast"));
  EXPECT_THAT(Say(cast, *Apple("m1")), HasSubstr("fp32_cast"));
  const Module inside = Model("%x: fp16[4]", R"(
    %wide: fp32[4] = mil.cast(x: %x, dtype: "fp32")
    %y: fp32[4] = mil.relu(x: %wide))");
  EXPECT_THAT(Say(inside, *Apple(), "wide"), HasSubstr("fp32_cast_inside"));
}

TEST(AppleRules, BlameAGatherForItsIndexChain) {
  const Module module = Model("%x: int32[8]", R"(
    const %table: fp16[100,4]
    %sign: bool[8] = mil.greater_equal(x: %x, y: 0)
    %wrapped: int32[8] = mil.add(x: %x, y: 100)
    %other: int32[8] = mil.add(x: %x, y: 1)
    %index: int32[8] = mil.select(cond: %sign, a: %x, b: %wrapped)
    %y: fp16[8,4] = mil.gather(x: %table, indices: %index))");
  EXPECT_EQ(Say(module, *Apple(), "sign"), "gather_index_chain");
  EXPECT_EQ(Say(module, *Apple(), "index"), "gather_index_chain");
  EXPECT_THAT(Say(module, *Apple(), "other"), HasSubstr("int32: "));
  EXPECT_THAT(Say(module), HasSubstr("gather_runtime_indices"));
}

TEST(AppleRules, RefuseOnlyPerBlockScales) {
  const auto linear = [](std::string_view scale) {
    return Model("%x: fp16[1,64]", fmt::format(R"(
      const %data: int4[32,64]
      const %scale: fp16[{}]
      %w: fp16[32,64] = mil.constexpr_blockwise_shift_scale(data: %data, scale: %scale)
      %y: fp16[1,32] = mil.linear(x: %x, weight: %w))",
                                               scale));
  };
  EXPECT_EQ(Say(linear("1,1")), "ok");
  EXPECT_EQ(Say(linear("32,1")), "ok");
  EXPECT_THAT(Say(linear("32,2")), HasSubstr("per_block_scales"));
}

TEST(AppleRules, FindNumericHazards) {
  EXPECT_THAT(Hazards(Unary("softplus", "fp16[4]")), ElementsAre("softplus_overflow"));
  EXPECT_THAT(Hazards(Unary("mul", "fp16[4]", ", y: fp16[](-inf)")),
              ElementsAre("infinite_factor"));
  EXPECT_THAT(Hazards(Unary("mul", "fp16[4]", ", y: fp16[](-10000.0)")), IsEmpty());
  const auto state = [](int width) {
    return Model(fmt::format("%s: state<fp16[1,{}]>", width),
                 fmt::format("%y: fp16[1,{}] = mil.read_state(input: %s)", width));
  };
  EXPECT_THAT(Hazards(state(270)), ElementsAre("state_width"));
  EXPECT_THAT(Hazards(state(256)), IsEmpty());
}

TEST(AppleChips, AllResolveAndSayWhatIsInferred) {
  for (const std::string& name : ChipNames()) {
    const Chip chip = Ok(FindChip(name));
    EXPECT_TRUE(!chip.records.empty() || !chip.caveat.empty()) << name;
    for (Device device : kAppleDevices) EXPECT_GT(chip.costs.TrafficMs(device, 1), 0) << name;
  }
  EXPECT_EQ(Apple("Apple M4 Pro")->info().caveat, "");
  EXPECT_THAT(Apple("iphone15-pro")->info().caveat, HasSubstr("inferred from Macs with the M4"));
  EXPECT_EQ(Apple("iPhone 15 Pro")->info().title, "iPhone 15 Pro (A17 Pro)");
}

TEST(AppleOs, ReadsEverySystemOnOneScale) {
  for (const char* text : {"ios17", "iOS 17.4", "macOS 14.5", "watchos10", "visionOS 1.1"}) {
    EXPECT_EQ(Ok(ParseOs(text)), 17) << text;
  }
  EXPECT_EQ(Ok(ParseOs("macOS 26.5.1")), 26);
  EXPECT_EQ(Ok(ParseOs("macos10.13")), 11);
  EXPECT_EQ(Ok(ParseOs("macOS 10.15.7")), 13);
  EXPECT_THAT(ErrorOf(ParseOs("macos10.12")), HasSubstr("unknown OS"));
  for (const char* text :
       {"", "17", "ios", "ios19", "macos16", "linux6", "ios99999999999999999999"}) {
    EXPECT_THAT(ErrorOf(ParseOs(text)), HasSubstr("unknown OS")) << text;
  }
  EXPECT_EQ(OsOfSpecification(6), 15);
  EXPECT_EQ(OsOfSpecification(10), 26);
}

}  // namespace
}  // namespace seamline::apple
