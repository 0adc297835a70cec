#include "tools/report/commands/inspect_program.h"

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>
#include <variant>
#include <vector>

#include "ir/delegates.h"
#include "ir/formats/executorch/import.h"
#include "ir/support/strings.h"
#include "tools/report/text/delegate_wording.h"

namespace seamline {
namespace {

template <typename T>
std::vector<T> ListIn(const Attributes& attributes, std::string_view name) {
  const auto* list = std::get_if<std::vector<T>>(attributes.Find(name));
  return list != nullptr ? *list : std::vector<T>();
}

struct Linkage {
  std::set<std::string> backends;
  std::set<std::string> kernels;
};

// The runtime's own kernels for sizes and views are always there, so they are left out.
Linkage LinkageOf(const Module& module) {
  Linkage linkage;
  for (const FunctionId id : module.functions()) {
    for (const Delegate& delegate : ListDelegates(module, id))
      linkage.backends.insert(delegate.backend);
    for (const std::string& kernel :
         ListIn<std::string>(module[id].attributes, executorch::kKernelsAttribute)) {
      if (!kernel.starts_with("executorch_prim::") && !kernel.starts_with("aten::sym_"))
        linkage.kernels.insert(kernel);
    }
  }
  return linkage;
}

}  // namespace

void AddMethodDetails(Document& document, const Module& module, FunctionId method) {
  for (const int64_t bytes :
       ListIn<int64_t>(module[method].attributes, executorch::kArenasAttribute))
    document.Line({"  arena  " + FormatBytes(bytes)});
  const std::vector<Delegate> delegates = ListDelegates(module, method);
  for (size_t i = 0; i < delegates.size(); ++i) {
    const Delegate& delegate = delegates[i];
    document.Line({fmt::format("  delegate {}: {}, instruction {}", i, delegate.backend,
                               delegate.instruction)});
    for (const auto& [name, value] : delegate.settings)
      document.Paragraph(fmt::format("{}: {}", name, value), "    ");
    document.Paragraph(DelegateSizesText(delegate), "    ");
    if (!delegate.ops.empty()) document.Paragraph(DelegatedOpsText(delegate), "    ");
  }
}

void AddMethodDetails(Json& function, const Module& module, FunctionId method) {
  if (!HasDelegates(module[method])) return;
  const Attributes& attributes = module[method].attributes;
  function["arena_bytes"] = ListIn<int64_t>(attributes, executorch::kArenasAttribute);
  function["kernels"] = ListIn<std::string>(attributes, executorch::kKernelsAttribute);
  Json& list = function["delegates"] = Json::array();
  for (const Delegate& delegate : ListDelegates(module, method))
    list.push_back(DelegateJson(delegate, list.size()));
}

void AddProgramDetails(Document& document, const Module& module) {
  if (module.format != executorch::kFormat) return;
  const auto constants =
      ListIn<std::string>(module.attributes, executorch::kConstantMethodsAttribute);
  if (!constants.empty()) document.Heading("methods that return a constant", Tone::kPlain);
  for (const std::string& method : constants) document.Line({"  " + method});
  const Linkage linkage = LinkageOf(module);
  document.Heading("the app must link", Tone::kPlain);
  for (const std::string& backend : linkage.backends) document.Line({"  backend " + backend});
  for (const std::string& kernel : linkage.kernels) document.Line({"  kernel  " + kernel});
}

void AddProgramDetails(Json& document, const Module& module) {
  if (module.format != executorch::kFormat) return;
  Json& constants = document["constant_methods"] = Json::object();
  for (const std::string& method :
       ListIn<std::string>(module.attributes, executorch::kConstantMethodsAttribute)) {
    const auto [name, value] = llvm::StringRef(method).split(" = ");
    constants[name.str()] = value.str();
  }
  const Linkage linkage = LinkageOf(module);
  document["backends"] = linkage.backends;
  document["kernels"] = linkage.kernels;
}

}  // namespace seamline
