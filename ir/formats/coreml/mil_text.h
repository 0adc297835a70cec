// Imports an ML Program from MIL text: the model.mil of a compiled model, or an analytics.mil.
//
// Attributes of the program, its functions and its ops become attributes in the IR. A dictionary
// gives one per key, as in "EstimatedRuntime.ane". An op's `name` goes to its layer, and an opset
// after its type (`add<ios17>`) is dropped. A tensor_buffer is a tensor.
#pragma once

#include <string>
#include <string_view>

#include "ir/formats/coreml/blob_file.h"
#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/destination.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Whether a file that starts with these bytes is meant to be MIL text.
bool LooksLikeMilText(std::string_view bytes);

// `file` is for messages, and its folder is where the weights are looked for.
Result<Module> ParseMilText(std::string_view text, const std::string& file);

// The same, for a compiled model, whose `description` is empty if it could not be read.
Status ImportMilText(std::string_view text, std::string_view file, const Description& description,
                     const Location& location, Destination destination);

}  // namespace seamline::coreml
