#include "ir/support/files.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/support/limits.h"
#include "ir/support/on_exit.h"
#include "ir/support/pipes.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

bool Contains(const fs::path& outer, const fs::path& inner) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

}  // namespace

Result<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  SL_ASSIGN(const int descriptor, OpenForReading(path));
  const OnExit closer([&] { close(descriptor); });
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) return SystemError(path, "read");
  if (S_ISDIR(status.st_mode)) return Fail("{}: is a folder, not a file", path);
  if (!S_ISREG(status.st_mode)) return Fail("{}: is a pipe or device, not a regular file", path);

  std::string_view bytes;
  if (const auto size = static_cast<size_t>(status.st_size); size > 0) {
    const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED) return SystemError(path, "read");
    bytes = {static_cast<const char*>(address), size};
  }
  std::shared_ptr<const MappedFile> file(new MappedFile(bytes));
  if (bytes.starts_with("version https://git-lfs")) {
    return Fail("{}: is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`",
                path);
  }
  return file;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

Result<std::string> DecodeText(std::string_view bytes) {
  if (bytes.size() > kMaxTextBytes) {
    return Fail("is {} long; a text file may have {}",
                FormatBytes(static_cast<int64_t>(bytes.size())), FormatBytes(kMaxTextBytes));
  }
  std::string text;
  if (const llvm::ArrayRef<char> all(bytes.data(), bytes.size());
      !llvm::hasUTF16ByteOrderMark(all)) {
    text = bytes;
  } else if (!llvm::convertUTF16ToUTF8String(all, text)) {
    return Fail("starts as UTF-16 but is not valid UTF-16");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\r') == std::string::npos) return text;
  size_t kept = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (i + 1 == text.size() || text[i + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

Result<std::string> ReadTextFile(const std::string& path) {
  SL_ASSIGN(const auto file, MappedFile::Open(path));
  Result<std::string> text = DecodeText(file->bytes());
  if (!text.ok()) return text.error().In(path);
  return text;
}

Result<std::string> ResolveInside(const std::string& root, const std::string& folder,
                                  std::string_view relative) {
  // Judged by the path's text: model caches keep each file as a link into a shared store.
  std::error_code error;
  const fs::path path = (fs::path(folder) / relative).lexically_normal();
  fs::path top = fs::absolute(root.empty() ? "." : root, error).lexically_normal();
  if (!top.has_filename()) top = top.parent_path();
  if (relative.find('\0') != std::string_view::npos ||
      !Contains(top, fs::absolute(path, error).lexically_normal())) {
    return Fail("the path {} leads outside the model", Quote(relative));
  }
  return path.string();
}

Error SystemError(const std::string& path, std::string_view action) {
  return Fail("{}: cannot {}: {}", path, action, Lowercase(std::generic_category().message(errno)));
}

std::string FileName(const std::string& path) {
  const fs::path normal = fs::path(path).lexically_normal();
  return (normal.has_filename() ? normal : normal.parent_path()).filename().string();
}

std::string Extension(const std::string& path) {
  return Lowercase(fs::path(FileName(path)).extension().string());
}

}  // namespace seamline
