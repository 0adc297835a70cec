// What Vela prints: its warnings, its summary, and with --verbose-performance its table.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "targets/ethos/records/layer_rows.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

using llvm::StringRef;

// Whether the table under this heading has a column for the device; null if it is no heading.
std::optional<bool> ReadHeading(std::string_view line) {
  if (line.starts_with("Original Operator")) return true;
  if (line.starts_with("TFLite_operator")) return false;
  return std::nullopt;
}

// The name is the last column, and may hold spaces.
std::optional<Row> ParsePrintedRow(StringRef line, bool has_device) {
  const size_t shift = has_device ? 1 : 0;
  std::vector<std::string> cells(14 + shift);
  for (std::string& cell : cells) {
    const auto [word, rest] = line.split(' ');
    if (word.empty()) return std::nullopt;
    cell = word.str();
    line = rest.ltrim();
  }
  return MakeRow(cells[0], cells[1], has_device ? cells[2] : "NPU", ParseDouble(cells[4 + shift]),
                 ParseDouble(cells[11 + shift]), line.str());
}

// A line as Vela printed it: without a CI log's timestamp, and without spaces around it.
StringRef Unlogged(StringRef line) {
  const auto [word, rest] = line.trim().split(' ');
  constexpr size_t kDate = std::string_view("2026-01-31").size();
  const bool is_time = word.size() > kDate && word[kDate] == 'T' && word.count('-') >= 2 &&
                       word.take_front(kDate).find_first_not_of("0123456789-") == StringRef::npos;
  return is_time ? rest.trim() : line.trim();
}

class PrintoutReader {
 public:
  explicit PrintoutReader(Ledger ledger) : ledger_(std::move(ledger)) {}

  Result<std::optional<Record>> Run(StringRef text) {
    while (!text.empty()) {
      const StringRef line = Unlogged(text.split('\n').first);
      text = text.split('\n').second;
      if (!chip_.empty() && std::string_view(line).starts_with("Accelerator configuration")) {
        return Fail("this log has several runs of Vela; give the output of one");
      }
      if (line.contains("Compilation failed")) {
        return Fail("Vela rejected the model: {}", Printable(line.trim().str()));
      }
      SL_TRY(ReadWarning(line, Unlogged(text.split('\n').first)));
      ReadTable(line);
      ReadSummary(line);
    }
    SL_TRY(ResolveUnnamed());
    for (const Row& row : rows_) {
      // The printed table cuts long types short.
      constexpr size_t kTypeWidth = 20;
      if (!IsVelasOwn(row, ledger_) && row.type.size() < kTypeWidth &&
          ledger_.OfType(row.type).empty()) {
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
        next.consume_front("Reason: ") || next.consume_front("- ") ? next.str() : "";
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
    if (const std::optional<bool> heading = ReadHeading(line)) {
      has_device_ = heading;
    } else if (const std::optional<Row> row =
                   has_device_ ? ParsePrintedRow(line, *has_device_) : std::nullopt) {
      rows_.push_back(*row);
    }
  }

  void ReadSummary(StringRef line) {
    const auto number = [&] { return ParseDouble(line.ltrim().split(' ').first.str()); };
    const auto keep = [&](const std::string& key, std::string_view label, Figure::Unit unit) {
      const std::optional<double> value = number();
      if (!value || !(*value >= 0 && *value < 1e15)) return;
      figures_.insert_or_assign(
          key, Figure{Symbol(key), Symbol(label), unit,
                      unit == Figure::Unit::kBytes ? std::round(*value * 1024) : *value});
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
  std::optional<bool> has_device_;  // Null above the table.
  std::vector<Row> rows_;
  std::map<std::string, std::vector<std::string>> unnamed_;  // Reasons, by type.
  std::map<std::string, Figure> figures_;
  std::string chip_;
  int64_t warnings_ = 0;
  std::optional<int64_t> cpu_count_;
};

}  // namespace

Result<std::optional<Record>> ReadPrintout(const RecordSource& source) {
  const StringRef text(source.text.data(), source.text.size());
  if (!text.contains("Accelerator configuration  ") &&
      !text.contains("Warning (supported operators)") && !text.contains("Performance for NPU ") &&
      !text.contains("RuntimeError: Compilation failed")) {
    return std::nullopt;
  }
  SL_ASSIGN(Ledger ledger, Ledger::Open(source));
  return PrintoutReader(std::move(ledger)).Run(text);
}

}  // namespace seamline::ethos
