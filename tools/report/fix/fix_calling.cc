#include "tools/report/fix/fix_calling.h"

#include <llvm/ADT/STLExtras.h>

#include <string>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "passes/analyses/fixing/calling.h"

namespace seamline {
namespace {

// A function that is not called as the original was.
struct NewCall {
  bool has_state() const {
    return llvm::any_of(inputs, [](const Value* in) { return in->type.kind == TypeKind::kState; });
  }
  const Value& Input(const std::string& wanted) const {
    return **llvm::find_if(inputs, [&](const Value* input) { return input->name == wanted; });
  }

  std::string name;
  Calling calling;
  std::vector<const Value*> inputs;
  std::vector<const Value*> outputs;
};

std::vector<NewCall> NewCalls(const Module& module) {
  std::vector<NewCall> calls;
  for (const FunctionId id : module.functions()) {
    NewCall call{std::string(module[id].name.str()), Calling::Of(module[id])};
    if (call.calling.original.empty() && call.calling.parts.empty()) continue;
    const Block& body = module[module[id].body];
    for (const ValueId input : body.arguments) call.inputs.push_back(&module[input]);
    for (const ValueId output : body.results) call.outputs.push_back(&module[output]);
    calls.push_back(std::move(call));
  }
  return calls;
}

std::string PortsText(const std::vector<const Value*>& ports) {
  std::vector<std::string> texts;
  for (const Value* port : ports) {
    if (port->type.kind != TypeKind::kState)
      texts.push_back(port->name + " " + port->type.ToString());
  }
  return Join(texts, ", ");
}

std::string QuotedList(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(Quote(name));
  return "[" + Join(quoted, ", ") + "]";
}

void AddCode(Document& document, const char* language, const std::vector<std::string>& lines) {
  document.Gap();
  document.Line({fmt::format("  {}:", language)});
  for (const std::string& line : lines) document.Line({"    " + line});
}

void AddRules(Document& document, const NewCall& call, size_t functions) {
  if (const auto& context = call.calling.context) {
    document.Paragraph(
        fmt::format("Make {} as before, then pad its axis {} to {} with {}.", context->input,
                    context->axis, call.Input(context->input).type.dims[context->axis],
                    context->fill) +
            (context->position.empty()
                 ? ""
                 : fmt::format(" {} is the number of tokens already in the cache.",
                               context->position)),
        "  ");
  }
  if (call.has_state() && functions > 1) {
    document.Paragraph(
        "The functions share one state. Give each whole block of a prompt to the longer one, and "
        "all other tokens, one by one, to the shorter.",
        "  ");
  }
  for (const Calling::Parts& parts : call.calling.parts) {
    document.Paragraph(fmt::format("{} is {}, joined along axis {}.", parts.whole,
                                   Join(parts.names, ", "), parts.axis),
                       "  ");
  }
}

// Functions that differ only in shape are named after that of the first flexible input.
std::string ChoosingInput(const std::vector<NewCall>& calls, const NewCall& call) {
  if (call.has_state() || call.calling.original.empty() || calls.size() < 2) return "";
  for (const Value* input : call.inputs) {
    if (call.name == call.calling.original + "_" + FormatDims(input->type.dims)) return input->name;
  }
  return "";
}

std::vector<std::string> PythonLines(const NewCall& call, const std::string& chooser) {
  std::vector<std::string> lines;
  std::string function = call.calling.original.empty() ? "" : ", function_name=" + Quote(call.name);
  if (!chooser.empty()) {
    lines.push_back(fmt::format("name = {} + \"x\".join(map(str, inputs[{}].shape))",
                                Quote(call.calling.original + "_"), Quote(chooser)));
    function = ", function_name=name";
  }
  lines.push_back(fmt::format("model = ct.models.MLModel(path{})  # once, and keep it", function));
  if (call.has_state()) lines.emplace_back("state = model.make_state()  # once for each text");
  if (const auto& context = call.calling.context) {
    const Dims& dims = call.Input(context->input).type.dims;
    lines.push_back(fmt::format("mask = inputs[{}]  # as for the original", Quote(context->input)));
    if (!context->position.empty()) {
      lines.push_back(fmt::format("inputs[{}] = np.array([mask.shape[{}] - {}], np.int32)",
                                  Quote(context->position), context->axis, context->tokens));
    }
    lines.push_back(fmt::format("widths = [(0, n - m) for n, m in zip({}, mask.shape)]",
                                FormatAttribute(std::vector<int64_t>(dims.begin(), dims.end()))));
    lines.push_back(fmt::format("inputs[{}] = np.pad(mask, widths, constant_values={})",
                                Quote(context->input), context->fill));
  }
  lines.push_back(
      fmt::format("outputs = model.predict(inputs{})", call.has_state() ? ", state" : ""));
  for (const Calling::Parts& parts : call.calling.parts) {
    lines.push_back(fmt::format("outputs[{}] = np.concatenate([outputs[n] for n in {}], {})",
                                Quote(parts.whole), QuotedList(parts.names), parts.axis));
  }
  return lines;
}

std::vector<std::string> SwiftLines(const NewCall& call, const std::string& chooser) {
  std::vector<std::string> lines = {"let configuration = MLModelConfiguration()"};
  if (!chooser.empty()) {
    lines.push_back(
        fmt::format("let shape = inputs[{}]!.shape.map(\\.stringValue)", Quote(chooser)));
    lines.push_back(fmt::format("configuration.functionName = {} + shape.joined(separator: \"x\")",
                                Quote(call.calling.original + "_")));
  } else if (!call.calling.original.empty()) {
    lines.push_back("configuration.functionName = " + Quote(call.name));
  }
  lines.emplace_back("let model = try MLModel(contentsOf: compiled, configuration: configuration)");
  if (call.has_state()) lines.emplace_back("let state = model.makeState()");
  if (call.calling.context && !call.calling.context->position.empty()) {
    lines.push_back(fmt::format("inputs[{}] = try MLMultiArray([Int32(tokensSoFar)])",
                                Quote(call.calling.context->position)));
  }
  lines.emplace_back("let features = try MLDictionaryFeatureProvider(dictionary: inputs)");
  lines.push_back(fmt::format("let outputs = try model.prediction(from: features{})",
                              call.has_state() ? ", using: state" : ""));
  return lines;
}

Json PortsJson(const std::vector<const Value*>& ports) {
  Json json = Json::array();
  for (const Value* port : ports)
    json.push_back({{"name", port->name}, {"type", port->type.ToString()}});
  return json;
}

}  // namespace

void AddCalling(Document& document, const Module& module) {
  const std::vector<NewCall> calls = NewCalls(module);
  if (calls.empty()) return;
  document.Heading("How to call it");
  std::vector<Document::Item> items;
  items.reserve(calls.size());
  for (const NewCall& call : calls) {
    items.push_back(
        {fmt::format("{}: {} → {}", call.name, PortsText(call.inputs), PortsText(call.outputs))});
  }
  document.List(std::move(items));
  const NewCall& first = calls.front();
  if (module.FindFunction(first.calling.original).valid()) {
    document.Paragraph(fmt::format("{} still takes every shape, so callers need not change.",
                                   first.calling.original),
                       "  ");
  }
  AddRules(document, first, calls.size());
  const std::string chooser = ChoosingInput(calls, first);
  AddCode(document, "Python", PythonLines(first, chooser));
  AddCode(document, "Swift", SwiftLines(first, chooser));
}

Json CallingJson(const Module& module) {
  Json functions = Json::array();
  for (const NewCall& call : NewCalls(module)) {
    Json context;
    if (const auto& known = call.calling.context) {
      context = {{"input", known->input},
                 {"axis", known->axis},
                 {"fill", known->fill},
                 {"tokens", known->tokens},
                 {"position", TextOrNull(known->position)}};
    }
    Json joined = Json::array();
    for (const Calling::Parts& parts : call.calling.parts) {
      joined.push_back({{"name", parts.whole}, {"axis", parts.axis}, {"parts", parts.names}});
    }
    functions.push_back({{"name", call.name},
                         {"case_of", TextOrNull(call.calling.original)},
                         {"inputs", PortsJson(call.inputs)},
                         {"outputs", PortsJson(call.outputs)},
                         {"context", std::move(context)},
                         {"joined", std::move(joined)}});
  }
  return functions;
}

}  // namespace seamline
