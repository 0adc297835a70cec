#include "targets/ethos/builder.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

namespace seamline::ethos {
namespace {

// Few channels waste most of each brick, so work that is the same for every element is regrouped.
void Deepen(Command& command) {
  const Extent original = command.output().extent;
  const auto agrees = [&](const Access& access) {
    return !access.partial && (access.extent == original || access.extent.volume() == 1);
  };
  if (original.c >= 8 || original.volume() <= 16 || command.output().partial ||
      !llvm::all_of(command.inputs, agrees)) {
    return;
  }
  // The smallest factors make a brick of depth, and the others a plane that is about square.
  Extent deeper;
  int64_t left = original.volume();
  for (int64_t factor = 2; left > 1;) {
    if (left % factor != 0) {
      factor = factor * factor > left ? left : factor + 1;
      continue;
    }
    left /= factor;
    (deeper.c < 16 ? deeper.c : deeper.w < deeper.h ? deeper.w : deeper.h) *= factor;
  }
  if (deeper.h < deeper.w) std::swap(deeper.h, deeper.w);
  command.outputs[0].extent = deeper;
  for (Access& access : command.inputs) {
    if (access.extent == original) access.extent = deeper;
  }
}

}  // namespace

Extent ExtentOf(llvm::ArrayRef<int64_t> dims) {
  Extent extent;
  for (const int64_t dim : dims) {
    extent = {MultiplyDims(extent.h, extent.w), extent.c, std::max<int64_t>(dim, 1)};
  }
  // Nothing this large can be compiled; the bound only keeps the arithmetic on it in range.
  const int64_t volume = Product({extent.h, extent.w, extent.c});
  return volume < 0 || volume > kLargestTensor ? Extent{kLargestTensor / 256, 16, 16} : extent;
}

void ProgramBuilder::Begin(OpId op, int64_t repeats) {
  op_ = op;
  const OpView view(flow_.module(), op);
  std::vector<double> scaling = {static_cast<double>(view.type().id())};
  for (const ValueId value :
       {view.Input("x"), view.op().results.empty() ? ValueId() : view.op().results[0]}) {
    const Quantization* quantization =
        value.valid() ? flow_.module()[value].quantization.get() : nullptr;
    if (quantization != nullptr && !quantization->scales.empty() &&
        std::isfinite(quantization->scales[0])) {
      scaling.push_back(quantization->scales[0]);
    }
  }
  scaling_ =
      scalings_.try_emplace(std::move(scaling), static_cast<int>(scalings_.size())).first->second;
  repeats_ = std::clamp<int64_t>(repeats, 1, kLargestTensor);
}

Access ProgramBuilder::At(ValueId id) {
  if (!id.valid()) return Constant({}, 1);
  if (const auto found = places_.find(id.index); found != places_.end()) return found->second;
  const Value& value = flow_.module()[id];
  const Access place =
      Temporary(ExtentOf(value.type.dims), std::max(BitWidth(value.type.dtype) / 8, 1));
  Buffer& made = buffer(place);
  made.constant = HasData(flow_.module(), id);
  made.persistent = value.type.kind == TypeKind::kState;
  made.graph_input = !value.producer.valid() && !value.is_constant();
  Bind(id, place);
  return place;
}

void ProgramBuilder::Bind(ValueId value, const Access& place) {
  places_[value.index] = place;
  if (flow_.uses().is_returned(value)) buffer(place).graph_output = true;
}

Access ProgramBuilder::Temporary(const Extent& extent, int64_t element_bytes) {
  program_.buffers.push_back({.extent = extent, .element_bytes = element_bytes});
  return {static_cast<int>(program_.buffers.size()) - 1, extent};
}

Access ProgramBuilder::Constant(const Extent& extent, int64_t element_bytes) {
  const auto [entry, added] = fills_.try_emplace(extent.volume() * element_bytes);
  if (added) {
    entry->second = Temporary(extent, element_bytes);
    buffer(entry->second).constant = true;
  }
  return Viewed(entry->second, extent);
}

int ProgramBuilder::Weights(ValueId value) {
  const auto [entry, added] =
      weights_.try_emplace(value.index, static_cast<int>(program_.weights.size()));
  if (added) program_.weights.push_back(profiles_.Of(value));
  return entry->second;
}

int ProgramBuilder::PartOfWeights(ValueId value) {
  program_.weights.push_back(profiles_.Of(value));
  return static_cast<int>(program_.weights.size()) - 1;
}

int ProgramBuilder::UniformWeights() {
  program_.weights.emplace_back().count(1) = 1;
  return static_cast<int>(program_.weights.size()) - 1;
}

Command& ProgramBuilder::Add(Unit unit, llvm::ArrayRef<Access> inputs,
                             llvm::ArrayRef<Access> outputs) {
  Command& command = program_.commands.emplace_back();
  command.op = static_cast<int>(op_.index);
  command.unit = unit;
  command.inputs.assign(inputs.begin(), inputs.end());
  command.outputs.assign(outputs.begin(), outputs.end());
  command.repeats = repeats_;
  command.scaling = scaling_;
  return command;
}

Command& ProgramBuilder::Copy(const Access& input, const Access& output) {
  Command& command = Add(Unit::kPooling, Viewed(input, output.extent), output);
  command.only_moves = true;
  Deepen(command);
  return command;
}

void ProgramBuilder::Activate(const Access& input, const Access& output, OutputWork activation,
                              int64_t table_bytes) {
  Command& command = Copy(input, output);
  command.only_moves = false;
  command.only_activates = true;
  command.activation = activation;
  command.table_bytes = table_bytes;
}

Access ProgramBuilder::Elementwise(OutputWork work, llvm::ArrayRef<Access> inputs,
                                   const Access& output) {
  if (work != OutputWork::kDivide && buffer(inputs[0]).element_bytes >= 4) {
    work = inputs.size() == 1 ? OutputWork::kWideUnary : OutputWork::kWideBinary;
  } else if (work == OutputWork::kMultiply && buffer(output).element_bytes >= 4) {
    work = OutputWork::kWideResult;
  }
  Command& command = Add(Unit::kElementwise, inputs, output);
  command.work = work;
  Deepen(command);
  return output;
}

Access ProgramBuilder::WithScalar(OutputWork work, const Access& input, const Access& output) {
  return Elementwise(work, {input, Constant({}, buffer(input).element_bytes)}, output);
}

void ProgramBuilder::FinishWith(OutputWork activation) {
  if (!program_.commands.empty() && program_.commands.back().op == static_cast<int>(op_.index)) {
    program_.commands.back().activation = activation;
  }
}

Program ProgramBuilder::Finish() && {
  Pack(npu_, program_);
  return std::move(program_);
}

}  // namespace seamline::ethos
