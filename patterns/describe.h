// What rules ask of ops, for a reader who has no model at hand.
#pragma once

#include <string>
#include <vector>

#include "patterns/rules.h"

namespace seamline {

struct RuleDescription {
  // One thing that the rule objects to.
  struct Objection {
    // Its message, with all that the chip's values settle filled in. "{op.type}" stays, "{limit}"
    // stands for a limit that depends on the op, and "{}" for any other value that does.
    std::string text;
    std::string limit;  // empty if there is none, or it depends on the op
  };

  const RuleInfo* info = nullptr;  // lives as long as the RuleSet
  std::vector<Objection> objections;
  // Its pattern and conditions as written, then the shared `let`s and chip values that they use.
  std::string source_text;
};

// The support rules, limits, refusals, blockers and hazards that can have a say, in order.
std::vector<RuleDescription> DescribeRules(const RuleSet& rules);

}  // namespace seamline
