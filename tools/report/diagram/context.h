// Graphviz's context, which holds its layout and output plugins.
#pragma once

#include <gvc.h>

namespace seamline::diagram {

// Slow: it loads plugins. Call it once.
GVC_t* MakeContext();

// Whether only the dot layout and the SVG writer are there, as in a wheel.
bool HasOnlySvg();

}  // namespace seamline::diagram
