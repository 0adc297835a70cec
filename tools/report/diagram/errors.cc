#include "tools/report/diagram/errors.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "ir/support/strings.h"

namespace seamline::diagram {
namespace {

constexpr int kErrorCardWidth = 250;

// Where each node's ops begin, and then where the last one's end.
std::vector<int32_t> ErrorStretches(const Verification& result) {
  constexpr int32_t kMostSingly = 24;
  constexpr int32_t kStretches = 10;
  constexpr int32_t kAround = 3;
  const auto count = static_cast<int32_t>(result.trace.size());
  const int32_t step = count <= kMostSingly ? 1 : (count + kStretches - 1) / kStretches;
  std::set<int32_t> cuts = {count};
  for (int32_t at = 0; at < count; at += step) cuts.insert(at);
  for (int32_t offset = -kAround; result.first_fault && offset <= kAround + 1; ++offset) {
    cuts.insert(std::clamp(result.first_fault->op + offset, 0, count));
  }
  return {cuts.begin(), cuts.end()};
}

std::string ErrorBar(double error, const char* colour) {
  constexpr int kWidth = kErrorCardWidth - 8;
  const int filled = std::clamp(static_cast<int>(ErrorLevel(error) * kWidth), 1, kWidth - 1);
  const auto cell = [](int width, const char* fill) {
    return fmt::format(R"(<TD WIDTH="{}" HEIGHT="5" FIXEDSIZE="TRUE" BGCOLOR="{}"></TD>)", width,
                       fill);
  };
  return fmt::format(R"(<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0"><TR>{}{}</TR></TABLE>)",
                     cell(filled, colour), cell(kWidth - filled, "#ffffff"));
}

Graph::Node AddErrorNode(Picture& picture, const VerifyView& view, int32_t begin, int32_t end) {
  const Verification& result = view.result;
  std::optional<double> worst;
  for (int32_t i = begin; i < end; ++i) {
    const std::optional<Difference>& difference = result.trace[i].difference;
    if (difference) worst = std::max(worst.value_or(0), difference->error());
  }
  const TracedOp& first = result.trace[begin];
  const TracedOp& last = result.trace[end - 1];
  const bool is_one = end - begin == 1;
  const bool is_fault = result.first_fault && result.first_fault->op == begin;
  const Colours colours =
      worst ? ErrorColours(*worst, result.tolerance) : Colours{kRule, kInk, kPaper};
  const bool is_bound = !is_one && worst && std::isfinite(*worst);
  Lines lines(kErrorCardWidth);
  lines.AddPair(is_one ? std::string(first.type.base()) : Plural(end - begin, "op"), kBold,
                worst ? (is_bound ? "up to " : "") + FormatError(*worst) : "not compared", kPlain);
  const auto place = [](const TracedOp& op) {
    return op.source.empty() ? op.output : std::string(op.source.str());
  };
  if (is_one) {
    lines.Add(first.output, kSmall).Add(first.source.str(), kSmall);
  } else {
    lines.Add("from " + place(first), kSmall).Add("to " + place(last), kSmall);
  }
  if (worst) lines.AddSpace(2).AddMarkup(ErrorBar(*worst, colours.solid));
  if (is_fault) {
    lines.AddSpace(3)
        .Add(fmt::format("First fault: {}", FaultKindName(result.first_fault->kind)),
             {10, kAlarm, true})
        .Add(FaultText(view, *result.first_fault), {9}, 4);
  }
  return picture.Add({{"label", lines.Markup(true)},
                      {"shape", "box"},
                      {"style", "rounded,filled"},
                      {"margin", "0.08,0.05"},
                      {"fillcolor", colours.tint},
                      {"color", is_fault ? kAlarm : colours.solid},
                      {"penwidth", is_fault ? "2.5" : "1"}});
}

}  // namespace

double ErrorLevel(double error) {
  return error > 0 ? std::clamp(std::log10(error) / 7 + 1, 0.0, 1.0) : 0;
}

Colours ErrorColours(double error, double tolerance) {
  if (!std::isfinite(error)) return {kAlarm, "#ffffff", "#f9e0de"};
  return error > tolerance ? Colours{"#e69f00", kInk, "#fdf0d5"}
                           : Colours{"#0072b2", "#ffffff", "#e3f0f8"};
}

Picture DrawErrors(const VerifyView& view) {
  const Verification& result = view.result;
  Picture picture;
  picture.title().Add(VerifyHeadline(view), {13, result.passed ? kInk : kAlarm, true}, 3);
  const std::vector<int32_t> cuts = ErrorStretches(result);
  std::vector<Graph::Node> nodes;
  nodes.reserve(cuts.size());
  std::set<std::pair<size_t, size_t>> edges;
  for (size_t node = 0; node + 1 < cuts.size(); ++node) {
    nodes.push_back(AddErrorNode(picture, view, cuts[node], cuts[node + 1]));
    for (int32_t op = cuts[node]; op < cuts[node + 1]; ++op) {
      for (const int32_t feeder : result.trace[op].feeders) {
        const auto from =
            static_cast<size_t>(std::ranges::upper_bound(cuts, feeder) - cuts.begin() - 1);
        if (from != node) edges.emplace(from, node);
      }
    }
  }
  for (const auto& [from, to] : edges) {
    picture.graph().AddEdge(nodes[from], nodes[to], {{"color", kRule}, {"arrowsize", "0.6"}});
  }
  picture.Note(
      fmt::format("Each op's error against {}: its largest difference over its largest "
                  "magnitude. Bars run from 1e-07 to 1, by powers of ten. Blue is within "
                  "{:g}, orange beyond it, and red not finite.",
                  view.reference, result.tolerance));
  picture.Note(std::string(EmulationText(result)));
  return picture;
}

}  // namespace seamline::diagram
