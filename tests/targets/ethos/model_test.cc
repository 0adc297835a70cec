// The performance model on hand-made programs, and the edits of the what-if.
#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "targets/ethos/configure.h"
#include "targets/ethos/model/simulate.h"
#include "targets/ethos/model/weights.h"
#include "targets/ethos/what_if.h"
#include "tests/support/testing.h"

namespace seamline::ethos {
namespace {

std::vector<int16_t> RandomWeights(size_t count) {
  std::mt19937 random(1);
  std::vector<int16_t> weights(count);
  for (int16_t& weight : weights) {
    weight = static_cast<int16_t>(static_cast<int>(random() % 128 + random() % 128) - 127);
  }
  return weights;
}

// 3x3 convolutions, one after another, from the first extent to the last.
Program Convolutions(const std::vector<Extent>& extents) {
  Program program;
  for (const Extent& extent : extents) program.buffers.push_back({.extent = extent});
  program.buffers.front().graph_input = program.buffers.back().graph_output = true;
  for (int i = 0; i + 1 < std::ssize(extents); ++i) {
    program.weights.push_back(ProfileWeights(RandomWeights(4096), 16));
    program.commands.push_back({.unit = Unit::kConvolution,
                                .activation = OutputWork::kClamp,
                                .kernel = {.h = 3, .w = 3},
                                .inputs = {{i, extents[i]}},
                                .outputs = {{i + 1, extents[i + 1]}},
                                .weights = i});
  }
  return program;
}

ProgramCost CostOn(const std::string& name, Program program,
                   const std::map<std::string, std::string>& settings = {}) {
  const Hardware hardware = Ok(ConfigureHardware(name, settings));
  Pack(hardware.npu, program);
  return Simulate(hardware, program);
}

TEST(EthosModel, ALargeConvolutionFillsTheArrayButNeverBeatsIt) {
  for (const std::string& name : AcceleratorNames()) {
    const CommandCost cost =
        CostOn(name, Convolutions({{32, 32, 128}, {32, 32, 128}}), {{"memory-mode", "Sram_Only"}})
            .commands[0];
    const double use =
        cost.macs / cost.cycles / static_cast<double>(Ok(ConfigureHardware(name, {})).npu.macs);
    EXPECT_EQ(cost.macs, 32.0 * 32 * 128 * 128 * 9);
    EXPECT_THAT(use, ::testing::AllOf(::testing::Gt(0.6), ::testing::Le(1.0))) << name;
  }
}

TEST(EthosModel, SramHoldsOnlyWhatIsAliveAndRoundsChannelsToBricks) {
  const Program program = Convolutions({{10, 10, 8}, {10, 10, 24}, {10, 10, 40}, {10, 10, 8}});
  EXPECT_EQ(CostOn("ethos-u55-128", program, {{"memory-mode", "Sram_Only"}}).sram_bytes,
            100 * (32 + 48));
}

TEST(EthosModel, ACascadeKeepsAModelWithinItsSram) {
  const Program program = Convolutions({{64, 64, 4}, {64, 64, 32}, {64, 64, 32}, {64, 64, 4}});
  const ProgramCost roomy = CostOn("ethos-u55-128", program);
  EXPECT_FALSE(roomy.commands[1].cascaded);
  EXPECT_GT(roomy.sram_bytes, 2 * 64 * 64 * 32);
  for (const char* name : {"ethos-u55-128", "ethos-u65-256", "ethos-u85-256"}) {
    const ProgramCost tight = CostOn(name, program, {{"arena-cache-size", "100000"}});
    EXPECT_TRUE(tight.commands[1].cascaded) << name;
    EXPECT_LE(tight.sram_bytes, 100000) << name;
  }
}

TEST(EthosWeights, FourEquallyCommonValuesTakeTwoBits) {
  WeightProfile profile;
  for (const int value : {-90, -20, 35, 101}) profile.count(value) = 1;
  EXPECT_NEAR(static_cast<double>(CompressedBytes(profile, 40000, 0)), 10000, 32);
}

TEST(EthosWhatIf, PruningZeroesExactlyTheSmallestShare) {
  const std::vector<int16_t> before = RandomWeights(1000);
  std::vector<int16_t> after = before;
  ChangeWeights({.sparsity = 0.7}, 10, after);
  EXPECT_EQ(std::ranges::count(after, 0), 700);
  int largest_gone = 0;
  int smallest_kept = 255;
  for (size_t i = 0; i < after.size(); ++i) {
    if (after[i] == 0) largest_gone = std::max(largest_gone, std::abs(before[i]));
    if (after[i] != 0) smallest_kept = std::min(smallest_kept, std::abs(after[i]));
  }
  EXPECT_LE(largest_gone, smallest_kept);
}

TEST(EthosWhatIf, TwoOfFourKeepsTheLargestOfEachGroupWithinARow) {
  std::vector<int16_t> weights = {1, -9, 3, 4, 5, 6, 7, 1, 0, 8, 2, 3};
  ChangeWeights({.two_of_four = true}, 6, weights);
  EXPECT_THAT(weights, ::testing::ElementsAre(0, -9, 0, 4, 5, 6, 7, 0, 0, 8, 2, 3));
  EXPECT_TRUE(ProfileWeights(weights, 6).two_of_four);
}

TEST(EthosWhatIf, ClusteringLeavesThatManyValuesAndKeepsPrunedZeros) {
  std::vector<int16_t> weights = RandomWeights(5000);
  ChangeWeights({.clusters = 16}, 10, weights);
  EXPECT_EQ(std::set(weights.begin(), weights.end()).size(), 16U);
  weights = RandomWeights(5000);
  ChangeWeights({.sparsity = 0.5, .clusters = 8}, 10, weights);
  EXPECT_EQ(std::ranges::count(weights, 0), 2500);
  EXPECT_LE(std::set(weights.begin(), weights.end()).size(), 8U);
}

}  // namespace
}  // namespace seamline::ethos
