#include "ir/support/output.h"

#include <fcntl.h>
#include <llvm/ADT/STLExtras.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "ir/support/on_exit.h"
#include "ir/support/receipt.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

// Absolute, with every link followed, dangling ones too. A `..` after a folder that does not exist
// is undone by its text, which may lay bare more links: hence the rounds.
fs::path Resolved(const fs::path& name) {
  constexpr int kMostRounds = 40;  // as many links as the kernel follows
  std::error_code error;
  fs::path path = fs::absolute(name.empty() ? "." : name, error);
  for (int round = 0; round < kMostRounds; ++round) {
    fs::path next = fs::weakly_canonical(path, error);
    if (error) next = path.lexically_normal();
    if (!next.has_filename()) next = next.parent_path();
    if (fs::is_symlink(next, error)) next = next.parent_path() / fs::read_symlink(next, error);
    if (next == path) break;
    path = std::move(next);
  }
  return path;
}

// Where the name itself stands, if its last part is a link.
fs::path Unfollowed(const fs::path& name) {
  const fs::path last = name.has_filename() ? name : name.parent_path();
  return (Resolved(last.parent_path()) / last.filename()).lexically_normal();
}

// By identity, since a file system may ignore case.
bool Holds(const fs::path& outer, fs::path inner) {
  std::error_code error;
  for (; inner.has_relative_path(); inner = inner.parent_path()) {
    if (inner == outer || fs::equivalent(inner, outer, error)) return true;
  }
  return inner == outer;
}

bool IsBundle(const fs::path& folder) {
  const auto has = [&](const char* name) {
    std::error_code error;
    return fs::exists(folder / name, error);
  };
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".mlpackage", ".mlmodelc", ".mlperf"});
  return llvm::is_contained(kExtensions, Extension(folder.string())) || has("coremldata.bin") ||
         (has("Manifest.json") && has("Data/com.apple.CoreML"));
}

// The outermost bundle above `path`, or an empty path.
fs::path BundleAround(const fs::path& path) {
  fs::path bundle;
  for (fs::path above = path.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (IsBundle(above)) bundle = above;
  }
  return bundle;
}

// All that belongs to an input: its whole package, and what links in that lead to, since model
// caches keep each file as a link into a shared store.
std::vector<fs::path> PartsOf(const std::string& input) {
  std::vector<fs::path> parts;
  for (const fs::path& path : {Unfollowed(input), Resolved(input)}) {
    const fs::path bundle = BundleAround(path);
    const fs::path& whole = bundle.empty() ? path : bundle;
    if (llvm::is_contained(parts, whole)) continue;
    parts.push_back(whole);
    std::error_code error;
    for (fs::recursive_directory_iterator entry(whole, error), end; !error && entry != end;
         entry.increment(error)) {
      if (std::error_code gone; entry->is_symlink(gone)) parts.push_back(Resolved(entry->path()));
    }
  }
  return parts;
}

Result<fs::path> ResolveOutput(const std::string& name, llvm::ArrayRef<std::string> inputs) {
  fs::path path = Resolved(name);
  for (const std::string& input : inputs) {
    const auto overlaps = [&](const fs::path& part) {
      return Holds(part, path) || Holds(path, part);
    };
    if (!input.empty() && llvm::any_of(PartsOf(input), overlaps)) {
      return Fail("{}: writing here would change the input {}; choose another path", name, input);
    }
  }
  for (const fs::path& bundle : {BundleAround(Unfollowed(name)), BundleAround(path)}) {
    if (bundle.empty()) continue;
    return Fail("{}: writing here would change {}; choose a path outside it", name,
                bundle.filename().string());
  }
  std::error_code error;
  if (fs::is_symlink(path, error)) return Fail("{}: cannot write: its links form a loop", name);
  if (!fs::is_directory(path.parent_path(), error)) {
    const fs::path typed = fs::path(name).parent_path();
    return Fail("{}: cannot write: there is no folder {}", name,
                (typed.empty() ? path.parent_path() : typed).string());
  }
  return path;
}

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

// Closes the descriptor.
Status WriteAll(int descriptor, std::string_view bytes, const std::string& name) {
  constexpr size_t kMaxWrite = size_t{1} << 30;  // macOS refuses more than 2 GiB at once
  Status status;
  while (!bytes.empty() && status.ok()) {
    const ssize_t written = write(descriptor, bytes.data(), std::min(bytes.size(), kMaxWrite));
    if (written < 0 && errno != EINTR) status = SystemError(name, "write");
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return status;
}

// `status` is that of the writing so far.
Status Closed(int descriptor, Status status, const std::string& name) {
  if (close(descriptor) != 0 && status.ok()) return SystemError(name, "write");
  return status;
}

void CopyMode(const std::string& from, const std::string& to) {
  std::error_code error;
  const fs::file_status old = fs::status(from, error);
  if (!error) fs::permissions(to, old.permissions(), error);
}

}  // namespace

Result<Output> Output::File(const std::string& name, llvm::ArrayRef<std::string> inputs) {
  SL_ASSIGN(const fs::path path, ResolveOutput(name, inputs));
  if (std::error_code error;
      name.ends_with('/') || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    return Fail("{}: cannot write: it is a folder, pipe or device, not a regular file", name);
  }
  return Output(name, path.string());
}

Result<Output> Output::Folder(const std::string& name, llvm::ArrayRef<std::string> inputs) {
  SL_ASSIGN(const fs::path path, ResolveOutput(name, inputs));
  if (Holds(path, Resolved("."))) {
    return Fail("{}: the current folder cannot be replaced; name a new one", name);
  }
  if (const Status status = CheckReceipt(path.string()); !status.ok()) {
    return status.error().In(name);
  }
  return Output(name, path.string());
}

Status Output::Write(std::string_view bytes) const {
  return Stream([&](const Sink& sink) { return sink(bytes), Status(); });
}

Status Output::Stream(const std::function<Status(const Sink&)>& make) const {
  static std::atomic<int> serial = 0;
  const std::string temporary = fmt::format("{}.{}-{}.tmp", path_, getpid(), serial++);
  const DeferredInterrupts deferred;
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(name_, "write");
  CopyMode(path_, temporary);
  Status status;
  const Sink sink = [&](std::string_view piece) {
    if (status.ok()) status = WriteAll(descriptor, piece, name_);
  };
  if (const Status made = WithinMemory("", [&] { return make(sink); }); !made.ok())
    status = made.error().In(name_);
  status = Closed(descriptor, status, name_);
  if (status.ok() && rename(temporary.c_str(), path_.c_str()) != 0) {
    status = SystemError(name_, "write");
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

Status Output::Fill(const std::function<Status(const std::string& folder)>& fill) const {
  const DeferredInterrupts deferred;
  std::string scratch = path_ + ".XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return SystemError(name_, "write");
  std::error_code error;
  const OnExit remover([&] { fs::remove_all(scratch, error); });

  const std::string fresh = scratch + "/new";
  const std::string old = scratch + "/old";
  if (mkdir(fresh.c_str(), 0777) != 0) return SystemError(name_, "write");
  const auto prepare = [&]() -> Status {
    SL_TRY(fill(fresh));
    SL_TRY(WriteReceipt(fresh));
    // Filling takes time, in which the user may have added to the old folder.
    return CheckReceipt(path_);
  };
  if (const Status status = prepare(); !status.ok()) return status.error().In(name_);
  if (DeferredInterrupts::Interrupted()) return Fail("{}: was not written: interrupted", name_);
  fs::copy_file(fs::path(path_) / kFinderFile, fs::path(fresh) / kFinderFile, error);
  CopyMode(path_, fresh);
  if (rename(path_.c_str(), old.c_str()) != 0 && errno != ENOENT) {
    return SystemError(name_, "write");
  }
  if (rename(fresh.c_str(), path_.c_str()) == 0) return {};
  const Error failure = SystemError(name_, "write");
  fs::rename(old, path_, error);
  return failure;
}

Status PutFile(const std::string& path, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return SystemError(FileName(path), "write");
  return Closed(descriptor, WriteAll(descriptor, bytes, FileName(path)), FileName(path));
}

}  // namespace seamline
