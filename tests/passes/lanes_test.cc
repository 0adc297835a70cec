#include "passes/partition/lanes.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <tuple>

namespace seamline {
namespace {

// Few values, so that many lanes tie.
Lanes CoarseLanes(std::mt19937& random) {
  Lanes lanes{};
  for (double& lane : lanes) lane = static_cast<double>(random() % 4) / 3;
  return lanes;
}

TEST(Lanes, GiveTheSameBitsOnEveryProcessor) {
  const auto outcome = [](const LaneRoutines& routines, unsigned seed) {
    std::mt19937 random(seed);
    std::array<Lanes, 3> reached = {CoarseLanes(random), CoarseLanes(random), CoarseLanes(random)};
    const Lanes factors = CoarseLanes(random);
    Lanes least = CoarseLanes(random);
    const Scenarios stays = routines.advance(reached[0], least, {1, factors}, {0.1, factors});
    std::array<Scenarios, 3> cheapest{};
    routines.find_cheapest(reached, least, cheapest.data());
    EXPECT_EQ(cheapest[0] ^ cheapest[1] ^ cheapest[2], ~Scenarios{0});
    return std::tuple(stays, cheapest, reached[0], least);
  };
  for (unsigned seed = 0; seed < 50; ++seed)
    EXPECT_TRUE(outcome(BestLaneRoutines(), seed) == outcome(PortableLaneRoutines(), seed)) << seed;
}

}  // namespace
}  // namespace seamline
