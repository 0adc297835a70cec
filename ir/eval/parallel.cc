#include "ir/eval/parallel.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "ir/support/strings.h"

namespace seamline::eval {
namespace {

// Waking a thread takes about as long as touching this many elements.
constexpr double kLeastShare = 1 << 16;
constexpr int64_t kPiecesPerThread = 4;

int64_t CountThreads() {
  const int64_t cores = std::max(1U, std::thread::hardware_concurrency());
  const char* asked = std::getenv("OMP_NUM_THREADS");
  return std::clamp<int64_t>(ParseInt(asked != nullptr ? asked : "").value_or(cores), 1, cores);
}

// Runs one job at a time, in which the caller takes part. Its threads last as long as the process.
class Workers {
 public:
  explicit Workers(int64_t threads) {
    try {
      for (; size_ < threads; ++size_) std::thread([this] { Serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  int64_t size() const { return size_; }

  // Does nothing, and gives false, during another job or in a forked copy of the process.
  bool Run(int64_t pieces, llvm::function_ref<void(int64_t)> piece) {
    if (getpid() != process_ || busy_.exchange(true)) return false;
    std::unique_lock lock(mutex_);
    piece_ = piece;
    unclaimed_ = unfinished_ = pieces;
    started_.notify_all();
    Work(lock);
    finished_.wait(lock, [&] { return unfinished_ == 0; });
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    busy_ = false;
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  [[noreturn]] void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      started_.wait(lock, [&] { return unclaimed_ > 0; });
      Work(lock);
    }
  }

  void Work(std::unique_lock<std::mutex>& lock) {
    while (unclaimed_ > 0) {
      const int64_t claimed = --unclaimed_;
      std::exception_ptr failure;
      lock.unlock();
      try {
        piece_(claimed);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) failure_ = failure;
      if (--unfinished_ == 0) finished_.notify_one();
    }
  }

  const pid_t process_ = getpid();
  int64_t size_ = 1;
  std::atomic<bool> busy_ = false;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  llvm::function_ref<void(int64_t)> piece_;
  int64_t unclaimed_ = 0;
  int64_t unfinished_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void ParallelFor(int64_t count, int64_t cost, llvm::function_ref<void(int64_t, int64_t)> body) {
  if (count <= 0) return;
  const double shares = static_cast<double>(count) * static_cast<double>(cost) / kLeastShare;
  if (count > 1 && shares >= 2) {
    static Workers& workers = *new Workers(CountThreads());
    const int64_t pieces = std::min(
        {count, workers.size() * kPiecesPerThread, static_cast<int64_t>(std::min(shares, 1e6))});
    const auto piece = [&](int64_t i) { body(count * i / pieces, count * (i + 1) / pieces); };
    if (workers.size() > 1 && workers.Run(pieces, piece)) return;
  }
  body(0, count);
}

}  // namespace seamline::eval
