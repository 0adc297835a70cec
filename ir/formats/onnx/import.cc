#include "ir/formats/onnx/import.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/formats/onnx/attributes.h"
#include "ir/formats/onnx/complete_types.h"
#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/node_order.h"
#include "ir/formats/onnx/overridable.h"
#include "ir/formats/onnx/provenance.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/ops/op_info.h"
#include "ir/support/strings.h"
#include "ir/verifier.h"

namespace seamline::onnx {
namespace {

// Functions that call each other twice double at every level, so a tiny file can fill any memory.
constexpr int64_t kMaxInlinedNodes = 2'000'000;

template <typename T>
using ByName = llvm::DenseMap<llvm::StringRef, T>;

template <typename Imports>
int64_t DefaultOpset(const Imports& imports, int64_t otherwise) {
  for (const pb::OperatorSetIdProto& opset : imports) {
    if (IsDefaultDomain(opset.domain())) return opset.version();
  }
  return otherwise;
}

// What holds throughout the main graph, or one call of a local function.
struct Call {
  int64_t opset = 0;
  std::string prefix;  // keeps the names of different calls apart
  ByName<const pb::AttributeProto*> attributes{0};
};

// The names of one graph or function body.
struct Scope {
  // What a value is called in the module, and the type declared for it.
  struct Declaration {
    std::string name;
    Type type;
  };

  const ValueId* Find(llvm::StringRef name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      const auto found = scope->values.find(name);
      if (found != scope->values.end()) return &found->second;
    }
    return nullptr;
  }

  Result<ValueId> Require(const std::string& name) const {
    const ValueId* value = Find(name);
    if (value == nullptr || !value->valid()) return Fail("'{}' is not defined", name);
    return *value;
  }

  Status Define(const std::string& name, ValueId value) {
    if (name.empty() || values.try_emplace(name, value).second) return {};
    return Fail("'{}' is defined more than once", name);
  }

  Declaration Declared(const std::string& name) const {
    if (name.empty()) return {};
    if (const auto found = returned.find(name); found != returned.end()) return found->second;
    const pb::TypeProto* type = types.lookup(name);
    return {call->prefix + name, type != nullptr ? ReadType(*type) : Type()};
  }

  const Call* call = nullptr;
  const Scope* outer = nullptr;
  ByName<ValueId> values{0};  // invalid for an argument that a call leaves out
  ByName<const pb::TypeProto*> types{0};
  ByName<Declaration> returned{0};  // a function's results are declared by its caller
};

// Where the next op goes.
struct Cursor {
  BlockId block;
  Symbol path;
  int32_t index = 0;
};

NamedAttributes ResolveAttributes(const pb::NodeProto& node, const Call& call) {
  NamedAttributes resolved;
  for (const pb::AttributeProto& attribute : node.attribute()) {
    const pb::AttributeProto* value = attribute.ref_attr_name().empty()
                                          ? &attribute
                                          : call.attributes.lookup(attribute.ref_attr_name());
    if (value != nullptr) resolved.emplace_back(attribute.name(), value);
  }
  std::stable_partition(resolved.begin(), resolved.end(),
                        [](const auto& a) { return a.first != "else_branch"; });
  return resolved;
}

// Ops whose meaning changed between opsets carry theirs.
void NoteOpset(Op& op, int64_t opset) {
  const OpInfo* info = FindOpInfo(op.type);
  if (info != nullptr && info->FindParam("opset") != nullptr) op.attributes.Set("opset", opset);
  const bool old_softmax = info != nullptr && info->kind == OpKind::kSoftmax && opset < 13;
  if (old_softmax && op.attributes.Find("axis") == nullptr) op.attributes.Set("axis", int64_t{1});
}

class Importer {
 public:
  Importer(const pb::ModelProto& model, TensorReader tensors, Provenance* provenance)
      : model_(model), tensors_(std::move(tensors)), provenance_(provenance) {
    for (const pb::FunctionProto& function : model.functions()) {
      functions_[{function.domain(), function.name(), function.overload()}] = &function;
    }
  }

  Result<Module> Run() && {
    // Only the oldest files may leave out the opsets, which a writer puts after the graph.
    if (model_.opset_import().empty() && model_.ir_version() >= 3) {
      return Fail("the ONNX file is truncated or corrupt: it names no opset");
    }
    const Call main = {.opset = DefaultOpset(model_.opset_import(), 1)};
    module_.format = "onnx";
    module_.attributes.Set("ir_version", int64_t{model_.ir_version()});
    module_.attributes.Set("opset", main.opset);
    if (!model_.producer_name().empty()) {
      const std::string producer = model_.producer_name() + " " + model_.producer_version();
      module_.attributes.Set("producer", llvm::StringRef(producer).trim().str());
    }
    Function& function = module_[module_.AddFunction(function_name_.str())];
    SL_TRY(ImportGraph(model_.graph(), {.call = &main}, {.block = function.body}));
    DeclareFlexibleInputs(function);
    DeclareOverridable();
    if (const std::vector<std::string> missing = tensors_.MissingFiles(); !missing.empty()) {
      module_.notes.push_back(fmt::format(
          "The external data ('{}'{}) is missing; planning does not need it.", missing.front(),
          missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : ""));
    }
    return std::move(module_);
  }

 private:
  Status ImportGraph(const pb::GraphProto& graph, Scope scope, Cursor cursor) {
    for (const auto* infos : {&graph.value_info(), &graph.output()}) {
      for (const pb::ValueInfoProto& info : *infos) {
        if (info.has_type()) scope.types[info.name()] = &info.type();
      }
    }
    for (const pb::TensorProto& tensor : graph.initializer()) {
      SL_TRY(AddConstant(tensor.name(), tensors_.Read(tensor), scope,
                         {.block = cursor.block, .dense = &tensor}));
    }
    for (const pb::SparseTensorProto& tensor : graph.sparse_initializer()) {
      SL_TRY(AddConstant(tensor.values().name(), TensorReader::Read(tensor), scope,
                         {.block = cursor.block, .sparse = &tensor}));
    }
    for (const pb::ValueInfoProto& input : graph.input()) {
      const auto known = scope.values.find(input.name());
      if (known != scope.values.end() && module_[known->second].is_constant()) continue;
      const std::string name = scope.call->prefix + input.name();
      SL_TRY(scope.Define(input.name(),
                          module_.AddArgument(cursor.block, name, ReadType(input.type()))));
    }
    SL_TRY(ImportNodes(graph.node(), scope, cursor));
    for (const pb::ValueInfoProto& output : graph.output()) {
      const Result<ValueId> value = scope.Require(output.name());
      if (!value.ok()) return value.error().In("outputs");
      module_[cursor.block].results.push_back(*value);
    }
    return {};
  }

  Status AddConstant(const std::string& name, Result<Tensor> tensor, Scope& scope,
                     const Provenance::Constant& source) {
    if (!tensor.ok()) return tensor.error().In(fmt::format("constant '{}'", name));
    const ValueId value = module_.AddConstant(scope.Declared(name).name, *std::move(tensor));
    if (provenance_ != nullptr) provenance_->constants[value.index] = source;
    return scope.Define(name, value);
  }

  Status ImportNodes(const Nodes& nodes, Scope& scope, Cursor& cursor) {
    if (++depth_ > kMaxBlockDepth) {
      return Fail("subgraphs and function calls nest deeper than {}", kMaxBlockDepth);
    }
    const auto is_bound = [&](llvm::StringRef name) { return scope.Find(name) != nullptr; };
    SL_ASSIGN(const std::vector<int> order, OrderNodes(nodes, is_bound));
    for (const int position : order) {
      // With functions, an index is a position in the graph once they are inlined.
      if (functions_.empty()) cursor.index = position;
      if (const Status status = ImportNode(nodes[position], scope, cursor); !status.ok()) {
        return status.error().In(fmt::format("node {} ({})", position, nodes[position].op_type()));
      }
    }
    --depth_;
    return {};
  }

  Status ImportNode(const pb::NodeProto& node, Scope& scope, Cursor& cursor) {
    if (node.op_type().empty()) return Fail("has no op type");
    if (!calls_.empty() && ++inlined_nodes_ > kMaxInlinedNodes) {
      return Fail("local functions expand to over {} nodes", FormatCount(kMaxInlinedNodes));
    }
    const NamedAttributes attributes = ResolveAttributes(node, *scope.call);
    const auto function = functions_.find({node.domain(), node.op_type(), node.overload()});
    if (function != functions_.end()) {
      return Inline(*function->second, node, attributes, scope, cursor);
    }
    if (IsDefaultDomain(node.domain()) && node.op_type() == "Constant") {
      if (attributes.size() != 1 || node.output_size() != 1) {
        return Fail("needs one value and one output");
      }
      SL_TRY(AddConstant(node.output(0), ReadTensorAttribute(*attributes[0].second, tensors_),
                         scope, {.block = cursor.block, .node = {&node, attributes}}));
    } else {
      SL_TRY(ImportOp(node, attributes, scope, cursor));
    }
    ++cursor.index;
    return {};
  }

  Status ImportOp(const pb::NodeProto& node, const NamedAttributes& attributes, Scope& scope,
                  const Cursor& cursor) {
    const std::string domain = IsDefaultDomain(node.domain()) ? "" : node.domain() + ".";
    Op op = {.type = Symbol("onnx." + domain + node.op_type())};
    SL_TRY(ReadOperands(node, scope, op));
    SL_TRY(ReadAttributes(attributes, op));
    NoteOpset(op, scope.call->opset);
    const OpId id = module_.AppendOp(cursor.block, std::move(op));
    int count = node.output_size();
    while (count > 1 && node.output(count - 1).empty()) --count;
    for (int i = 0; i < count; ++i) {
      const Scope::Declaration declared = scope.Declared(node.output(i));
      module_.AddResult(id, declared.name, declared.type);
    }
    module_.AddLayer(id, function_name_, cursor.path, cursor.index,
                     node.name().empty() ? "" : scope.call->prefix + node.name());
    if (provenance_ != nullptr) provenance_->nodes.push_back({&node, attributes});
    for (const auto& [name, attribute] : attributes) {
      if (attribute->has_g()) SL_TRY(ImportSubgraph(attribute->g(), name, id, scope, cursor));
      for (const pb::GraphProto& graph : attribute->graphs()) {
        SL_TRY(ImportSubgraph(graph, name, id, scope, cursor));
      }
    }
    for (int i = 0; i < count; ++i) Assign(node.output(i), module_[id].results[i], scope);
    return {};
  }

  // ONNX forbids reusing a name, but what a file means by it is clear enough.
  void Assign(const std::string& name, ValueId value, Scope& scope) {
    if (scope.Define(name, value).ok()) return;
    scope.values[name] = value;
    if (std::exchange(reuses_names_, true)) return;
    module_.notes.push_back(fmt::format(
        "'{}' is defined more than once, which ONNX Runtime refuses; each use reads the latest.",
        name));
  }

  static Status ReadOperands(const pb::NodeProto& node, const Scope& scope, Op& op) {
    for (int i = 0; i < node.input_size(); ++i) {
      if (node.input(i).empty()) continue;
      const ValueId* value = scope.Find(node.input(i));
      if (value == nullptr) return Fail("'{}' is not defined", node.input(i));
      if (value->valid())
        op.operands.push_back({OperandName(op.type, i, scope.call->opset), *value});
    }
    return {};
  }

  // A tensor becomes a constant operand of the attribute's name.
  Status ReadAttributes(const NamedAttributes& attributes, Op& op) {
    for (const auto& [name, attribute] : attributes) {
      if (attribute->has_t() || attribute->has_sparse_tensor()) {
        SL_ASSIGN(Tensor tensor, ReadTensorAttribute(*attribute, tensors_));
        op.operands.push_back({Symbol(name), module_.AddConstant("", std::move(tensor))});
      } else if (std::optional<Attribute> plain = ReadPlainAttribute(*attribute)) {
        op.attributes.Set(name, *std::move(plain));
      }
    }
    return {};
  }

  Status ImportSubgraph(const pb::GraphProto& graph, std::string_view name, OpId parent,
                        const Scope& scope, const Cursor& cursor) {
    const Symbol path = NestedPath(cursor.path, cursor.index, module_[parent].blocks.size());
    const Status status = ImportGraph(graph, {.call = scope.call, .outer = &scope},
                                      {.block = module_.AddBlock(parent), .path = path});
    return status.ok() ? status : status.error().In(name);
  }

  Status Inline(const pb::FunctionProto& function, const pb::NodeProto& node,
                const NamedAttributes& attributes, Scope& scope, Cursor& cursor) {
    if (llvm::is_contained(calls_, &function)) return Fail("the function calls itself");
    if (node.input_size() > function.input_size() || node.output_size() > function.output_size()) {
      return Fail("the function has only {} and {}", Plural(function.input_size(), "input"),
                  Plural(function.output_size(), "output"));
    }
    const std::string name =
        node.name().empty() ? fmt::format("{}_{}", node.op_type(), cursor.index) : node.name();
    Call call = {.opset = DefaultOpset(function.opset_import(), scope.call->opset),
                 .prefix = scope.call->prefix + name + "/"};
    for (const auto& preset : function.attribute_proto()) call.attributes[preset.name()] = &preset;
    for (const auto& [key, attribute] : attributes) call.attributes[key] = attribute;

    Scope body = {.call = &call};
    for (int i = 0; i < function.input_size(); ++i) {
      const bool given = i < node.input_size() && !node.input(i).empty();
      const ValueId* value = given ? scope.Find(node.input(i)) : nullptr;
      if (given && value == nullptr) return Fail("'{}' is not defined", node.input(i));
      SL_TRY(body.Define(function.input(i), given ? *value : ValueId()));
    }
    for (int i = 0; i < node.output_size(); ++i) {
      if (!node.output(i).empty())
        body.returned[function.output(i)] = scope.Declared(node.output(i));
    }
    calls_.push_back(&function);
    SL_TRY(ImportNodes(function.node(), body, cursor));
    calls_.pop_back();
    for (int i = 0; i < node.output_size(); ++i) {
      if (node.output(i).empty()) continue;
      SL_ASSIGN(const ValueId value, body.Require(function.output(i)));
      SL_TRY(scope.Define(node.output(i), value));
    }
    return {};
  }

  void DeclareFlexibleInputs(Function& function) const {
    ByName<const pb::TypeProto*> types;
    for (const auto& input : model_.graph().input()) types[input.name()] = &input.type();
    for (const ValueId argument : module_[function.body].arguments) {
      const Value& value = module_[argument];
      if (value.type.kind != TypeKind::kTensor || value.type.is_static()) continue;
      FlexibleInput input = {.value = argument};
      for (const auto& dim : types.lookup(value.name)->tensor_type().shape().dim()) {
        input.symbols.push_back(dim.dim_param());
      }
      function.flexible_inputs.push_back(std::move(input));
    }
  }

  // Before IR version 4, every initializer had to be listed as an input, which meant nothing.
  void DeclareOverridable() {
    if (model_.ir_version() < 4) return;
    llvm::DenseSet<llvm::StringRef> inputs;
    for (const auto& input : model_.graph().input()) inputs.insert(input.name());
    std::vector<std::string> names;
    for (const pb::TensorProto& tensor : model_.graph().initializer()) {
      if (inputs.contains(tensor.name())) names.push_back(tensor.name());
    }
    if (!names.empty()) SetOverridable(module_, std::move(names));
  }

  using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  const pb::ModelProto& model_;
  TensorReader tensors_;
  Provenance* provenance_;
  Module module_;
  const Symbol function_name_{"main"};
  std::map<FunctionKey, const pb::FunctionProto*> functions_;
  std::vector<const pb::FunctionProto*> calls_;  // being inlined, outermost first
  int64_t inlined_nodes_ = 0;
  int depth_ = 0;
  bool reuses_names_ = false;
};

Result<Module> Import(std::shared_ptr<const MappedFile> file, const std::string& path) {
  pb::ModelProto model;
  SL_TRY(ParseOutline(file->bytes(), model));
  SL_ASSIGN(Module module, Importer(model, TensorReader(std::move(file), path), nullptr).Run());
  SL_TRY(Verify(module));
  SL_TRY(CompleteTypes(module));
  return module;
}

}  // namespace

Symbol OperandName(Symbol type, int position, int64_t opset) {
  const bool old_resize = type == "onnx.Upsample" || (type == "onnx.Resize" && opset < 11);
  if (old_resize && position == 1) return Symbol("scales");
  const OpInfo* info = FindOpInfo(type);
  const Param* param = info != nullptr ? info->PositionalParam(position) : nullptr;
  return param != nullptr ? param->name : Symbol(fmt::format("input{}", position));
}

Result<Provenance> TraceImport(const pb::ModelProto& model, TensorReader tensors) {
  Provenance provenance;
  SL_ASSIGN(provenance.module, Importer(model, std::move(tensors), &provenance).Run());
  return provenance;
}

Result<Module> ImportOnnx(std::shared_ptr<const MappedFile> file, const std::string& path) {
  Result<Module> module = Import(std::move(file), path);
  if (!module.ok()) return module.error().In(path);
  return module;
}

}  // namespace seamline::onnx
