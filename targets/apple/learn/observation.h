// What learning works on: the ops of a model, each beside what Core ML recorded for it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/target/record.h"
#include "targets/apple/cost/cost_features.h"
#include "targets/apple/op_traits.h"
#include "targets/apple/units.h"

namespace seamline::apple {

struct Observation {
  OpTraits traits;
  std::optional<CostFeatures> features;
  RecordedOp recorded;  // its `device` is set
};

// One record of one model.
struct Case {
  std::string name;  // for messages
  Units units = Units::kAll;
  // Whether `ops` is one whole block, so that Core ML's path over it can be replayed.
  bool is_chain = false;
  std::vector<Observation> ops;  // in program order
};

}  // namespace seamline::apple
