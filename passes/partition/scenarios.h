// The runtime's choice, made again in 64 scenarios in which the target's doubts come out otherwise.
//
//               scenario  0 1 2 3 4 5 ...
//   GPU rate    × factor  .8 1.3 1 .6 1.1 .9
//   rule wrong            · · · ● · ·
//   the op's device       A A A C A G
//
// Each doubt takes each 64th of its distribution once, in an order that follows from its words
// alone. So the outcome is the same on every run, and one doubt's draws never depend on another's.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "passes/partition/lanes.h"
#include "passes/partition/shortest_path.h"
#include "passes/plan_state.h"
#include "passes/target/doubt.h"

namespace seamline {

inline double ShareOf(Scenarios some) { return std::popcount(some) / double{kScenarios}; }

// Those in which a doubt that is a chance comes true.
Scenarios ComesTrue(const Doubt& doubt);

// Where an op goes in the scenarios in which it leaves its predicted device.
struct Departure {
  Scenarios anywhere = 0;
  Scenarios to_rival = 0;
  Device rival;  // the commonest such device
};

// By op. Many ops depart alike, so each way is kept once.
struct Departures {
  const Departure& operator[](OpId op) const { return ways[way_of[op]]; }

  std::vector<Departure> ways = {Departure()};
  IdMap<OpId, uint32_t> way_of;
};

// `stretches` are those of a shortest path; with none, the accelerator takes all that it supports.
Departures PlayScenarios(PlanState& state, const std::vector<Doubt>& doubts,
                         llvm::ArrayRef<Stretch> stretches);

}  // namespace seamline
