#include "tools/report/commands/inspect.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "ir/delegates.h"
#include "ir/formats/coreml/images.h"
#include "ir/support/files.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "ir/weights.h"
#include "tools/report/commands/inspect_program.h"

namespace seamline {
namespace {

using OpCounts = std::vector<std::pair<std::string_view, int64_t>>;

// Most frequent first.
OpCounts CountOps(const Module& module) {
  std::map<std::string_view, int64_t> by_name;
  for (size_t i = 0; i < module.num_layers(); ++i) ++by_name[module[LayerId(i)].type.base()];
  OpCounts counts(by_name.begin(), by_name.end());
  std::ranges::stable_sort(counts,
                           [](const auto& a, const auto& b) { return a.second > b.second; });
  return counts;
}

std::vector<FunctionId> OwnFunctions(const Module& module) {
  std::vector<FunctionId> functions = module.functions();
  std::erase_if(functions, [&](FunctionId id) { return IsDelegate(module[id]); });
  return functions;
}

const FlexibleInput* FindFlexible(const Function& function, ValueId value) {
  const auto found = std::ranges::find(function.flexible_inputs, value, &FlexibleInput::value);
  return found != function.flexible_inputs.end() ? &*found : nullptr;
}

std::string DescribeFlexible(const FlexibleInput& input) {
  constexpr size_t kShapesShown = 6;
  std::vector<std::string> parts;
  if (input.default_shape) parts.push_back("default " + FormatDims(*input.default_shape));
  std::vector<std::string> items;
  for (const FlexibleInput::Range& range : input.ranges) {
    items.push_back(std::to_string(range.lower));
    if (range.upper != range.lower) items.back() += "..";
    if (range.upper > range.lower) items.back() += std::to_string(range.upper);
  }
  if (!items.empty()) parts.push_back("range " + Join(items, " x "));
  items.clear();
  for (const Dims& shape : input.enumerated) {
    if (items.size() < kShapesShown) items.push_back(FormatDims(shape));
  }
  if (items.size() < input.enumerated.size()) {
    items.push_back(fmt::format("{} more", input.enumerated.size() - items.size()));
  }
  if (!items.empty()) parts.push_back("one of " + Join(items, ", "));
  items = input.symbols;
  std::erase(items, "");
  if (!items.empty()) parts.push_back("named " + Join(items, ", "));
  return Join(parts, "; ");
}

void AddFunction(Document& document, const Module& module, FunctionId id, bool is_one_of_several) {
  const Function& function = module[id];
  const Block& body = module[function.body];
  std::string text =
      fmt::format("{} {}", HasDelegates(function) ? "method" : "function", function.name.str());
  if (const auto opset = function.attributes.String("opset")) text += ", " + *opset;
  if (is_one_of_several && id == module.default_function) text += " (default)";
  document.Heading(text, Tone::kPlain);
  const auto add = [&](std::string_view role, ValueId value, std::string_view more) {
    const std::string line =
        fmt::format("  {:<7}{}: {}{}{}{}", role, module[value].name, module[value].type.ToString(),
                    coreml::IsImage(function, module[value].name) ? " (image)" : "",
                    more.empty() ? "" : "  ", more);
    document.Line({line});
  };
  for (const ValueId input : body.arguments) {
    const FlexibleInput* flexible = FindFlexible(function, input);
    add(module[input].type.kind == TypeKind::kState ? "state" : "input", input,
        flexible != nullptr ? DescribeFlexible(*flexible) : "");
  }
  for (const ValueId output : body.results) add("output", output, "");
  AddMethodDetails(document, module, id);
}

Json DimsJson(const Dims& dims) {
  Json list = Json::array();
  for (const int64_t dim : dims) list.push_back(dim < 0 ? Json() : Json(dim));
  return list;
}

Json PortJson(const Module& module, const Function& function, ValueId id) {
  const Value& value = module[id];
  Json port = {{"name", value.name},
               {"type", value.type.ToString()},
               {"dtype", DTypeName(value.type.dtype)},
               {"shape", value.type.ranked ? DimsJson(value.type.dims) : Json()}};
  if (coreml::IsImage(function, value.name)) port["image"] = true;
  if (const FlexibleInput* flexible = FindFlexible(function, id)) {
    if (flexible->default_shape) port["default_shape"] = DimsJson(*flexible->default_shape);
    for (const auto& range : flexible->ranges) {
      port["ranges"].push_back(DimsJson({range.lower, range.upper}));
    }
    for (const Dims& shape : flexible->enumerated) port["enumerated"].push_back(DimsJson(shape));
    if (!flexible->symbols.empty()) port["symbols"] = flexible->symbols;
  }
  return port;
}

Json FunctionJson(const Module& module, const Function& function) {
  Json json = {{"name", function.name.str()},
               {"opset", OrNull(function.attributes.String("opset"))},
               {"inputs", Json::array()},
               {"states", Json::array()},
               {"outputs", Json::array()}};
  for (const ValueId input : module[function.body].arguments) {
    const bool is_state = module[input].type.kind == TypeKind::kState;
    json[is_state ? "states" : "inputs"].push_back(PortJson(module, function, input));
  }
  for (const ValueId output : module[function.body].results) {
    json["outputs"].push_back(PortJson(module, function, output));
  }
  return json;
}

}  // namespace

Document InspectionDocument(const Module& module, const std::string& path) {
  Document document;
  document.Headline(fmt::format("{}: {}, {}, {} of weights", FileName(path), module.format,
                                Plural(static_cast<int64_t>(module.num_layers()), "op"),
                                FormatBytes(StoredWeightBytes(module, module.functions()))));
  const std::vector<FunctionId> functions = OwnFunctions(module);
  for (const FunctionId function : functions)
    AddFunction(document, module, function, functions.size() > 1);
  AddProgramDetails(document, module);
  document.Heading("ops", Tone::kPlain);
  for (const auto& [name, count] : CountOps(module)) {
    document.Line({fmt::format("  {:>7}  {}", FormatCount(count), name)});
  }
  for (const std::string& note : module.notes) {
    document.Gap();
    document.Line({"note: " + note});
  }
  return document;
}

std::string InspectionJson(const Module& module, const std::string& path) {
  Json document = NewDocument();
  document["model"] = FileName(path);
  document["format"] = module.format;
  document["default_function"] = module[module.default_function].name.str();
  for (const FunctionId id : OwnFunctions(module)) {
    document["functions"].push_back(FunctionJson(module, module[id]));
    AddMethodDetails(document["functions"].back(), module, id);
  }
  AddProgramDetails(document, module);
  document["weight_bytes"] = StoredWeightBytes(module, module.functions());
  document["op_counts"] = Json::object();
  for (const auto& [name, count] : CountOps(module))
    document["op_counts"][std::string(name)] = count;
  document["notes"] = module.notes;
  return DumpJson(document);
}

}  // namespace seamline
