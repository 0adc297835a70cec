// Small models that each test one op on real hardware.
//
// Core ML leaves light work on the CPU whether or not the ANE could run it, so a probe is made
// heavy enough to be offloaded, by the target's own estimates:
//
//   repeated     X -> X -> X
//   in context   conv -> ... -> conv -> X -> conv -> ... -> conv
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/plan_options.h"
#include "passes/target/target.h"

namespace seamline {

// How a probe gets its weight. Either it has several copies of the op, or convs on each side.
struct Padding {
  int copies = 1;
  int convs = 0;
};

// One distinct signature: an op's type, shapes, element types and parameters.
struct Probe {
  OpId op;  // the first that has it
  Symbol type;
  std::string example;  // that op's name
  std::string signature;
  int64_t count = 0;

  std::string skipped;  // why there is no file, or empty
  std::string file;
  Padding padding;
  // What the target predicts for the op in its probe.
  std::optional<Device> device;
  std::string refusal;
};

struct ProbeOptions {
  PlanOptions plan;        // `model` is the file that the module came from; empty for the sweep
  bool is_daring = false;  // also write known compile blow-ups, and probes with huge weights
};

// Writes the probes of `module` into `folder`. Their weights are stand-ins.
Result<std::vector<Probe>> WriteProbes(Module module, const Target& target,
                                       const ProbeOptions& options, const std::string& folder);

}  // namespace seamline
