// A record for any target: a capture or a saved plan, in the target's own device names.
#pragma once

#include <optional>

#include "ir/support/result.h"
#include "passes/target/record.h"

namespace seamline {

// A RecordReader. It needs RecordSource::target.
Result<std::optional<Record>> ReadPlainRecord(const RecordSource& source);

}  // namespace seamline
