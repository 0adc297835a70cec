#include "tools/report/text/repeats.h"

namespace seamline {
namespace {

constexpr size_t kLongestPeriod = 256;

// The repetition from `start` that hides the most items; of equals, the shortest.
Repeat BestRepeat(llvm::ArrayRef<uint64_t> keys, size_t start) {
  Repeat best = {.start = start};
  size_t most_hidden = 0;
  for (size_t period = 1; period <= kLongestPeriod && start + 2 * period <= keys.size(); ++period) {
    size_t at = start + period;
    while (at < keys.size() && keys[at] == keys[at - period]) ++at;
    const size_t count = (at - start) / period;
    if (const size_t hidden = (count - 1) * period; hidden > most_hidden) {
      most_hidden = hidden;
      best = {start, period, count};
    }
  }
  return best;
}

}  // namespace

std::vector<Repeat> FindRepeats(llvm::ArrayRef<uint64_t> keys) {
  std::vector<Repeat> repeats;
  for (size_t at = 0; at < keys.size(); at = repeats.back().end()) {
    repeats.push_back(BestRepeat(keys, at));
  }
  return repeats;
}

}  // namespace seamline
