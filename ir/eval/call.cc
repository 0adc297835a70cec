#include "ir/eval/call.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/eval/mil/evaluators.h"
#include "ir/eval/onnx/evaluators.h"
#include "ir/support/strings.h"

namespace seamline::eval {
namespace {

Array AttributeArray(const Attribute& attribute) {
  const bool is_list = std::holds_alternative<std::vector<int64_t>>(attribute) ||
                       std::holds_alternative<std::vector<double>>(attribute);
  const auto dims = [&](const auto& list) { return is_list ? Dims{std::ssize(list)} : Dims(); };
  if (const auto ints = AsInts(attribute)) return Array::OfInts(dims(*ints), *ints);
  if (const auto numbers = AsDoubles(attribute)) return Array::OfDoubles(dims(*numbers), *numbers);
  return {};
}

template <void (*... kAdd)(Evaluators&)>
const Evaluators& TableOf() {
  static const Evaluators table = [] {
    Evaluators built;
    (kAdd(built), ...);
    return built;
  }();
  return table;
}

}  // namespace

Datum Datum::List(std::vector<Array> items) {
  Datum datum;
  datum.list = std::make_shared<const std::vector<Array>>(std::move(items));
  return datum;
}

std::string_view Call::NameAt(size_t position) const {
  const Param* param = op_.info()->PositionalParam(position);
  return param != nullptr ? param->name.str() : std::string_view();
}

const Datum* Call::Find(std::string_view name) const {
  for (size_t i = 0; i < operands_.size(); ++i) {
    if (op_.op().operands[i].name == name) return &operands_[i];
  }
  return nullptr;
}

Array Call::Maybe(std::string_view name) const {
  if (const Datum* operand = Find(name)) {
    if (!operand->array) Throw("'{}' is not a tensor of numbers", name);
    return operand->array;
  }
  const std::optional<Attribute> attribute = op_.Get(name);
  return attribute ? AttributeArray(*attribute) : Array();
}

Array Call::operator[](std::string_view name) const {
  Array array = Maybe(name);
  if (!array) Throw("'{}' is missing", name);
  return array;
}

std::vector<Array> Call::All(std::string_view name) const {
  std::vector<Array> arrays;
  for (size_t i = 0; i < operands_.size(); ++i) {
    if (op_.op().operands[i].name != name) continue;
    if (!operands_[i].array) Throw("'{}' is not a tensor of numbers", name);
    arrays.push_back(operands_[i].array);
  }
  if (arrays.empty()) Throw("'{}' is missing", name);
  return arrays;
}

const Datum& Call::Operand(std::string_view name) const {
  const Datum* operand = Find(name);
  if (operand == nullptr) Throw("'{}' is missing", name);
  return *operand;
}

const std::vector<Array>& Call::List(std::string_view name) const {
  if (Operand(name).list == nullptr) Throw("'{}' is not a list", name);
  return *Operand(name).list;
}

int64_t Call::Int(std::string_view name) const {
  const std::vector<int64_t> values = Ints(name);
  if (values.size() != 1) Throw("'{}' is not one integer", name);
  return values[0];
}

int64_t Call::Int(std::string_view name, int64_t absent) const {
  return Maybe(name) ? Int(name) : absent;
}

double Call::Number(std::string_view name, double absent) const {
  const Array number = Maybe(name);
  return number && number.size() > 0 ? number.Number() : absent;
}

std::vector<int64_t> Call::Ints(std::string_view name, int64_t count, int64_t absent) const {
  Require(count >= 0, "its input has too few axes");
  const Array list = Maybe(name);
  if (!list || list.size() == 0) return std::vector<int64_t>(static_cast<size_t>(count), absent);
  if (list.size() != count) Throw("'{}' has {} values, not {}", name, list.size(), count);
  return list.Ints();
}

std::string Call::Text(std::string_view name, std::string_view absent) const {
  return op_.String(name).value_or(std::string(absent));
}

size_t Call::Choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  const std::string text = Text(name, *choices.begin());
  for (const std::string_view& choice : choices) {
    if (Lowercase(choice) == Lowercase(text)) return static_cast<size_t>(&choice - choices.begin());
  }
  Throw("Seamline cannot compute it with {} {}", name, Quote(text));
}

const Dims& Call::dims(size_t result) const {
  Require(op_.ResultType(result).is_static(), "the shape of its result cannot be worked out");
  return op_.ResultType(result).dims;
}

DType Call::dtype() const {
  const DType dtype = op_.ResultType().dtype;
  return exact_ && IsFloat(dtype) ? DType::kFp64 : dtype;
}

void Evaluators::Add(std::string_view names, Evaluator evaluator) {
  for (const std::string& name : Split(names, ' ')) by_name_[name] = evaluator;
}

const Evaluator* Evaluators::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &found->second : nullptr;
}

const Evaluator* FindEvaluator(Symbol type) {
  if (type.dialect() == "mil") {
    return TableOf<AddMilMath, AddMilMovement, AddMilLayers, AddMilImages, AddMilWeights,
                   AddMilSources>()
        .Find(type.base());
  }
  if (type.dialect() == "onnx") {
    return TableOf<AddOnnxMath, AddOnnxMovement, AddOnnxLayers, AddOnnxImages, AddOnnxQuantized>()
        .Find(type.base());
  }
  return nullptr;
}

}  // namespace seamline::eval
