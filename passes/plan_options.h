// What a user can ask of the planner and the passes, apart from the target.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/support/id.h"
#include "ir/type.h"
#include "passes/plan/plan.h"
#include "passes/target/device.h"

namespace seamline {

class SourceMap;

struct PlanOptions {
  std::string model;                          // the path, for the plan's title and for messages
  std::string function;                       // empty for the model's default
  std::map<std::string, Dims> shapes;         // for flexible inputs, by name
  std::map<std::string, std::string> params;  // for bind-params: an input's name, and a .npy file
  std::map<std::string, std::string> rewrite_params;
  std::vector<std::string> allow;  // op types, with or without their dialect
  std::vector<std::string> deny;
  Strategy strategy = Strategy::kRuntime;
  bool merge_regions = false;
  // For the many plans that a search only ranks: no confidence, and no other compute units.
  bool is_trial = false;
  // If not empty, the devices that a record shows. They replace the choice where they are set.
  IdMap<LayerId, std::optional<Device>> recorded;
  // With `recorded`, the refusals that the record shows. They replace what the rules say.
  std::multimap<LayerId, Reason> recorded_refusals;
  std::shared_ptr<const SourceMap> source_map;  // without one, modules are guessed
  // DescribeInterface of the module, so that many plans can share it. Else each makes its own.
  std::shared_ptr<const ModelInterface> interface;
};

}  // namespace seamline
