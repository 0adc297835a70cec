// The colours and the pieces of Graphviz's HTML-like labels from which all diagrams are made.
// Functions here take raw text and return markup.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "passes/target/device.h"

namespace seamline::diagram {

// The page's dark theme replaces these colours by their values: see page/assets/diagram.css.
inline constexpr const char* kInk = "#1c2430";
inline constexpr const char* kGrey = "#5b6675";
inline constexpr const char* kRule = "#9aa4b2";
inline constexpr const char* kPaper = "#f5f6f8";
inline constexpr const char* kAlarm = "#b3261e";

// After Okabe and Ito's palette, whose hues stay distinct under colour blindness.
struct Colours {
  const char* solid;
  const char* on_solid;
  const char* tint;
};
Colours DeviceColours(Device device);

struct Font {
  int size = 10;
  const char* colour = kInk;
  bool bold = false;
};
inline constexpr Font kPlain = {};
inline constexpr Font kBold = {.bold = true};
inline constexpr Font kSmall = {.size = 9, .colour = kGrey};

std::string Span(std::string_view text, Font font);

// Left-aligned lines of text, one above the other. Each line is one run of one font, so that
// nothing overlaps when a viewer's fonts differ from those that it was laid out with.
class Lines {
 public:
  explicit Lines(int width) : width_(width) {}  // in points

  // Wraps `text`; what does not fit in `max_lines` ends in an ellipsis. Empty text adds nothing.
  Lines& Add(std::string_view text, Font font, int max_lines = 1);
  // One line, with `right` at its far end.
  Lines& AddPair(std::string_view left, Font left_font, std::string_view right, Font right_font);
  Lines& AddMarkup(std::string_view markup);
  Lines& AddSpace(int points);

  bool empty() const { return rows_.empty(); }
  // As wide as its text, or with `fill` as wide as it may be.
  std::string Markup(bool fill = false) const;

 private:
  int width_;
  std::string rows_;
};

struct Slot {
  std::string markup;
  int width = 0;  // the least that it takes
};
// Slots side by side. Graphviz shares any spare width among them, so end with one that takes it.
std::string Row(const std::vector<Slot>& slots);

std::string DevicePill(Device device);
// Whether the accelerator takes some ops. There is nothing to say if the compute units exclude it.
enum class Badge : uint8_t { kNone, kSupported, kRefused };
// A round, light S or a square, dark U, so that the two differ without colour.
std::string SupportBadge(Badge badge);

struct BarPart {
  Device device = Device::kCpu;
  double share = 0;
};
// The parts side by side, in proportion. Any share above zero shows.
std::string Bar(const std::vector<BarPart>& parts, int width, int height);

// The width of a pen that carries this many bytes: logarithmic, from 1 to 5 points.
std::string PenWidth(std::optional<int64_t> bytes);

}  // namespace seamline::diagram
