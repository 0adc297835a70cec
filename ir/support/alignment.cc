#include "ir/support/alignment.h"

#include <algorithm>

namespace seamline {
namespace {

constexpr int32_t kMaxEdits = 2000;

// For one number of edits: how far along `a` each diagonal x - y gets. Entry i is the diagonal with
// i deletions, so it comes from entry i - 1 of the row before by a deletion, or entry i by an
// insertion.
using Row = std::vector<int32_t>;

bool ComesByInsertion(const Row& before, size_t i) {
  return i == 0 || (i < before.size() && before[i - 1] < before[i]);
}

Alignment Trace(const std::vector<Row>& rows, size_t i) {
  Alignment pairs;
  for (size_t edits = rows.size(); edits-- > 0;) {
    const bool inserted = edits == 0 || ComesByInsertion(rows[edits - 1], i);
    int32_t start = 0;
    if (edits > 0) start = inserted ? rows[edits - 1][i] : rows[edits - 1][i - 1] + 1;
    const int32_t diagonal = (2 * static_cast<int32_t>(i)) - static_cast<int32_t>(edits);
    for (int32_t x = rows[edits][i]; x-- > start;) pairs.emplace_back(x, x - diagonal);
    if (!inserted) --i;
  }
  std::ranges::reverse(pairs);
  return pairs;
}

}  // namespace

std::optional<Alignment> AlignSequences(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  if (a.empty() || b.empty()) return Alignment();
  const auto n = static_cast<int32_t>(a.size());
  const auto m = static_cast<int32_t>(b.size());
  std::vector<Row> rows;
  for (int32_t edits = 0; edits <= kMaxEdits; ++edits) {
    rows.emplace_back(edits + 1);
    for (int32_t i = 0; i <= edits; ++i) {
      int32_t x = 0;
      if (edits > 0) {
        const Row& before = rows[edits - 1];
        x = ComesByInsertion(before, i) ? before[i] : before[i - 1] + 1;
      }
      int32_t y = x - ((2 * i) - edits);
      for (; x < n && y < m && a[x] == b[y]; ++y) ++x;
      rows[edits][i] = x;
      if (x >= n && y >= m) return Trace(rows, i);
    }
  }
  return std::nullopt;
}

}  // namespace seamline
