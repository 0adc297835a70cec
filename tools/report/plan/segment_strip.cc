// The strip of segments, which plan_text.h declares.

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/plan/plan_text.h"
#include "tools/report/text/repeats.h"

namespace seamline {
namespace {

constexpr size_t kFewSegments = 8;  // these read better in full

// One step of the strip: a segment, and the brackets and count of a repetition around it.
struct StripStep {
  std::string text;
  size_t segments = 1;  // how many it stands for
};

// With `loose`, segments need not be of one size to count as a repetition: "ANE 20–84".
std::vector<StripStep> StripSteps(const Plan& plan, const Style& style, bool loose) {
  std::vector<uint64_t> keys;
  keys.reserve(plan.segments.size());
  for (const Segment& segment : plan.segments) {
    const uint64_t key = MixKey(MixKey(0, StableHash(DeviceName(segment.device))), segment.cause);
    keys.push_back(plan.segments.size() <= kFewSegments
                       ? keys.size()
                       : MixKey(key, loose ? 0 : segment.ops.size()));
  }
  std::vector<StripStep> steps;
  for (const Repeat& repeat : FindRepeats(keys)) {
    for (size_t i = 0; i < repeat.period; ++i) {
      const Device device = plan.segments[repeat.start + i].device;
      size_t fewest = std::numeric_limits<size_t>::max();
      size_t most = 0;
      for (size_t copy = repeat.start + i; copy < repeat.end(); copy += repeat.period) {
        fewest = std::min(fewest, plan.segments[copy].ops.size());
        most = std::max(most, plan.segments[copy].ops.size());
      }
      std::string text =
          style.Paint(device, fmt::format("{} {}{}", DeviceLabel(device), fewest,
                                          most > fewest ? fmt::format("–{}", most) : ""));
      if (repeat.count > 1 && i == 0) text.insert(0, "(");
      if (repeat.count > 1 && i + 1 == repeat.period) {
        text += ") " + style.Paint(Tone::kBold, fmt::format("×{}", repeat.count));
      }
      steps.push_back({std::move(text), repeat.count});
    }
  }
  return steps;
}

struct Strip {
  std::string text;
  size_t left_out = 0;
};

Strip LayOutStrip(const Plan& plan, const Style& style, int max_lines, std::string_view lead,
                  bool loose) {
  constexpr int kArrowWidth = 3;
  constexpr int kRoomToSayMore = 26;
  const std::vector<StripStep> steps = StripSteps(plan, style, loose);
  const int indent = TextWidth(lead);
  Strip strip = {std::string(lead), plan.segments.size()};
  int column = indent;
  int line = 1;
  for (const StripStep& step : steps) {
    const int width = TextWidth(step.text);
    if (column > indent) {
      const bool may_say_more = line == max_lines && &step != &steps.back();
      if (column + kArrowWidth + width <= style.width - (may_say_more ? kRoomToSayMore : 2)) {
        strip.text += " → ";
        column += kArrowWidth;
      } else if (line++ < max_lines) {
        strip.text += " →\n" + std::string(indent, ' ');
        column = indent;
      } else {
        strip.text += style.Paint(
            Tone::kDim, " … " + Plural(static_cast<int64_t>(strip.left_out), "more segment"));
        break;
      }
    }
    strip.text += step.text;
    column += width;
    strip.left_out -= step.segments;
  }
  strip.text += '\n';
  return strip;
}

}  // namespace

std::string SegmentStrip(const Plan& plan, const Style& style, int max_lines,
                         std::string_view lead) {
  // Nested blocks and partitions cut a model into many segments although it stays on one device.
  const auto on_first_device = [&](const Segment& segment) {
    return segment.device == plan.segments.front().device;
  };
  if (plan.segments.size() > kFewSegments && std::ranges::all_of(plan.segments, on_first_device)) {
    const Device device = plan.segments.front().device;
    size_t ops = 0;
    for (const Segment& segment : plan.segments) ops += segment.ops.size();
    return fmt::format("{}{}, in {}\n", lead,
                       style.Paint(device, fmt::format("{} {}", DeviceLabel(device), ops)),
                       Plural(std::ssize(plan.segments), "segment"));
  }
  const Strip exact = LayOutStrip(plan, style, max_lines, lead, false);
  return exact.left_out == 0 ? exact.text : LayOutStrip(plan, style, max_lines, lead, true).text;
}

void AddSegmentStrip(Document& document, const Plan& plan, Cell lead) {
  document.OnTerminal([&plan, lead = std::move(lead)](const Style& style) {
    return SegmentStrip(plan, style, 2, style.Paint(lead.tone, lead.text));
  });
}

}  // namespace seamline
