#include "ir/formats/executorch/flat_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "ir/formats/executorch/container.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

// Nothing says how long the index is: it ends where its first object closes.
std::string UnreversedIndex(std::string_view bytes) {
  std::string index;
  int depth = 0;
  bool in_string = false;
  bool is_escaped = false;
  while (index.size() < std::min(bytes.size(), kMaxFolderIndexBytes)) {
    const char c = bytes[bytes.size() - 1 - index.size()];
    index += c;
    if (std::exchange(is_escaped, false)) continue;
    is_escaped = in_string && c == '\\';
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '{' || c == '}')) depth += c == '{' ? 1 : -1;
    if (depth <= 0) break;
  }
  return index;
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\\\0", 3)) == std::string_view::npos;
}

// The root is the entry that no folder lists.
Result<size_t> FindRoot(const nlohmann::json& entries) {
  std::vector<bool> is_listed(entries.size());
  for (const nlohmann::json& entry : entries) {
    for (const nlohmann::json& child : Member(entry, "children")) {
      const int64_t number = CountOf(child).value_or(INT64_MAX);
      if (std::cmp_greater_equal(number, entries.size()))
        return Fail("its folder lists an entry that does not exist");
      if (is_listed[number]) return Fail("its folder lists entry {} twice", number);
      is_listed[number] = true;
    }
  }
  if (std::count(is_listed.begin(), is_listed.end(), false) != 1)
    return Fail("its folder has no single root: it may hold itself");
  return static_cast<size_t>(std::find(is_listed.begin(), is_listed.end(), false) -
                             is_listed.begin());
}

}  // namespace

Result<FlatFolder> FlatFolder::Read(std::string_view bytes) {
  const std::string text = UnreversedIndex(bytes);
  const nlohmann::json index = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const nlohmann::json& entries = Member(index, "nodes");
  if (!entries.is_array()) {
    return Fail("its data does not end in the index of a folder, of at most {}",
                FormatBytes(kMaxFolderIndexBytes));
  }
  bytes.remove_suffix(text.size());
  FlatFolder folder;
  folder.index_bytes_ = text.size();
  SL_ASSIGN(const size_t root, FindRoot(entries));
  for (std::vector<std::pair<size_t, std::string>> waiting = {{root, ""}}; !waiting.empty();) {
    const auto [number, path] = std::move(waiting.back());
    waiting.pop_back();
    const nlohmann::json& region = Member(entries[number], "dataRegion");
    if (CountOf(Member(entries[number], "kind")) == 0) {
      const auto contents = Within(bytes, CountOf(Member(region, "offset")).value_or(INT64_MAX),
                                   CountOf(Member(region, "size")).value_or(INT64_MAX));
      if (!contents) return Fail("the file {} lies outside its data", Quote(path));
      folder.files_[path] = *contents;
      continue;
    }
    for (const auto& [name, child] : Member(entries[number], "children").items()) {
      if (path.size() + name.size() >= kMaxFolderPathBytes)
        return Fail("its folder has a path of over {} bytes", kMaxFolderPathBytes);
      if (!IsPlainName(name)) return Fail("its folder has an entry named {}", Quote(name));
      waiting.emplace_back(*CountOf(child), path.empty() ? name : fmt::format("{}/{}", path, name));
    }
  }
  return folder;
}

std::optional<std::string_view> FlatFolder::Find(std::string_view path) const {
  const auto found = files_.find(path);
  return found != files_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace seamline::executorch
