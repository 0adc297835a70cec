#include "ir/formats/onnx/patch.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <utility>

#include "ir/formats/onnx/overridable.h"
#include "ir/formats/onnx/patch_node.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/uses.h"

namespace seamline::onnx {
namespace {

// Hands out each name once.
class UniqueNames {
 public:
  std::string Take(const std::string& wanted) {
    const std::string stem = wanted.empty() ? "value" : wanted;
    std::string name = stem;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++repeats_[stem]);
    return name;
  }

 private:
  llvm::StringSet<> taken_;
  llvm::StringMap<int> repeats_;
};

// Writes what `type` knows into a declaration. Sizes that it does not know keep their symbols.
Status Redeclare(const Type& type, pb::ValueInfoProto& info) {
  if (type.kind != TypeKind::kTensor || type.dtype == DType::kUnknown ||
      (info.has_type() && !info.type().has_tensor_type())) {
    return {};
  }
  auto& tensor = *info.mutable_type()->mutable_tensor_type();
  if (ReadType(info.type()).dtype != type.dtype) {
    SL_ASSIGN(const int data_type, DataTypeOf(type.dtype));
    tensor.set_elem_type(data_type);
  }
  if (!type.ranked) return {};
  pb::TensorShapeProto& shape = *tensor.mutable_shape();
  if (shape.dim_size() != type.rank()) shape.clear_dim();
  for (int axis = 0; axis < type.rank(); ++axis) {
    auto& dim = axis < shape.dim_size() ? *shape.mutable_dim(axis) : *shape.add_dim();
    if (type.dims[axis] < 0) continue;
    dim.clear_dim_param();
    dim.set_dim_value(type.dims[axis]);
  }
  return {};
}

class Patcher {
 public:
  Patcher(const pb::ModelProto& source, const Provenance& provenance, const Module& module)
      : source_(source),
        provenance_(provenance),
        module_(module),
        uses_(module),
        main_(module[module.default_function].body),
        names_(module.num_values()),
        homes_(module.num_values()),
        graphs_(module.num_blocks()) {}

  Result<Patched> Run() && {
    patched_.model = source_;
    ReserveInterfaceNames();
    FindHomes();
    SL_TRY(WriteGraph(main_, source_.graph(), *patched_.model.mutable_graph()));
    for (const pb::FunctionProto& function : source_.functions()) {
      for (const auto& opset : function.opset_import()) Import(opset.domain(), opset.version());
    }
    patched_.model.clear_functions();
    for (const auto& domain : new_domains_) Import(domain, 1);
    return std::move(patched_);
  }

 private:
  void Import(const std::string& domain, int64_t version) {
    const auto is_it = [&](const pb::OperatorSetIdProto& opset) {
      return opset.domain() == domain;
    };
    if (IsDefaultDomain(domain) || llvm::any_of(patched_.model.opset_import(), is_it)) return;
    pb::OperatorSetIdProto& added = *patched_.model.add_opset_import();
    added.set_domain(domain);
    added.set_version(version);
  }

  // Null for a constant that a pass has made or changed.
  const Provenance::Constant* SourceOf(ValueId id) const {
    const auto found = provenance_.constants.find(id.index);
    if (found == provenance_.constants.end() || !module_[id].is_constant()) return nullptr;
    const Tensor& now = *module_[id].constant;
    const Tensor& then = *provenance_.module[id].constant;
    if (module_[id].name != provenance_.module[id].name || now.type() != then.type() ||
        now.in_memory() != then.in_memory()) {
      return nullptr;
    }
    if (!now.in_memory()) return &found->second;
    const Result<std::string_view> bytes = now.Bytes();
    const Result<std::string_view> old = then.Bytes();
    return !bytes.ok() || (old.ok() && *bytes == *old) ? &found->second : nullptr;
  }

  // Callers use these names, so no other value may take them.
  void ReserveInterfaceNames() {
    for (const ValueId argument : module_[main_].arguments) NameOf(argument);
    for (const auto& [index, constant] : provenance_.constants) {
      if (constant.block == main_ && IsOverridable(module_, ValueId(index))) NameOf(ValueId(index));
    }
    for (const auto& [value, output] :
         llvm::zip(module_[main_].results, source_.graph().output())) {
      if (names_[value] == output.name()) continue;
      value_names_.Take(output.name());
      if (names_[value].empty() &&
          (module_[value].producer.valid() || SourceOf(value) != nullptr)) {
        names_[value] = output.name();
      }
    }
  }

  bool IsWithin(BlockId block, BlockId outer) const {
    while (block != outer && module_[block].parent.valid()) {
      block = module_[module_[block].parent].block;
    }
    return block == outer;
  }

  // A constant stays in the graph that declared it, if all that read it can see it there.
  void FindHomes() {
    const auto read = [&](ValueId value, BlockId block) {
      if (!module_[value].is_constant()) return;
      if (!homes_[value].valid()) {
        const Provenance::Constant* source = SourceOf(value);
        // An initializer in a subgraph had to be one of its inputs before IR version 4.
        homes_[value] = source != nullptr          ? source->block
                        : source_.ir_version() < 4 ? main_
                                                   : block;
      }
      if (!IsWithin(block, homes_[value])) homes_[value] = main_;
    };
    for (const BlockId block : module_.BlocksUnder(main_)) {
      for (const ValueId result : module_[block].results) read(result, block);
      for (const OpId op : module_[block].ops) {
        for (const Operand& operand : module_[op].operands) read(operand.value, block);
      }
    }
  }

  const std::string& NameOf(ValueId value) {
    if (names_[value].empty()) names_[value] = value_names_.Take(module_[value].name);
    return names_[value];
  }

  // The name to read `value` by. A constant is declared when it is first read.
  Result<std::string> Read(ValueId value) {
    std::string name = NameOf(value);
    const BlockId home = std::exchange(homes_[value], BlockId());
    if (!home.valid()) return name;
    pb::GraphProto& graph = *graphs_[home];
    const Provenance::Constant* source = SourceOf(value);
    if (source == nullptr) {
      Result<pb::TensorProto> tensor = WriteTensor(*module_[value].constant);
      if (!tensor.ok()) return tensor.error().In(fmt::format("the new constant '{}'", name));
      AddInitializer(*std::move(tensor), name, graph);
    } else if (source->dense != nullptr) {
      AddInitializer(*source->dense, name, graph);
    } else if (source->sparse != nullptr) {
      (*graph.add_sparse_initializer() = *source->sparse).mutable_values()->set_name(name);
    } else {
      pb::NodeProto& node = *graph.add_node() = *source->node.proto;
      node.set_output(0, name);
      *node.mutable_attribute(0) = *source->node.attributes.front().second;
      node.mutable_attribute(0)->set_name(source->node.attributes.front().first.str());
      if (!node.name().empty()) node.set_name(node_names_.Take(node.name()));
    }
    return name;
  }

  void AddInitializer(pb::TensorProto tensor, const std::string& name, pb::GraphProto& graph) {
    tensor.set_name(name);
    if (source_.ir_version() < 4) {
      pb::ValueInfoProto& input = *graph.add_input();
      input.set_name(name);
      auto& type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(tensor.data_type());
      pb::TensorShapeProto& shape = *type.mutable_shape();
      for (const int64_t size : tensor.dims()) shape.add_dim()->set_dim_value(size);
    }
    *graph.add_initializer() = std::move(tensor);
  }

  Status WriteGraph(BlockId block, const pb::GraphProto& old, pb::GraphProto& graph) {
    graphs_[block] = &graph;
    graph.clear_node();
    graph.clear_initializer();
    graph.clear_sparse_initializer();
    graph.clear_input();
    graph.clear_value_info();
    SL_TRY(WriteInputs(block, old, graph));
    for (const OpId op : module_[block].ops) {
      Result<pb::NodeProto> node = WriteOp(op, graph);
      if (!node.ok()) return node.error().In(module_.Describe(op));
      *graph.add_node() = *std::move(node);
    }
    SL_TRY(WriteOutputs(block, graph));
    return WriteValueInfo(block, old, graph);
  }

  Status WriteInputs(BlockId block, const pb::GraphProto& old, pb::GraphProto& graph) {
    llvm::StringMap<ValueId> inputs;
    for (const ValueId argument : module_[block].arguments)
      inputs[module_[argument].name] = argument;
    for (const auto& [index, constant] : provenance_.constants) {
      if (block != main_) break;
      const ValueId value(index);
      if (constant.block == main_ && IsOverridable(module_, value)) {
        inputs[module_[value].name] = value;
      }
    }
    size_t next = 0;
    for (const pb::ValueInfoProto& input : old.input()) {
      // A subgraph's inputs go by position, and have other names inside an inlined function.
      const auto& arguments = module_[block].arguments;
      const ValueId value = block == main_            ? inputs.lookup(input.name())
                            : next < arguments.size() ? arguments[next++]
                                                      : ValueId();
      if (!value.valid()) continue;
      if (module_[value].is_constant() && !uses_.is_used(value)) {
        patched_.lost_inputs.push_back(input.name());
        continue;
      }
      SL_ASSIGN(const std::string name, Read(value));
      pb::ValueInfoProto& info = *graph.add_input() = input;
      info.set_name(name);
      if (block != main_ || module_[value].is_constant()) continue;
      if (ReadType(input.type()) == module_[value].type) continue;
      inputs_changed_ = true;
      SL_TRY(Redeclare(module_[value].type, info));
    }
    return {};
  }

  Status WriteOutputs(BlockId block, pb::GraphProto& graph) {
    const std::vector<ValueId>& results = module_[block].results;
    if (std::cmp_not_equal(results.size(), graph.output_size())) {
      return Fail("the number of a graph's outputs has changed");
    }
    llvm::StringSet<> returned;
    for (int i = 0; i < graph.output_size(); ++i) {
      pb::ValueInfoProto& output = *graph.mutable_output(i);
      const Value& value = module_[results[i]];
      SL_ASSIGN(const std::string name, Read(results[i]));
      if (block != main_) {
        const bool is_own = value.producer.valid() && module_[value.producer].block == block;
        output.set_name(is_own && returned.insert(name).second ? name : value_names_.Take(name));
      }
      if (output.name() != name) {
        pb::NodeProto& copy = *graph.add_node();
        copy.set_op_type("Identity");
        copy.add_input(name);
        copy.add_output(output.name());
      }
      if (block == main_ && (inputs_changed_ || !Refine(ReadType(output.type()), value.type))) {
        SL_TRY(Redeclare(value.type, output));
      }
    }
    return {};
  }

  Status WriteValueInfo(BlockId block, const pb::GraphProto& old, pb::GraphProto& graph) {
    llvm::StringMap<ValueId> values;
    for (const OpId op : module_[block].ops) {
      for (const ValueId result : module_[op].results) values[names_[result]] = result;
    }
    for (const pb::ValueInfoProto& info : old.value_info()) {
      const ValueId value = values.lookup(info.name());
      if (!value.valid() || !Refine(ReadType(info.type()), module_[value].type)) continue;
      pb::ValueInfoProto& kept = *graph.add_value_info() = info;
      if (inputs_changed_) SL_TRY(Redeclare(module_[value].type, kept));
    }
    return {};
  }

  Result<pb::NodeProto> WriteOp(OpId id, pb::GraphProto& graph) {
    const Op& op = module_[id];
    const auto layer = llvm::find_if(op.origins, [&](LayerId origin) {
      return origin.index < provenance_.nodes.size() && module_[origin].type == op.type;
    });
    const Provenance::Node* like =
        layer != op.origins.end() ? &provenance_.nodes[layer->index] : nullptr;
    size_t next_block = 0;
    const NodeContext context{
        .opset = module_.attributes.Int("opset").value_or(1),
        .like = like,
        .read = [&](ValueId value) { return Read(value); },
        .add_constant = [&](const Tensor& tensor, ValueId after) -> Result<std::string> {
          std::string name = value_names_.Take(module_[after].name + "_int64");
          SL_ASSIGN(pb::TensorProto proto, WriteTensor(tensor));
          AddInitializer(std::move(proto), name,
                         source_.ir_version() < 4 ? *graphs_[main_] : graph);
          return name;
        },
        .write_subgraph = [&](const pb::GraphProto& old, pb::GraphProto& subgraph) -> Status {
          if (next_block == op.blocks.size()) return Fail("has lost a subgraph");
          return WriteGraph(op.blocks[next_block++], old, subgraph);
        }};
    SL_ASSIGN(pb::NodeProto node, WriteNode(module_, id, context));
    if (next_block != op.blocks.size()) return Fail("a new subgraph cannot be written");
    for (const ValueId result : op.results) {
      const bool is_omitted = module_[result].name.empty() && !uses_.is_used(result);
      node.add_output(is_omitted ? "" : NameOf(result));
    }
    if (!op.origins.empty()) {
      const std::string& name = module_[like != nullptr ? *layer : op.origins.front()].name;
      if (!name.empty()) node.set_name(node_names_.Take(name));
    }
    if (!llvm::is_contained(new_domains_, node.domain())) new_domains_.push_back(node.domain());
    return node;
  }

  const pb::ModelProto& source_;
  const Provenance& provenance_;
  const Module& module_;
  Uses uses_;
  BlockId main_;
  Patched patched_;
  UniqueNames value_names_;
  UniqueNames node_names_;
  IdMap<ValueId, std::string> names_;
  IdMap<ValueId, BlockId> homes_;  // of the constants that are not declared yet
  IdMap<BlockId, pb::GraphProto*> graphs_;
  std::vector<std::string> new_domains_;
  bool inputs_changed_ = false;
};

}  // namespace

Result<Patched> Patch(const pb::ModelProto& source, const Provenance& provenance,
                      const Module& module) {
  if (module.num_values() < provenance.module.num_values() ||
      module.num_layers() < provenance.nodes.size()) {
    return Fail("the model was not made from this file, or the file has changed since");
  }
  return Patcher(source, provenance, module).Run();
}

}  // namespace seamline::onnx
