#include "ir/eval/runner.h"

#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "ir/infer.h"
#include "ir/ops/shapes.h"
#include "ir/support/strings.h"

namespace seamline::eval {
namespace {

// Whether an op's result types may depend on its contents: a shape, a list of axes, a scale.
bool MayBeParameter(const Array& x) {
  constexpr int64_t kFew = 16;
  return x.size() <= (x.rank() <= 1 && IsWhole(x.dtype) ? OpView::kMaxParamElements : kFew);
}

// Parameters are read only from memory, but a file may keep any constant beside its weights.
void LoadSmallConstants(Module& module) {
  for (size_t i = 0; i < module.num_values(); ++i) {
    TensorPtr& constant = module[ValueId(i)].constant;
    constexpr int64_t kSmall = 64;
    if (constant == nullptr || constant->external() == nullptr ||
        constant->type().elements().value_or(0) > kSmall) {
      continue;
    }
    if (const Result<std::string_view> bytes = constant->Bytes(); bytes.ok()) {
      constant =
          std::make_shared<const Tensor>(Tensor::FromBytes(constant->type(), std::string(*bytes)));
    }
  }
}

}  // namespace

Result<std::unique_ptr<Runner>> Runner::Make(const Module& module, FunctionId function,
                                             Precision precision) {
  SL_ASSIGN(Schedule schedule, MakeSchedule(module, function));
  return std::unique_ptr<Runner>(new Runner(module, function, precision, std::move(schedule)));
}

Runner::Runner(const Module& module, FunctionId function, Precision precision, Schedule schedule)
    : source_(module),
      module_(module),
      function_(function),
      precision_(precision),
      schedule_(std::move(schedule)),
      values_(module.num_values()),
      known_(module.num_values()) {
  LoadSmallConstants(module_);
}

Result<Data> Runner::Run(const Feed& inputs, const Progress& progress) {
  SL_TRY(Begin(inputs));
  while (true) {
    SL_ASSIGN(const std::optional<Step> step, Next());
    if (!step) return std::move(outputs_);
    if (progress) SL_TRY(progress(share_done()));
  }
}

int64_t Runner::PeakBytes(const Feed& inputs) {
  std::vector<Dims> shapes;
  shapes.reserve(inputs.size());
  for (const auto& [name, array] : inputs) shapes.push_back(array.dims);
  const auto [peak, is_new] = peaks_.try_emplace(std::move(shapes));
  if (!is_new) return peak->second;
  Module sized = source_;
  for (const ValueId argument : sized[sized[function_].body].arguments) {
    const auto given = inputs.find(sized[argument].name);
    if (given == inputs.end()) continue;
    sized[argument].type = sized[argument].type.With(given->second.dims);
  }
  Infer(sized, function_);
  return peak->second = eval::PeakBytes(sized, function_, schedule_, precision_);
}

Status Runner::Begin(const Feed& inputs) {
  if (const int64_t needed = PeakBytes(inputs); needed > MemoryLimit()) {
    return Fail("is too large to run here: its tensors need {} at once, and there is {} of memory",
                FormatBytes(needed), FormatBytes(MemoryLimit()));
  }
  return Catch<void>([&]() -> Status {
    Data arguments;
    for (const ValueId argument : source_[source_[function_].body].arguments) {
      const Value& value = source_[argument];
      const auto given = inputs.find(value.name);
      if (value.type.kind != TypeKind::kState) {
        if (given == inputs.end()) return Fail("the input '{}' is missing", value.name);
        arguments.emplace_back(given->second);
        continue;
      }
      const DType dtype = Effective(value.type.dtype, precision_);
      std::shared_ptr<Array>& state = states_[value.name];
      if (given != inputs.end()) state = std::make_shared<Array>(Convert(given->second, dtype));
      if (state == nullptr) state = std::make_shared<Array>(Array::Full(dtype, value.type.dims, 0));
      arguments.emplace_back().state = state;
    }
    outputs_.clear();
    frames_ = {Frame{source_[function_].body}};
    Enter(arguments);
    return {};
  });
}

Result<std::optional<Step>> Runner::Next() {
  Result<std::optional<Step>> step = Catch<std::optional<Step>>([&] { return Advance(); });
  if (step.ok()) return step;
  frames_.clear();
  return current_.valid() ? step.error().In(source_.Describe(current_)) : step.error();
}

double Runner::share_done() const {
  double done = frames_.empty() ? 1 : 0;
  // Only a pipeline's stage is sure to run once, so only there does a nested block count.
  for (size_t i = frames_.size(); i-- > 0;) {
    const bool counts = i == 0 || OpView(source_, frames_[i].op).kind() == OpKind::kStage;
    const auto size = static_cast<double>(source_[frames_[i].block].ops.size());
    const double finished = static_cast<double>(frames_[i].next) - (i + 1 < frames_.size() ? 1 : 0);
    done = counts && size > 0 ? (finished + done) / size : 0;
  }
  return done;
}

Feed Runner::states() const {
  Feed copies;
  for (const auto& [name, state] : states_) copies[name] = *state;
  return copies;
}

std::optional<Step> Runner::Advance() {
  while (!frames_.empty()) {
    Data passed;
    if (Frame& frame = frames_.back(); frame.next < module_[frame.block].ops.size()) {
      const OpId id = current_ = module_[frame.block].ops[frame.next++];
      if (schedule_.on_demand[id]) continue;
      passed = OperandsOf(id);
      if (!HasControl(module_[id].type)) {
        Data results = Evaluate(id, passed);
        return Finish(id, std::move(passed), std::move(results));
      }
      frames_.push_back({.op = id, .control = MakeControl(OpView(module_, id, &known_))});
    } else {
      current_ = frame.op;
      passed = Leave();
      if (!frame.op.valid()) {
        outputs_ = std::move(passed);
        frames_.clear();
        break;
      }
    }
    Frame& frame = frames_.back();
    Jump jump = frame.control(std::move(passed));
    if (!jump.block.valid()) {
      const OpId id = frame.op;
      frames_.pop_back();
      return Finish(id, {}, std::move(jump.values));
    }
    frame.block = jump.block;
    frame.next = 0;
    Enter(jump.values);
  }
  return std::nullopt;
}

void Runner::Enter(const Data& arguments) {
  const std::vector<ValueId>& values = module_[frames_.back().block].arguments;
  if (values.size() != arguments.size()) {
    Throw("gives {} values to a block that takes {}", arguments.size(), values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) Set(values[i], arguments[i]);
}

Data Runner::Leave() {
  const BlockId id = frames_.back().block;
  Data results;
  for (const ValueId value : module_[id].results) results.push_back(Get(value));
  for (const ValueId value : module_[id].arguments) Free(value);
  for (const ValueId value : module_[id].results) {
    const OpId producer = module_[value].producer;
    if (producer.valid() && module_[producer].block == id) Free(value);
  }
  return results;
}

Step Runner::Finish(OpId op, Data operands, Data results) {
  const auto& values = module_[op].results;
  if (results.size() < values.size()) {
    Throw("has {} results, of which Seamline can compute {}", values.size(), results.size());
  }
  results.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    Set(values[i], std::move(results[i]));
    results[i] = *values_[values[i]];
  }
  for (const ValueId value : schedule_.freed_after[op]) Free(value);
  return {op, std::move(operands), std::move(results)};
}

Data Runner::Evaluate(OpId id, const Data& operands) {
  const OpView op(module_, id, &known_);
  InferResults(op);
  uint64_t seed = 0;
  if (op.effect() == Effect::kRandom) seed = StableHash(fmt::format("{}", draws_++));
  Data results = (*FindEvaluator(op.type()))(Call(op, operands, /*exact=*/false, seed));
  for (size_t i = 0; i < results.size() && i < op.op().results.size(); ++i) {
    Array& array = results[i].array;
    const Type& type = op.ResultType(i);
    if (array && type.dtype != DType::kUnknown && array.dtype != StorageOf(type.dtype)) {
      array = Convert(array, type.dtype);
    }
  }
  return results;
}

// Sizes come from the operands alone: those in the file may be for other inputs.
void Runner::InferResults(const OpView& op) {
  const auto& results = op.op().results;
  for (const ValueId result : results) {
    const Type& declared = source_[result].type;
    Type type = declared.kind == TypeKind::kList ? declared : Type{declared.kind};
    type.dtype = Effective(declared.dtype, precision_);
    module_[result].type = type;
  }
  if (op.info()->infer == nullptr || op.kind() == OpKind::kList) return;
  const Types types = Must(op.info()->infer(op));
  // A shape rule may keep silent about an op in a branch, which might never be taken.
  if (types.empty() && !results.empty()) {
    std::vector<std::string> given;
    given.reserve(op.op().operands.size());
    for (const Operand& operand : op.op().operands)
      given.push_back(op.TypeOf(operand.value).ToString());
    Throw("its operands do not fit together: {}", Join(given, ", "));
  }
  for (size_t i = 0; i < results.size() && i < types.size(); ++i) {
    Type type = module_[results[i]].type;
    type.ranked = types[i].ranked;
    type.dims = types[i].dims;
    if (type.dtype == DType::kUnknown) type.dtype = Effective(types[i].dtype, precision_);
    module_[results[i]].type = type;
    if (const int64_t bytes = type.bytes().value_or(0); bytes > MemoryLimit()) {
      Throw("its result, {}, needs {}, and there is {} of memory", type.ToString(),
            FormatBytes(bytes), FormatBytes(MemoryLimit()));
    }
  }
}

Data Runner::OperandsOf(OpId op) {
  Data operands;
  for (const Operand& operand : module_[op].operands) operands.push_back(Get(operand.value));
  return operands;
}

Datum Runner::Get(ValueId id) {
  const Value& value = module_[id];
  if (value.is_constant()) {
    const bool has_numbers =
        value.type.kind == TypeKind::kTensor && value.type.dtype != DType::kString;
    return has_numbers ? Array::Of(value.constant) : Array();
  }
  if (!values_[id] && value.producer.valid() && schedule_.on_demand[value.producer]) {
    const OpId user = std::exchange(current_, value.producer);
    const Data results = Evaluate(value.producer, OperandsOf(value.producer));
    const Op& producer = module_[value.producer];
    for (const auto& [result, datum] : llvm::zip(producer.results, results)) Set(result, datum);
    for (const Operand& operand : producer.operands) Free(operand.value);
    current_ = user;
  }
  if (!values_[id]) Throw("'{}' has no value", value.name);
  return *values_[id];
}

void Runner::Set(ValueId value, Datum datum) {
  SharedType& type = module_[value].type;
  const DType declared = Effective(source_[value].type.dtype, precision_);
  known_[value] = {};
  if (Array& array = datum.array; array) {
    if (declared != DType::kUnknown && array.dtype != StorageOf(declared)) {
      array = Convert(array, declared);
    }
    type = array.type();
    if (MayBeParameter(array)) {
      known_[value].contents = std::make_shared<const Tensor>(ToTensor(array, array.dtype));
    }
  } else if (datum.state != nullptr) {
    type = Type{TypeKind::kState, datum.state->dtype, true, datum.state->dims};
  }
  values_[value] = std::move(datum);
}

void Runner::Free(ValueId value) {
  values_[value].reset();
  known_[value] = {};
}

}  // namespace seamline::eval
