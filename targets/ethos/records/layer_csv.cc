// The *_per-layer.csv that Vela writes.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/csv.h"
#include "targets/ethos/records/layer_rows.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

std::optional<CsvHeader> FindHeader(std::string_view line) {
  return CsvHeader::Find(line, {"nng operator", "op cycles", "mac count", "name"});
}

bool HasDevices(const CsvHeader& header) { return header.Column("target") < header.size(); }

std::optional<Row> ParseRow(const CsvHeader& header, const CsvHeader::Row& cells) {
  const size_t column = header.Column("name");
  if (cells.size() <= column) return std::nullopt;
  // Vela leaves the commas in a name unquoted.
  std::string name = cells[column];
  for (size_t i = header.size(); column + 1 == header.size() && i < cells.size(); ++i) {
    if (!cells[i].empty()) name += "," + cells[i];
  }
  const bool newer = HasDevices(header);
  return MakeRow(header.Cell(cells, newer ? "original operator" : "tflite_operator"),
                 header.Cell(cells, "nng operator"), newer ? header.Cell(cells, "target") : "NPU",
                 header.Number(cells, "op cycles"), header.Number(cells, "mac count"), name);
}

// Whether the table stops before the model does. Ops that the NPU does in passing have no row, so
// this looks back from the outputs for one that must have.
bool IsCutShort(Ledger& ledger) {
  const Module& module = ledger.module();
  const Block& body = module[module[module.default_function].body];
  IdMap<ValueId, bool> wanted(module.num_values());
  for (const ValueId result : body.results) wanted[result] = true;
  for (const OpId id : llvm::reverse(body.ops)) {
    const OpView op(module, id);
    if (ledger[id].device ||
        llvm::none_of(op.op().results, [&](ValueId v) { return bool(wanted[v]); }))
      continue;
    if (!MayBeMergedAway(op)) return true;
    for (const Operand& operand : op.op().operands) wanted[operand.value] = true;
  }
  return false;
}

}  // namespace

Result<std::optional<Record>> ReadLayerTable(const RecordSource& source) {
  if (source.text.starts_with("experiment,network,accelerator_configuration")) {
    return Fail(
        "Vela's summary has no operators; give its per-layer CSV, its printout or the "
        "*_vela.tflite");
  }
  std::optional<CsvHeader> header;
  std::vector<Row> rows;
  llvm::StringRef text = source.text;
  for (int number = 1; !text.empty(); ++number) {
    const auto [line, rest] = text.split('\n');
    text = rest;
    if (!header) {
      header = FindHeader(line);
    } else if (const CsvHeader::Row cells = header->Split(line); CsvHeader::HoldsData(cells)) {
      const std::optional<Row> row = ParseRow(*header, cells);
      if (!row) return Fail("line {}: is not a whole row of Vela's per-layer table", number);
      rows.push_back(*row);
    }
  }
  if (!header) return std::nullopt;
  if (rows.empty()) return Fail("Vela's per-layer table has no rows");
  SL_ASSIGN(Ledger ledger, Ledger::Open(source));
  SL_TRY(EnterRows(rows, ledger));

  const bool single = ledger.module().num_functions() == 1;
  const bool cut = single && HasDevices(*header) && IsCutShort(ledger);
  const bool whole = single && HasDevices(*header) && !cut;
  Record record = ledger.Finish(whole ? std::optional(Device::kNpu) : std::nullopt);
  if (!single) {
    record.notes.emplace_back("Vela's per-layer table covers only one subgraph.");
  } else if (cut) {
    record.notes.emplace_back("The table ends before the model does; is the file truncated?");
  } else {
    record.figures.push_back(TotalCycles(rows));
  }
  return record;
}

}  // namespace seamline::ethos
