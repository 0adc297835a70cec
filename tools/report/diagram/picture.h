// A diagram in the making: its graph, the title above it, the legend and notes below it, and which
// ops each shape stands for.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "tools/report/diagram/graph.h"
#include "tools/report/diagram/label.h"
#include "tools/report/diagram/outline.h"

namespace seamline::diagram {

inline constexpr int kCardWidth = 560;  // in points

// The ops behind the SVG element whose id is "part-N", N being its position in Picture::parts.
struct Part {
  std::vector<int32_t> ops;
  std::string switch_name;  // if it is an arrow between two devices: "ANE → CPU"
};

class Picture {
 public:
  explicit Picture(int width = kCardWidth);

  Graph& graph() { return graph_; }
  Lines& title() { return title_; }
  const std::vector<Part>& parts() const { return parts_; }

  // Nodes go into the cluster that was opened last.
  void Open(Graph::Attributes attributes);
  void OpenRepeat(size_t count);
  void Close() { open_.pop_back(); }
  Graph::Node Add(Graph::Attributes attributes) { return graph_.AddNode(open_.back(), attributes); }
  // Returns the id for the node or edge that stands for these ops.
  std::string NewPart(std::vector<int32_t> ops, std::string switch_name = "");
  void AddToPart(size_t part, int32_t op) { parts_[part].ops.push_back(op); }

  // The model, the target and what is in doubt about them.
  void Introduce(const Plan& plan);
  // What S and U mean, in the legend.
  void ExplainBadges(const Plan& plan);
  // Says what `outline` folded or left out, its items being `noun`s.
  void ExplainOutline(const Outline& outline, std::string_view noun);
  void Note(const std::string& text);  // once, however often it is given

  // For a page, which sets its own text: drops the title and the legend, and returns the notes.
  std::vector<std::string> TakeCaptions();

  Result<std::string> Render(std::string_view extension);  // once

 private:
  int width_;
  Graph graph_;
  Lines title_;
  Lines legend_;
  std::vector<std::string> notes_;
  std::vector<Graph::Cluster> open_;
  std::vector<Part> parts_;
};

// Adds the headline, a bar of the devices' shares, and the key to its colours.
void AddShares(Lines& lines, const Plan& plan, int width);
// Adds a bar, and below it a key that says `texts[i]` of `parts[i]`.
void AddBarWithKey(Lines& lines, const std::vector<BarPart>& parts,
                   const std::vector<std::string>& texts, int width);

}  // namespace seamline::diagram
