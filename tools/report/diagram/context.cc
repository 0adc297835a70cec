#include "tools/report/diagram/context.h"

#ifdef SEAMLINE_STANDALONE

extern "C" gvplugin_library_t gvplugin_core_LTX_library;
extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

// The system's plugins are never loaded: they belong to another copy of Graphviz.
GVC_t* seamline::diagram::MakeContext() {
  static const lt_symlist_t plugins[] = {
      {"gvplugin_core_LTX_library", &gvplugin_core_LTX_library},
      {"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
      {nullptr, nullptr}};
  return gvContextPlugins(plugins, /*demand_loading=*/0);
}

bool seamline::diagram::HasOnlySvg() { return true; }

#else

GVC_t* seamline::diagram::MakeContext() { return gvContext(); }

bool seamline::diagram::HasOnlySvg() { return false; }

#endif
