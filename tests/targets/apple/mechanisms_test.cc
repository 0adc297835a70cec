// What moves whole runs of ops on an Apple chip, and how sure a plan is of it.
#include <string>
#include <utility>

#include "passes/planner.h"
#include "targets/apple/chips.h"
#include "targets/apple/units.h"
#include "tests/targets/apple/apple_testing.h"

namespace seamline::apple {
namespace {

Plan PlanOn(const Module& module, std::string chip, std::string units = "cpu-and-ne") {
  return Ok(
      MakePlan(module, *Ok(MakeTarget({.name = std::move(chip), .units = std::move(units)})), {}));
}

std::string Letters(const Plan& plan) {
  std::string letters;
  for (const PlanOp& op : plan.ops) letters += DeviceLabel(op.device.value()).front();
  return letters;
}

// A heavy convolution that fits the ANE, and one of this width.
Module Upsampler(int width) {
  return Model("%x: fp16[1,64,4096]", fmt::format(R"(
    const %w: fp16[64,64,3]
    const %v: fp16[64,64,11]
    const %wide: fp16[1,64,{0}]
    %a: fp16[1,64,4096] = mil.conv(x: %x, weight: %v)
    %b: fp16[1,64,4096] = mil.conv(x: %a, weight: %v)
    %c: fp16[1,64,{0}] = mil.concat(values: %b, values: %wide, axis: 2)
    %y: fp16[1,64,{0}] = mil.conv(x: %c, weight: %w))",
                                                  width));
}

TEST(AppleFallback, AWideConvolutionCostsAMacItsAne) {
  EXPECT_EQ(Letters(PlanOn(Upsampler(16384), "m2")), "AAAA");
  const Plan failed = PlanOn(Upsampler(16385), "m2");
  EXPECT_EQ(Letters(failed), "CCCC");
  EXPECT_EQ(failed.ops[0].reasons.front().refusal.rule, "whole_model_wide_conv");
  EXPECT_EQ(failed.ops[3].reasons.front().refusal.rule, "width");
  EXPECT_EQ(Letters(PlanOn(Upsampler(16385), "a15")), "AACC");
  EXPECT_EQ(Letters(PlanOn(Upsampler(16385), "m4")), "AAAA");
}

TEST(AppleFallback, ListedShapesWithRunTimeSizesLeaveOnlyTheCpu) {
  const auto model = [](std::string_view more) {
    return Model("%x: fp16[?,2048]", fmt::format(R"(
      flexible %x default [512, 2048] shape [512, 2048] shape [1024, 2048]
      const %w: fp16[2048,2048]
      {}
      %y: fp16[?,2048] = mil.linear(x: %x, weight: %w))",
                                                 more));
  };
  const Module dynamic = model("%size: int32[2] = mil.shape(x: %x)");
  EXPECT_EQ(Letters(PlanOn(model(""), "m3-max")), "A");
  EXPECT_EQ(Letters(PlanOn(dynamic, "m3-max", "all")), "CC");
  EXPECT_EQ(Letters(PlanOn(dynamic, "m3-max", "cpu-and-gpu")), "GG");
  EXPECT_NE(PlanOn(dynamic, "m4").ops[1].confidence, Confidence::kSure);
}

TEST(AppleOrder, TheM5PreparesItsInputsFirst) {
  const Module module = Model("%mask: int32[512], %ids: int32[512]", R"(
    const %table: fp16[1000,2048]
    const %w: fp16[2048,2048]
    %half: fp16[512] = mil.cast(x: %mask, dtype: "fp16")
    %column: fp16[512,1] = mil.expand_dims(x: %half, axes: [1])
    %rows: fp16[512,2048] = mil.gather(x: %table, indices: %ids)
    %a: fp16[512,2048] = mil.linear(x: %rows, weight: %w)
    %y: fp16[512,2048] = mil.mul(x: %a, y: %column))");
  EXPECT_EQ(Letters(PlanOn(module, "m4")), "CCCAA");
  const Plan plan = PlanOn(module, "m5-pro");
  EXPECT_EQ(Letters(plan), "CACAA");
  EXPECT_EQ(plan.switches.size(), 1U);
}

TEST(AppleRates, AGpuGoesByItsCores) {
  const CostFeatures conv{.kind = CostKind::kConv, .bytes = 1e6, .work = 1e9, .step = 1e3};
  const auto ms = [&](std::string_view chip) {
    return Ok(FindChip(chip)).costs.EstimateMs(Device::kGpu, conv);
  };
  EXPECT_DOUBLE_EQ(ms("m1-pro"), 2 * ms("m1-max"));
  EXPECT_EQ(ms("m1-ultra"), ms("m1-max"));
}

TEST(AppleRates, NoOpIsCheaperThanTheFloor) {
  const CostFeatures tiny{.bytes = 8, .work = 8};
  EXPECT_DOUBLE_EQ(Ok(FindChip("m5-pro")).costs.EstimateMs(Device::kCpu, tiny), 0.001);
  EXPECT_LT(Ok(FindChip("m4")).costs.EstimateMs(Device::kCpu, tiny), 1e-6);
}

TEST(AppleDoubts, AWideLeadIsSureAndANarrowOneIsNot) {
  const auto confidence = [](int side) {
    const std::string shape = fmt::format("1,64,{0},{0}", side);
    return PlanOn(Conv(shape, "64,64,3,3", shape), "m4").ops[0].confidence;
  };
  EXPECT_EQ(confidence(16), Confidence::kSure);
  EXPECT_EQ(confidence(52), Confidence::kUnsure);
  EXPECT_EQ(confidence(256), Confidence::kSure);
}

TEST(AppleDoubts, AGuessedVerdictIsUnsure) {
  const Plan plan = PlanOn(Conv("1,64,64,64", "64,64,18,18", "1,64,47,47"), "m4");
  EXPECT_EQ(Letters(plan), "A");
  EXPECT_EQ(plan.ops[0].confidence, Confidence::kUnsure);
  EXPECT_THAT(plan.rivals.at(0).because, ::testing::HasSubstr("halved_kernel"));
}

TEST(AppleDoubts, EvidenceFromThisChipCountsMost) {
  const Chip m4 = Ok(FindChip("m4"));
  const TrackRecord& record = m4.track_record;
  const auto chance = [&](std::string_view subject, int generation) {
    return record.ChanceWrong(kNeuralEngine, subject, Evidence::kInferred, generation);
  };
  EXPECT_LT(chance("mil.erf", 16), chance("mil.erf", 13));
  EXPECT_LT(chance("mil.erf", 13), chance("mil.never_seen", 13));
  const auto spread = [&](std::string_view chip) {
    return record.SpreadOf(*m4.costs.rate(Device::kCpu, CostKind::kConv), CostKind::kConv,
                           Device::kCpu, chip);
  };
  EXPECT_LT(spread("m4"), spread("a17"));
}

}  // namespace
}  // namespace seamline::apple
