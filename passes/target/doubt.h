// What a target is unsure of. The planner carries these through its choice of backends, and so
// computes how sure each op's device is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/support/id.h"
#include "passes/target/device.h"

namespace seamline {

// One thing that may be wrong. Doubts are independent, and the ops of one go wrong together.
// Several with the same `about` are one doubt: that is how it bears on several backends.
struct Doubt {
  enum class Kind : uint8_t {
    kRate,     // the estimates of `ops` on `backend` are off by one unknown factor
    kLaunch,   // so is what it costs to enter `backend`, and to end on it; `ops` is not used
    kVerdict,  // `backend` really takes those of `ops` that it is said to refuse, and the reverse
    kFailure,  // compiling for `backend` fails, so it takes no op at all; `ops` is not used
  };

  Kind kind = Kind::kRate;
  BackendId backend = 0;
  // For a factor, the standard deviation of its natural logarithm. Else a chance, from 0 to 1.
  double size = 0;
  std::vector<OpId> ops;  // empty for all
  std::string about;      // a clause: "this chip's GPU rate for conv is inferred"
  std::string settle;     // what to measure: "seamline probe MODEL -o probes"; may be empty
};

}  // namespace seamline
