#include "tools/report/diagram/label.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/text/style.h"

namespace seamline::diagram {
namespace {

constexpr std::string_view kBare = R"(border="0" cellspacing="0" cellpadding="0")";

std::string Escape(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML forbids these two
      out += "\uFFFD";
      i += 2;
      continue;
    }
    switch (text[i]) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      case ']':
        out += "&#93;";
        break;
      case '\\':
        out += "\\\\";
        break;  // Graphviz expands \N and \G even here
      default:
        out += text[i];
    }
  }
  return out;
}

// How many characters fit, in the widest of the usual sans-serif faces.
int Columns(int width, Font font) {
  return static_cast<int>(width / (font.size * (font.bold ? 0.64 : 0.56)));
}

std::string Chip(std::string_view attributes, int width, std::string_view span) {
  return fmt::format(R"(<table {0} cellspacing="0" cellpadding="0" fixedsize="true" width="{1}" )"
                     R"(height="22"><tr><td width="{2}" height="20">{3}</td></tr></table>)",
                     attributes, width, width - 2, span);
}

}  // namespace

Colours DeviceColours(Device device) {
  // By Device::Hue. The first five stay apart under the common kinds of colour blindness.
  static constexpr std::array<Colours, kMaxBackends> kColours = {
      {{"#e69f00", "#1a1a1a", "#fdf3dd"},
       {"#0072b2", "#ffffff", "#e5f1f9"},
       {"#a8508a", "#ffffff", "#f8e9f2"},
       {"#007a5a", "#ffffff", "#e2f4ee"},
       {"#56b4e9", "#1a1a1a", "#eaf6fd"},
       {"#6a4fb3", "#ffffff", "#efebf9"},
       {"#7a5c2e", "#ffffff", "#f4eee4"},
       {"#555f6b", "#ffffff", "#eceef1"}}};
  return kColours[device.entry().hue];
}

std::string Span(std::string_view text, Font font) {
  const std::string safe = text.empty() ? " " : Escape(Printable(text));
  return fmt::format(R"(<font point-size="{}" color="{}">{}</font>)", font.size, font.colour,
                     font.bold ? "<b>" + safe + "</b>" : safe);
}

Lines& Lines::Add(std::string_view text, Font font, int max_lines) {
  const int columns = Columns(width_, font);
  std::vector<std::string> lines = Split(Wrap(Printable(text), columns), '\n');
  if (max_lines == 1 && lines.size() > 1) lines = {std::string(text)};
  if (std::ssize(lines) > max_lines) {
    lines.resize(max_lines);
    lines.back() += "…";
  }
  for (const std::string& line : lines) AddMarkup(Span(Shorten(line, columns + 1), font));
  return *this;
}

Lines& Lines::AddPair(std::string_view left, Font left_font, std::string_view right,
                      Font right_font) {
  const int room = Columns(width_, left_font) - TextWidth(right) - 2;
  rows_ += fmt::format(R"(<tr><td align="left">{}</td><td align="right">{}</td></tr>)",
                       Span(Shorten(left, std::max(room, 8)), left_font), Span(right, right_font));
  return *this;
}

Lines& Lines::AddMarkup(std::string_view markup) {
  rows_ += fmt::format(R"(<tr><td align="left" colspan="2">{}</td></tr>)", markup);
  return *this;
}

Lines& Lines::AddSpace(int points) {
  rows_ += fmt::format(R"(<tr><td colspan="2" height="{}"></td></tr>)", points);
  return *this;
}

std::string Lines::Markup(bool fill) const {
  return fmt::format(
      R"(<table border="0" cellspacing="0" cellpadding="1">{}{}</table>)", rows_,
      fill || rows_.empty()
          ? fmt::format(R"(<tr><td colspan="2" cellpadding="0" width="{}"></td></tr>)",
                        fill ? width_ : 1)
          : "");
}

std::string Row(const std::vector<Slot>& slots) {
  std::string row;
  for (const Slot& slot : slots) {
    row += fmt::format(R"(<td align="left" width="{}">{}</td>)", slot.width, slot.markup);
  }
  return fmt::format("<table {}><tr>{}</tr></table>", kBare, row);
}

std::string DevicePill(Device device) {
  const Colours colours = DeviceColours(device);
  // A long label loses its last word, and then its middle.
  constexpr int kRoom = 8;
  std::string label(DeviceLabel(device));
  if (TextWidth(label) > kRoom) label = Shorten(label.substr(0, label.rfind(' ')), kRoom);
  return Chip(fmt::format(R"(border="0" style="rounded" bgcolor="{}")", colours.solid), 54,
              Span(label, {label.size() > 4 ? 9 : 11, colours.on_solid, true}));
}

std::string SupportBadge(Badge badge) {
  if (badge == Badge::kNone) return "";
  if (badge == Badge::kRefused) {
    return Chip(fmt::format(R"(border="0" bgcolor="{}")", kInk), 22,
                Span("U", {11, "#fefefe", true}));
  }
  return Chip(
      fmt::format(R"(border="1" cellborder="0" style="rounded" color="{}" bgcolor="#ffffff")",
                  kRule),
      22, Span("S", {11, kGrey, true}));
}

std::string Bar(const std::vector<BarPart>& parts, int width, int height) {
  std::string cells;
  int total = 0;
  for (const BarPart& part : parts) {
    if (!(part.share > 0)) continue;
    const int points =
        std::max(2, static_cast<int>(std::lround(std::min(part.share, 1.0) * width)));
    total += points;
    cells += fmt::format(R"(<td fixedsize="true" width="{}" height="{}" bgcolor="{}"></td>)",
                         points, height, DeviceColours(part.device).solid);
  }
  if (cells.empty()) return "";
  return fmt::format(
      R"(<table {} align="left" fixedsize="true" width="{}" height="{}"><tr>{}</tr></table>)",
      kBare, total, height, cells);
}

std::string PenWidth(std::optional<int64_t> bytes) {
  const double kib = static_cast<double>(std::max<int64_t>(bytes.value_or(0), 1)) / 1024;
  return fmt::format("{:.1f}", std::clamp(1 + std::log2(kib) / 4, 1.0, 5.0));
}

}  // namespace seamline::diagram
