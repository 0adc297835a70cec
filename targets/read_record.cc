// Finding the reader of a record among all families'.
#include <llvm/ADT/STLExtras.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "targets/plain_record.h"
#include "targets/registry.h"

namespace seamline {
namespace {

// The file that holds the record of a bundle.
Result<std::string> RecordFile(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return path;
  std::vector<std::string> names;
  for (const TargetFamily& family : TargetFamilies()) {
    for (const std::string_view name : family.record_bundles) {
      const std::filesystem::path file = std::filesystem::path(path) / name;
      if (std::filesystem::exists(file, error)) return file.string();
      names.emplace_back(name);
    }
  }
  return Fail("{}: this folder holds no record (no {})", path, Join(names, " or "));
}

}  // namespace

Result<Record> ReadRecord(const std::string& path, const Module* model, const TargetInfo* target) {
  SL_ASSIGN(const std::string file, RecordFile(path));
  SL_ASSIGN(const auto mapped, MappedFile::Open(file));
  if (mapped->bytes().empty()) return Fail("{}: the file is empty", file);
  const Result<std::string> text = DecodeText(mapped->bytes());
  const RecordSource source{file, mapped->bytes(), text.ok() ? *text : std::string_view(), model,
                            target};
  std::vector<RecordReader> readers;
  // A saved plan with delegates may name devices that its family's captures do not know.
  const bool has_delegates = source.text.find("\"delegates\"") != std::string_view::npos;
  if (target != nullptr && (!FamilyOf(*target).reads_captures || has_delegates)) {
    readers.push_back({"capture", ReadPlainRecord});
  }
  // The first family's readers are the most lenient.
  for (const TargetFamily& family : llvm::reverse(TargetFamilies())) {
    llvm::append_range(readers, family.record_readers);
  }
  for (const RecordReader& reader : readers) {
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
    if (reader.finish != nullptr) reader.finish(record);
    return record;
  }
  if (!text.ok()) return text.error().In(file);
  return Fail(
      "{}: not a recorded placement in any known format (docs/reference/records.md lists them)",
      file);
}

}  // namespace seamline
