#include <optional>
#include <string_view>

#include "targets/apple/chips.h"
#include "targets/apple/units.h"
#include "tests/targets/apple/apple_testing.h"

namespace seamline::apple {
namespace {

std::optional<CostFeatures> Features(const Module& module) {
  return FeaturesOf(OpView(module, OpNamed(module, "y")));
}

double Microseconds(const Module& module, Device device, std::string_view chip = "m4") {
  return 1000 * Ok(FindChip(chip)).costs.EstimateMs(device, Features(module).value());
}

// The figures are those of 751K/Apple-Neural-Engine-Microarchitecture-Study-M6.
TEST(AppleCost, MatchesPublishedEstimates) {
  const Module conv = Conv("1,64,32,32", "64,64,3,3", "1,64,32,32");
  EXPECT_NEAR(Microseconds(conv, apple::kNeuralEngine), 4.67, 0.01);
  EXPECT_NEAR(Microseconds(conv, Device::kCpu), 100.06, 0.02);
  const Module pointwise = Conv("1,64,32,32", "64,64,1,1", "1,64,32,32");
  EXPECT_NEAR(Microseconds(pointwise, apple::kNeuralEngine), 1.17, 0.01);
  EXPECT_NEAR(Microseconds(pointwise, Device::kCpu), 21.62, 0.01);
  const Module softmax = Unary("softmax", "fp16[1,64,32,32]");
  EXPECT_NEAR(Microseconds(softmax, apple::kNeuralEngine), 3.59, 0.01);
  EXPECT_NEAR(Microseconds(softmax, Device::kCpu), 4.31, 0.01);
}

TEST(AppleCost, ALinearLayerCostsItsInnerDimensionSquared) {
  const Module linear = Model("%x: fp16[4,100]", R"(
    const %w: fp16[7,100]
    %y: fp16[4,7] = mil.linear(x: %x, weight: %w))");
  EXPECT_EQ(Features(linear).value().work, (2 * 4 * 100 * 100) + 7);
}

TEST(AppleCost, OpsThatTieOnTwoDevicesTieExactly) {
  const Module relu = Unary("relu", "fp16[16,256,56,56]");
  const Module softmax = Unary("softmax", "fp16[16,256,56,56]");
  for (const char* chip : {"m1", "m4", "m4-pro"}) {
    EXPECT_EQ(Microseconds(relu, apple::kNeuralEngine, chip),
              Microseconds(relu, Device::kCpu, chip));
    EXPECT_EQ(Microseconds(relu, apple::kNeuralEngine, chip),
              Microseconds(relu, Device::kGpu, chip));
    EXPECT_EQ(Microseconds(softmax, apple::kNeuralEngine, chip),
              Microseconds(softmax, Device::kGpu, chip));
  }
}

TEST(AppleCost, AnUnknownSizeHasNoCost) {
  EXPECT_FALSE(Features(Unary("relu", "fp16[1,?]")));
  EXPECT_FALSE(Features(Conv("1,0,4,4", "0,0,1,1", "1,0,4,4")));
}

}  // namespace
}  // namespace seamline::apple
