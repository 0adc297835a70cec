#include "ir/formats/executorch/method.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "ir/support/limits.h"

namespace seamline::executorch {
namespace {

constexpr size_t kUnwritten = SIZE_MAX;

DType ElementType(int code) {
  static const std::map<int, DType> types = {
      {0, DType::kUint8},     {1, DType::kInt8},        {2, DType::kInt16},   {3, DType::kInt32},
      {4, DType::kInt64},     {5, DType::kFp16},        {6, DType::kFp32},    {7, DType::kFp64},
      {9, DType::kComplex64}, {10, DType::kComplex128}, {11, DType::kBool},   {15, DType::kBf16},
      {23, DType::kFp8E5M2},  {24, DType::kFp8E4M3},    {27, DType::kUint16}, {28, DType::kUint32},
      {29, DType::kUint64}};
  const auto found = types.find(code);
  return found != types.end() ? found->second : DType::kUnknown;
}

class MethodReader {
 public:
  MethodReader(const wire::Method& wire, Container& container)
      : wire_(wire),
        container_(container),
        current_(Size(wire.values()), kUnwritten),
        delegates_(Size(wire.delegates())) {}

  Result<Method> Read() && {
    method_.name = BytesOf(wire_.name());
    SL_TRY(container_.Spend(method_.name.size() + current_.size() + delegates_.size() +
                            Size(wire_.arenas())));
    method_.arenas = ToVector<int64_t>(wire_.arenas());
    std::erase_if(method_.arenas, [](int64_t bytes) { return bytes <= 0; });
    for (uint32_t i = 0; i < Size(wire_.kernels()); ++i) {
      const wire::Kernel& kernel = *wire_.kernels()->Get(i);
      std::string& name = method_.kernels.emplace_back(BytesOf(kernel.name()));
      if (Size(kernel.overload()) > 0) name.append(".").append(BytesOf(kernel.overload()));
      SL_TRY(container_.Spend(1 + name.size()));
    }
    SL_ASSIGN(const std::vector<size_t> inputs, Checked(wire_.inputs()));
    for (const size_t slot : inputs) {
      SL_ASSIGN(method_.inputs.emplace_back(), Write(slot, Datum::Role::kInput));
    }
    for (uint32_t i = 0; i < Size(wire_.chains()); ++i) SL_TRY(ReadChain(*wire_.chains()->Get(i)));
    SL_ASSIGN(const std::vector<size_t> outputs, Checked(wire_.outputs()));
    for (const size_t slot : outputs) {
      SL_ASSIGN(const Argument output, ReadArgument(slot));
      llvm::append_range(method_.outputs, output.data);
      if (output.literal) method_.returned_literals.push_back(FormatAttribute(*output.literal));
    }
    return std::move(method_);
  }

 private:
  using Place = std::tuple<uint32_t, uint32_t, uint32_t>;

  const wire::Value& At(size_t slot) const { return *wire_.values()->Get(slot); }

  // An optional tensor that is absent is -1, and is left out.
  template <typename T>
  Result<std::vector<size_t>> Checked(const flatbuffers::Vector<T>* list) {
    SL_TRY(container_.Spend(1 + Size(list)));
    std::vector<size_t> slots;
    for (const int64_t slot : ToVector<int64_t>(list)) {
      if (slot == -1) continue;
      if (slot < 0 || slot >= std::ssize(current_)) return Fail("value {} does not exist", slot);
      slots.push_back(static_cast<size_t>(slot));
    }
    return slots;
  }

  // The members of a list; any other value stands for itself.
  Result<std::vector<size_t>> Members(size_t slot) {
    const wire::Value& value = At(slot);
    if (const auto* list = value.content_as_Tensors()) return Checked(list->values());
    if (const auto* list = value.content_as_OptionalTensors()) return Checked(list->values());
    if (const auto* list = value.content_as_Wholes()) return Checked(list->values());
    return std::vector{slot};
  }

  Result<Type> TypeOf(size_t slot) {
    const wire::Value& value = At(slot);
    const wire::Tensor* tensor = value.content_as_Tensor();
    if (value.content_as_Truth() != nullptr) return Type::Scalar(DType::kBool);
    if (value.content_as_Real() != nullptr) return Type::Scalar(DType::kFp64);
    if (tensor == nullptr) return Type::Scalar(DType::kInt64);
    if (Size(tensor->shape()) > kMaxTensorRank)
      return Fail("value {} has more than {} dimensions", slot, kMaxTensorRank);
    method_.has_bounds |= tensor->dynamism() != 0;
    return Type::Tensor(ElementType(tensor->element_type()), ToVector<int64_t>(tensor->shape()));
  }

  std::optional<Place> PlaceOf(size_t slot) const {
    const wire::Tensor* tensor = At(slot).content_as_Tensor();
    const wire::Place* place = tensor != nullptr ? tensor->place() : nullptr;
    if (place == nullptr) return std::nullopt;
    return Place{place->arena(), place->offset_low(), place->offset_high()};
  }

  Result<size_t> Write(size_t slot, Datum::Role role, size_t base = 0) {
    Datum datum{.role = role, .base = base};
    SL_ASSIGN(datum.type, TypeOf(slot));
    const wire::Tensor* tensor = At(slot).content_as_Tensor();
    if (tensor != nullptr && tensor->details() != nullptr) {
      datum.name = BytesOf(tensor->details()->name());
      method_.has_outside_weights |= tensor->details()->is_in_other_file();
      SL_TRY(container_.Spend(datum.name.size()));
    }
    current_[slot] = method_.data.size();
    method_.data.push_back(std::move(datum));
    const std::optional<Place> place = PlaceOf(slot);
    if (place && role != Datum::Role::kView) occupants_[*place] = current_[slot];
    highest_ = std::max(highest_, slot);
    return current_[slot];
  }

  // What the unwritten tensor in `slot` would be a view of.
  std::optional<size_t> BaseOf(size_t slot) {
    const std::optional<Place> place = PlaceOf(slot);
    const auto found = place ? occupants_.find(*place) : occupants_.end();
    const Result<Type> type = TypeOf(slot);
    if (found == occupants_.end() || !type.ok()) return std::nullopt;
    const Type& other = method_.data[found->second].type;
    const bool fits = other.dtype == type->dtype && other.elements() == type->elements();
    return fits ? std::optional(found->second) : std::nullopt;
  }

  bool IsStored(size_t slot) const {
    const wire::Tensor* tensor = At(slot).content_as_Tensor();
    return tensor != nullptr && tensor->place() == nullptr &&
           (tensor->data() > 0 ||
            (tensor->details() != nullptr && tensor->details()->is_in_other_file()));
  }

  // Null for a literal.
  Result<std::optional<size_t>> ReadDatum(size_t slot) {
    if (current_[slot] == kUnwritten) {
      if (At(slot).content_as_Tensor() == nullptr) return std::nullopt;
      const std::optional<size_t> base = BaseOf(slot);
      const Datum::Role own = IsStored(slot) ? Datum::Role::kConstant : Datum::Role::kBuffer;
      SL_TRY(Write(slot, base ? Datum::Role::kView : own, base.value_or(0)));
    }
    return current_[slot];
  }

  Result<std::optional<Attribute>> Literal(const wire::Value& value) {
    if (const auto* whole = value.content_as_Whole()) return Attribute(int64_t{whole->value()});
    if (const auto* truth = value.content_as_Truth()) return Attribute(truth->value());
    if (const auto* real = value.content_as_Real()) return Attribute(real->value());
    if (const auto* text = value.content_as_Text()) {
      SL_TRY(container_.Spend(Size(text->value())));
      return Attribute(std::string(BytesOf(text->value())));
    }
    if (const auto* reals = value.content_as_Reals()) {
      SL_TRY(container_.Spend(Size(reals->values())));
      return Attribute(ToVector<double>(reals->values()));
    }
    return std::nullopt;
  }

  Result<Argument> ReadArgument(size_t slot) {
    Argument argument;
    std::vector<int64_t> wholes;
    SL_ASSIGN(const std::vector<size_t> members, Members(slot));
    for (const size_t member : members) {
      SL_ASSIGN(const std::optional<size_t> datum, ReadDatum(member));
      if (datum) argument.data.push_back(*datum);
      if (const auto* whole = At(member).content_as_Whole()) wholes.push_back(whole->value());
    }
    if (!argument.data.empty()) return argument;
    SL_ASSIGN(argument.literal, Literal(At(slot)));
    if (At(slot).content_as_Wholes() != nullptr) argument.literal = std::move(wholes);
    return argument;
  }

  Status AddCall(Call call, llvm::ArrayRef<size_t> arguments, llvm::ArrayRef<size_t> results) {
    call.instruction = static_cast<int32_t>(method_.instructions);
    for (const size_t slot : arguments) {
      SL_ASSIGN(call.arguments.emplace_back(), ReadArgument(slot));
    }
    for (const size_t slot : results) {
      SL_ASSIGN(call.results.emplace_back(), Write(slot, Datum::Role::kResult));
    }
    method_.calls.push_back(std::move(call));
    return {};
  }

  // A kernel's values are its arguments, the tensors that it writes into, and what it returns:
  // those tensors once more, in a list if there are several.
  Status ReadKernelCall(const wire::KernelCall& wire) {
    const auto index = static_cast<uint32_t>(wire.kernel());
    if (index >= method_.kernels.size()) return Fail("kernel {} does not exist", wire.kernel());
    const std::string_view name = BytesOf(wire_.kernels()->Get(index)->name());
    if (name.empty()) return Fail("kernel {} has no name", index);
    SL_TRY(container_.Spend(name.size()));
    SL_ASSIGN(std::vector<size_t> slots, Checked(wire.values()));
    std::vector<size_t> results;
    if (!slots.empty()) {
      SL_ASSIGN(results, Members(slots.back()));
      slots.pop_back();
    }
    for (llvm::ArrayRef<size_t> left = results; !left.empty() && !slots.empty();) {
      SL_ASSIGN(const std::vector<size_t> last, Members(slots.back()));
      if (last.empty() || left.take_back(last.size()) != llvm::ArrayRef(last)) break;
      left = left.drop_back(last.size());
      slots.pop_back();
    }
    return AddCall({.name = std::string(name)}, slots, results);
  }

  // Nothing marks where a delegate's inputs end. Its results are numbered after all earlier values,
  // and only a view that it reads can be as new.
  size_t GuessOutputs(llvm::ArrayRef<size_t> slots) {
    const auto is_new = [&](size_t slot) {
      return slot >= highest_ && current_[slot] == kUnwritten && !IsStored(slot) &&
             At(slot).content_as_Tensor() != nullptr;
    };
    size_t first = slots.size();
    while (first > 0 && is_new(slots[first - 1]) &&
           (first == slots.size() || slots[first - 1] + 1 == slots[first])) {
      --first;
    }
    while (first + 1 < slots.size() && BaseOf(slots[first])) ++first;
    return slots.size() - first;
  }

  Status ReadDelegateCall(const wire::DelegateCall& wire) {
    const auto index = static_cast<uint32_t>(wire.delegate());
    if (index >= delegates_.size()) return Fail("delegate {} does not exist", wire.delegate());
    std::shared_ptr<const DelegateData>& data = delegates_[index];
    if (data == nullptr) {
      SL_ASSIGN(DelegateData read, ReadDelegate(*wire_.delegates()->Get(index), container_));
      data = std::make_shared<const DelegateData>(std::move(read));
    }
    SL_TRY(container_.Spend(data->about.backend.size() + (8 * data->about.ops.size())));
    for (const auto& [name, value] : data->about.settings)
      SL_TRY(container_.Spend(1 + name.size() + value.size()));
    SL_ASSIGN(const std::vector<size_t> list, Checked(wire.values()));
    const llvm::ArrayRef<size_t> slots = list;
    const size_t outputs = data->outputs ? *data->outputs : GuessOutputs(slots);
    if (outputs > slots.size())
      return Fail("{} has {} outputs, and is given only {} values", data->about.backend, outputs,
                  slots.size());
    return AddCall({.name = data->about.backend, .delegate = data}, slots.drop_back(outputs),
                   slots.take_back(outputs));
  }

  Status ReadMove(const wire::Move& move) {
    for (const int32_t slot : {move.from(), move.to()}) {
      if (slot < 0 || slot >= std::ssize(current_)) return Fail("value {} does not exist", slot);
    }
    SL_ASSIGN(const std::optional<size_t> datum, ReadDatum(move.from()));
    current_[move.to()] = datum.value_or(kUnwritten);
    return {};
  }

  Status ReadChain(const wire::Chain& chain) {
    SL_TRY(container_.Spend(1 + Size(chain.instructions())));
    for (uint32_t i = 0; i < Size(chain.instructions()); ++i, ++method_.instructions) {
      const wire::Instruction& next = *chain.instructions()->Get(i);
      Status status;
      if (const auto* call = next.action_as_KernelCall()) status = ReadKernelCall(*call);
      if (const auto* call = next.action_as_DelegateCall()) status = ReadDelegateCall(*call);
      if (const auto* move = next.action_as_Move()) status = ReadMove(*move);
      method_.has_jumps |= next.action_type() == wire::Action::Jump;
      if (!status.ok()) return status.error().In(fmt::format("instruction {}", i));
    }
    return {};
  }

  const wire::Method& wire_;
  Container& container_;
  Method method_;
  std::vector<size_t> current_;  // by value: the datum that it holds now
  std::vector<std::shared_ptr<const DelegateData>> delegates_;
  std::map<Place, size_t> occupants_;  // the datum that was last written there
  size_t highest_ = 0;                 // of the values met so far
};

}  // namespace

Result<Method> ReadMethod(const wire::Method& method, Container& container) {
  return MethodReader(method, container).Read();
}

}  // namespace seamline::executorch
