#include "targets/record.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/files.h"
#include "targets/apple/records/readers.h"
#include "targets/ethos/records/readers.h"

namespace seamline {
namespace {

// The file that holds the record of a bundle.
Result<std::string> RecordFile(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return path;
  for (const char* name : {"report.json", "analytics.mil"}) {
    const std::filesystem::path file = std::filesystem::path(path) / name;
    if (std::filesystem::exists(file, error)) return file.string();
  }
  return Fail("{}: this folder holds no record (no report.json or analytics.mil)", path);
}

}  // namespace

std::vector<std::pair<std::string_view, Timing>> Record::Times() const {
  std::vector<std::pair<std::string_view, Timing>> times;
  if (compile) times.emplace_back("compile", *compile);
  if (load) times.emplace_back("load", *load);
  if (predict) times.emplace_back("predict", *predict);
  return times;
}

const std::vector<RecordReader>& RecordReaders() {
  static const std::vector<RecordReader> readers = {
      {"vela-model", ethos::ReadCompiledModel},
      {"vela-layers", ethos::ReadLayerTable},
      {"vela-printout", ethos::ReadPrintout},
      {"analytics", apple::ReadAnalytics},
      {"segmentation-log", apple::ReadSegmentationLog},
      {"device-log", apple::ReadDeviceLog},
      {"json", apple::ReadJsonRecord},
      {"segmentation-csv", apple::ReadSegmentationCsv},
  };
  return readers;
}

Result<Record> ReadRecord(const std::string& path, const Module* model) {
  SL_ASSIGN(const std::string file, RecordFile(path));
  SL_ASSIGN(const auto mapped, MappedFile::Open(file));
  if (mapped->bytes().empty()) return Fail("{}: the file is empty", file);
  const Result<std::string> text = DecodeText(mapped->bytes());
  const RecordSource source{file, mapped->bytes(), text.ok() ? *text : std::string_view(), model};
  for (const RecordReader& reader : RecordReaders()) {
    Result<std::optional<Record>> read = reader.read(source);
    if (!read.ok()) {
      return read.error().message.starts_with(file) ? read.error() : read.error().In(file);
    }
    if (!*read) continue;
    Record record = **std::move(read);
    if (record.ops.empty() && record.totals.empty() && !record.rest) {
      return Fail("{}: the record lists no ops", file);
    }
    record.file = path;
    if (record.format.empty()) record.format = reader.name;
    return record;
  }
  if (!text.ok()) return text.error().In(file);
  return Fail("{}: not a recorded placement in any known format (docs/diff.md lists them)", file);
}

}  // namespace seamline
