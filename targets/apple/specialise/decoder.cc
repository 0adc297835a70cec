// decoder-functions: a stateful export learns its position from the length of its mask, and slices
// its cache to that length, so no shape in it is static. The functions made here always attend over
// the whole cache, and take the position as an input.
//
//   begin = shape(mask)[-1] - q;  keys = cache[:, :, :begin + q]   =>   begin = position;  keys =
//   cache
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/coreml/value_names.h"
#include "ir/support/strings.h"
#include "passes/analyses/fixing/calling.h"
#include "targets/apple/specialise/context_proof.h"
#include "targets/apple/specialise/passes.h"
#include "targets/apple/specialise/specialise.h"

namespace seamline::apple {
namespace {

// Inference follows the elements of no longer a vector of positions.
constexpr int64_t kLongestPrefill = 256;

// The flexible input whose last free axis is the context; null if every free axis counts tokens.
using ContextInput = std::optional<size_t>;

std::vector<size_t> FreeAxes(const FlexibleInput& input) {
  std::vector<size_t> axes;
  for (size_t axis = input.ranges.size() > 1 ? 1 : 0; axis < input.ranges.size(); ++axis) {
    if (input.ranges[axis].lower != input.ranges[axis].upper) axes.push_back(axis);
  }
  return axes;
}

// A batch stays at its least.
InputShapes ShapesOfCall(const Function& function, ContextInput context, int64_t tokens,
                         int64_t length) {
  InputShapes shapes;
  for (const FlexibleInput& input : function.flexible_inputs) {
    const bool is_context = context == shapes.size();
    Dims& shape = shapes.emplace_back();
    for (const FlexibleInput::Range& range : input.ranges) shape.push_back(range.lower);
    const std::vector<size_t> axes = FreeAxes(input);
    for (const size_t axis : axes)
      shape[axis] = is_context && axis == axes.back() ? length : tokens;
  }
  return shapes;
}

bool TakesShapes(const Function& function, const InputShapes& shapes) {
  for (const auto& [input, shape] : llvm::zip(function.flexible_inputs, shapes)) {
    for (const auto& [range, size] : llvm::zip(input.ranges, shape)) {
      if (size < range.lower || (range.upper >= 0 && size > range.upper)) return false;
    }
  }
  return true;
}

std::vector<OpId> CacheWrites(const Module& module, FunctionId function) {
  std::vector<OpId> writes;
  for (const OpId id : module[module[function].body].ops) {
    const OpView op(module, id);
    if (op.type() != "mil.write_state" || !op.Input("data").valid()) continue;
    OpId update = module[op.Input("data")].producer;
    if (update.valid() && module[update].type == "mil.cast") {
      update = module[OpView(module, update).Input("x")].producer;
    }
    if (update.valid() && module[update].type == "mil.slice_update") writes.push_back(update);
  }
  return writes;
}

// The least of the input's own bound, and the axes along which the writes move.
Result<int64_t> LongestContext(const Module& module, FunctionId function, size_t context) {
  const FlexibleInput& input = module[function].flexible_inputs[context];
  int64_t length = input.ranges[FreeAxes(input).back()].upper;
  SL_ASSIGN(const ShapeSample first,
            SampleAt(module, function, ShapesOfCall(module[function], context, 1, 1)));
  SL_ASSIGN(const ShapeSample second,
            SampleAt(module, function, ShapesOfCall(module[function], context, 1, 2)));
  for (const OpId write : CacheWrites(module, function)) {
    const PartialInts from = first.View(write).Partial("begin").value_or(PartialInts());
    const PartialInts to = second.View(write).Partial("begin").value_or(PartialInts());
    for (const auto& [a, b, size] : llvm::zip(from, to, first.View(write).InputType("x").dims)) {
      if (a != b && (length < 0 || size < length)) length = size;
    }
  }
  if (length < 2) return Fail("the context has no upper bound");
  return length;
}

// Computes what was proved linear from a new input.
class PositionArithmetic {
 public:
  PositionArithmetic(Module& module, ValueId position)
      : module_(module), editor_(module), builder_(module, editor_), position_(position) {}

  Status Apply(const ContextProof& proof, const ShapeSample& longest) {
    for (const PositionUse& use : proof.uses) {
      ValueId& operand = module_[use.op].operands[use.operand].value;
      operand = Compute(use, longest.module[operand].type);
    }
    made_.clear();  // the slices start again from the top
    for (const MovingSlice& slice : proof.slices) {
      const OpView old(module_, slice.begin.op);
      const Type& type = longest.module[old.op().results[0]].type;
      const Dims rank = {std::ssize(slice.size)};
      const ValueId begin = Compute(slice.begin, Type::Tensor(DType::kInt32, rank));
      ValueId result = builder_.Add(
          "slice_by_size",
          {{"x", old.Input("x")}, {"begin", begin}, {"size", builder_.Constant(rank, slice.size)}},
          Type::Tensor(type.dtype, slice.size));
      if (type.dims != slice.size) {
        result = builder_.Add(
            "reshape", {{"x", result}, {"shape", builder_.Constant({type.rank()}, type.dims)}},
            type);
      }
      editor_.Replace(old.op().results[0], result);
      editor_.Erase(old.id());
    }
    return editor_.Commit();
  }

 private:
  // Offsets are a concat of constants and sums, as in the models that keep them on the ANE.
  ValueId Compute(const PositionUse& use, const Type& type) {
    builder_.MoveBefore(use.op);
    ValueId& value = made_[{type.ToString(), use.first, use.step}];
    if (value.valid()) return value;
    if (type.rank() == 0 || (type.rank() == 1 && llvm::is_contained(use.step, 0))) {
      std::vector<ValueId> entries;
      entries.reserve(use.first.size());
      for (const auto& [first, step] : llvm::zip(use.first, use.step)) {
        entries.push_back(step == 0 ? builder_.Constant({1}, {first}) : Line({1}, {first}, {step}));
      }
      value = builder_.Pack(entries, type.rank() == 0);
    } else {
      value = Line(type.dims, use.first, use.step);
    }
    if (type.dtype == DType::kInt32) return value;
    const ValueId dtype = builder_.Constant(std::string(DTypeName(type.dtype)));
    return value = builder_.Add("cast", {{"x", value}, {"dtype", dtype}}, type);
  }

  // first + step * position
  ValueId Line(const Dims& dims, const std::vector<int64_t>& first,
               const std::vector<int64_t>& step) {
    ValueId& value = made_[{FormatDims(dims), first, step}];
    if (value.valid()) return value;
    const Type type = Type::Tensor(DType::kInt32, dims);
    value = position_;
    if (step != std::vector<int64_t>(step.size(), 1)) {
      value = builder_.Add("mul", {{"x", value}, {"y", builder_.Constant(dims, step)}}, type);
    }
    if (dims == Dims{1} && first[0] == 0) return value;
    return value = builder_.Add("add", {{"x", value}, {"y", builder_.Constant(dims, first)}}, type);
  }

  Module& module_;
  Editor editor_;
  IntegerBuilder builder_;
  ValueId position_;
  // The uses come in program order, so what was made for one stands before the next.
  std::map<std::tuple<std::string, std::vector<int64_t>, std::vector<int64_t>>, ValueId> made_;
};

Result<Calling::Context> PadContext(Module& module, FunctionId function, size_t context,
                                    int64_t tokens, int64_t length) {
  const FlexibleInput& input = module[function].flexible_inputs[context];
  const Value& mask = module[input.value];
  // A mask with an axis for the queries is added to the scores; a flat one says which keys count.
  const bool is_added = IsFloat(mask.type.dtype) && mask.type.rank() > 2;
  Calling::Context calling{.input = mask.name,
                           .axis = static_cast<int64_t>(FreeAxes(input).back()),
                           .fill = is_added ? kHiddenScore : 0,
                           .tokens = tokens};
  SL_ASSIGN(const ShapeSample shortest,
            SampleAt(module, function, ShapesOfCall(module[function], context, tokens, tokens)));
  SL_ASSIGN(const ShapeSample longest,
            SampleAt(module, function, ShapesOfCall(module[function], context, tokens, length)));
  SL_ASSIGN(const ContextProof proof,
            ProveContext(function, {shortest, longest, input.value, calling.fill, tokens, length}));
  if (proof.uses.empty() && proof.slices.empty()) return calling;

  const BlockId body = module[function].body;
  coreml::NameSupply names;
  for (const ValueId port : llvm::concat<ValueId>(module[body].arguments, module[body].results)) {
    names.Take(module[port].name);
  }
  calling.position = names.Fresh("position");
  const ValueId position =
      module.AddArgument(body, calling.position, Type::Tensor(DType::kInt32, {1}));
  SL_TRY(PositionArithmetic(module, position).Apply(proof, longest));
  return calling;
}

Status MakeStatic(Module& module, FunctionId function, ContextInput context, int64_t tokens,
                  int64_t length, Calling calling) {
  const InputShapes shapes = ShapesOfCall(module[function], context, tokens, length);
  if (context) {
    SL_ASSIGN(calling.context, PadContext(module, function, *context, tokens, length));
  }
  SL_TRY(Specialise(module, function, shapes));
  for (const OpId op : module.Walk(module[function].body)) {
    const auto is_static = [&](ValueId result) { return module[result].type.is_static(); };
    if (llvm::all_of(module[op].results, is_static)) continue;
    return Fail("{}: its size depends on the values of the inputs", module.Describe(op));
  }
  const auto moves = [&](OpId write) { return OpView(module, write).Constant("begin") == nullptr; };
  if (llvm::none_of(CacheWrites(module, function), moves)) {
    return Fail("nothing tells the model where in its cache to write");
  }
  calling.StoreIn(module[function]);
  return {};
}

Result<Module> DecoderWith(Module module, FunctionId function, ContextInput context,
                           int64_t prefill) {
  int64_t length = 0;
  if (context) {
    SL_ASSIGN(length, LongestContext(module, function, *context));
    prefill = std::min(prefill, length / 2);
  }
  const auto takes = [&](int64_t tokens) {
    return TakesShapes(module[function], ShapesOfCall(module[function], context, tokens, length));
  };
  if (!takes(1)) return Fail("the model does not take one token at a time");
  while (prefill > 1 && !takes(prefill)) --prefill;
  const bool counts_tokens = ShapesOfCall(module[function], context, 1, length) !=
                             ShapesOfCall(module[function], context, 2, length);
  const std::string original(module[function].name.str());
  const std::string stem = module.num_functions() > 1 ? original + "_" : "";
  if (prefill > 1 && counts_tokens) {
    const FunctionId copy = CloneFunction(module, function, stem + "prefill");
    SL_TRY(MakeStatic(module, copy, context, prefill, length, {.original = original}));
  }
  SL_TRY(MakeStatic(module, function, context, 1, length, {original, /*stands_for=*/true}));
  module.RenameFunction(function, FreeFunctionName(module, stem + "decode"));
  return module;
}

}  // namespace

Result<int> MakeDecoderFunctions(PlanState& state, std::string_view /*argument*/) {
  const FunctionId function = state.functions().front();
  const Module& module = state.module();
  const std::vector<FlexibleInput>& inputs = module[function].flexible_inputs;
  const auto has_ranges = [](const FlexibleInput& input) {
    return input.enumerated.empty() && !input.ranges.empty();
  };
  if (inputs.empty() || !llvm::all_of(inputs, has_ranges) || !MayHaveSiblings(module, function) ||
      CacheWrites(module, function).empty()) {
    return 0;
  }
  const int64_t prefill = ParseInt(RewriteParameter(state, "prefill")).value_or(0);
  if (prefill < 1 || prefill > kLongestPrefill) {
    return Fail("prefill takes a number of tokens from 1 to {}", kLongestPrefill);
  }

  // Which input grows is for the proof to settle. The likeliest is tried first, and has the say
  // on why none would do.
  std::vector<ContextInput> candidates;
  for (size_t i = inputs.size(); i-- > 0;) {
    if (!FreeAxes(inputs[i]).empty()) candidates.emplace_back(i);
  }
  std::ranges::stable_sort(candidates, std::greater(),
                           [&](ContextInput i) { return FreeAxes(inputs[*i]).size(); });
  candidates.emplace_back();
  std::string why;
  for (const ContextInput context : candidates) {
    Result<Module> made = DecoderWith(module, function, context, prefill);
    if (made.ok()) {
      const auto added = static_cast<int>(made->num_functions() - module.num_functions());
      state.MutableModule() = *std::move(made);
      return added + 1;
    }
    if (why.empty()) why = made.error().message;
  }
  state.notes.push_back(std::move(why));
  return 0;
}

}  // namespace seamline::apple
