#include "tools/report/text/style.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Unicode.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr int kNarrowest = 60;
constexpr int kWidest = 120;

std::string Coloured(std::string_view code, std::string_view text) {
  return fmt::format("\x1b[{}m{}\x1b[0m", code, text);
}

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

size_t NextCharacter(std::string_view text, size_t at) {
  for (++at; at < text.size() && IsContinuation(text[at]);) ++at;
  return at;
}

size_t PreviousCharacter(std::string_view text, size_t at) {
  for (--at; at > 0 && IsContinuation(text[at]);) --at;
  return at;
}

// A number stays with its unit, and a separator with what comes before it.
std::vector<std::string> Words(std::string_view text) {
  static constexpr std::array kUnits = {"ms", "µs", "s", "B", "KiB", "MiB", "GiB", "·"};
  std::vector<std::string> words;
  for (std::string& word : Split(text, ' ')) {
    const std::string_view bare = std::string_view(word).substr(0, word.find_first_of(",;)\x1b"));
    if (!words.empty() && llvm::is_contained(kUnits, bare)) {
      words.back() += ' ' + word;
    } else {
      words.push_back(std::move(word));
    }
  }
  return words;
}

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string Style::Paint(Tone tone, std::string_view text) const {
  static constexpr std::array kCodes = {"", "1", "2", "32", "33", "1;31"};
  if (!colour || tone == Tone::kPlain || text.empty()) return std::string(text);
  return Coloured(kCodes[static_cast<size_t>(tone)], text);
}

std::string Style::Paint(Device device, std::string_view text) const {
  if (!colour || text.empty()) return std::string(text);
  // The hues of the diagrams, in shades that read on both dark and light backgrounds.
  static constexpr std::array<int, kMaxBackends> kShades = {172, 32, 169, 35, 74, 98, 137, 244};
  return Coloured(fmt::format("38;5;{}", kShades[device.entry().hue]), text);
}

Style StyleForStdout() {
  Style style;
  if (isatty(STDOUT_FILENO) == 0) return style;
  style.colour = Environment("NO_COLOR").empty() && Environment("TERM") != "dumb";
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::clamp<int>(size.ws_col, kNarrowest, kWidest);
  }
  return style;
}

int TextWidth(std::string_view text) {
  int width = 0;
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '\x1b') {
      at = std::min(text.find('m', at), text.size()) + 1;
    } else if (static_cast<unsigned char>(text[at]) < 0x80) {
      ++width;
      ++at;
    } else {
      const size_t next = NextCharacter(text, at);
      const int columns = llvm::sys::unicode::columnWidthUTF8({text.data() + at, next - at});
      width += columns < 0 ? 1 : columns;
      at = next;
    }
  }
  return width;
}

std::string Shorten(std::string_view text, int width) {
  std::string safe = Printable(text);
  if (std::ssize(safe) <= width || TextWidth(safe) <= width) return safe;
  if (const size_t scope = safe.find("::"); scope != std::string::npos) {
    if (std::string rest = "…" + safe.substr(scope); TextWidth(rest) <= width) return rest;
  }
  // Generated names differ most at their ends, so the end keeps more than the start.
  const std::string_view whole = safe;
  int room = width - 1;
  const int room_for_tail = room - room * 2 / 5;
  size_t head = 0;
  while (room > room_for_tail) {
    const size_t next = NextCharacter(whole, head);
    room -= TextWidth(whole.substr(head, next - head));
    head = next;
  }
  size_t tail = whole.size();
  while (tail > head) {
    const size_t previous = PreviousCharacter(whole, tail);
    room -= TextWidth(whole.substr(previous, tail - previous));
    if (room < 0) break;
    tail = previous;
  }
  return fmt::format("{}…{}", whole.substr(0, head), whole.substr(tail));
}

std::string Wrap(std::string_view text, int width, std::string_view lead) {
  const int indent = TextWidth(lead);
  std::string out(lead);
  int column = indent;
  for (const std::string& word : Words(text)) {
    const int length = TextWidth(word);
    if (column > indent && column + 1 + length > width) {
      out += '\n';
      out.append(indent, ' ');
      column = indent;
    } else if (column > indent) {
      out += ' ';
      ++column;
    }
    out += word;
    column += length;
  }
  return out + '\n';
}

}  // namespace seamline
