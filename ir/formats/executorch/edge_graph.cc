#include "ir/formats/executorch/edge_graph.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/module.h"
#include "ir/support/json.h"
#include "ir/support/limits.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

using llvm::StringRef;
using nlohmann::json;

// By torch.export's numbers, which are not those of a program.
DType EdgeElementType(int64_t code) {
  static const std::map<int64_t, DType> types = {
      {1, DType::kUint8},      {2, DType::kInt8},        {3, DType::kInt16}, {4, DType::kInt32},
      {5, DType::kInt64},      {6, DType::kFp16},        {7, DType::kFp32},  {8, DType::kFp64},
      {10, DType::kComplex64}, {11, DType::kComplex128}, {12, DType::kBool}, {13, DType::kBf16},
      {28, DType::kUint16}};
  const auto found = types.find(code);
  return found != types.end() ? found->second : DType::kUnknown;
}

// Models are often written inside a checkout of ExecuTorch, so its name alone does not tell.
bool IsLibraryFile(std::string path) {
  constexpr auto kFolders = std::to_array<std::string_view>(
      {"-packages/torch/", "/torch/nn/", "/torch/_", "/torch/fx/", "/torch/export/", "/torchao/",
       "/executorch/exir/", "/executorch/backends/", "/<eval_with_key", "/<string>"});
  std::ranges::replace(path, '\\', '/');
  path.insert(0, "/");
  return llvm::any_of(kFolders,
                      [&](std::string_view part) { return StringRef(path).contains(part); });
}

// A frame opens with: File "model.py", line 41, in forward
std::string UsersLine(StringRef trace) {
  std::string location;
  while (!trace.empty()) {
    StringRef line;
    std::tie(line, trace) = trace.split('\n');
    line = line.ltrim();
    if (!line.consume_front("File \"")) continue;
    const auto [file, rest] = line.rsplit("\", line ");
    const std::optional<int64_t> number = ParseInt(rest.split(',').first);
    if (number && !IsLibraryFile(file.str())) location = fmt::format("{}:{}", file.str(), *number);
  }
  return location;
}

template <typename T>
std::optional<Attribute> ListOf(const json& list) {
  std::vector<T> items;
  for (const json& item : list) {
    if (std::is_integral_v<T> ? !item.is_number_integer() : !item.is_number()) return std::nullopt;
    items.push_back(item.get<T>());
  }
  return items;
}

std::optional<Attribute> LiteralOf(const json& argument) {
  if (const json& word = Member(argument, "as_float"); word.is_string())
    return std::strtod(TextOf(word).c_str(), nullptr);  // an infinity, or NaN
  const json& value = Member(argument, {"as_int", "as_float", "as_bool", "as_string"});
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  if (const json& list = Member(argument, "as_ints"); list.is_array()) return ListOf<int64_t>(list);
  if (const json& list = Member(argument, "as_floats"); list.is_array())
    return ListOf<double>(list);
  return std::nullopt;
}

class GraphReader {
 public:
  Result<EdgeMethod> Read(const json& program) && {
    const json& module = Member(program, "graph_module");
    const json& graph = Member(module, "graph");
    if (!Member(graph, "nodes").is_array()) return Fail("has no graph");
    SL_TRY(ReadGraph(graph, "", 0));
    for (const json& input : Member(Member(module, "signature"), "input_specs")) {
      const json& argument = Member(Member(input, "user_input"), "arg");
      if (!argument.is_null() || !Member(input, "constant_input").is_null()) {
        const std::vector<std::string> names = NamesOf(argument, "");
        method_.inputs.push_back(names.empty() ? "" : names.front());
      }
    }
    for (const json& output : Member(graph, "outputs"))
      llvm::append_range(method_.outputs, NamesOf(output, ""));
    return std::move(method_);
  }

 private:
  // An argument has one member, which holds a named value, perhaps wrapped, or a list of those.
  static std::vector<std::string> NamesOf(const json& argument, const std::string& scope) {
    std::vector<std::string> names;
    const auto add = [&](const json& item) {
      const json& wrapped = Member(item, "as_tensor");
      const std::string name =
          TextOf(Member(wrapped.is_object() ? wrapped : item, {"name", "as_name"}));
      if (!name.empty()) names.push_back(scope + name);
      if (wrapped.is_string()) names.push_back(scope + TextOf(wrapped));
    };
    if (!argument.is_object() || argument.empty() || argument.contains("as_graph")) return names;
    const json& content = argument.front();
    if (!content.is_array()) add(content);
    if (content.is_array()) llvm::for_each(content, add);
    return names;
  }

  Status ReadTensors(const json& graph, const std::string& scope) {
    for (const auto& [name, meta] : Member(graph, "tensor_values").items()) {
      const json& sizes = Member(meta, "sizes");
      if (sizes.size() > kMaxTensorRank)
        return Fail("'{}' has more than {} dimensions", name, kMaxTensorRank);
      EdgeTensor& tensor = method_.tensors[scope + name];
      tensor.type = Type::Tensor(EdgeElementType(CountOf(Member(meta, "dtype")).value_or(0)), {});
      for (const json& size : sizes) {
        const json& symbol = Member(size, "as_expr");
        tensor.is_symbolic |= !symbol.is_null();
        const json& known = symbol.is_null() ? size : Member(symbol, "hint");
        tensor.type.dims.push_back(CountOf(Member(known, "as_int")).value_or(kUnknownDim));
      }
    }
    return {};
  }

  static EdgeNode ReadNode(const json& entry, const std::string& scope) {
    EdgeNode node;
    const std::string full = TextOf(Member(entry, "target"));
    StringRef target = full;
    for (const char* prefix : {"executorch.exir.dialects.edge.ops.", "torch.ops.",
                               "executorch.exir.dialects.backend.ops."}) {
      target.consume_front(prefix);
    }
    node.target = target;
    node.is_nested = !scope.empty();
    const auto [space, rest] = target.split('.');
    node.op = fmt::format("{}::{}", space.str(), rest.split('.').first.str());
    for (const json& input : Member(entry, "inputs")) {
      const json& argument = Member(input, "arg");
      node.arguments.push_back(
          {TextOf(Member(input, "name")), NamesOf(argument, scope), LiteralOf(argument)});
    }
    const json& outputs = Member(entry, "outputs");
    for (const json& output : outputs) llvm::append_range(node.outputs, NamesOf(output, scope));
    if (outputs.size() > 1 || (outputs.size() == 1 && outputs.front().contains("as_tensors"))) {
      node.getitems = static_cast<int>(
          llvm::count_if(node.outputs, [](StringRef name) { return !name.contains("_unused"); }));
    }
    node.name = TextOf(Member(entry, "name"), node.outputs.empty() ? "" : node.outputs.front());

    const json& metadata = Member(entry, "metadata");
    node.handle = CountOf(Member(metadata, "debug_handle")).value_or(-1);
    node.location = UsersLine(TextOf(Member(metadata, "stack_trace")));
    // "key,path,class" for each level, joined by semicolons.
    const std::string modules = TextOf(Member(metadata, "nn_module_stack"));
    node.module =
        StringRef(modules).substr(modules.rfind(';') + 1).split(',').second.split(',').first;
    const std::string function = TextOf(Member(metadata, "torch_fn"));
    node.function = StringRef(function).rsplit('.').second;
    return node;
  }

  // The names in a nested graph are its own, so they get a `scope`.
  Status ReadGraph(const json& graph, const std::string& scope, int depth) {
    if (depth > kMaxBlockDepth) return Fail("graphs nest deeper than {}", kMaxBlockDepth);
    SL_TRY(ReadTensors(graph, scope));
    for (const json& entry : Member(graph, "nodes")) {
      method_.nodes.push_back(ReadNode(entry, scope));
      for (const json& input : Member(entry, "inputs")) {
        const json& nested = Member(Member(Member(input, "arg"), "as_graph"), "graph");
        if (nested.is_object()) SL_TRY(ReadGraph(nested, fmt::format("{}.", ++graphs_), depth + 1));
      }
    }
    return {};
  }

  EdgeMethod method_;
  int graphs_ = 0;
};

}  // namespace

Result<EdgeMethod> ReadEdgeGraph(const json& program) { return GraphReader().Read(program); }

}  // namespace seamline::executorch
