// Lining up two sequences, as diff(1) does with lines.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace seamline {

// Positions in the first and the second sequence, rising in both.
using Alignment = std::vector<std::pair<int32_t, int32_t>>;

// A longest common subsequence (Myers, 1986), in O((n + m) * edits) time. Null if over 2,000
// insertions and deletions part the sequences, which bounds both time and memory.
std::optional<Alignment> AlignSequences(std::span<const uint64_t> a, std::span<const uint64_t> b);

}  // namespace seamline
