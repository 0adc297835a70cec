// A PDF whose bytes depend on the graph alone.
#pragma once

#include <gvc.h>

#include <string>

namespace seamline::diagram {

// `graph` has been laid out in `context`, which is CairoContext's. False if it cannot be drawn.
bool RenderPdf(GVC_t* context, Agraph_t* graph, std::string& out);

}  // namespace seamline::diagram
