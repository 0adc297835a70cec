// An overview as rows of words, from the inputs down to the outputs. Graphviz draws it for a
// picture, and the page lays it out to fit the reader's window.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/diagram/label.h"
#include "tools/report/diagram/outline.h"
#include "tools/report/plan/side.h"

namespace seamline {
struct Diff;
}

namespace seamline::diagram {

struct FlowLine {
  std::string text;  // raw, and never empty
  Font font;
  int max_lines = 1;  // in a picture
};

// Where a row's ops run under one plan.
struct Lane {
  std::optional<Device> device;  // null where a record is silent
  Badge badge = Badge::kNone;
};

struct FlowSwitch {
  size_t lane = 0;
  std::string title;    // "ANE → CPU for cumsum"
  std::string size;     // "3.0 MiB"
  std::string tensors;  // may be empty
  std::optional<int64_t> bytes;
  std::vector<int32_t> ops;  // on either side of it, in all rounds
};

struct FlowRow {
  enum class Kind : uint8_t { kEnds, kCard, kGap, kOpen, kClose };  // as in OutlineRow
  // How the two lanes of a diff compare.
  enum class Match : uint8_t { kSame, kUnknown, kTie, kDiffers };

  void Say(std::string text, Font font, int max_lines = 1) {
    if (!text.empty()) lines.push_back({std::move(text), font, max_lines});
  }

  Kind kind = Kind::kCard;
  size_t count = 1;  // of rounds, with kOpen
  std::string heading;
  std::string figure;
  std::vector<FlowLine> lines;
  std::vector<Lane> lanes;  // of a card: one, or predicted and actual
  Match match = Match::kSame;
  std::vector<FlowSwitch> switches;  // into it
  std::vector<int32_t> ops;
};

struct Flow {
  // A row for each of the outline's. `card` and `gap` are given its members.
  void AddRows(const Outline& outline, const auto& card, const auto& gap) {
    for (const OutlineRow& row : outline.rows) {
      switch (row.kind) {
        case OutlineRow::Kind::kItem:
          rows.push_back(card(row.members));
          break;
        case OutlineRow::Kind::kGap:
          rows.push_back(gap(row.members));
          break;
        case OutlineRow::Kind::kOpen:
          rows.push_back({.kind = FlowRow::Kind::kOpen, .count = row.count});
          break;
        case OutlineRow::Kind::kClose:
          rows.push_back({.kind = FlowRow::Kind::kClose});
          break;
      }
    }
  }

  std::vector<FlowRow> rows;
  std::vector<std::string> notes;  // what was folded or left out
};

// A card for each segment. Every op that runs is in one row.
Flow PlanFlow(const Side& side, size_t max_cards);
// A card for each stretch of ops with one predicted and one actual device.
Flow DiffFlow(const Diff& diff, size_t max_cards);

// "=", "?", "≈" or "≠".
const char* MatchSign(FlowRow::Match match);

}  // namespace seamline::diagram
