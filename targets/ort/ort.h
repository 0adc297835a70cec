// Target ort-coreml: what ONNX Runtime hands to its Core ML provider, and what stays on its CPU.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ir/support/result.h"
#include "passes/target/target.h"
#include "targets/family.h"
#include "targets/ort/settings.h"

namespace seamline::ort {

// The release that the rules describe.
inline constexpr std::string_view kRuntimeName = "ONNX Runtime 1.32";

TargetFamily OrtFamily();

Result<std::unique_ptr<Target>> MakeProvider(const Settings& settings);

// A note that names the inputs whose sizes are open and the flags that bind them, if there are any.
std::optional<std::string> DescribeOpenShapes(const Graph& graph);

}  // namespace seamline::ort
