// What a delegate's data tells, for the backends whose formats are known.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/delegates.h"
#include "ir/formats/coreml/destination.h"
#include "ir/formats/executorch/container.h"
#include "ir/formats/executorch/flat_folder.h"
#include "ir/support/result.h"

namespace seamline::executorch {

struct CoreMlModel {
  FlatFolder folder;
  std::string function;  // empty unless several methods share the package
  // In the order of the call's values.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

struct DelegateData {
  Delegate about;
  std::optional<size_t> outputs;  // how many of the call's values, at their end
  std::vector<int64_t> handles;   // the debug handles that the data itself names
  std::optional<CoreMlModel> model;
  std::string note;  // why a known backend is opaque here
};

Result<DelegateData> ReadDelegate(const wire::Delegate& delegate, Container& container);

// The Core ML backend's part of ReadDelegate.
Status ReadCoreMlData(std::string_view bytes, Container& container, DelegateData& data);
Status ImportCoreMl(const CoreMlModel& model, Container& container,
                    coreml::Destination destination);

}  // namespace seamline::executorch
