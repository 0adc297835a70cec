#include "passes/analyses/verify/inputs.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/eval/kernels/math.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/kernels/random.h"
#include "ir/support/strings.h"
#include "passes/analyses/verify/difference.h"
#include "passes/analyses/verify/input_uses.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

using eval::Array;

const std::vector<ValueId>& ArgumentsOf(const Module& module, FunctionId function) {
  return module[module[function].body].arguments;
}

bool IsImageInput(const Function& function, const std::string& name) {
  const auto* names =
      std::get_if<std::vector<std::string>>(function.attributes.Find("image_inputs"));
  return names != nullptr && llvm::is_contained(*names, name);
}

// An image may come as image libraries give it: [height, width] or [height, width, channels].
Array AsImage(const Array& x, const Type& type) {
  if (x.rank() == 2) return eval::Reshape(x, {1, 1, x.dims[0], x.dims[1]});
  if (x.rank() != 3) return x;
  return eval::AddAxis(x.dims[2] == DimAt(type, 1) ? eval::MoveAxis(x, 2, 0) : x, 0);
}

// NumPy's default float64 and int64 are welcome, as long as no value is lost but by rounding.
Status CheckElements(const Array& x, DType wanted, bool is_image) {
  if (IsFloat(x.dtype) != IsFloat(wanted) && !is_image) {
    return Fail("must hold {}, not {}", DTypeName(wanted), DTypeName(x.dtype));
  }
  if (x.dtype == wanted) return {};
  const Difference lost = Compare(eval::Convert(x, wanted), x);
  if (IsFloat(wanted) ? lost.overflowed > 0 : lost.unequal > 0) {
    return Fail("has values from {:.6g} to {:.6g}, which {} cannot hold", lost.expected.low,
                lost.expected.high, DTypeName(wanted));
  }
  return {};
}

// Core ML does not say which axes share a size. Those with the same range and default mostly do.
void FollowRanges(const Module& module, FunctionId function, Shapes& shapes) {
  const Shapes stated = shapes;
  const auto& inputs = module[function].flexible_inputs;
  for (const FlexibleInput& input : inputs) {
    if (stated.contains(module[input.value].name) || !input.default_shape) continue;
    Dims dims = *input.default_shape;
    for (const FlexibleInput& other : inputs) {
      const auto shape = stated.find(module[other.value].name);
      if (shape == stated.end() || !other.default_shape) continue;
      for (size_t back = std::min({input.ranges.size(), dims.size(), other.ranges.size(),
                                   other.default_shape->size(), shape->second.size()});
           back > 0; --back) {
        const auto at = [&](const auto& list) { return list[list.size() - back]; };
        if (at(input.ranges).lower == at(other.ranges).lower &&
            at(input.ranges).upper == at(other.ranges).upper &&
            at(*input.default_shape) == at(*other.default_shape)) {
          dims[dims.size() - back] = at(shape->second);
        }
      }
    }
    if (dims != *input.default_shape) shapes[module[input.value].name] = dims;
  }
}

// For sizes of which the model says nothing: a batch of one, and an image that can be halved often.
void GuessOpenSizes(Module& module, FunctionId function) {
  std::map<std::string, int64_t> symbols;
  for (const ValueId argument : ArgumentsOf(module, function)) {
    const auto& inputs = module[function].flexible_inputs;
    const auto flexible = std::ranges::find(inputs, argument, &FlexibleInput::value);
    Type type = module[argument].type;
    Dims& dims = type.dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] >= 0) continue;
      const bool is_image = dims.size() == 4 && axis >= 2 && dims[1] <= 4;
      dims[axis] = axis == 0 && dims.size() > 1 ? 1 : is_image ? 64 : 16;
      if (flexible != inputs.end() && axis < flexible->symbols.size() &&
          !flexible->symbols[axis].empty()) {
        dims[axis] = symbols.try_emplace(flexible->symbols[axis], dims[axis]).first->second;
      }
    }
    module[argument].type = type;
  }
}

InputRole RoleOf(const Function& function, const Value& input, const InputUse& use) {
  const std::string name = Lowercase(input.name);
  const auto says = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (IsImageInput(function, input.name)) return InputRole::kImage;
  const bool is_float = IsFloat(input.type.dtype);
  if (says("mask") && input.type.rank() > 0) {
    return is_float && use.is_added_to_scores ? InputRole::kCausalMask : InputRole::kMask;
  }
  if (use.table > 0 || !is_float) {
    if (says("pos") || says("offset") || use.is_slice_bound) {
      return says("len") || says("end") ? InputRole::kLength : InputRole::kPosition;
    }
    if (use.table > 0) return InputRole::kIndex;
    if (input.type.dtype == DType::kUint8) return InputRole::kImage;
    return says("len") ? InputRole::kLength : InputRole::kCount;
  }
  return input.type.rank() > 1 && use.is_attention_mask ? InputRole::kCausalMask
                                                        : InputRole::kNoise;
}

Array Seeded(const InputNote& input, int64_t table, const InputOptions& options, int64_t call) {
  constexpr DType kDouble = DType::kFp64;
  const Dims& dims = input.type.dims;
  const uint64_t seed = StableHash(fmt::format("{} {} {}", input.name, options.seed, call));
  const auto whole = [&](double low, double high) {
    return eval::Map({"floor"}, eval::Uniform(seed, dims, low, high), kDouble);
  };
  const int64_t length = dims.empty() ? 1 : dims.back();
  const auto along = [&](const Array& row) {
    return eval::Expand(dims.empty() ? eval::Reshape(row, {}) : row, dims);
  };
  switch (input.role) {
    case InputRole::kImage:
      return input.type.dtype == DType::kFp16 ? eval::Uniform(seed, dims) : whole(0, 256);
    case InputRole::kIndex:
      // Up to 2048, an fp16 input holds every integer.
      return whole(0, static_cast<double>(std::min<int64_t>(
                          table, eval::IsHalf(input.type.dtype) ? 2048 : 1 << 23)));
    case InputRole::kPosition: {
      const Array places = eval::Range(length, static_cast<double>(call * length), 1);
      const Array size = Array::OfInts({}, {table > 0 ? table : INT32_MAX});
      return along(eval::Combine(eval::Arithmetic::kMod, places, size, kDouble));
    }
    case InputRole::kLength:
      return Array::Full(kDouble, dims, static_cast<double>(call + 1));
    case InputRole::kCount:
      return input.type.dtype == DType::kBool ? whole(0, 2) : whole(1, 4);
    case InputRole::kMask:
      return along(eval::Combine(eval::Arithmetic::kLess, eval::Range(length, 0, 1),
                                 Array::OfInts({}, {length - length / 4}), DType::kBool));
    case InputRole::kCausalMask: {
      const int64_t queries = dims.size() > 1 ? dims[dims.size() - 2] : 1;
      const Array hidden = Array::Full(kDouble, {queries, length}, -1e4);
      const Array mask =
          eval::KeepBand(hidden, std::min<int64_t>(queries - length, 0) - 1, INT64_MAX);
      return along(dims.size() > 1 ? mask : eval::Pick(mask, 0, 0));
    }
    default:
      // Rounded, so that an fp16 model and an fp32 one are given the same numbers.
      return eval::Convert(
          options.positive ? eval::Uniform(seed, dims, 0.1, 1) : eval::Normal(seed, dims),
          DType::kFp16);
  }
}

}  // namespace

int64_t CallsGiven(const InputOptions& options) {
  int64_t calls = 1;
  for (const auto& [name, values] : options.given) calls = std::max(calls, std::ssize(values));
  return calls;
}

Result<Feeder> Feeder::Make(const Module& module, FunctionId function, InputOptions options) {
  for (const auto& [name, values] : options.given) {
    SL_TRY(FindInput(module, function, "--input", name));
  }
  Feeder feeder(module, function, std::move(options));
  for (int64_t call = CallsGiven(feeder.options_); call-- > 0;) {
    SL_ASSIGN(const eval::Feed given, feeder.Given(call));
    SL_TRY(feeder.Prepare(given));
  }
  return feeder;
}

Result<eval::Feed> Feeder::Given(int64_t call) const {
  return eval::Catch<eval::Feed>([&]() -> Result<eval::Feed> {
    eval::Feed feed;
    for (const ValueId argument : ArgumentsOf(*module_, function_)) {
      const Value& input = (*module_)[argument];
      const auto values = options_.given.find(input.name);
      if (values == options_.given.end() || values->second.empty()) continue;
      if (input.type.kind == TypeKind::kState && call > 0) continue;
      Array x = Array::Of(values->second[std::min(call, std::ssize(values->second) - 1)]);
      const bool is_image = IsImageInput((*module_)[function_], input.name);
      if (is_image) x = AsImage(x, input.type);
      Status fits = CheckElements(x, input.type.dtype, is_image);
      const Type shaped = {input.type.kind, input.type.dtype, true, x.dims};
      const auto& flexible = (*module_)[function_].flexible_inputs;
      if (!Refine(input.type, shaped) &&
          std::ranges::find(flexible, argument, &FlexibleInput::value) == flexible.end()) {
        fits =
            Fail("must have the shape {}, not {}", FormatDims(input.type.dims), FormatDims(x.dims));
      }
      if (!fits.ok()) return Fail("the input '{}' {}", input.name, fits.error().message);
      feed[input.name] = x;
    }
    return feed;
  });
}

Status Feeder::Prepare(const eval::Feed& given) {
  Shapes shapes = options_.shapes;
  for (const auto& [name, array] : given) {
    if (shapes.try_emplace(name, array.dims).first->second == array.dims) continue;
    return Fail("--shape says that '{}' is {}, but its --input is {}", name,
                FormatDims(shapes[name]), FormatDims(array.dims));
  }
  if (prepared_for_ == shapes) return {};
  prepared_for_ = shapes;
  FollowRanges(*module_, function_, shapes);
  Module bound = *module_;
  if (const Result<int> done = BindShapes(bound, function_, {.shapes = shapes}); !done.ok()) {
    const std::string& message = done.error().message;
    for (const auto& [name, array] : given) {
      const std::string flag = fmt::format("--shape {}={}", name, FormatDims(array.dims));
      if (!message.starts_with(flag)) continue;
      return Fail("the input '{}' cannot have the shape {}{}", name, FormatDims(array.dims),
                  message.substr(flag.size()));
    }
    return done.error();
  }
  GuessOpenSizes(bound, function_);
  const IdMap<ValueId, InputUse> uses = FindInputUses(bound, function_);
  notes_.clear();
  bounds_.clear();
  for (const ValueId argument : ArgumentsOf(bound, function_)) {
    const Value& input = bound[argument];
    const bool is_tensor = input.type.kind == TypeKind::kTensor;
    if (!input.type.ranked && is_tensor) {
      return Fail("the input '{0}' has no shape; give --input {0}=FILE.npy or --shape", input.name);
    }
    if ((!is_tensor && input.type.kind != TypeKind::kState) || !eval::IsNumeric(input.type.dtype)) {
      return Fail("the input '{}' is {}, and Seamline takes only tensors of numbers", input.name,
                  input.type.ToString());
    }
    if (!is_tensor) continue;
    if (input.type.bytes().value_or(INT64_MAX) > eval::MemoryLimit()) {
      return Fail("is too large to run here: the input '{}' is {}, and there is {} of memory",
                  input.name, input.type.ToString(), FormatBytes(eval::MemoryLimit()));
    }
    notes_.push_back({input.name, input.type,
                      given.contains(input.name)
                          ? InputRole::kGiven
                          : RoleOf(bound[function_], input, uses[argument])});
    bounds_.push_back(uses[argument].table);
  }
  return {};
}

Result<eval::Feed> Feeder::For(int64_t call) {
  SL_ASSIGN(eval::Feed feed, Given(call));
  SL_TRY(Prepare(feed));
  return eval::Catch<eval::Feed>([&] {
    for (size_t i = 0; i < notes_.size(); ++i) {
      if (notes_[i].role == InputRole::kGiven) continue;
      feed[notes_[i].name] =
          eval::Convert(Seeded(notes_[i], bounds_[i], options_, call), notes_[i].type.dtype);
    }
    return feed;
  });
}

Shapes Feeder::shapes() const {
  Shapes shapes;
  for (const InputNote& note : notes_) shapes[note.name] = note.type.dims;
  return shapes;
}

std::vector<Shapes> ShapesToTry(const Module& module, FunctionId function) {
  std::vector<Shapes> sets(3);  // the default, the smallest and a larger one
  for (const FlexibleInput& input : module[function].flexible_inputs) {
    const std::string& name = module[input.value].name;
    sets.resize(std::max(sets.size(), input.enumerated.size() + 3));
    for (size_t row = 0; row < input.enumerated.size(); ++row) {
      sets[row + 3][name] = input.enumerated[row];
    }
    if (!input.default_shape || input.default_shape->size() != input.ranges.size()) continue;
    for (const auto& [usual, range] : llvm::zip(*input.default_shape, input.ranges)) {
      // The upper bound itself may be a hundred times the work.
      const int64_t larger = std::max<int64_t>(MultiplyDims(usual, 2), 8);
      sets[1][name].push_back(std::max<int64_t>(range.lower, 1));
      sets[2][name].push_back(range.upper < 0 ? larger : std::min(larger, range.upper));
    }
  }
  sets.erase(std::remove(sets.begin() + 1, sets.end(), Shapes()), sets.end());
  return sets;
}

}  // namespace seamline
