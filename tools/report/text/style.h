// How text looks on a terminal: its colours, and how wide it may run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "passes/target/device.h"

namespace seamline {

enum class Tone : uint8_t { kPlain, kBold, kDim, kGood, kWarning, kBad };

// The default is what a pipe or a file gets: no escape codes, and the same bytes everywhere.
struct Style {
  // These return `text` itself when colour is off. They escape nothing: see Printable.
  std::string Paint(Tone tone, std::string_view text) const;
  std::string Paint(Device device, std::string_view text) const;

  bool colour = false;
  int width = 100;
};

// Colour only on a terminal, and never under NO_COLOR or TERM=dumb.
Style StyleForStdout();

// The columns that `text` takes on a terminal. Colour codes take none, and wide scripts two.
int TextWidth(std::string_view text);

// Printable(text), with its namespace or its middle replaced by an ellipsis if it is wider than
// `width`.
std::string Shorten(std::string_view text, int width);

// `text` broken at spaces into lines of at most `width`, each ending in a newline. The first line
// starts with `lead`, and the others with as many spaces. A longer word stays whole.
std::string Wrap(std::string_view text, int width, std::string_view lead = {});

}  // namespace seamline
