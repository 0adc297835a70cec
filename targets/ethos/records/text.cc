#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/strings.h"
#include "targets/ethos/records/ledger.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

using llvm::StringRef;

// One primitive of the per-layer table, which has them in order of execution.
struct Row {
  std::string type;  // Of the source op.
  std::string primitive;
  Device device = Device::kNpu;
  double cycles = 0;
  double macs = 0;
  std::string name;
};

// The older core has no column for the device, and lists only what the NPU runs.
struct Layout {
  static constexpr size_t kOlderColumns = 15;

  bool has_device = true;

  size_t columns() const { return kOlderColumns + has_device; }
};

std::optional<Layout> LayoutOf(StringRef header) {
  if (std::string_view(header).starts_with("Original Operator")) return Layout{true};
  if (std::string_view(header).starts_with("TFLite_operator")) return Layout{false};
  return std::nullopt;
}

// The name is the last column, and may hold separators itself.
std::optional<Row> ParseRow(StringRef line, char separator, const Layout& layout) {
  std::vector<StringRef> cells;
  while (cells.size() + 1 < layout.columns() && !line.empty()) {
    const auto [cell, rest] = line.split(separator);
    cells.push_back(cell);
    line = separator == ' ' ? rest.ltrim() : rest;
  }
  if (cells.size() + 1 < layout.columns()) return std::nullopt;
  const size_t shift = layout.has_device ? 1 : 0;
  const std::optional<double> cycles = ParseDouble(cells[4 + shift].str());
  const std::optional<double> macs = ParseDouble(cells[11 + shift].str());
  if (!cycles || !macs || !(*cycles >= 0 && *cycles + std::abs(*macs) < 1e18)) return std::nullopt;
  if (layout.has_device && cells[2] != "CPU" && cells[2] != "NPU") return std::nullopt;
  const bool quoted = line.size() > 1 && line.front() == '"' && line.back() == '"';
  std::string name = (quoted ? line.drop_front().drop_back() : line.rtrim()).str();
  for (size_t at = 0; quoted && (at = name.find("\"\"", at)) != std::string::npos; ++at) {
    name.erase(at, 1);
  }
  return Row{cells[0].str(),
             cells[1].str(),
             layout.has_device && cells[2] == "CPU" ? Device::kCpu : Device::kNpu,
             *cycles,
             *macs,
             std::move(name)};
}

// Finds the op of each row whose tensor has no name: the k-th of its type among such ops.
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
    if (!ops[i].valid()) ops[i] = continues ? ops[i - 1] : ledger.Find(rows[i].type, rows[i].name);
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
      const bool plausible = rows[i].type == "None" || !ledger.OfType(rows[i].type).empty();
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

Figure Total(std::string_view key, std::string_view label, Figure::Unit unit, double value) {
  return {Symbol(key), Symbol(label), unit, value};
}

Figure TotalCycles(const std::vector<Row>& rows) {
  double cycles = 0;
  for (const Row& row : rows) cycles += row.cycles;
  return Total("cycles", "cycles", Figure::Unit::kCount, cycles);
}

class PrintoutReader {
 public:
  explicit PrintoutReader(Ledger ledger) : ledger_(std::move(ledger)) {}

  Result<std::optional<Record>> Run(StringRef text) {
    while (!text.empty()) {
      const auto [line, rest] = text.split('\n');
      text = rest;
      if (line.contains("Compilation failed")) {
        return Fail("Vela rejected the model: {}", Printable(line.trim().str()));
      }
      SL_TRY(ReadWarning(line, rest.split('\n').first));
      ReadTable(line);
      ReadSummary(line);
    }
    SL_TRY(ResolveUnnamed());
    for (const Row& row : rows_) {
      // The printed table cuts long types short.
      constexpr size_t kTypeWidth = 20;
      if (row.type != "None" && row.type.size() < kTypeWidth && ledger_.OfType(row.type).empty()) {
        return AnotherModel(row.type, row.name);
      }
    }
    // Every fallback has a warning, except those of --ignore-ops, which only the count gives away.
    const bool whole = cpu_count_ ? *cpu_count_ <= warnings_ : !rows_.empty();
    Record record = ledger_.Finish(whole ? std::optional(Device::kNpu) : std::nullopt);
    if (!whole) {
      record.notes.emplace_back(
          "The printout does not account for every CPU operator, so it is silent on the others.");
    }
    if (!rows_.empty() && ledger_.module().num_functions() == 1 && !figures_.contains("cycles")) {
      record.figures.push_back(TotalCycles(rows_));
    }
    for (const auto& [key, figure] : figures_) record.figures.push_back(figure);
    record.chip = chip_;
    return record;
  }

 private:
  // "... operator: TYPE, ofm: 'NAME'", or from the older core "... TYPE 'NAME' ...".
  Status ReadWarning(StringRef line, StringRef next) {
    const bool older = std::string_view(line).ends_with("Placing on CPU instead") ||
                       std::string_view(line).ends_with("is a CPU only op");
    if (!older && !std::string_view(line).starts_with("Warning (supported operators) operator: "))
      return {};
    const auto [before, quoted] = line.split('\'');
    StringRef head = before.rtrim();
    head.consume_back(", ofm:");
    const std::string type = head.rsplit(' ').second.str();
    const std::string name = quoted.rsplit('\'').first.str();
    ++warnings_;
    const std::string reason =
        next.consume_front("Reason: ") || next.consume_front(" - ") ? next.str() : "";
    if (name.starts_with(kUnnamed)) {
      unnamed_[type].push_back(reason);
      return {};
    }
    const OpId op = ledger_.Find(type, name);
    if (!op.valid()) return AnotherModel(type, name);
    ledger_[op].device = Device::kCpu;
    ledger_[op].message = reason;
    return {};
  }

  void ReadTable(StringRef line) {
    if (const std::optional<Layout> layout = LayoutOf(line)) {
      layout_ = layout;
    } else if (const std::optional<Row> row =
                   layout_ ? ParseRow(line, ' ', *layout_) : std::nullopt) {
      rows_.push_back(*row);
    }
  }

  void ReadSummary(StringRef line) {
    const auto number = [&] { return ParseDouble(line.ltrim().split(' ').first.str()); };
    const auto keep = [&](const std::string& key, std::string_view label, Figure::Unit unit) {
      const std::optional<double> value = number();
      if (!value || !(*value >= 0 && *value < 1e15)) return;
      figures_.insert_or_assign(
          key, Total(key, label, unit,
                     unit == Figure::Unit::kBytes ? std::round(*value * 1024) : *value));
    };
    if (line.consume_front("Accelerator configuration")) {
      chip_ = line.trim().lower();
      std::ranges::replace(chip_, '_', '-');
    } else if (line.consume_front("CPU operators = ")) {
      cpu_count_ = ParseInt(line.split(' ').first.str());
    } else if (line.consume_front("Total SRAM used")) {
      keep("sram_bytes", "SRAM peak", Figure::Unit::kBytes);
    } else if (line.consume_front("Total DRAM used")) {
      keep("dram_bytes", "DRAM", Figure::Unit::kBytes);
    } else if (line.consume_front("Total Off-chip Flash used") ||
               line.consume_front("Total On-chip Flash used")) {
      keep("flash_bytes", "flash", Figure::Unit::kBytes);
    } else if (line.consume_front("Neural network macs")) {
      keep("macs", "MACs", Figure::Unit::kCount);
    } else if (line.consume_front("Total cycles")) {
      keep("cycles", "cycles", Figure::Unit::kCount);
    }
  }

  // Warnings without names settle a type only if they cover all its ops, or the table tells which.
  Status ResolveUnnamed() {
    const std::vector<OpId> listed = MatchUnnamed(rows_, ledger_);
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (listed[i].valid()) ledger_[listed[i]].device = rows_[i].device;
    }
    for (const auto& [type, reasons] : unnamed_) {
      const std::vector<OpId>& same = ledger_.OfType(type);
      if (same.empty() && type != "None" && !type.starts_with("RELU")) {
        return AnotherModel(type, kUnnamed);
      }
      if (same.empty()) warnings_ -= std::ssize(reasons);
      for (const OpId op : same) {
        Ledger::Entry& entry = ledger_[op];
        if (same.size() == reasons.size()) entry.device = Device::kCpu;
        entry.unknown = !entry.device;
        if (entry.message.empty() && reasons.front() == reasons.back()) {
          entry.message = reasons.front();
        }
      }
    }
    return {};
  }

  Ledger ledger_;
  std::optional<Layout> layout_;
  std::vector<Row> rows_;
  std::map<std::string, std::vector<std::string>> unnamed_;  // Reasons, by type.
  std::map<std::string, Figure> figures_;
  std::string chip_;
  int64_t warnings_ = 0;
  std::optional<int64_t> cpu_count_;
};

}  // namespace

Result<std::optional<Record>> ReadLayerTable(const RecordSource& source) {
  auto [header, text] = StringRef(source.text.data(), source.text.size()).split('\n');
  if (std::string_view(header).starts_with("experiment,network,accelerator_configuration")) {
    return Fail(
        "Vela's summary has no operators; give its per-layer CSV, its printout or the "
        "*_vela.tflite");
  }
  const std::optional<Layout> layout = LayoutOf(header);
  if (!layout || !header.contains(',')) return std::nullopt;
  SL_ASSIGN(Ledger ledger, Ledger::Open(source));
  std::vector<Row> rows;
  for (int number = 2; !text.empty(); ++number) {
    const auto [line, rest] = text.split('\n');
    text = rest;
    if (line.trim().empty()) continue;
    const std::optional<Row> row = ParseRow(line, ',', *layout);
    if (!row) return Fail("line {}: is not a whole row of Vela's per-layer table", number);
    rows.push_back(*row);
  }
  if (rows.empty()) return Fail("Vela's per-layer table has no rows");
  SL_TRY(EnterRows(rows, ledger));
  // Ops that the NPU does in passing have no row, and nor have those of any subgraph but one.
  const bool single = ledger.module().num_functions() == 1;
  Record record =
      ledger.Finish(layout->has_device && single ? std::optional(Device::kNpu) : std::nullopt);
  if (single) {
    record.figures.push_back(TotalCycles(rows));
  } else {
    record.notes.emplace_back("Vela's per-layer table covers only one subgraph.");
  }
  return record;
}

Result<std::optional<Record>> ReadPrintout(const RecordSource& source) {
  const StringRef text(source.text.data(), source.text.size());
  if (!text.contains("\nAccelerator configuration") &&
      !text.contains("Warning (supported operators)") && !text.contains("\nPerformance for NPU ") &&
      !text.contains("RuntimeError: Compilation failed")) {
    return std::nullopt;
  }
  SL_ASSIGN(Ledger ledger, Ledger::Open(source));
  return PrintoutReader(std::move(ledger)).Run(text);
}

}  // namespace seamline::ethos
