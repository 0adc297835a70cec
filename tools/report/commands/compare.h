// A Comparison for the terminal, for a pull request, and for programs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/analyses/compare.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// What changed, of one kind.
struct ChangeSection {
  struct Item {
    Document::Item lines;
    std::vector<int32_t> ops;
    bool is_before = false;  // which plan `ops` are in
    Refusal about;           // of what is new, if a rule is behind it
  };

  std::string heading;
  Tone tone = Tone::kBold;
  std::vector<Item> items;  // never empty
};

// "2 fallbacks introduced, 0 fixed; 35% slower".
std::string ComparisonVerdict(const Comparison& comparison);
Tone ComparisonTone(const Comparison& comparison);
// A row for each total: its name, before, after and the change.
Table ComparisonFigures(const Comparison& comparison);

// With `all`, no cause is left out.
std::vector<ChangeSection> ComparisonSections(const Comparison& comparison, bool all);
Document ComparisonDocument(const Comparison& comparison, bool all);
std::string ComparisonJson(const Comparison& comparison);

}  // namespace seamline
