// How the user sets up ONNX Runtime and its Core ML provider.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "targets/family.h"

namespace seamline::ort {

struct Settings {
  bool neural_network = true;  // the provider's ModelFormat; else an ML Program
  bool format_is_default = true;
  bool static_shapes = false;  // RequireStaticInputShapes
  bool fixed_shapes = false;   // the model is made static at --shape, or its sizes are overridden
  bool subgraphs = false;      // EnableOnSubgraphs
  bool optimize = true;        // any graph optimisation level but ORT_DISABLE_ALL
  bool fp16 = false;           // as if the model had been converted to float16
};

// The flags, which also apply to Apple targets.
std::vector<TargetSetting> SettingFlags();
// Ignores the settings of other families.
Result<Settings> ReadSettings(const std::map<std::string, std::string>& given);

}  // namespace seamline::ort
