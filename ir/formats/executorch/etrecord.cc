#include "ir/formats/executorch/etrecord.h"

#include <zip.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/formats/executorch/edge_graph.h"
#include "ir/support/json.h"
#include "ir/support/limits.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

// Python writes infinities and NaN as bare words, which JSON has no place for.
std::string WithNumbersQuoted(std::string_view text) {
  std::string quoted;
  quoted.reserve(text.size());
  bool in_string = false;
  while (!text.empty()) {
    size_t length = in_string && text.front() == '\\' ? 2 : 1;
    std::string_view mark;
    for (const std::string_view word : {"Infinity", "-Infinity", "NaN"}) {
      if (in_string || !text.starts_with(word)) continue;
      length = word.size();
      mark = "\"";
    }
    in_string ^= text.front() == '"';
    quoted.append(mark).append(text.substr(0, length)).append(mark);
    text.remove_prefix(std::min(length, text.size()));
  }
  return quoted;
}

}  // namespace

struct EtRecord::Archive {
  bool Has(const std::string& name) const {
    return zip_name_locate(zip.get(), name.c_str(), 0) >= 0;
  }

  Result<nlohmann::json> ReadJson(const std::string& name) const {
    zip_stat_t entry;
    if (zip_stat(zip.get(), name.c_str(), 0, &entry) != 0) return Fail("has no entry '{}'", name);
    if (entry.size > kMaxTextBytes) {
      return Fail("its entry '{}' is longer than {}", name, FormatBytes(kMaxTextBytes));
    }
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
        zip_fopen_index(zip.get(), entry.index, 0), zip_fclose);
    if (stream == nullptr) return Fail("its entry '{}': {}", name, zip_strerror(zip.get()));
    // In pieces, since the stated size may be false. The last read checks the checksum.
    std::string text;
    std::string piece(size_t{1} << 16, '\0');
    for (zip_int64_t count; (count = zip_fread(stream.get(), piece.data(), piece.size())) != 0;) {
      if (count < 0 || text.size() + count > entry.size)
        return Fail("its entry '{}' is damaged", name);
      text.append(piece, 0, count);
    }
    text = WithNumbersQuoted(text);
    nlohmann::json json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object()) return Fail("its entry '{}' is not a JSON object", name);
    return json;
  }

  std::shared_ptr<const MappedFile> file;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip{nullptr, zip_discard};
  nlohmann::json handles;
  nlohmann::json delegates;
};

Result<EtRecord> EtRecord::Open(std::shared_ptr<const MappedFile> file) {
  const std::string_view bytes = file->bytes();
  const auto archive = std::make_shared<Archive>();
  archive->file = std::move(file);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (source != nullptr) archive->zip.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (archive->zip == nullptr) zip_source_free(source);
  if (archive->zip == nullptr || !archive->Has("ETRECORD_V0")) {
    return Fail(
        "is no ETRecord, or is truncated; lower with generate_etrecord=True, and save the "
        "program's get_etrecord()");
  }
  if (!archive->Has("debug_handle_map")) {
    return Fail("was saved before the program was made; call get_etrecord() after to_executorch()");
  }
  SL_ASSIGN(archive->handles, archive->ReadJson("debug_handle_map"));
  SL_ASSIGN(archive->delegates, archive->ReadJson("delegate_map"));
  EtRecord record;
  record.archive_ = archive;
  return record;
}

Result<std::optional<EdgeMethod>> EtRecord::ReadMethod(const std::string& name) const {
  const nlohmann::json& handles = Member(archive_->handles, name);
  if (!handles.is_object()) return std::nullopt;
  // A record of one method may leave out its name.
  std::string entry = "edge_dialect_exported_program";
  if (!archive_->Has(entry) || archive_->Has(entry + "/" + name)) entry += "/" + name;
  SL_ASSIGN(const nlohmann::json program, archive_->ReadJson(entry));
  Result<EdgeMethod> method = ReadEdgeGraph(program);
  if (!method.ok()) return method.error().In(entry);

  for (const auto& [number, list] : handles.items()) {
    EdgeInstruction& instruction = method->instructions[ParseInt(number).value_or(-1)];
    for (const nlohmann::json& handle : list) {
      if (const std::optional<int64_t> known = CountOf(handle))
        instruction.handles.push_back(*known);
    }
  }
  for (const auto& [number, delegate] : Member(archive_->delegates, name).items()) {
    EdgeInstruction& instruction = method->instructions[ParseInt(number).value_or(-1)];
    instruction.backend = TextOf(Member(delegate, "name"));
    for (const auto& [symbol, list] : Member(delegate, "delegate_map").items()) {
      instruction.symbols[symbol] = list.empty() ? -1 : CountOf(list.front()).value_or(-1);
    }
  }
  return *std::move(method);
}

}  // namespace seamline::executorch
