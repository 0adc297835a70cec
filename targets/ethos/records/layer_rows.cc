#include "targets/ethos/records/layer_rows.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cmath>
#include <map>
#include <utility>

namespace seamline::ethos {

std::optional<Row> MakeRow(std::string type, std::string primitive, const std::string& device,
                           std::optional<double> cycles, std::optional<double> macs,
                           std::string name) {
  if (!cycles || !macs || !(*cycles >= 0 && *cycles + std::abs(*macs) < 1e18)) return std::nullopt;
  if (device != "CPU" && device != "NPU") return std::nullopt;
  return Row{
      std::move(type), std::move(primitive), device == "CPU" ? Device::kCpu : Device::kNpu, *cycles,
      *macs,           std::move(name)};
}

bool IsVelasOwn(const Row& row, const Ledger& ledger) {
  static constexpr std::array<std::string_view, 4> kAdded = {"N/A", "Cast", "VariableRead",
                                                             "VariableWrite"};
  return row.type == "None" ||
         (row.device == Device::kNpu && llvm::is_contained(kAdded, row.type) &&
          ledger.OfType(row.type).empty());
}

std::vector<OpId> MatchUnnamed(const std::vector<Row>& rows, const Ledger& ledger) {
  std::vector<OpId> ops(rows.size());
  std::map<std::string, size_t> next;
  size_t start = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].name.starts_with(kUnnamed)) continue;
    if (i > 0 && ops[i - 1].valid() && rows[i].type == rows[start].type &&
        rows[i].device == Device::kNpu && rows[start].device == Device::kNpu &&
        rows[i].primitive != rows[start].primitive) {
      ops[i] = ops[i - 1];
      continue;
    }
    start = i;
    const std::vector<OpId>& same = ledger.OfType(rows[i].type);
    for (size_t& at = next[rows[i].type]; at < same.size() && !ops[i].valid(); ++at) {
      const Op& op = ledger.module()[same[at]];
      if (!op.results.empty() && ledger.module()[op.results[0]].name.empty()) ops[i] = same[at];
    }
  }
  return ops;
}

// A primitive with a name of the compiler's making belongs with its neighbours of the same type.
Status EnterRows(const std::vector<Row>& rows, Ledger& ledger) {
  std::vector<OpId> ops = MatchUnnamed(rows, ledger);
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool continues = i > 0 && rows[i].name == rows[i - 1].name &&
                           rows[i].type == rows[i - 1].type &&
                           rows[i].primitive != rows[i - 1].primitive;
    if (!ops[i].valid()) {
      ops[i] = continues
                   ? ops[i - 1]
                   : ledger.Find(IsVelasOwn(rows[i], ledger) ? "None" : rows[i].type, rows[i].name);
    }
    if (ops[i].valid()) ledger[ops[i]].device = rows[i].device;
  }
  const bool any_matched = llvm::any_of(ops, [](OpId op) { return op.valid(); });
  for (size_t i = rows.size(); i-- > 1;) {
    if (!ops[i - 1].valid() && rows[i - 1].type == rows[i].type &&
        rows[i - 1].device == Device::kNpu) {
      ops[i - 1] = ops[i];
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!ops[i].valid() && i > 0 && rows[i].type == rows[i - 1].type &&
        rows[i].device == Device::kNpu) {
      ops[i] = ops[i - 1];
    }
    if (!ops[i].valid()) {
      const bool plausible = IsVelasOwn(rows[i], ledger) || !ledger.OfType(rows[i].type).empty();
      if (rows[i].device == Device::kCpu || !any_matched || !plausible) {
        return AnotherModel(rows[i].type, rows[i].name);
      }
      continue;
    }
    Ledger::Entry& entry = ledger[ops[i]];
    entry.cycles = entry.cycles.value_or(0) + rows[i].cycles;
    entry.macs += rows[i].macs;
  }
  return {};
}

Figure TotalCycles(const std::vector<Row>& rows) {
  double cycles = 0;
  for (const Row& row : rows) cycles += row.cycles;
  return {Symbol("cycles"), Symbol("cycles"), Figure::Unit::kCount, cycles};
}

}  // namespace seamline::ethos
