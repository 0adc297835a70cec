// From one method to a function of the module, and a function for each of its delegates.
#pragma once

#include <string>
#include <string_view>

#include "ir/formats/executorch/attribution.h"
#include "ir/formats/executorch/container.h"
#include "ir/formats/executorch/method.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::executorch {

inline constexpr std::string_view kOtherProgram = "is the ETRecord of another program";

// What an ETRecord knows of a method.
struct Provenance {
  EdgeMethod graph;
  Attribution attribution;
  std::string file;
};

// `provenance` may be null.
Status BuildFunction(const Method& method, const Provenance* provenance, Container& container,
                     Module& module);

}  // namespace seamline::executorch
