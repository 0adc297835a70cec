#include "tools/report/diagram/context.h"

#include <dlfcn.h>
#include <gvplugin_textlayout.h>

#include <filesystem>
#include <string>
#include <string_view>

#ifdef SEAMLINE_STANDALONE
extern "C" gvplugin_library_t gvplugin_core_LTX_library;
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;
#endif

namespace seamline::diagram {
namespace {

#ifdef SEAMLINE_STANDALONE
// The system's plugins belong to another copy of Graphviz.
constexpr bool kLoadsPlugins = false;
#else
constexpr bool kLoadsPlugins = true;
#endif

// The share of the font's size that a byte of UTF-8 adds. After DejaVu Sans, the widest font that
// commonly stands in for Helvetica, so that text fits its box in any of them.
double Advance(char byte) {
  const auto among = [&](std::string_view set) { return set.find(byte) != std::string_view::npos; };
  if (const auto code = static_cast<unsigned char>(byte); code >= 0x80) {
    if (code < 0xc0) return 0;      // it continues a character
    return code < 0xe3 ? 0.84 : 1;  // East Asian scripts are square
  }
  if (among(" !',.:;IJijl|")) return 0.3;
  if (among("\"()-/[\\]frt")) return 0.39;
  if (among("%@MWm")) return 0.95;
  if (among("#&+<=>^w~")) return 0.83;
  if (among("*?_cksz")) return 0.53;
  return byte >= 'A' && byte <= 'Z' ? 0.69 : 0.625;
}

// The type of the result differs between versions.
template <typename Bool>
Bool MeasureText(textspan_t* span, char** /*font_path*/) {
  const double size = span->font->size;
  double width = 0;
  for (const char byte : std::string_view(span->str)) width += Advance(byte);
  span->size = {width * size * ((span->font->flags & HTML_BF) != 0 ? 1.13 : 1), 1.1 * size};
  span->yoffset_layout = 0.9 * size;
  span->yoffset_centerline = 0.1 * size;
  span->layout = nullptr;
  span->free_layout = nullptr;
  return true;
}

gvplugin_library_t* TextPlugin() {
  constexpr int kQuality = 100;  // above Pango's
  static gvtextlayout_engine_t engine = {MeasureText};
  static char type[] = "textlayout";
  static gvplugin_installed_t types[] = {{0, type, kQuality, &engine, nullptr}, {}};
  static gvplugin_api_t apis[] = {{API_textlayout, types}, {}};
  static char name[] = "seamline";
  static gvplugin_library_t library = {name, apis};
  return &library;
}

}  // namespace

GVC_t* SvgContext() {
  static const lt_symlist_t plugins[] = {
#ifdef SEAMLINE_STANDALONE
      {"gvplugin_core_LTX_library", &gvplugin_core_LTX_library},
      {"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
#endif
      {"gvplugin_seamline_LTX_library", TextPlugin()},
      {nullptr, nullptr}};
  static GVC_t* const context = gvContextPlugins(plugins, kLoadsPlugins);
  return context;
}

#ifdef SEAMLINE_STANDALONE
namespace {

// tools/python/CMakeLists.txt puts Cairo's plugin and the fonts there.
std::filesystem::path DrawingFolder() {
  Dl_info module = {};
  dladdr(reinterpret_cast<void*>(&DrawingFolder), &module);
  return std::filesystem::path(module.dli_fname != nullptr ? module.dli_fname : "").parent_path() /
         "drawing";
}

void* CairoPlugin() {
  static void* const plugin = dlopen((DrawingFolder() / "gvplugin_pango.so").c_str(), RTLD_NOW);
  return plugin;
}

// The system may have no fonts, and its settings may be for a later Fontconfig than the wheel's.
// Its fonts serve only for the characters that the wheel's own lack.
void ChooseFonts() {
#ifndef __APPLE__  // where Pango asks Core Text
  constexpr const char* kSettings = R"(<fontconfig>
    <dir>/usr/share/fonts</dir> <dir>/usr/local/share/fonts</dir> <dir prefix="xdg">fonts</dir>
    <cachedir prefix="xdg">fontconfig</cachedir> <cachedir>/var/cache/fontconfig</cachedir>
    <match><edit name="family" mode="prepend" binding="strong"><string>DejaVu Sans</string></edit></match>
  </fontconfig>)";
  void* fonts = CairoFunction<void*()>("FcConfigCreate")();
  CairoFunction<int(void*, const char*, int)>("FcConfigParseAndLoadFromMemory")(fonts, kSettings,
                                                                                1);
  for (const char* file : {"DejaVuSans.ttf", "DejaVuSans-Bold.ttf"}) {
    CairoFunction<int(void*, const char*)>("FcConfigAppFontAddFile")(
        fonts, (DrawingFolder() / file).c_str());
  }
  CairoFunction<int(void*)>("FcConfigSetCurrent")(fonts);
#endif
}

}  // namespace

void* CairoSymbol(const char* name) { return dlsym(CairoPlugin(), name); }

Result<GVC_t*> CairoContext() {
  static const Result<GVC_t*> context = []() -> Result<GVC_t*> {
    if (CairoPlugin() == nullptr) return Fail("cannot load Cairo: {}", dlerror());
    ChooseFonts();
    static const lt_symlist_t plugins[] = {
        {"gvplugin_core_LTX_library", &gvplugin_core_LTX_library},
        {"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
        {"gvplugin_pango_LTX_library", CairoSymbol("gvplugin_pango_LTX_library")},
        {nullptr, nullptr}};
    return gvContextPlugins(plugins, kLoadsPlugins);
  }();
  return context;
}
#else
void* CairoSymbol(const char* name) {
  // On macOS, what Graphviz loads is global.
  void* const library = dlopen("libcairo.so.2", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, name);
}

Result<GVC_t*> CairoContext() {
  static GVC_t* const context = gvContext();
  return context;
}
#endif

}  // namespace seamline::diagram
