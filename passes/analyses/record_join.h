// Which op of a record is which op of a model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ir/support/id.h"
#include "ir/support/result.h"
#include "passes/target/device.h"
#include "passes/target/record.h"

namespace seamline {

enum class JoinMethod : uint8_t {
  kName,      // by output name, or by layer name
  kPosition,  // by index in the block, or by an equal sequence of op types
  kAligned,   // by aligning the two sequences of op types
  kTotals,    // the record lists no ops
};
std::string_view JoinMethodName(JoinMethod method);

struct RecordJoin {
  // The op of the record that is `layer`, or null.
  const RecordedOp* Find(const Record& record, LayerId layer) const {
    return ops.covers(layer) && ops[layer] >= 0 ? &record.ops[ops[layer]] : nullptr;
  }

  JoinMethod method = JoinMethod::kName;  // the weakest that was needed
  IdMap<LayerId, int32_t> ops;            // in Record::ops, or -1
  // Where each layer ran, Record::rest included: the value for PlanOptions::recorded.
  IdMap<LayerId, std::optional<Device>> devices;
  std::vector<int32_t> unmatched;  // the ops of the record that the model lacks
  std::vector<std::string> notes;
};

// The layers of `function` (empty for the default) that a record could name, in source order. All
// the subgraphs of a TFLite model count as one function.
std::vector<LayerId> RecordableLayers(const Record& record, const Module& module,
                                      std::string_view function = {});

// The function to plan for this record when the user names none; empty for the default.
std::string RecordedFunction(const Record& record, const Module& module);

// An op type without its dialect or opset, case or underscores: "ios18.layer_norm" is "layernorm".
std::string PlainOpType(std::string_view type);

// Joins by name, else by position, else by aligning op types. `function` is the one being planned,
// or empty for the default; the record's ops of other functions are passed over. A record of
// another model is an error that names the first op that differs.
Result<RecordJoin> JoinRecord(const Record& record, const Module& module,
                              std::string_view function = {});

}  // namespace seamline
