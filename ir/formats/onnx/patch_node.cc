#include "ir/formats/onnx/patch_node.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <utility>
#include <variant>
#include <vector>

#include "ir/formats/onnx/attributes.h"
#include "ir/formats/onnx/opsets.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/ops/op_view.h"

namespace seamline::onnx {
namespace {

class NodeWriter {
 public:
  NodeWriter(const Module& module, OpId op, const NodeContext& context)
      : op_(module, op), context_(context) {}

  Result<pb::NodeProto> Run() && {
    SL_TRY(WriteType());
    if (context_.like != nullptr) {
      for (const auto& [name, old] : context_.like->attributes) SL_TRY(KeepAttribute(name, *old));
    }
    for (const auto& [name, value] : op_.op().attributes) {
      // The importer adds `opset` itself.
      const bool is_added = name == "opset" && op_.info() != nullptr;
      if (!is_added && !HasAttribute(name.str())) AddAttribute(name.str(), value);
    }
    for (const Operand& operand : op_.op().operands) SL_TRY(WriteOperand(operand));
    return std::move(node_);
  }

 private:
  Status WriteType() {
    if (op_.type().dialect() != "onnx") return Fail("is not an ONNX op");
    if (context_.like != nullptr) {
      node_ = *context_.like->proto;
      node_.clear_name();
      node_.clear_input();
      node_.clear_output();
      node_.clear_attribute();
      return {};
    }
    const std::string_view type = op_.type().str().substr(op_.type().dialect().size() + 1);
    const size_t dot = type.rfind('.');
    node_.set_op_type(std::string(type.substr(dot + 1)));
    if (dot != std::string_view::npos) node_.set_domain(std::string(type.substr(0, dot)));
    if (node_.domain().empty() && FirstOpsetOf(type) > context_.opset) {
      return Fail("needs opset {}, and the model has {}", FirstOpsetOf(type), context_.opset);
    }
    return {};
  }

  bool HasAttribute(std::string_view name) const {
    return llvm::any_of(node_.attribute(), [&](const auto& each) { return each.name() == name; });
  }

  // Copies an attribute of the source's node, unless a pass has changed or removed it.
  Status KeepAttribute(std::string_view name, const pb::AttributeProto& old) {
    if (const std::optional<Attribute> plain = ReadPlainAttribute(old)) {
      const Attribute* now = op_.op().attributes.Find(name);
      if (now == nullptr || *now != *plain) return {};
    }
    if (old.has_t() && !op_.Has(name)) return {};
    pb::AttributeProto& kept = *node_.add_attribute() = old;
    kept.set_name(std::string(name));
    if (old.has_t() && op_.Constant(name) != nullptr && op_.Constant(name)->in_memory()) {
      // One that cannot be written is of a type that no pass changes.
      Result<pb::TensorProto> tensor = WriteTensor(*op_.Constant(name));
      if (tensor.ok()) *kept.mutable_t() = *std::move(tensor);
    }
    if (old.has_g()) SL_TRY(context_.write_subgraph(old.g(), *kept.mutable_g()));
    for (int i = 0; i < old.graphs_size(); ++i) {
      SL_TRY(context_.write_subgraph(old.graphs(i), *kept.mutable_graphs(i)));
    }
    return {};
  }

  // A rule may write 1 where ONNX wants a float.
  void AddAttribute(std::string_view name, Attribute value) {
    const Param* param = op_.info() != nullptr ? op_.info()->FindParam(name) : nullptr;
    if (param != nullptr && param->default_value &&
        std::holds_alternative<double>(*param->default_value)) {
      if (const std::optional<double> real = AsDouble(value)) value = *real;
    }
    *node_.add_attribute() = WritePlainAttribute(name, value);
  }

  Status WriteOperand(const Operand& operand) {
    const std::string_view name = operand.name.str();
    const bool is_standard = IsDefaultDomain(node_.domain());
    const std::string_view attribute =
        is_standard ? AttributeForm(node_.op_type(), name, context_.opset) : "";
    if (HasAttribute(attribute.empty() ? name : attribute)) return {};
    if (!attribute.empty()) return WriteAsAttribute(operand, attribute);
    if (op_.type() == "onnx.Slice" && name == "steps" && context_.opset < 10) {
      return Fail("a step needs opset 10, and the model has {}", context_.opset);
    }
    SL_ASSIGN(const int position, PositionOf(operand.name));
    while (node_.input_size() <= position) node_.add_input();
    SL_ASSIGN(*node_.mutable_input(position), is_standard && MustWiden(operand)
                                                  ? Widen(operand.value)
                                                  : context_.read(operand.value));
    return {};
  }

  Status WriteAsAttribute(const Operand& operand, std::string_view attribute) {
    const Tensor* tensor = op_.Contents(operand.value);
    if (tensor != nullptr && op_.type() == "onnx.ConstantOfShape") {
      SL_ASSIGN(pb::TensorProto proto, WriteTensor(*tensor));
      *node_.add_attribute() = WriteTensorAttribute(attribute, std::move(proto));
      return {};
    }
    std::optional<Attribute> value = op_.Get(operand.name.str());
    if (!value) {
      return Fail("'{}' must be a constant in opset {}", operand.name.str(), context_.opset);
    }
    if (attribute == "k") value = AsInt(*value).value_or(0);
    if (op_.type() == "onnx.Clip" || attribute == "value") value = AsDouble(*value).value_or(0);
    AddAttribute(attribute, *std::move(value));
    return {};
  }

  // The next free position that has this name. A variadic parameter has many.
  Result<int> PositionOf(Symbol name) {
    constexpr int kMostOmitted = 32;
    const int most = static_cast<int>(op_.op().operands.size()) + kMostOmitted;
    for (int& next = next_positions_[name.id()]; next < most;) {
      if (OperandName(op_.type(), next++, context_.opset) == name) return next - 1;
    }
    return Fail("has no input '{}'", name.str());
  }

  // Slice also takes int32, if all its bounds are.
  bool MustWiden(const Operand& operand) const {
    const auto is_narrow = [&](const Operand& each) {
      return op_.TypeOf(each.value).dtype == DType::kInt32 &&
             NeedsInt64(node_.op_type(), each.name.str());
    };
    const auto is_computed = [&](const Operand& each) {
      return op_.Contents(each.value) == nullptr && is_narrow(each);
    };
    return is_narrow(operand) && llvm::none_of(op_.op().operands, is_computed);
  }

  Result<std::string> Widen(ValueId value) const {
    SL_ASSIGN(const std::vector<int64_t> values, op_.Contents(value)->Ints());
    const Type type = Type::Tensor(DType::kInt64, op_.TypeOf(value).dims);
    return context_.add_constant(Tensor::FromInts(type, values), value);
  }

  OpView op_;
  const NodeContext& context_;
  pb::NodeProto node_;
  llvm::DenseMap<uint32_t, int> next_positions_;  // by the parameter's name
};

}  // namespace

Result<pb::NodeProto> WriteNode(const Module& module, OpId op, const NodeContext& context) {
  return NodeWriter(module, op, context).Run();
}

}  // namespace seamline::onnx
