// Writes one function of an ML Program as protobuf. A statement that no pass has changed is copied
// from the file, and so is every field that Seamline does not know.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/formats/coreml/baseline.h"
#include "ir/formats/coreml/weight_writer.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// An input, state or output, as it was written.
struct Port {
  std::string name;
  ValueId value;
};

struct WrittenFunction {
  std::string bytes;  // a Function
  std::vector<Port> arguments;
  std::vector<Port> results;
};

// `before` is the Function in the file, or empty. `opset` is "ios17" or the like.
Result<WrittenFunction> WriteFunction(const Module& module, BlockId body, std::string_view opset,
                                      std::string_view before, const Baseline& baseline,
                                      WeightWriter& weights);

}  // namespace seamline::coreml
