#include "tools/report/diagram/graph.h"

#include <cgraph.h>
#include <gvc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "tools/report/diagram/context.h"
#include "tools/report/diagram/pdf.h"

namespace seamline::diagram {
namespace {

// Graphviz keeps its state in globals.
std::recursive_mutex& GraphvizMutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

std::string& Complaints() {
  static std::string text;
  return text;
}

// Older versions of cgraph take `char*` for strings that they only read.
char* Text(const char* text) { return const_cast<char*>(text); }

// The type of the length differs between versions.
template <typename Length>
bool RenderData(int (*render)(GVC_t*, Agraph_t*, const char*, char**, Length*), GVC_t* context,
                Agraph_t* graph, const std::string& format, std::string& out) {
  char* data = nullptr;
  Length length = 0;
  const bool ok = render(context, graph, format.c_str(), &data, &length) == 0 && length > 0;
  if (ok) out.assign(data, length);
  gvFreeRenderData(data);
  return ok;
}

// Without positions, which would not carry over to another machine's fonts.
Result<std::string> Dot(Agraph_t* graph) {
  char* data = nullptr;
  size_t size = 0;
  FILE* stream = open_memstream(&data, &size);
  const bool written = stream != nullptr && agwrite(graph, stream) == 0;
  const bool closed = stream != nullptr && std::fclose(stream) == 0;
  const std::unique_ptr<char, void (*)(void*)> owner(data, std::free);
  if (!written || !closed) return Fail("out of memory");
  return std::string(data, size);
}

// Puts `text` in the place of each span from `open` to `close`.
void ReplaceSpans(std::string& svg, std::string_view open, std::string_view close,
                  std::string_view text) {
  std::string out;
  std::string_view rest = svg;
  for (size_t start = 0; (start = rest.find(open)) != std::string_view::npos;) {
    const size_t end = rest.find(close, start + open.size());
    if (end == std::string_view::npos) break;
    out.append(rest.substr(0, start)).append(text);
    rest.remove_prefix(end + close.size());
  }
  out += rest;
  svg = std::move(out);
}

void TidySvg(std::string& svg) {
  ReplaceSpans(svg, "<!--", "-->\n", "");
  ReplaceSpans(svg, "<title>", "</title>\n", "");  // internal names, shown as tooltips
  ReplaceSpans(svg, "<!DOCTYPE", ">\n", "");       // names a remote file
  // SVG 1.1 has no such colour, and some editors draw it black.
  ReplaceSpans(svg, "stroke=\"transparent", "\"", "stroke=\"none\"");
}

// Twice the screen's resolution, or less where that would make a very large bitmap.
double PngResolution(Agraph_t* graph) {
  constexpr double kMostPixels = 12000;
  const double inches = std::max(GD_bb(graph).UR.x, GD_bb(graph).UR.y) / 72;
  return std::min(144.0, kMostPixels / std::max(inches, 1.0));
}

}  // namespace

void Graph::Close::operator()(Agraph_s* graph) const {
  agclose(graph);
  GraphvizMutex().unlock();
}

Graph::Graph() {
  GraphvizMutex().lock();  // until the graph is closed
  root_.reset(agopen(Text("seamline"), Agdirected, nullptr));
  for (const int kind : {AGRAPH, AGNODE, AGEDGE}) {
    agattr(root(), kind, Text("fontname"), Text("Helvetica"));
    agattr(root(), kind, Text("fontsize"), Text("10"));
  }
  agattr(root(), AGNODE, Text("shape"), Text("plain"));
}

void Graph::SetAll(void* object, Attributes attributes) {
  for (const auto& [name, value] : attributes) {
    if (value.empty()) continue;
    if (std::string_view(name) != "label") {
      agsafeset(object, Text(name), Text(value.c_str()), Text(""));
      continue;
    }
    // The graph owns the string, and frees it on closing.
    agsafeset(object, Text(name), agstrdup_html(root(), Text(value.c_str())), Text(""));
  }
}

void Graph::Set(Cluster cluster, Attributes attributes) {
  // An attribute that is first set on the root would become every cluster's default.
  for (const Attribute& attribute : attributes) {
    if (agattrsym(root(), Text(attribute.name)) == nullptr) {
      agattr(root(), AGRAPH, Text(attribute.name), Text(""));
    }
  }
  SetAll(cluster, attributes);
}

Graph::Cluster Graph::AddCluster(Cluster parent, Attributes attributes) {
  // Without a name: cgraph orders named subgraphs by the addresses of their names.
  Cluster cluster = agsubg(parent, nullptr, 1);
  Set(cluster, {{"cluster", "true"}});
  Set(cluster, attributes);
  return cluster;
}

Graph::Node Graph::AddNode(Cluster parent, Attributes attributes) {
  Node node = agnode(parent, fmt::format("n{}", nodes_++).data(), 1);
  SetAll(node, attributes);
  return node;
}

void Graph::AddEdge(Node from, Node to, Attributes attributes) {
  SetAll(agedge(root(), from, to, nullptr, 1), attributes);
}

Result<std::string> Graph::Render(std::string_view extension) && {
  if (extension == ".dot") return Dot(root());
  agseterrf([](char* message) {
    Complaints() += message;
    return 0;
  });
  SL_ASSIGN(GVC_t* const context, extension == ".svg" ? SvgContext() : CairoContext());

  if (extension == ".pdf") Set(root(), {{"margin", "0"}});
  Complaints().clear();
  const std::string format(extension.substr(1));
  std::string out;
  bool ok = gvLayout(context, root(), "dot") == 0;
  if (ok && extension == ".png") GD_drawing(root())->dpi = PngResolution(root());
  ok = ok && (extension == ".pdf" ? RenderPdf(context, root(), out)
                                  : RenderData(gvRenderData, context, root(), format, out));
  gvFreeLayout(context, root());
  if (!ok) {
    return Fail("Graphviz cannot draw this as {}: {}", extension,
                Complaints().empty() ? "it gives no reason" : Join(Split(Complaints(), '\n'), " "));
  }
  if (extension == ".svg") TidySvg(out);
  return out;
}

}  // namespace seamline::diagram
