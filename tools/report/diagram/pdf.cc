#include "tools/report/diagram/pdf.h"

#include "ir/support/strings.h"
#include "tools/report/diagram/context.h"

namespace seamline::diagram {
namespace {

using PdfWriter = int (*)(void* closure, const unsigned char* bytes, unsigned size);

int AppendPdfBytes(void* out, const unsigned char* bytes, unsigned size) {
  static_cast<std::string*>(out)->append(bytes, bytes + size);
  return 0;
}

}  // namespace

// Cairo stamps a file with the local time, and from 1.18 on it compresses the stamp. Only the owner
// of the surface can prevent that, so Graphviz is given one to draw on.
bool RenderPdf(GVC_t* context, Agraph_t* graph, std::string& out) {
  const auto new_surface =
      CairoFunction<void*(PdfWriter, void*, double, double)>("cairo_pdf_surface_create_for_stream");
  const auto set_metadata =
      CairoFunction<void(void*, int, const char*)>("cairo_pdf_surface_set_metadata");
  const auto free_surface = CairoFunction<void(void*)>("cairo_surface_destroy");
  const auto new_pen = CairoFunction<void*(void*)>("cairo_create");
  const auto free_pen = CairoFunction<void(void*)>("cairo_destroy");
  if (!new_surface || !set_metadata || !free_surface || !new_pen || !free_pen) return false;

  // Older versions of cgraph take `char*` for strings that they only read.
  char pad[] = "pad";
  const char* inches = agget(graph, pad);
  const double around = 2 * 72 * ParseDouble(inches != nullptr ? inches : "").value_or(0);
  const boxf box = GD_bb(graph);
  void* surface =
      new_surface(AppendPdfBytes, &out, box.UR.x - box.LL.x + around, box.UR.y - box.LL.y + around);
  constexpr int kCreateDate = 5;  // CAIRO_PDF_METADATA_CREATE_DATE
  set_metadata(surface, kCreateDate, "");
  void* pen = new_pen(surface);
  const bool drawn = gvRenderContext(context, graph, "pdf:cairo", pen) == 0;
  free_pen(pen);
  free_surface(surface);
  return drawn && out.ends_with("%%EOF\n");
}

}  // namespace seamline::diagram
