#include "ir/ops/op_view.h"

#include <utility>

namespace seamline {
namespace {

template <typename T>
std::optional<Attribute> Unwrap(Result<std::vector<T>> values, bool scalar) {
  if (!values.ok()) return std::nullopt;
  if (scalar && values->size() == 1) return Attribute(std::move(values->front()));
  return Attribute(*std::move(values));
}

template <typename Read>
auto ReadAs(const std::optional<Attribute>& attribute, Read read) -> decltype(read(*attribute)) {
  if (!attribute) return std::nullopt;
  return read(*attribute);
}

template <typename T>
Type ListType(DType dtype, const std::vector<T>& list) {
  return Type::Tensor(dtype, {static_cast<int64_t>(list.size())});
}

struct TensorMaker {
  Tensor operator()(bool value) const {
    return Tensor::FromInts(Type::Scalar(DType::kBool), {value ? 1 : 0});
  }
  Tensor operator()(int64_t value) const {
    return Tensor::FromInts(Type::Scalar(DType::kInt32), {value});
  }
  Tensor operator()(double value) const {
    return Tensor::FromDoubles(Type::Scalar(DType::kFp32), {value});
  }
  Tensor operator()(const std::string& value) const {
    return Tensor::FromStrings(Type::Scalar(DType::kString), {value});
  }
  Tensor operator()(const std::vector<int64_t>& list) const {
    return Tensor::FromInts(ListType(DType::kInt32, list), list);
  }
  Tensor operator()(const std::vector<double>& list) const {
    return Tensor::FromDoubles(ListType(DType::kFp32, list), list);
  }
  Tensor operator()(const std::vector<std::string>& list) const {
    return Tensor::FromStrings(ListType(DType::kString, list), list);
  }
};

}  // namespace

ValueId OpView::Input(std::string_view name) const {
  for (const Operand& operand : op_->operands) {
    if (operand.name == name) return operand.value;
  }
  return {};
}

llvm::SmallVector<ValueId, 4> OpView::Inputs(std::string_view name) const {
  llvm::SmallVector<ValueId, 4> values;
  for (const Operand& operand : op_->operands) {
    if (operand.name == name) values.push_back(operand.value);
  }
  return values;
}

bool OpView::Has(std::string_view name) const {
  return Input(name).valid() || op_->attributes.Find(name) != nullptr;
}

const Type& OpView::TypeOf(ValueId value) const {
  static const Type unknown;
  return value.valid() ? (*module_)[value].type.get() : unknown;
}

const Type& OpView::ResultType(size_t position) const {
  return TypeOf(position < op_->results.size() ? op_->results[position] : ValueId());
}

const Tensor* OpView::Contents(ValueId value) const {
  if (!value.valid()) return nullptr;
  if (const TensorPtr& constant = (*module_)[value].constant) return constant.get();
  return known_ != nullptr && known_->covers(value) ? (*known_)[value].contents.get() : nullptr;
}

std::optional<Attribute> OpView::Get(std::string_view name) const {
  if (const Attribute* attribute = op_->attributes.Find(name)) return *attribute;
  if (const ValueId value = Input(name); value.valid()) {
    const Tensor* contents = Contents(value);
    return contents != nullptr ? ToAttribute(*contents) : std::nullopt;
  }
  const Param* param = info_ != nullptr ? info_->FindParam(name) : nullptr;
  if (param == nullptr) return std::nullopt;
  if (param->default_value || info_->implied == nullptr) return param->default_value;
  return info_->implied(*this, name);
}

std::optional<PartialInts> OpView::Partial(std::string_view name) const {
  if (const auto ints = Ints(name)) return PartialInts(ints->begin(), ints->end());
  return Partial(Input(name));
}

std::optional<PartialInts> OpView::Partial(ValueId value) const {
  const std::optional<int64_t> count = TypeOf(value).elements();
  if (!count || *count > kMaxParamElements) return std::nullopt;
  if (const Tensor* contents = Contents(value)) {
    if (const auto ints = ReadAs(ToAttribute(*contents), AsInts)) {
      return PartialInts(ints->begin(), ints->end());
    }
  } else if (known_ != nullptr && known_->covers(value) && (*known_)[value].partial) {
    return *(*known_)[value].partial;
  }
  return PartialInts(static_cast<size_t>(*count));
}

std::optional<int64_t> OpView::Int(std::string_view name) const { return ReadAs(Get(name), AsInt); }

std::optional<bool> OpView::Bool(std::string_view name) const {
  const std::optional<int64_t> value = Int(name);
  return value ? std::optional(*value != 0) : std::nullopt;
}

std::optional<double> OpView::Double(std::string_view name) const {
  return ReadAs(Get(name), AsDouble);
}

std::optional<std::string> OpView::String(std::string_view name) const {
  return ReadAs(Get(name), AsString);
}

std::optional<std::vector<int64_t>> OpView::Ints(std::string_view name) const {
  return ReadAs(Get(name), AsInts);
}

std::optional<std::vector<double>> OpView::Doubles(std::string_view name) const {
  return ReadAs(Get(name), AsDoubles);
}

std::optional<Attribute> ToAttribute(const Tensor& tensor) {
  const Type& type = tensor.type();
  if (!tensor.in_memory() || type.elements().value_or(0) > OpView::kMaxParamElements) {
    return std::nullopt;
  }
  const bool scalar = type.rank() == 0;
  if (type.dtype == DType::kString) return Unwrap(tensor.Strings(), scalar);
  if (IsFloat(type.dtype)) return Unwrap(tensor.Doubles(), scalar);
  std::optional<Attribute> ints = Unwrap(tensor.Ints(), scalar);
  if (ints && scalar && type.dtype == DType::kBool) return Attribute(AsInt(*ints) != 0);
  return ints;
}

Tensor ToTensor(const Attribute& attribute) { return std::visit(TensorMaker(), attribute); }

}  // namespace seamline
