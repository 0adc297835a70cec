#include "ir/files.h"

#include <fcntl.h>
#include <llvm/ADT/ArrayRef.h>

#include <llvm/Support/ConvertUTF.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/limits.h"
#include "ir/strings.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

Error SystemError(const std::string& path, std::string_view action) {
  return Fail("{}: cannot {}: {}", path, action, Lowercase(std::generic_category().message(errno)));
}

fs::path Normalised(const fs::path& path) {
  std::error_code error;
  fs::path full = fs::weakly_canonical(fs::absolute(path.empty() ? "." : path, error), error);
  if (error) full = path.lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

bool Contains(const fs::path& outer, const fs::path& inner) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

// LLVM's own has no spelling that both its old and its new releases accept.
class OnExit {
 public:
  explicit OnExit(std::function<void()> action) : action_(std::move(action)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  std::function<void()> action_;
};

// Holds back Ctrl-C and its kin, so that they cannot strand a temporary file.
class DeferredInterrupts {
 public:
  DeferredInterrupts() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, &previous_);
  }
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

  static bool Interrupted() {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
  }

 private:
  sigset_t previous_{};
};

bool WriteAll(int descriptor, std::string_view bytes) {
  constexpr size_t kMaxWrite = size_t{1} << 30;  // macOS refuses more than 2 GiB at once
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), std::min(bytes.size(), kMaxWrite));
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

// The byte-order mark that UTF-16 text lacks, judged by where its first character has a zero.
std::string_view MissingUtf16Mark(std::string_view bytes) {
  if (bytes.size() < 4 || (bytes[0] == 0) == (bytes[1] == 0)) return "";
  if (bytes[1] == 0 && bytes[3] == 0) return "\xff\xfe";
  return bytes[0] == 0 && bytes[2] == 0 ? "\xfe\xff" : "";
}

}  // namespace

Result<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return SystemError(path, "open");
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
  std::string text(MissingUtf16Mark(bytes));
  text += bytes;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    std::string utf8;
    if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef<char>(text.data(), text.size()), utf8)) {
      return Fail("starts as UTF-16 but is not valid UTF-16");
    }
    text = std::move(utf8);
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

Status WriteFileAtomically(const std::string& path, std::string_view bytes) {
  static std::atomic<int> serial = 0;
  const std::string temporary = fmt::format("{}.{}-{}.tmp", path, getpid(), serial++);
  const DeferredInterrupts deferred;
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(path, "write");
  Status status;
  if (!WriteAll(descriptor, bytes)) status = SystemError(path, "write");
  if (close(descriptor) != 0 && status.ok()) status = SystemError(path, "write");
  if (status.ok() && rename(temporary.c_str(), path.c_str()) != 0) {
    status = SystemError(path, "write");
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

Status WriteFolderAtomically(const std::string& path,
                             const std::function<Status(const std::string& folder)>& fill) {
  const std::string target = Normalised(path).string();
  const DeferredInterrupts deferred;
  std::string scratch = target + ".XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return SystemError(path, "write");
  std::error_code error;
  const OnExit remover([&] { fs::remove_all(scratch, error); });

  const std::string fresh = scratch + "/new";
  const std::string old = scratch + "/old";
  if (mkdir(fresh.c_str(), 0777) != 0) return SystemError(path, "write");
  if (const Status status = fill(fresh); !status.ok()) return status.error().In(path);
  if (DeferredInterrupts::Interrupted()) return Fail("{}: was not written: interrupted", path);
  if (rename(target.c_str(), old.c_str()) != 0 && errno != ENOENT)
    return SystemError(path, "write");
  if (rename(fresh.c_str(), target.c_str()) == 0) return {};
  const Error failure = SystemError(path, "write");
  fs::rename(old, target, error);
  return failure;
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

Status CheckNotOverwriting(const std::string& input, const std::string& output) {
  const fs::path from = Normalised(input);
  const fs::path to = Normalised(output);
  if (Contains(from, to) || Contains(to, from)) {
    return Fail("{}: writing here would change the input {}; choose another path", output, input);
  }
  return {};
}

std::string FileName(const std::string& path) {
  const fs::path normal = fs::path(path).lexically_normal();
  return (normal.has_filename() ? normal : normal.parent_path()).filename().string();
}

std::string Extension(const std::string& path) {
  return Lowercase(fs::path(FileName(path)).extension().string());
}

}  // namespace seamline
