#include "tools/cli/terminal.h"

#include <llvm/Support/BuryPointer.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "ir/support/strings.h"
#include "tools/cli/output.h"
#include "tools/jobs/running/run.h"

namespace seamline {
namespace {

// In place on a terminal, and else in a line now and then. Its line is wiped when it is destroyed.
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

// A run frees and allocates large tensors by turns. Left alone, glibc gives their pages back to the
// system each time, and getting them again takes a quarter of a convolutional network's time.
void KeepFreedTensors() {
#ifdef __GLIBC__
  constexpr int kLargestKept = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestKept);
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestKept);
#endif
}

}  // namespace

Status Terminal::Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    return Fail("cannot write to standard output: {}",
                Lowercase(std::generic_category().message(errno)));
  }
  return {};
}

bool Terminal::IsInteractive() const { return isatty(STDOUT_FILENO) != 0; }

void Terminal::Prepare(RunFlags& flags) {
  KeepFreedTensors();
  flags.progress = [meter = std::make_shared<Meter>()](double share) {
    meter->Show(share);
    return Status();
  };
}

Status Terminal::PrintReport(const Report& report, const OutputFlags& flags) {
  if (flags.json && report.json) return Print(report.json());
  if (!flags.json && !flags.markdown) {
    return Print(report.text(StyleForStdout(), flags.all_ops) +
                 (report.epilogue ? report.epilogue(flags.files) : ""));
  }
  Status printed;
  SL_TRY(report.render(flags.json ? ".json" : ".md", {}, [&](std::string_view piece) {
    if (printed.ok()) printed = Print(piece);
  }));
  return printed;
}

Result<Exit> Terminal::Take(Report report, const OutputFlags& flags,
                            const std::vector<std::string>& warnings) {
  SL_TRY(PrintReport(report, flags));
  for (const std::string& warning : warnings) {
    static_cast<void>(std::fputs(("seamline: warning: " + warning + "\n").c_str(), stderr));
  }
  if (report.error) return *report.error;
  const Exit exit = report.passed ? Exit::kSuccess : Exit::kDifferent;
  // The process ends now, and taking a plan apart first would add a twentieth to its time.
  llvm::BuryPointer(std::make_unique<Report>(std::move(report)));
  return exit;
}

}  // namespace seamline
