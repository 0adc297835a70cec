// Vela's per-layer table, which comes printed or as CSV, and the ops that its rows stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "passes/target/figure.h"
#include "targets/ethos/records/ledger.h"

namespace seamline::ethos {

// One primitive of the per-layer table, which has them in order of execution.
struct Row {
  std::string type;  // Of the source op.
  std::string primitive;
  Device device = Device::kNpu;
  double cycles = 0;
  double macs = 0;
  std::string name;
};

// Null unless the cells are those of a whole row. The older core has no column for the device:
// it lists only what the NPU runs.
std::optional<Row> MakeRow(std::string type, std::string primitive, const std::string& device,
                           std::optional<double> cycles, std::optional<double> macs,
                           std::string name);

// Whether the row is of work that Vela adds or has lost the origin of, so that the model need not
// have an op of its type.
bool IsVelasOwn(const Row& row, const Ledger& ledger);

// Finds the op of each row whose tensor has no name: the k-th of its type among such ops.
std::vector<OpId> MatchUnnamed(const std::vector<Row>& rows, const Ledger& ledger);
// Gives each row's op its device and figures.
Status EnterRows(const std::vector<Row>& rows, Ledger& ledger);

Figure TotalCycles(const std::vector<Row>& rows);

}  // namespace seamline::ethos
