#include "ir/support/pipes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/on_exit.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr std::string_view kStandardInput = "/dev/stdin";
// As much as a model in protobuf can have.
constexpr int64_t kMaxPipeBytes = int64_t{2} << 30;

// Some programs give their children a socket in place of a pipe.
bool IsPipe(const struct stat& status) {
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

Status Drain(const std::string& path, int copy) {
  // Opened anew, standard input would wait for another writer.
  const int pipe = path == kStandardInput ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (pipe < 0) return SystemError(path, "open");
  const OnExit closer([&] { close(pipe); });
  std::vector<char> buffer(size_t{1} << 16);
  int64_t total = 0;
  while (const ssize_t count = read(pipe, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path, "read");
    total += count;
    if (total > kMaxPipeBytes) {
      return Fail("{}: a pipe may give {}; save a larger input as a file", path,
                  FormatBytes(kMaxPipeBytes));
    }
    for (ssize_t done = 0; done < count;) {
      const ssize_t written = write(copy, buffer.data() + done, static_cast<size_t>(count - done));
      if (written < 0 && errno != EINTR) return SystemError(path, "keep it in a temporary file");
      done += std::max<ssize_t>(written, 0);
    }
  }
  // A shell says nothing when the command in <(...) fails, and no rules are valid rules.
  if (total == 0) return Fail("{}: the pipe is empty; did the command that feeds it fail?", path);
  return {};
}

class PipeCopy {
 public:
  PipeCopy() = default;
  PipeCopy(const PipeCopy&) = delete;
  PipeCopy& operator=(const PipeCopy&) = delete;
  ~PipeCopy() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  Result<int> Open(const std::string& path) {
    std::call_once(filled_, [&] { status_ = Fill(path); });
    SL_TRY(status_);
    const int descriptor = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) return SystemError(path, "open");
    return descriptor;
  }

 private:
  Status Fill(const std::string& path) {
    std::error_code error;
    std::string name = (std::filesystem::temp_directory_path(error) / "seamline.XXXXXX").string();
    if (error) return Fail("{}: cannot keep it in a temporary file: TMPDIR is no folder", path);
    descriptor_ = mkstemp(name.data());
    if (descriptor_ < 0) return SystemError(path, "keep it in a temporary file");
    unlink(name.c_str());
    return Drain(path, descriptor_);
  }

  std::once_flag filled_;
  Status status_;
  int descriptor_ = -1;
};

struct NamedPipes {
  std::mutex mutex;
  std::optional<std::vector<std::string>> words;
  std::map<std::pair<dev_t, ino_t>, std::shared_ptr<PipeCopy>> copies;
};

NamedPipes& TheNamedPipes() {
  static NamedPipes pipes;
  return pipes;
}

// Null if the user did not name it.
std::shared_ptr<PipeCopy> CopyOfPipe(const std::string& path, const struct stat& status) {
  NamedPipes& pipes = TheNamedPipes();
  const std::scoped_lock lock(pipes.mutex);
  const auto names_it = [&](const std::string& word) { return word.ends_with(path); };
  if (!pipes.words || std::ranges::none_of(*pipes.words, names_it)) return nullptr;
  std::shared_ptr<PipeCopy>& copy = pipes.copies[{status.st_dev, status.st_ino}];
  if (copy == nullptr) copy = std::make_shared<PipeCopy>();
  return copy;
}

}  // namespace

PipeInputs::PipeInputs(std::vector<std::string> words) {
  NamedPipes& pipes = TheNamedPipes();
  const std::scoped_lock lock(pipes.mutex);
  is_first_ = !pipes.words;
  if (is_first_) pipes.words = std::move(words);
}

PipeInputs::~PipeInputs() {
  if (!is_first_) return;
  NamedPipes& pipes = TheNamedPipes();
  const std::scoped_lock lock(pipes.mutex);
  pipes.words.reset();
  pipes.copies.clear();
}

Result<int> OpenForReading(const std::string& path) {
  if (struct stat status = {}; stat(path.c_str(), &status) == 0 && IsPipe(status)) {
    if (const std::shared_ptr<PipeCopy> copy = CopyOfPipe(path, status)) return copy->Open(path);
  }
  // Without O_NONBLOCK, opening any other pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return SystemError(path, "open");
  return descriptor;
}

std::string FolderOf(const std::string& path) {
  struct stat status = {};
  const bool has_none = path == kStandardInput || path.starts_with("/dev/fd/") ||
                        (stat(path.c_str(), &status) == 0 && IsPipe(status));
  return has_none ? "" : std::filesystem::path(path).parent_path().string();
}

}  // namespace seamline
