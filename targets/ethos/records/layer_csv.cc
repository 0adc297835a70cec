// The *_per-layer.csv that Vela writes.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/csv.h"
#include "ir/support/strings.h"
#include "targets/ethos/records/layer_rows.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

std::optional<CsvHeader> FindHeader(std::string_view line) {
  return CsvHeader::Find(line, {"nng operator", "op cycles", "mac count", "name"});
}

bool HasDevices(const CsvHeader& header) { return header.Column("target") < header.size(); }

// The decimal sign, which a spreadsheet may have changed. Percentages show it, as they never have
// thousands to group.
char DecimalSign(const CsvHeader& header,
                 const std::vector<std::pair<int, CsvHeader::Row>>& lines) {
  for (const auto& [number, cells] : lines) {
    for (const char* column : {"network% (cycles)", "network%", "peak% (staging)", "peak%"}) {
      const std::string cell = header.Cell(cells, column);
      if (const size_t at = cell.find_first_of(".,"); at != std::string::npos) return cell[at];
    }
  }
  return 0;
}

// Whatever else stands between groups of three digits separates thousands. If the table shows no
// decimal sign, its numbers were rounded, and that holds for any sign.
std::optional<double> ParseCount(std::string_view cell, char decimal_sign) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string plain;
  for (size_t i = 0; i < cell.size(); ++i) {
    if (is_digit(cell[i])) {
      plain += cell[i];
      continue;
    }
    const size_t group = std::min(cell.find_first_of("0123456789", i), cell.size());
    const size_t end = std::min(cell.find_first_not_of("0123456789", group), cell.size());
    if (cell[i] == decimal_sign || i == 0 || end - group != 3 || llvm::isAlpha(cell[i])) {
      const bool is_sign =
          decimal_sign != 0 ? cell[i] == decimal_sign : cell[i] == '.' || cell[i] == ',';
      if (!is_sign && !llvm::isAlpha(cell[i])) return std::nullopt;
      return ParseDouble(plain + (is_sign ? '.' : cell[i]) + std::string(cell.substr(i + 1)));
    }
    i = group - 1;
  }
  return ParseDouble(plain);
}

std::optional<Row> ParseRow(const CsvHeader& header, const CsvHeader::Row& cells,
                            char decimal_sign) {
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
                 ParseCount(header.Cell(cells, "op cycles"), decimal_sign),
                 ParseCount(header.Cell(cells, "mac count"), decimal_sign), name);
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
  std::vector<std::pair<int, CsvHeader::Row>> lines;
  llvm::StringRef text = source.text;
  for (int number = 1; !text.empty(); ++number) {
    const auto [line, rest] = text.split('\n');
    text = rest;
    if (!header) {
      header = FindHeader(line);
    } else if (const CsvHeader::Row cells = header->Split(line); CsvHeader::HoldsData(cells)) {
      lines.emplace_back(number, cells);
    }
  }
  if (!header) return std::nullopt;
  const char decimal_sign = DecimalSign(*header, lines);
  std::vector<Row> rows;
  for (const auto& [number, cells] : lines) {
    const std::optional<Row> row = ParseRow(*header, cells, decimal_sign);
    if (!row) return Fail("line {}: is not a whole row of Vela's per-layer table", number);
    rows.push_back(*row);
  }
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
