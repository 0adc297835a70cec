// One of several plans that are shown together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

struct Side {
  const Plan* plan = nullptr;
  std::string title;            // "Before"
  std::vector<int32_t> marked;  // ops to point out, in Plan::ops
  std::string mark;             // what to say of them: "new fallback"
};

}  // namespace seamline
