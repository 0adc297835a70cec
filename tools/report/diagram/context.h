// Graphviz's contexts, which hold its plugins. Each is made on first use, as that takes longer than
// planning most models.
#pragma once

#include <gvc.h>

#include "ir/support/result.h"

namespace seamline::diagram {

// Measures text by a formula, not by this machine's fonts, since an SVG is shown with those of
// another.
GVC_t* SvgContext();

// Measures text by the fonts that it draws with.
Result<GVC_t*> CairoContext();

// A function of the libraries that CairoContext has drawn with; null if they lack it. They are not
// linked, since loading them would slow down every command that draws nothing.
void* CairoSymbol(const char* name);
template <typename Function>
Function* CairoFunction(const char* name) {
  return reinterpret_cast<Function*>(CairoSymbol(name));
}

}  // namespace seamline::diagram
