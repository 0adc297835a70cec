// Target ort-coreml: what ONNX Runtime hands to its Core ML provider, and what stays on its CPU.
#pragma once

#include <memory>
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

// Marks a module whose partitions are lowered already, as `opt` saves it.
inline constexpr std::string_view kPartitionedAttribute = "ort_partitioned";

}  // namespace seamline::ort
