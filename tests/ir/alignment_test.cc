#include "ir/support/alignment.h"

#include <algorithm>
#include <random>

#include "tests/support/testing.h"

namespace seamline {
namespace {

size_t LongestCommonLength(const std::vector<uint64_t>& a, const std::vector<uint64_t>& b) {
  std::vector<std::vector<size_t>> best(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      best[i + 1][j + 1] = a[i] == b[j] ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
    }
  }
  return best.back().back();
}

TEST(Alignment, IsALongestCommonSubsequence) {
  std::mt19937 random(7);
  const auto sequence = [&] {
    std::vector<uint64_t> items(random() % 14);
    for (uint64_t& item : items) item = random() % 3;
    return items;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::vector<uint64_t> a = sequence();
    const std::vector<uint64_t> b = sequence();
    const Alignment pairs = AlignSequences(a, b).value();
    ASSERT_EQ(pairs.size(), LongestCommonLength(a, b));
    for (size_t i = 0; i < pairs.size(); ++i) {
      ASSERT_EQ(a.at(pairs[i].first), b.at(pairs[i].second));
      ASSERT_TRUE(i == 0 ||
                  (pairs[i - 1].first < pairs[i].first && pairs[i - 1].second < pairs[i].second));
    }
  }
}

TEST(Alignment, GivesUpOnUnrelatedSequences) {
  EXPECT_FALSE(AlignSequences(std::vector<uint64_t>(1100, 1), std::vector<uint64_t>(1100, 2)));
}

}  // namespace
}  // namespace seamline
