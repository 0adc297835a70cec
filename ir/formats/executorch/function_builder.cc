#include "ir/formats/executorch/function_builder.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "ir/delegates.h"
#include "ir/formats/executorch/import.h"
#include "ir/ops/op_info.h"
#include "ir/ops/op_view.h"

namespace seamline::executorch {
namespace {

// Far more than any op has. Setting an attribute looks through the others.
constexpr size_t kMostLiterals = 64;

Symbol TypeNamed(std::string_view name) { return Symbol(fmt::format("et.{}", name)); }

void SetSource(const EdgeNode& node, Op& op) {
  if (!node.module.empty()) op.attributes.Set(kSourceAttribute, node.module);
  if (!node.location.empty()) op.attributes.Set(kSourceLocationAttribute, node.location);
}

class FunctionBuilder {
 public:
  FunctionBuilder(const Method& method, const Provenance* provenance, Container& container,
                  Module& module)
      : method_(method),
        provenance_(provenance),
        container_(container),
        module_(module),
        id_(module.AddFunction(method.name)),
        body_(module[id_].body),
        values_(method.data.size()) {}

  Status Build() {
    for (size_t i = 0; i < method_.inputs.size(); ++i) {
      const size_t datum = method_.inputs[i];
      Bind(datum, module_.AddArgument(body_, NameOf(datum, "input", i), method_.data[datum].type));
    }
    for (size_t i = 0; i < method_.calls.size(); ++i) {
      const Call& call = method_.calls[i];
      std::vector<const EdgeNode*> nodes;
      if (provenance_ != nullptr) {
        for (const size_t node : provenance_->attribution.nodes[i])
          nodes.push_back(&provenance_->graph.nodes[node]);
      }
      if (call.delegate == nullptr) {
        AddKernel(call, nodes.empty() ? nullptr : nodes.front());
      } else if (const Status status = AddDelegate(call, nodes); !status.ok()) {
        return status.error().In(fmt::format("instruction {}: {}", call.instruction, call.name));
      }
    }
    for (const size_t datum : method_.outputs) {
      const ValueId value = ValueOf(datum);
      module_[body_].results.push_back(value);
    }
    RecordDelegates(module_, id_, delegates_);
    Attributes& attributes = module_[id_].attributes;
    if (!method_.arenas.empty()) attributes.Set(kArenasAttribute, method_.arenas);
    if (!method_.kernels.empty()) attributes.Set(kKernelsAttribute, method_.kernels);
    return {};
  }

 private:
  std::string_view RecordedName(size_t datum) const {
    return provenance_ != nullptr ? provenance_->attribution.names[datum] : std::string_view();
  }

  // A program keeps next to no names, so one is made up where the record has none.
  std::string NameOf(size_t datum, std::string_view stem, size_t number) const {
    if (!RecordedName(datum).empty()) return std::string(RecordedName(datum));
    if (!method_.data[datum].name.empty()) return method_.data[datum].name;
    return fmt::format("{}_{}", stem.substr(stem.rfind(':') + 1), number);
  }

  void Bind(size_t datum, ValueId value) {
    values_[datum] = value;
    if (!RecordedName(datum).empty()) named_[RecordedName(datum)] = value;
  }

  ValueId ValueOf(size_t index) {
    const Datum& datum = method_.data[index];
    if (values_[index].valid()) return values_[index];
    if (datum.role == Datum::Role::kView) {
      Bind(index, ValueOf(datum.base));
    } else if (datum.role == Datum::Role::kBuffer) {
      Type type = datum.type;
      type.kind = TypeKind::kState;
      Bind(index, module_.AddArgument(body_, NameOf(index, "buffer", buffers_++), type));
    } else {
      Bind(index, module_.AddConstant(NameOf(index, "const", index), Tensor::Absent(datum.type)));
    }
    return values_[index];
  }

  // The call as one op, whose operands and results have these names where there are any.
  OpId AddCall(const Call& call, llvm::ArrayRef<std::string> inputs = {},
               llvm::ArrayRef<std::string> outputs = {}) {
    Op op{.type = TypeNamed(call.name)};
    const OpInfo* info = FindOpInfo(op.type);
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const Argument& argument = call.arguments[i];
      const Param* param = info != nullptr ? info->PositionalParam(i) : nullptr;
      const Symbol name = param != nullptr    ? param->name
                          : i < inputs.size() ? Symbol(inputs[i])
                                              : Symbol(fmt::format("arg{}", i));
      for (const size_t datum : argument.data) op.operands.push_back({name, ValueOf(datum)});
      if (argument.literal && i < kMostLiterals) op.attributes.Set(name.str(), *argument.literal);
    }
    const OpId id = module_.AppendOp(body_, std::move(op));
    for (size_t i = 0; i < call.results.size(); ++i) {
      const size_t datum = call.results[i];
      std::string name =
          i < outputs.size() ? outputs[i] : NameOf(datum, call.name, call.instruction);
      if (i > 0 && i >= outputs.size() && RecordedName(datum).empty())
        name += fmt::format("_{}", i);
      Bind(datum, module_.AddResult(id, name, method_.data[datum].type));
    }
    return id;
  }

  void AddLayer(OpId op, Symbol path, int64_t index, const EdgeNode* node) {
    const auto& results = module_[op].results;
    const bool is_said =
        node == nullptr || (!results.empty() && module_[results[0]].name == node->name);
    module_.AddLayer(op, module_[id_].name, path, static_cast<int32_t>(index),
                     is_said ? "" : node->name);
    if (node == nullptr) return;
    SetSource(*node, module_[op]);
    if (!node->function.empty())
      module_[op].attributes.Set(kSourceFunctionAttribute, node->function);
  }

  void AddKernel(const Call& call, const EdgeNode* node) {
    AddLayer(AddCall(call), Symbol(), call.instruction, node);
  }

  Type RecordedType(const std::string& name) const {
    const auto found = provenance_->graph.tensors.find(name);
    return found != provenance_->graph.tensors.end() ? found->second.type
                                                     : Type::Scalar(DType::kInt64);
  }

  // What no earlier op made is a parameter, which the delegate has taken in.
  ValueId ValueNamed(const std::string& name) {
    ValueId& value = named_[name];
    if (!value.valid()) value = module_.AddConstant(name, Tensor::Absent(RecordedType(name)));
    return value;
  }

  void AddNodes(const Call& call, llvm::ArrayRef<const EdgeNode*> nodes, Symbol path) {
    for (const Argument& argument : call.arguments) {
      for (const size_t datum : argument.data) ValueOf(datum);
    }
    for (size_t i = 0; i < nodes.size(); ++i) {
      const EdgeNode& node = *nodes[i];
      Op op{.type = TypeNamed(node.op)};
      for (const EdgeArgument& argument :
           llvm::ArrayRef(node.arguments).take_front(kMostLiterals)) {
        const Symbol name(argument.name.empty() ? "arg" : argument.name);
        for (const std::string& tensor : argument.tensors)
          op.operands.push_back({name, ValueNamed(tensor)});
        if (argument.literal) op.attributes.Set(name.str(), *argument.literal);
      }
      op.attributes.Set(kDelegateAttribute, int64_t{std::ssize(delegates_)});
      const OpId id = module_.AppendOp(body_, std::move(op));
      for (const std::string& name : node.outputs)
        named_[name] = module_.AddResult(id, name, RecordedType(name));
      AddLayer(id, path, static_cast<int64_t>(i), &node);
    }
    for (const size_t datum : call.results)
      values_[datum] = ValueNamed(std::string(RecordedName(datum)));
  }

  // The record knows each MIL op as "OUTPUT:TYPE". The type of a state's update changes later.
  Status TraceCoreMlOps(const Call& call, llvm::ArrayRef<const EdgeNode*> nodes, BlockId body) {
    const auto& symbols = provenance_->graph.instructions.at(call.instruction).symbols;
    std::map<int64_t, const EdgeNode*> by_handle;
    for (const EdgeNode* node : nodes) {
      const EdgeNode*& known = by_handle[node->handle];
      if (known == nullptr || known->location.empty()) known = node;
    }
    llvm::StringMap<int64_t> handles;
    for (const auto& symbol : symbols) {
      const auto [output, type] = symbol.getKey().rsplit(':');
      if (type != "const") handles[output] = symbol.second;
    }
    std::string lacking;
    std::set<std::string> names;
    for (const OpId id : module_.Walk(body)) {
      Op& op = module_[id];
      if (op.results.empty()) continue;
      const auto handle = handles.find(*names.insert(module_[op.results[0]].name).first);
      if (handle == handles.end()) continue;
      if (const auto node = by_handle.find(handle->second); node != by_handle.end())
        SetSource(*node->second, op);
    }
    // coremltools may add to a name, and drop ops of its own, as it compresses or saves a package.
    for (const llvm::StringRef output : handles.keys()) {
      const std::string stem = output.substr(0, output.find("_cast_")).str();
      const auto next = names.lower_bound(stem);
      if (stem.starts_with("aten_") && (next == names.end() || !next->starts_with(stem)))
        lacking = lacking.empty() ? stem : std::min(lacking, stem);
    }
    if (!lacking.empty())
      return Fail("{}: {}: the package has no '{}'", provenance_->file, kOtherProgram, lacking);
    return {};
  }

  // The first layer of what was imported; invalid if there is none.
  Result<LayerId> AddCoreMlGraph(const Call& call, llvm::ArrayRef<const EdgeNode*> nodes,
                                 FunctionId function, Symbol path) {
    const CoreMlModel& model = *call.delegate->model;
    const BlockId body = module_[function].body;
    SL_TRY(ImportCoreMl(
        model, container_,
        coreml::Destination(module_, function, {body, module_[id_].name, path}, model.function)));
    if (!nodes.empty()) SL_TRY(TraceCoreMlOps(call, nodes, body));
    for (const OpId op : module_.Walk(body)) {
      if (OpView(module_, op).kind() != OpKind::kWeight && !module_[op].origins.empty())
        return module_[op].origins.front();
    }
    return LayerId();
  }

  // An input of the method has the flexible shapes of the delegate's input that it feeds.
  void OfferShapes(FunctionId graph, OpId call) {
    std::vector<FlexibleInput>& offered = module_[id_].flexible_inputs;
    for (const FlexibleInput& input : module_[graph].flexible_inputs) {
      const auto* operand = llvm::find_if(module_[call].operands, [&](const Operand& one) {
        return module_[input.value].name == one.name.str();
      });
      if (operand == module_[call].operands.end() ||
          !llvm::is_contained(module_[body_].arguments, operand->value) ||
          std::ranges::count(offered, operand->value, &FlexibleInput::value) > 0) {
        continue;
      }
      offered.push_back(input);
      offered.back().value = operand->value;
    }
  }

  Status AddDelegate(const Call& call, llvm::ArrayRef<const EdgeNode*> nodes) {
    const Symbol path = StagePath(Symbol(), call.instruction);
    Delegate delegate = call.delegate->about;
    delegate.instruction = call.instruction;
    SL_TRY(container_.Spend(method_.name.size()));
    delegate.function = module_.AddFunction(fmt::format("{}/{}", method_.name, call.instruction));
    if (!nodes.empty()) delegate.ops.clear();
    for (const EdgeNode* node : nodes)
      delegate.ops.push_back({node->target, node->name, node->location});

    OpId op;
    if (const std::optional<CoreMlModel>& model = call.delegate->model) {
      SL_ASSIGN(const LayerId first, AddCoreMlGraph(call, nodes, delegate.function, path));
      op = AddCall(call, model->inputs, model->outputs);
      if (first.valid()) module_[op].origins = {first};
      OfferShapes(delegate.function, op);
    } else if (nodes.empty()) {
      op = AddCall(call);
    } else {
      AddNodes(call, nodes, path);
    }
    if (op.valid()) {
      module_[op].attributes.Set(kDelegateAttribute, int64_t{std::ssize(delegates_)});
      if (module_[op].origins.empty()) AddLayer(op, Symbol(), call.instruction, nullptr);
    }
    delegates_.push_back(std::move(delegate));
    return {};
  }

  const Method& method_;
  const Provenance* provenance_;
  Container& container_;
  Module& module_;
  FunctionId id_;
  BlockId body_;
  std::vector<ValueId> values_;     // by datum
  llvm::StringMap<ValueId> named_;  // by the record's names
  std::vector<Delegate> delegates_;
  size_t buffers_ = 0;
};

}  // namespace

Status BuildFunction(const Method& method, const Provenance* provenance, Container& container,
                     Module& module) {
  return FunctionBuilder(method, provenance, container, module).Build();
}

}  // namespace seamline::executorch
