// Brings a Core ML model's description up to date with the functions that were written for it.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/coreml/function_writer.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

struct DescribedFunction {
  std::string name;
  const WrittenFunction* written = nullptr;
  const std::vector<FlexibleInput>* flexible = nullptr;
};

// `before` is a ModelDescription, or empty. Its metadata stays, and so does all that it says of an
// input or output of the same name: that it is an image, say. Its other functions stay as they are.
Result<std::string> WriteDescription(const Module& module, std::string_view before,
                                     const std::vector<DescribedFunction>& functions,
                                     std::string_view default_function);

// `before` with just these functions, each described as the function that it is paired with was.
Result<std::string> ListFunctions(std::string_view before,
                                  const std::vector<std::pair<std::string, std::string>>& sources);

// `before` cut down to one function, which becomes the model's only one.
Result<std::string> DescriptionOfFunction(std::string_view before, std::string_view function);

}  // namespace seamline::coreml
