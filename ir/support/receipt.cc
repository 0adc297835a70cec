#include "ir/support/receipt.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

#include "ir/support/files.h"
#include "ir/support/output.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

// After it comes a line for each entry: its quoted path, and its digest.
constexpr std::string_view kHeading = "seamline-receipt 1";

using Visitor = llvm::function_ref<Status(const fs::directory_entry&, const std::string& name)>;

Status ForEachEntry(const std::string& folder, Visitor visit) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().lexically_relative(folder).string();
    if (name != kReceiptFile && entry->path().filename() != kFinderFile) {
      SL_TRY(visit(*entry, name));
    }
  }
  if (error) return Fail("cannot write: {}", Lowercase(error.message()));
  return {};
}

std::string DigestOf(const fs::directory_entry& entry) {
  std::error_code error;
  if (entry.is_symlink(error)) return "link";
  if (entry.is_directory(error)) return "folder";
  if (!entry.is_regular_file(error)) return "other";
  // A piece at a time, so that weights take no memory.
  constexpr size_t kPiece = 1 << 18;
  std::ifstream file(entry.path(), std::ios::binary);
  std::string piece(kPiece, '\0');
  std::string digest;
  while (file) {
    file.read(piece.data(), kPiece);
    const std::string_view bytes(piece.data(), static_cast<size_t>(file.gcount()));
    digest = fmt::format("{:016x}", StableHash(fmt::format("{}{}", digest, StableHash(bytes))));
  }
  return file.eof() ? digest : "unread";
}

}  // namespace

Status WriteReceipt(const std::string& folder) {
  std::set<std::string> lines;
  SL_TRY(ForEachEntry(folder, [&](const fs::directory_entry& entry, const std::string& name) {
    lines.insert(fmt::format("{} {}\n", Quote(name), DigestOf(entry)));
    return Status();
  }));
  std::string text = fmt::format("{}\n", kHeading);
  for (const std::string& line : lines) text += line;
  return PutFile((fs::path(folder) / kReceiptFile).string(), text);
}

Status CheckReceipt(const std::string& folder) {
  if (std::error_code error; !fs::exists(folder, error)) return {};
  const fs::path path = fs::path(folder) / kReceiptFile;
  const Result<std::string> text = ReadTextFile(path.string());
  const std::vector<std::string> lines = Split(text.ok() ? *text : "", '\n');
  const auto refuse = [](std::string_view name, std::string_view why) {
    return Fail(
        "holds {}, which {}, so it is not replaced; choose another path, or move the folder away",
        name, why);
  };
  if (std::error_code error; fs::exists(path, error) && (lines.empty() || lines[0] != kHeading)) {
    return refuse(kReceiptFile, "this version of Seamline did not write");
  }
  const std::set<std::string> listed(lines.begin(), lines.end());
  return ForEachEntry(
      folder, [&](const fs::directory_entry& entry, const std::string& name) -> Status {
        const std::string key = Quote(name) + " ";
        const auto line = listed.lower_bound(key);
        if (line == listed.end() || !line->starts_with(key)) {
          return refuse(name, lines.empty()
                                  ? "Seamline has no record of writing (the folder has no receipt)"
                                  : "Seamline has no record of writing");
        }
        if (*line != key + DigestOf(entry))
          return refuse(name, "was changed after Seamline wrote it");
        return {};
      });
}

}  // namespace seamline
