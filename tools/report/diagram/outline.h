// Fitting a long sequence into a few rows: first by folding repetition, then by leaving out the
// rows that matter least.
//
//   a b c b c b c d e f g   ->   a, (b c) × 3, [d e f left out], g
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace seamline::diagram {

struct OutlineItem {
  uint64_t exact_key = 0;  // equal for items that are the same
  uint64_t loose_key = 0;  // equal for items that tell the same story
  // The first item of each topic is kept before any other, lowest topic first; -1 for none.
  int32_t topic = -1;
  double weight = 0;  // then the heaviest
};

struct OutlineRow {
  enum class Kind : uint8_t {
    kItem,  // `members` are its copies, one for each round of the repetitions around it
    kGap,   // `members` are left out
    kOpen,  // the rows up to the matching kClose occur `count` times
    kClose,
  };

  Kind kind = Kind::kItem;
  std::vector<int32_t> members;  // positions in the sequence; the first speaks for all
  size_t count = 1;
};

struct Outline {
  std::vector<OutlineRow> rows;
  bool repeats = false;
  bool loose = false;  // some copies are alike, but not the same
  size_t left_out = 0;
};

// At most `max_rows` (three or more) items and gaps. Every position is a member of exactly one row.
Outline MakeOutline(llvm::ArrayRef<OutlineItem> items, size_t max_rows);

// What `outline` folded or left out, its items being `noun`s: a sentence each.
std::vector<std::string> OutlineNotes(const Outline& outline, std::string_view noun);

}  // namespace seamline::diagram
