// Logs with one line per op and no names:
//   ... operation ios17.conv, device <MLNeuralEngineComputeDevice: 0x6000>, cost 0.5662%
//   ... Operation: conv, Device Usage: <MLCPUComputeDevice: 0x6000>, Estimated Cost: 0.0057
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <cmath>
#include <string>
#include <tuple>
#include <utility>

#include "ir/support/strings.h"
#include "targets/apple/records/readers.h"
#include "targets/apple/records/spelling.h"

namespace seamline::apple {
namespace {

struct Layout {
  const char* format;
  llvm::StringRef before_type;
  llvm::StringRef before_device;
  llvm::StringRef before_cost;
};

constexpr Layout kLayouts[] = {
    {"coreml-profiling", "operation ", ", device ", ", cost "},
    {"onnxruntime-log", "Operation: ", ", Device Usage: ", ", Estimated Cost: "},
};

Result<RecordedOp> ReadLine(llvm::StringRef line, const Layout& layout) {
  const auto [head, tail] = line.split(layout.before_device);
  const auto [device, figure] = tail.split(layout.before_cost);
  RecordedOp op{.type = head.rsplit(layout.before_type).second.trim().str()};
  SL_ASSIGN(op.device, ReadDevice(device));
  llvm::StringRef number = figure.trim();
  const double scale = number.consume_back("%") ? 100 : 1;
  const std::optional<double> cost = ParseDouble(number);
  if (!cost || !std::isfinite(*cost) || *cost < 0) return Fail("expected the op's cost");
  op.cost = *cost / scale;
  return op;
}

Result<Record> ReadLines(llvm::StringRef text, const Layout& layout) {
  Record record{.format = layout.format};
  double total = 0;
  for (int number = 1; !text.empty(); ++number) {
    llvm::StringRef line;
    std::tie(line, text) = text.split('\n');
    if (!line.contains(layout.before_type) || !line.contains(layout.before_device)) continue;
    Result<RecordedOp> op = ReadLine(line, layout);
    if (!op.ok()) return op.error().In(fmt::format("line {}", number));
    total += *op->cost;
    record.ops.push_back(*std::move(op));
  }
  if (total > 0 && total < 0.99) {
    record.coverage = Record::Coverage::kPartial;
    record.notes.push_back(
        fmt::format("The log is an excerpt: its costs add up to {:.0f}%.", total * 100));
  }
  return record;
}

}  // namespace

Result<std::optional<Record>> ReadDeviceLog(const RecordSource& source) {
  if (source.text.find("ComputeDevice") == std::string_view::npos) return std::nullopt;
  // A log that was copied from a web page has no-break spaces.
  llvm::SmallVector<llvm::StringRef, 1> pieces;
  llvm::StringRef(source.text).split(pieces, "\xc2\xa0");
  const std::string text = llvm::join(pieces, " ");
  for (const Layout& layout : kLayouts) {
    SL_ASSIGN(Record record, ReadLines(text, layout));
    if (record.ops.empty()) continue;
    Tidy(record);
    return record;
  }
  return std::nullopt;
}

}  // namespace seamline::apple
