// Core ML's segmentation analytics, dumped through its private API: as old-style property lists in
// a log, or as CSV. Both give the ops in no set order, each with its line in analytics.mil.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/csv.h"
#include "ir/support/strings.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/records/spelling.h"

namespace seamline::apple {
namespace {

using llvm::StringRef;
using OpsByLine = std::map<int64_t, RecordedOp>;

llvm::SmallVector<StringRef, 0> Lines(StringRef text) {
  llvm::SmallVector<StringRef, 0> lines;
  text.split(lines, '\n');
  return lines;
}

// `debug_name` is "ios17.conv:107:12".
Status AddOp(OpsByLine& ops, StringRef debug_name, RecordedOp op) {
  const std::optional<int64_t> line = ParseInt(debug_name.rsplit(':').first.rsplit(':').second);
  if (!line || !op.device) return Fail("this op lacks its DebugName or its SelectedBackend");
  if (!ops.emplace(*line, std::move(op)).second) {
    return Fail("{} comes twice; keep the dump of one run", Quote(debug_name));
  }
  return {};
}

Status SetEstimate(RecordedOp& op, StringRef name, StringRef text) {
  const std::optional<double> ms = ParseDouble(text);
  if (!ms || !std::isfinite(*ms) || *ms < 0) return Fail("{} is not a time", Quote(text));
  if (RecordedBackend* backend = BackendOf(op, name)) backend->ms = ms;
  return {};
}

Record Finish(Record record, OpsByLine ops) {
  for (auto& entry : ops) record.ops.push_back(std::move(entry.second));
  Tidy(record);
  return record;
}

std::string Unquote(StringRef text) {
  text = text.trim();
  if (!text.consume_front("\"")) return text.str();
  text.consume_back("\"");
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    if (escaped) ++i;
    plain += escaped && text[i] == 'n' ? ' ' : text[i];
  }
  return plain;
}

// One op's property list. NSLog prints each entry on a line of its own.
class PlistOp {
 public:
  Status ReadLine(StringRef line) {
    const auto [left, right] = line.split(" =");
    const std::string key = Unquote(left);
    StringRef value = right.trim();
    if (value == "{" || value == "(") {
      section_ = key;
    } else if (line == "};" || line == ");") {
      section_.clear();
    } else if (value.consume_back(";")) {
      return Set(key, Unquote(value));
    }
    return {};
  }

  // Whether a closing brace here ends the op.
  bool at_top() const { return section_.empty(); }
  Status AddTo(OpsByLine& ops) { return AddOp(ops, debug_name_, std::move(op_)); }

 private:
  Status Set(const std::string& key, const std::string& value) {
    if (section_ == "EstimatedRunTime") return SetEstimate(op_, key, value);
    if (key == "SelectedBackend") return SelectBackend(op_, value);
    if (section_ == "BackendSupport" && value == "1") AddSupport(op_, key);
    if (section_ == "ValidationMessages") {
      if (RecordedBackend* backend = BackendOf(op_, key)) backend->message = value;
    }
    if (key == "Name") op_.function = value;
    if (key == "Output") op_.output = value;
    if (key == "OpType") op_.type = value;
    if (key == "DebugName") debug_name_ = value;
    return {};
  }

  RecordedOp op_;
  std::string debug_name_;
  std::string section_;
};

class CsvLayout {
 public:
  explicit CsvLayout(CsvHeader header) : header_(std::move(header)) {}

  Status ReadRow(StringRef line, OpsByLine& ops) const {
    const CsvHeader::Row row = header_.Split(line);
    if (!CsvHeader::HoldsData(row)) return {};
    RecordedOp op{.type = header_.Cell(row, "optype")};
    SL_TRY(SelectBackend(op, header_.Cell(row, "selectedbackend")));
    for (size_t slot = 0; slot < kSlots.size(); ++slot) {
      const std::string backend = header_.Cell(row, fmt::format("backend_{}", slot));
      if (backend.empty()) {
        BackendOf(op, kSlots[slot])->message = Message(row, slot);
        continue;
      }
      AddSupport(op, backend);
      std::string time = header_.Cell(row, fmt::format("est_time_{}", slot));
      std::ranges::replace(time, ',', '.');
      if (!time.empty()) SL_TRY(SetEstimate(op, backend, time));
    }
    return AddOp(ops, header_.Cell(row, "debugname"), std::move(op));
  }

 private:
  // A refused slot is blank, so its backend is known only by its place.
  static constexpr std::array kSlots = {"ane", "bnns", "classic_cpu", "mps_graph"};

  // Messages are not quoted, so one with commas spills over the cells that follow.
  std::string Message(const std::vector<std::string>& row, size_t slot) const {
    const std::string name = fmt::format("invalid_{}", slot);
    if (row.size() <= header_.size()) return header_.Cell(row, name);
    if (slot > 0) return "";
    std::vector<std::string> pieces;
    for (size_t i = header_.Column(name); i < row.size() && !row[i].empty(); ++i)
      pieces.push_back(row[i]);
    return Join(pieces, ", ");
  }

  CsvHeader header_;
};

}  // namespace

Result<std::optional<Record>> ReadSegmentationLog(const RecordSource& source) {
  const StringRef text = source.text;
  if (!text.contains("SelectedBackend = \"") && !text.contains("DebugName = ")) return std::nullopt;
  Record record;
  OpsByLine ops;
  std::optional<PlistOp> open;
  int number = 0;
  for (StringRef line : Lines(text)) {
    ++number;
    line = line.trim();
    Status status;
    if (!open) {
      if (std::string_view(line).ends_with("{")) open.emplace();
      ReadCachePath(line, record);
    } else if (line == "}" && open->at_top()) {
      status = open->AddTo(ops);
      open.reset();
    } else {
      status = open->ReadLine(line);
    }
    if (!status.ok()) return status.error().In(fmt::format("line {}", number));
  }
  if (open) return Fail("the last op stops short; is the file truncated?");
  return Finish(std::move(record), std::move(ops));
}

Result<std::optional<Record>> ReadSegmentationCsv(const RecordSource& source) {
  std::optional<CsvLayout> layout;
  OpsByLine ops;
  int number = 0;
  for (const StringRef line : Lines(source.text)) {
    ++number;
    if (auto header = CsvHeader::Find(line, {"selectedbackend", "debugname"})) {
      layout.emplace(*std::move(header));
    } else if (layout) {
      const Status status = layout->ReadRow(line, ops);
      if (!status.ok()) return status.error().In(fmt::format("line {}", number));
    }
  }
  if (!layout) return std::nullopt;
  return Finish({}, std::move(ops));
}

}  // namespace seamline::apple
