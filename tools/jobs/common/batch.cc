#include "tools/jobs/common/batch.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "ir/eval/parallel.h"
#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "targets/registry.h"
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

// An exception stops only its own model.
Status Attempt(const std::function<Status(size_t)>& work, size_t position,
               const std::string& path) {
  try {
    return WithinMemory(path, [&] { return work(position); });
  } catch (const std::exception& error) {
    return Fail("{}: internal error, please report it: {}", path, error.what());
  }
}

// Each core takes the next position as it comes free. Inside another such loop, one core takes all.
void ForEachOnAllCores(size_t count, llvm::function_ref<void(size_t)> work) {
  constexpr int64_t kWorthAThread = int64_t{1} << 30;
  std::atomic<size_t> next = 0;
  eval::ParallelFor(static_cast<int64_t>(count), kWorthAThread, [&](int64_t, int64_t) {
    for (size_t i = next++; i < count; i = next++) work(i);
  });
}

// What `make` gives for each position, or the error at the first that fails.
template <typename T>
Result<std::vector<T>> MakeOnAllCores(size_t count, auto make) {
  std::vector<T> made(count);
  std::vector<Status> outcomes(count);
  // Positions are taken in order, so all before a failure have begun, and none after it need to.
  std::atomic<size_t> failed = count;
  ForEachOnAllCores(count, [&](size_t i) {
    if (i > failed) return;
    Result<T> one = make(i);
    if (one.ok()) {
      made[i] = *std::move(one);
    } else {
      outcomes[i] = one.error();
      failed = i;
    }
  });
  for (const Status& outcome : outcomes) SL_TRY(outcome);
  return made;
}

}  // namespace

std::vector<Status> ForEachModel(const std::vector<std::string>& paths,
                                 const std::function<Status(size_t)>& work) {
  std::vector<Status> outcomes(paths.size());
  Progress progress(paths.size());
  ForEachOnAllCores(paths.size(), [&](size_t i) {
    progress.Start(paths[i]);
    outcomes[i] = Attempt(work, i, paths[i]);
  });
  return outcomes;
}

Result<std::vector<Plan>> PlanSweep(const Module& module, const std::vector<TargetOptions>& targets,
                                    const std::vector<SweepCase>& cases) {
  SL_ASSIGN(const auto made, MakeOnAllCores<std::unique_ptr<Target>>(
                                 targets.size(), [&](size_t i) { return MakeTarget(targets[i]); }));
  const CasePlanner planner(module);
  return MakeOnAllCores<Plan>(targets.size() * cases.size(), [&](size_t i) {
    return planner.Make(*made[i / cases.size()], cases[i % cases.size()].options);
  });
}

}  // namespace seamline
