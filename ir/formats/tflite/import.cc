#include "ir/formats/tflite/import.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/flatbuffer.h"
#include "ir/formats/tflite/options.h"
#include "ir/formats/tflite/tflite_generated.h"
#include "ir/ops/op_view.h"
#include "ir/ops/tfl/ops.h"
#include "ir/support/limits.h"
#include "ir/support/strings.h"

namespace seamline::tflite {
namespace {

constexpr uint32_t kSchemaVersion = 3;

constexpr int kResourceType = 13;
constexpr int kVariantType = 14;
// By the format's number for them.
constexpr std::array kElementTypes = {
    DType::kFp32,   DType::kFp16,       DType::kInt32,  DType::kUint8,     DType::kInt64,
    DType::kString, DType::kBool,       DType::kInt16,  DType::kComplex64, DType::kInt8,
    DType::kFp64,   DType::kComplex128, DType::kUint64, DType::kUnknown,   DType::kUnknown,
    DType::kUint32, DType::kUint16,     DType::kInt4,   DType::kBf16,      DType::kInt2,
    DType::kUint4};

// What the importers of all subgraphs share.
struct File {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
  const wire::Model& model;
  Allowance allowance;
  bool fixed_a_batch = false;

  Result<std::string_view> Data(uint32_t index) const {
    if (index == 0 && Size(model.buffers()) == 0) return std::string_view();
    if (index >= Size(model.buffers())) return Fail("buffer {} does not exist", index);
    const wire::Buffer& buffer = *model.buffers()->Get(index);
    if (buffer.offset() > 1) {
      if (buffer.offset() > bytes.size() || buffer.size() > bytes.size() - buffer.offset()) {
        return Fail("buffer {} lies past the end of the file, which may be truncated", index);
      }
      return bytes.substr(buffer.offset(), buffer.size());
    }
    return BytesOf(buffer.data());
  }
};

class SubgraphImporter {
 public:
  SubgraphImporter(File& file, const wire::Subgraph& subgraph, Module& module, FunctionId function)
      : file_(file),
        subgraph_(subgraph),
        module_(module),
        function_(module[function]),
        values_(Size(subgraph.tensors())),
        written_(values_.size()) {}

  Status Run() {
    SL_TRY(file_.allowance.Spend(values_.size() + Size(subgraph_.inputs()) +
                                 Size(subgraph_.outputs())));
    for (const int32_t index : ToVector<int32_t>(subgraph_.inputs())) {
      SL_ASSIGN(Value value, Describe(index));
      values_[index] = AddArgument(std::move(value));
    }
    SL_TRY(MarkWritten());
    for (uint32_t index = 0; index < Size(subgraph_.operators()); ++index) {
      if (const Status status = AddOperator(index); !status.ok()) {
        return status.error().In(fmt::format("operator {}", index));
      }
    }
    for (const int32_t index : ToVector<int32_t>(subgraph_.outputs())) {
      SL_ASSIGN(const ValueId value, Read(index));
      module_[function_.body].results.push_back(value);
    }
    return {};
  }

 private:
  Status CheckIndex(int32_t index) const {
    if (index < 0 || std::cmp_greater_equal(index, values_.size())) {
      return Fail("tensor {} does not exist", index);
    }
    return {};
  }

  Status MarkWritten() {
    for (uint32_t index = 0; index < Size(subgraph_.operators()); ++index) {
      const wire::Operator& op = *subgraph_.operators()->Get(index);
      SL_TRY(file_.allowance.Spend(1 + Size(op.inputs()) + Size(op.outputs())));
      for (const int32_t output : ToVector<int32_t>(op.outputs())) {
        if (CheckIndex(output).ok()) written_[output] = true;
      }
    }
    return {};
  }

  // A batch that may change is taken as 1, as compilers for microcontrollers do.
  Result<Type> TypeOf(const wire::Tensor& tensor) {
    const int code = static_cast<uint8_t>(tensor.element_type());
    const bool has_signature = Size(tensor.signature()) > 0;
    const auto* shape = has_signature ? tensor.signature() : tensor.shape();
    if (Size(shape) > kMaxTensorRank) return Fail("has {} dimensions", Size(shape));
    const bool listed = code >= 0 && code < std::ssize(kElementTypes);
    Type type =
        Type::Tensor(listed ? kElementTypes[code] : DType::kUnknown, ToVector<int64_t>(shape));
    if (std::ranges::any_of(type.dims, [](int64_t dim) { return dim < kUnknownDim; })) {
      return Fail("has a negative dimension");
    }
    if (has_signature && type.dims[0] == kUnknownDim) {
      type.dims[0] = 1;
      file_.fixed_a_batch = true;
    }
    if (code == kVariantType) type.kind = TypeKind::kOpaque;
    if (code == kResourceType || tensor.is_variable()) type.kind = TypeKind::kState;
    return type;
  }

  // The name, type and quantisation of a tensor.
  Result<Value> Describe(int32_t index) {
    SL_TRY(CheckIndex(index));
    const wire::Tensor& tensor = *subgraph_.tensors()->Get(index);
    Value value;
    value.name = flatbuffers::GetString(tensor.name());
    Result<Type> type = TypeOf(tensor);
    if (!type.ok()) return type.error().In(fmt::format("tensor {}", index));
    value.type = *std::move(type);
    const wire::Quantization* quantization = tensor.quantization();
    const size_t scales = quantization != nullptr ? Size(quantization->scales()) : 0;
    SL_TRY(file_.allowance.Spend(value.name.size() +
                                 (scales > 0 ? scales + Size(quantization->zero_points()) : 0)));
    if (scales > 0) {
      value.quantization = std::make_shared<Quantization>(
          Quantization{ToVector<double>(quantization->scales()),
                       ToVector<int64_t>(quantization->zero_points()), quantization->axis()});
    }
    return value;
  }

  ValueId AddArgument(Value value) {
    const ValueId id = module_.AddArgument(function_.body, std::move(value.name), value.type);
    module_[id].quantization = std::move(value.quantization);
    return id;
  }

  Tensor Contents(Type type, std::string_view data) const {
    if (data.empty()) return Tensor::Absent(std::move(type));
    // Old converters leave out the shape of a list of constants.
    const int64_t one = type.rank() == 0 ? type.bytes().value_or(0) : 0;
    if (one > 0 && std::ssize(data) >= 2 * one) type.dims = {std::ssize(data) / one};
    if (const int64_t size = type.bytes().value_or(0); size > 0) data = data.substr(0, size);
    return Tensor::FromView(std::move(type), {data, file_.owner});
  }

  Result<ValueId> Read(int32_t index) {
    SL_TRY(CheckIndex(index));
    if (values_[index].valid()) return values_[index];
    SL_ASSIGN(Value value, Describe(index));
    if (value.type.kind == TypeKind::kState) return values_[index] = AddArgument(std::move(value));
    const uint32_t buffer = subgraph_.tensors()->Get(index)->buffer();
    SL_ASSIGN(const std::string_view data, file_.Data(buffer));
    if (data.empty() && written_[index]) {
      return Fail("reads tensor {} ({}) before it is written", index, Quote(value.name));
    }
    if (data.empty() && buffer != 0) lacking_data_.push_back(value.name);
    values_[index] =
        module_.AddConstant(std::move(value.name), Contents(std::move(value.type), data));
    module_[values_[index]].quantization = std::move(value.quantization);
    return values_[index];
  }

  // Old converters also leave out the result shape of an elementwise operator.
  void CompleteShape(const OpView& op, Type& type) const {
    const OpKind kind = op.kind();
    if (type.rank() != 0 || kind < OpKind::kActivation || kind > OpKind::kQuantize) return;
    for (const Operand& operand : op.op().operands) {
      type.dims = Broadcast(type.dims, op.TypeOf(operand.value).dims).value_or(type.dims);
    }
  }

  Result<Op> StartOperator(const wire::Operator& source) {
    if (source.code_index() >= Size(file_.model.codes())) {
      return Fail("operator code {} does not exist", source.code_index());
    }
    const wire::OperatorCode& code = *file_.model.codes()->Get(source.code_index());
    Op op;
    op.type = tfl::BuiltinType(std::max<int32_t>(code.code(), code.short_code()));
    SL_ASSIGN(op.attributes, ReadOptions(source));
    SL_TRY(file_.allowance.Spend(Size(code.custom_name()) +
                                 op.attributes.String("shared_name").value_or("").size()));
    if (op.type == "tfl.CUSTOM") {
      op.attributes.Set("custom_code", flatbuffers::GetString(code.custom_name()));
    }
    if (op.type == "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM") {
      op.attributes.Set("num_inputs", static_cast<int64_t>(Size(source.inputs())));
      op.attributes.Set("num_intermediates", static_cast<int64_t>(Size(source.intermediates())));
    }
    return op;
  }

  Status AddOperator(uint32_t index) {
    static const Symbol kSurplus("xs");
    const wire::Operator& source = *subgraph_.operators()->Get(index);
    SL_ASSIGN(Op op, StartOperator(source));
    const OpInfo* info = FindOpInfo(op.type);
    for (uint32_t position = 0; position < Size(source.inputs()); ++position) {
      const int32_t tensor = source.inputs()->Get(position);
      if (tensor == -1) continue;
      const Param* param = info != nullptr ? info->PositionalParam(position) : nullptr;
      SL_ASSIGN(const ValueId value, Read(tensor));
      op.operands.push_back({param != nullptr ? param->name : kSurplus, value});
    }
    if (!lacking_data_.empty()) op.attributes.Set("lacking_data", std::exchange(lacking_data_, {}));
    const std::string name = op.attributes.String("custom_code").value_or("");

    const OpId id = module_.AppendOp(function_.body, std::move(op));
    for (const int32_t tensor : ToVector<int32_t>(source.outputs())) {
      SL_ASSIGN(Value value, Describe(tensor));
      Type type = value.type;
      CompleteShape(OpView(module_, id), type);
      values_[tensor] = module_.AddResult(id, std::move(value.name), type);
      module_[values_[tensor]].quantization = std::move(value.quantization);
    }
    module_.AddLayer(id, function_.name, Symbol(), static_cast<int32_t>(index), name);
    return {};
  }

  File& file_;
  const wire::Subgraph& subgraph_;
  Module& module_;
  const Function& function_;
  std::vector<ValueId> values_;  // By tensor; the latest, if one is written twice.
  std::vector<bool> written_;
  std::vector<std::string> lacking_data_;  // Inputs of this operator that name an empty buffer.
};

// A subgraph goes by its signature, else by its own name, else by its number.
std::vector<std::string> FunctionNames(const wire::Model& model) {
  constexpr size_t kLongestName = 256;
  std::vector<std::string> names(Size(model.subgraphs()));
  const auto offer = [&](uint32_t index, const flatbuffers::String* name) {
    if (index < names.size() && names[index].empty() && Size(name) <= kLongestName) {
      names[index] = flatbuffers::GetString(name);
    }
  };
  for (uint32_t i = 0; i < Size(model.signatures()); ++i) {
    offer(model.signatures()->Get(i)->subgraph(), model.signatures()->Get(i)->key());
  }
  std::set<std::string> taken;
  for (uint32_t i = 0; i < names.size(); ++i) {
    offer(i, model.subgraphs()->Get(i)->name());
    if (names[i].empty()) names[i] = i == 0 ? "main" : fmt::format("subgraph_{}", i);
    while (!taken.insert(names[i]).second) names[i] += fmt::format("_{}", i);
  }
  return names;
}

}  // namespace

bool LooksLikeTflite(std::string_view bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == wire::ModelIdentifier();
}

Result<Module> Import(std::string_view bytes, std::shared_ptr<const void> owner) {
  // Beyond this size there can only be data that follows the flatbuffer.
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), size);
  if (!LooksLikeTflite(bytes) || !wire::VerifyModelBuffer(verifier)) {
    return Fail(
        "is a truncated or damaged TFLite model: its FlatBuffers structure does not verify");
  }
  File file = {bytes, std::move(owner), *wire::GetModel(bytes.data()), Allowance(bytes)};
  if (file.model.version() != kSchemaVersion) {
    return Fail("has TFLite schema version {}; only {} is known", file.model.version(),
                kSchemaVersion);
  }
  if (Size(file.model.subgraphs()) == 0) return Fail("is a TFLite model without subgraphs");

  Module module;
  module.format = "tflite";
  for (uint32_t i = 0; i < Size(file.model.metadata()); ++i) {
    const flatbuffers::String* name = file.model.metadata()->Get(i)->name();
    if (name != nullptr && name->string_view() == "OfflineMemoryAllocation") {
      module.attributes.Set("arena_planned", true);
    }
  }
  const std::vector<std::string> names = FunctionNames(file.model);
  for (uint32_t index = 0; index < names.size(); ++index) {
    const FunctionId function = module.AddFunction(names[index]);
    module[function].attributes.Set("subgraph", int64_t{index});
    const Status status =
        SubgraphImporter(file, *file.model.subgraphs()->Get(index), module, function).Run();
    if (!status.ok()) return status.error().In(fmt::format("subgraph {}", index));
  }
  if (file.fixed_a_batch) {
    module.notes.emplace_back("The model's flexible batch size is taken as 1.");
  }
  return module;
}

}  // namespace seamline::tflite
