#include "tools/jobs/common/batch.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "tools/report/text/style.h"

namespace seamline {
namespace {

// One line that rewrites itself, and is gone at the end.
class Progress {
 public:
  explicit Progress(size_t total)
      : total_(total), shown_(total > 1 && isatty(STDERR_FILENO) != 0) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Show(""); }

  void Start(const std::string& path) {
    constexpr int kNameWidth = 50;
    const std::scoped_lock lock(mutex_);
    Show(fmt::format("[{}/{}] {}", ++started_, total_, Shorten(FileName(path), kNameWidth)));
  }

 private:
  void Show(const std::string& line) const {
    if (shown_) static_cast<void>(std::fputs(("\r\x1b[K" + line).c_str(), stderr));
  }

  size_t total_;
  bool shown_;
  size_t started_ = 0;
  std::mutex mutex_;
};

// An exception that left a thread would end the process.
Status Attempt(const std::function<Status(size_t)>& work, size_t position,
               const std::string& path) {
  try {
    return WithinMemory(path, [&] { return work(position); });
  } catch (const std::exception& error) {
    return Fail("{}: internal error, please report it: {}", path, error.what());
  }
}

}  // namespace

std::vector<Status> ForEachModel(const std::vector<std::string>& paths,
                                 const std::function<Status(size_t)>& work) {
  std::vector<Status> outcomes(paths.size());
  Progress progress(paths.size());
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t i = next++; i < paths.size(); i = next++) {
      progress.Start(paths[i]);
      outcomes[i] = Attempt(work, i, paths[i]);
    }
  };
  std::vector<std::thread> threads;
  const size_t wanted = std::min<size_t>(paths.size(), std::thread::hardware_concurrency());
  while (threads.size() + 1 < wanted) {
    try {
      threads.emplace_back(drain);
    } catch (const std::system_error&) {
      break;  // fewer threads do the same work
    }
  }
  drain();
  for (std::thread& thread : threads) thread.join();
  return outcomes;
}

}  // namespace seamline
