#include "tools/report/diagram/outline.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/text/repeats.h"

namespace seamline::diagram {
namespace {

using Kind = OutlineRow::Kind;
using Members = std::vector<int32_t>;

// Folds the `keys` that start at each of `starts`. Each level at least halves the length, so the
// recursion is shallow.
void Fold(llvm::ArrayRef<uint64_t> keys, const Members& starts, std::vector<OutlineRow>& rows) {
  for (const Repeat& repeat : FindRepeats(keys)) {
    Members copies;
    for (const int32_t start : starts) {
      for (size_t round = 0; round < repeat.count; ++round) {
        copies.push_back(start + static_cast<int32_t>(repeat.start + round * repeat.period));
      }
    }
    if (repeat.count == 1) {
      rows.push_back({Kind::kItem, std::move(copies)});
      continue;
    }
    rows.push_back({Kind::kOpen, {}, repeat.count});
    Fold(keys.slice(repeat.start, repeat.period), copies, rows);
    rows.push_back({Kind::kClose});
  }
}

std::vector<OutlineRow> FoldBy(llvm::ArrayRef<OutlineItem> items, uint64_t OutlineItem::* key) {
  std::vector<uint64_t> keys;
  keys.reserve(items.size());
  for (const OutlineItem& item : items) keys.push_back(item.*key);
  std::vector<OutlineRow> rows;
  Fold(keys, {0}, rows);
  return rows;
}

size_t Height(const std::vector<OutlineRow>& rows) {
  return llvm::count_if(rows, [](const OutlineRow& row) {
    return row.kind == Kind::kItem || row.kind == Kind::kGap;
  });
}

// Items that are not kept become gaps. Gaps in a row join, and so does a repetition of one gap.
std::vector<OutlineRow> Keep(const std::vector<OutlineRow>& rows, const std::vector<bool>& kept) {
  std::vector<OutlineRow> out;
  const auto add_gap = [&](const Members& members) {
    if (out.empty() || out.back().kind != Kind::kGap) out.push_back({Kind::kGap});
    llvm::append_range(out.back().members, members);
  };
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].kind == Kind::kItem && !kept[i]) {
      add_gap(rows[i].members);
    } else if (rows[i].kind == Kind::kClose && out.back().kind == Kind::kGap &&
               out[out.size() - 2].kind == Kind::kOpen) {
      const Members members = std::move(out.back().members);
      out.resize(out.size() - 2);
      add_gap(members);
    } else {
      out.push_back(rows[i]);
    }
  }
  return out;
}

// The rows that are items, the most telling first.
std::vector<size_t> Rank(const std::vector<OutlineRow>& rows, llvm::ArrayRef<OutlineItem> items) {
  std::vector<size_t> order;
  std::vector<double> weights(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].kind != Kind::kItem) continue;
    order.push_back(i);
    for (const int32_t member : rows[i].members) weights[i] += items[member].weight;
  }
  llvm::stable_sort(order, [&](size_t a, size_t b) { return weights[a] > weights[b]; });

  // The heaviest row of all comes first: a picture of causes alone would mislead.
  std::vector<int32_t> topics(rows.size(), std::numeric_limits<int32_t>::max());
  std::map<int32_t, size_t> first_of_topic;
  for (const size_t row : order) {
    const int32_t topic = items[rows[row].members[0]].topic;
    if (topic >= 0 && first_of_topic.emplace(topic, row).second) topics[row] = topic;
  }
  topics[order[0]] = -1;
  llvm::stable_sort(order, [&](size_t a, size_t b) { return topics[a] < topics[b]; });
  return order;
}

std::vector<OutlineRow> LeaveOut(const std::vector<OutlineRow>& rows,
                                 llvm::ArrayRef<OutlineItem> items, size_t max_rows) {
  std::vector<bool> kept(rows.size());
  const std::vector<size_t> order = Rank(rows, items);
  for (const size_t row : llvm::ArrayRef(order).take_front(4 * max_rows)) {
    kept[row] = true;
    kept[row] = Height(Keep(rows, kept)) <= max_rows;
  }
  // A gap that hides a single row saves nothing.
  const size_t height = Height(Keep(rows, kept));
  const auto shown = [&](size_t row) { return row >= rows.size() || kept[row]; };
  for (const size_t row : order) {
    if (kept[row] || !(shown(row - 1) || shown(row + 1))) continue;
    kept[row] = true;
    kept[row] = Height(Keep(rows, kept)) <= height;
  }
  return Keep(rows, kept);
}

}  // namespace

Outline MakeOutline(llvm::ArrayRef<OutlineItem> items, size_t max_rows) {
  Outline outline;
  outline.rows = FoldBy(items, &OutlineItem::exact_key);
  if (Height(outline.rows) > max_rows) outline.rows = FoldBy(items, &OutlineItem::loose_key);
  if (Height(outline.rows) > max_rows) outline.rows = LeaveOut(outline.rows, items, max_rows);
  for (OutlineRow& row : outline.rows) {
    llvm::sort(row.members);
    outline.repeats |= row.kind == Kind::kOpen;
    if (row.kind == Kind::kGap) outline.left_out += row.members.size();
    if (row.kind != Kind::kItem) continue;
    outline.loose |= llvm::any_of(row.members, [&](int32_t member) {
      return items[member].exact_key != items[row.members[0]].exact_key;
    });
  }
  return outline;
}

std::vector<std::string> OutlineNotes(const Outline& outline, std::string_view noun) {
  std::vector<std::string> notes;
  if (outline.repeats) {
    notes.emplace_back(
        "A dashed frame is drawn once for N rounds in a row, with the names of the first.");
  }
  if (outline.loose) {
    notes.emplace_back("Rounds have the same devices and causes, but their ops differ.");
  }
  if (outline.left_out > 0) {
    notes.push_back(fmt::format("{} left out to fit; the HTML report lists every op.",
                                Plural(static_cast<int64_t>(outline.left_out),
                                       fmt::format("{} is", noun), fmt::format("{}s are", noun))));
  }
  return notes;
}

}  // namespace seamline::diagram
