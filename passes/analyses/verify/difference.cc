#include "passes/analyses/verify/difference.h"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "ir/eval/rows.h"

namespace seamline {
namespace {

// std::min and std::max keep their first argument against NaN.
void Widen(ValueRange& range, double low, double high) {
  range = {std::min(range.low, low), std::max(range.high, high)};
}

Difference CompareRows(const double* actual, const double* expected, int64_t count) {
  Difference d = {.count = count};
  for (int64_t i = 0; i < count; ++i) {
    const double a = actual[i];
    const double e = expected[i];
    Widen(d.actual, a, a);
    Widen(d.expected, e, e);
    const double gap = std::abs(a - e);
    if (std::isfinite(e)) d.magnitude = std::max(d.magnitude, std::abs(e));
    if (std::isfinite(gap)) {
      d.actual_magnitude = std::max(d.actual_magnitude, std::abs(a));
      d.unequal += gap > 0 ? 1 : 0;
      d.underflowed += std::abs(e) < kSmallestHalf && e != 0 && gap > std::abs(e) / 20 ? 1 : 0;
      if (gap > d.largest_gap)
        std::tie(d.largest_gap, d.expected_at_gap) = std::pair(gap, std::abs(e));
    } else if (std::isnan(a) && std::isnan(e)) {
      ++d.shared_nans;
    } else if (a != e) {
      ++d.unequal;
      ++(std::isnan(a) || std::isnan(e) ? d.nans : d.overflowed);
      d.overflowed_down += !std::isnan(a) && !std::isnan(e) && std::min(a, e) == -HUGE_VAL ? 1 : 0;
    }
  }
  return d;
}

}  // namespace

// Where only zeros are expected, the other side sets the scale.
double Difference::finite_error() const {
  return largest_gap == 0 ? 0 : largest_gap / (magnitude > 0 ? magnitude : actual_magnitude);
}

// The order of merging does not matter.
void Difference::Merge(const Difference& other) {
  count += other.count;
  unequal += other.unequal;
  overflowed += other.overflowed;
  overflowed_down += other.overflowed_down;
  nans += other.nans;
  shared_nans += other.shared_nans;
  underflowed += other.underflowed;
  std::tie(largest_gap, expected_at_gap) = std::max(
      std::pair(largest_gap, expected_at_gap), std::pair(other.largest_gap, other.expected_at_gap));
  magnitude = std::max(magnitude, other.magnitude);
  actual_magnitude = std::max(actual_magnitude, other.actual_magnitude);
  Widen(actual, other.actual.low, other.actual.high);
  Widen(expected, other.expected.low, other.expected.high);
}

Difference Compare(const eval::Array& actual, const eval::Array& expected) {
  Difference total;
  std::mutex mutex;
  eval::ForEachRow({actual, expected}, [&](const eval::Row* rows, int64_t count) {
    double a[eval::kRowLength];
    double e[eval::kRowLength];
    const Difference part =
        CompareRows(eval::LoadRow(rows[0], count, a), eval::LoadRow(rows[1], count, e), count);
    const std::lock_guard lock(mutex);
    total.Merge(part);
  });
  return total;
}

}  // namespace seamline
