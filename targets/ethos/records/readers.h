// Readers of what Vela writes. None of it numbers the source operators, so each needs the model.
#pragma once

#include <optional>

#include "ir/support/result.h"
#include "passes/target/record.h"

namespace seamline::ethos {

// A compiled `*_vela.tflite`: what is left in it runs on the CPU.
Result<std::optional<Record>> ReadCompiledModel(const RecordSource& source);
// A `*_per-layer.csv`, of either of Vela's cores.
Result<std::optional<Record>> ReadLayerTable(const RecordSource& source);
// What Vela prints while it compiles.
Result<std::optional<Record>> ReadPrintout(const RecordSource& source);

}  // namespace seamline::ethos
