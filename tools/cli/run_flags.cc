#include "tools/cli/run_flags.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <string>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace seamline {
namespace {

class Meter {
 public:
  Meter() = default;
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter() {
    if (on_terminal_ && shown_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  void Show(double share) {
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (seconds < next_) return;
    next_ = seconds + (on_terminal_ ? 0.2 : 30);
    shown_ = true;
    const std::string text = fmt::format("running: {:.0f}% after {:.0f} s", 100 * share, seconds);
    static_cast<void>(std::fputs(
        (on_terminal_ ? "\r\x1b[K" + text : "seamline: " + text + "\n").c_str(), stderr));
  }

 private:
  using Clock = std::chrono::steady_clock;

  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  const Clock::time_point start_ = Clock::now();
  double next_ = on_terminal_ ? 1 : 10;
  bool shown_ = false;
};

}  // namespace

void AddRunFlags(Command& command, RunFlags& flags) {
  command.Group("Inputs");
  command.Option("-i,--input", "NAME=FILE", flags.inputs,
                 "An input, or a state's first value, from a .npy file. Repeat a name for one call "
                 "after another. Default: seeded values that suit the input");
  command.Option("--shape", "NAME=DIMS", flags.shapes,
                 "The shape of a flexible input that is seeded, as in x=1x3x224x224");
  command.Option("--seed", "N", flags.seed, "Other seeded inputs. Default: 0");
  command.Option("--function", "NAME", flags.function, "The function to run");
  command.Option("--calls", "N", flags.calls,
                 "How many calls to make, with the states carried over");
}

void KeepFreedTensors() {
#ifdef __GLIBC__
  constexpr int kLargestKept = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestKept);
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestKept);
#endif
}

std::function<Status(double)> ProgressMeter() {
  return [meter = std::make_shared<Meter>()](double share) {
    meter->Show(share);
    return Status();
  };
}

}  // namespace seamline
