// Graphviz's contexts, which hold its plugins. Each is made on first use, as that takes longer than
// planning most models.
#pragma once

#include <gvc.h>

namespace seamline::diagram {

// Measures text by a formula, not by this machine's fonts, since an SVG is shown with those of
// another.
GVC_t* SvgContext();

// Measures text by the fonts that it draws with. Null in a wheel, which has no such plugins.
GVC_t* CairoContext();

}  // namespace seamline::diagram
