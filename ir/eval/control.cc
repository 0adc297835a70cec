#include "ir/eval/control.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/eval/kernels/movement.h"

namespace seamline::eval {
namespace {

// A loop whose condition never fails must not hang the command.
constexpr int64_t kMostIterations = int64_t{1} << 20;

void CountIteration(int64_t& iterations) {
  if (++iterations > kMostIterations) Throw("has not ended after {} iterations", kMostIterations);
}

bool IsTrue(const Data& values) {
  Require(!values.empty() && values[0].array, "its condition is missing");
  return values[0].array.Number() != 0;
}

BlockId BlockOf(const OpView& op, size_t which) {
  Require(which < op.op().blocks.size(), "lacks a block");
  return op.op().blocks[which];
}

// Runs the one block that `enter` chooses, and gives its results.
template <typename Enter>
Control Once(Enter enter) {
  return [enter, entered = false](Data values) mutable {
    return std::exchange(entered, true) ? Jump{{}, std::move(values)} : enter(std::move(values));
  };
}

Control Branch(const OpView& op) {
  return Once([op](const Data& values) { return Jump{BlockOf(op, IsTrue(values) ? 0 : 1)}; });
}

Control Stage(const OpView& op) {
  return Once([op](Data values) { return Jump{BlockOf(op, 0), std::move(values)}; });
}

Control CallFunction(const OpView& op) {
  const FunctionId callee = op.module().FindFunction(op.String("callee").value_or(""));
  Require(callee.valid(), "calls a function that the model does not have");
  return Once(
      [body = op.module()[callee].body](Data values) { return Jump{body, std::move(values)}; });
}

Control WhileLoop(const OpView& op) {
  return [op, variables = Data(), tested = false, iterations = int64_t{0}](Data values) mutable {
    tested = !tested;
    if (tested) {
      variables = values;
      return Jump{BlockOf(op, 0), std::move(values)};
    }
    CountIteration(iterations);
    return Jump{IsTrue(values) ? BlockOf(op, 1) : BlockId(), std::move(variables)};
  };
}

// What ONNX's loops share: values that are carried, and then others that are collected.
class OnnxLoop {
 public:
  explicit OnnxLoop(const OpView& op) : op_(op) {}

  Jump operator()(const Data& values) {
    const bool is_scan = op_.type() == "onnx.Scan";
    if (iterations_ == 0) {
      is_scan ? BeginScan(values) : BeginLoop(values);
      Require(carried_.size() <= op_.op().results.size(), "has too few results");
      collected_.resize(op_.op().results.size() - carried_.size());
    } else {
      Keep(values, is_scan ? 0 : 1);
    }
    if (!going_ || iterations_ >= limit_) return {{}, Results()};
    Data arguments;
    if (!is_scan) arguments = {Array::OfInts({}, {iterations_}), Array::Full(DType::kBool, {}, 1)};
    llvm::append_range(arguments, carried_);
    for (const Array& sequence : scanned_) arguments.emplace_back(Pick(sequence, 0, iterations_));
    CountIteration(iterations_);
    return {BlockOf(op_, 0), std::move(arguments)};
  }

 private:
  int64_t Entry(std::string_view name, size_t position) const {
    const std::vector<int64_t> list = op_.Ints(name).value_or(std::vector<int64_t>());
    return position < list.size() ? list[position] : 0;
  }

  void BeginLoop(const Data& operands) {
    const Call call(op_, operands);
    limit_ = call.Int("M", INT64_MAX);
    going_ = call.Int("cond", 1) != 0;
    carried_.assign(operands.end() - op_.Inputs("v_initial").size(), operands.end());
  }

  void BeginScan(const Data& operands) {
    const int64_t count = op_.Int("num_scan_inputs").value_or(0);
    Require(op_.Int("opset") >= 9, "Seamline cannot compute it before opset 9");
    Require(count >= 1 && count <= std::ssize(operands), "has nothing to scan");
    carried_.assign(operands.begin(), operands.end() - count);
    for (size_t i = 0; std::cmp_less(i, count); ++i) {
      const Array x = MoveAxis(operands[carried_.size() + i].array, Entry("scan_input_axes", i), 0);
      scanned_.push_back(Entry("scan_input_directions", i) != 0 ? Reverse(x, {0}) : x);
    }
    limit_ = scanned_[0].dims[0];
  }

  void Keep(const Data& returned, size_t conditions) {
    Require(returned.size() == conditions + carried_.size() + collected_.size(),
            "its body returns the wrong number of values");
    if (conditions > 0) going_ = IsTrue(returned);
    const Datum* next = returned.begin() + conditions;
    for (Datum& value : carried_) value = *next++;
    for (std::vector<Array>& list : collected_) list.push_back((next++)->array);
  }

  Data Results() {
    Data results = std::move(carried_);
    for (size_t i = 0; i < collected_.size(); ++i) {
      if (Entry("scan_output_directions", i) != 0) std::ranges::reverse(collected_[i]);
      results.emplace_back(collected_[i].empty()
                               ? Array::Empty(DType::kFp32, {0})
                               : Stack(collected_[i], Entry("scan_output_axes", i)));
    }
    return results;
  }

  OpView op_;
  int64_t iterations_ = 0;
  int64_t limit_ = 0;
  bool going_ = true;
  Data carried_;
  std::vector<Array> scanned_;
  std::vector<std::vector<Array>> collected_;
};

Control Loop(const OpView& op) { return OnnxLoop(op); }

using ControlMaker = Control (*)(const OpView&);

ControlMaker FindControl(Symbol type) {
  constexpr std::pair<std::string_view, ControlMaker> kControls[] = {
      {"core.stage", Stage}, {"core.call", CallFunction},
      {"mil.cond", Branch},  {"mil.while_loop", WhileLoop},
      {"onnx.If", Branch},   {"onnx.Loop", Loop},
      {"onnx.Scan", Loop}};
  for (const auto& [name, make] : kControls) {
    if (type == name) return make;
  }
  return nullptr;
}

}  // namespace

bool HasControl(Symbol type) { return FindControl(type) != nullptr; }

Control MakeControl(const OpView& op) { return FindControl(op.type())(op); }

}  // namespace seamline::eval
