// Ops in JSON records. Every tool writes the same few facts from MLComputePlan under keys of its
// own, so one reader knows all the spellings.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "ir/support/result.h"
#include "passes/target/record.h"

namespace seamline::apple {

Result<RecordedOp> ReadJsonOp(const nlohmann::json& entry);

// The ops of every list of ops in `document`, nested blocks included; none if it has no such list.
// A list may also be a map from each layer's name. Of several lists for one function, it takes the
// one that fits `model`, and says so in `notes`.
Result<std::vector<RecordedOp>> GatherJsonOps(const nlohmann::json& document, const Module* model,
                                              std::vector<std::string>& notes);

}  // namespace seamline::apple
