#include "ir/eval/kernels/recurrent.h"

#include "ir/eval/kernels/movement.h"

namespace seamline::eval {
namespace {

constexpr DType kStateType = DType::kFp32;

Array Plus(const Array& a, const Array& b) { return Combine(Arithmetic::kAdd, a, b, kStateType); }
Array Times(const Array& a, const Array& b) { return Combine(Arithmetic::kMul, a, b, kStateType); }

Array Limited(const Array& x, std::optional<double> limit) {
  return limit ? Map({"clip", -*limit, *limit}, x, kStateType) : x;
}

class Stepper {
 public:
  explicit Stepper(const Recurrence& layer)
      : layer_(layer),
        weight_(Transposed(Convert(layer.hidden_weight, kStateType))),
        width_(layer.hidden_weight.dim(1)) {}

  // `given` is the input's share of every gate.
  void Step(const Array& given, Array& hidden, Array& cell) const {
    if (layer_.cell == Cell::kGru) return StepGru(given, hidden);
    const Array sums = Plus(given, MatMul(hidden, weight_, kStateType, layer_.hidden_bias));
    if (layer_.cell == Cell::kPlain) {
      hidden = Activate(layer_.candidate, sums);
      return;
    }
    const auto gate = [&](size_t which) {
      const Array sum = Part(sums, which);
      const Array peephole = Part(layer_.peephole, which);
      return Activate(layer_.gate, peephole ? Plus(sum, Times(peephole, cell)) : sum);
    };
    const Array added = Times(gate(0), Activate(layer_.candidate, Part(sums, 3)));
    cell = Limited(Plus(Times(gate(1), cell), added), layer_.cell_limit);
    hidden = Times(gate(2), Map(layer_.output, cell, kStateType));
  }

 private:
  Array Part(const Array& all, size_t gate) const {
    return all ? Slice(all, -1, layer_.order[gate] * width_, width_) : all;
  }

  Array Activate(const Function1& function, const Array& x) const {
    return Map(function, Limited(x, layer_.gate_limit), kStateType);
  }

  void StepGru(const Array& given, Array& hidden) const {
    const auto product = [&](const Array& state, size_t gate) {
      return MatMul(state, Part(weight_, gate), kStateType, Part(layer_.hidden_bias, gate));
    };
    const Array reset = Activate(layer_.gate, Plus(Part(given, 0), product(hidden, 0)));
    const Array update = Activate(layer_.gate, Plus(Part(given, 1), product(hidden, 1)));
    const Array recalled =
        layer_.reset_after ? Times(reset, product(hidden, 2)) : product(Times(reset, hidden), 2);
    const Array fresh = Activate(layer_.candidate, Plus(Part(given, 2), recalled));
    hidden = Rescale(hidden, fresh, update, fresh, kStateType);
  }

  const Recurrence& layer_;
  Array weight_;
  int64_t width_;
};

}  // namespace

Recurred Recur(const Recurrence& layer, const Array& x, const Array& hidden, const Array& cell) {
  Require(x.rank() == 3, "needs an input of rank 3");
  const int64_t steps = x.dims[0];
  const Dims state = {x.dims[1], layer.hidden_weight.dim(1)};
  const Array zeros = Array::Full(kStateType, state, 0);
  Recurred out = {Array::Empty(kStateType, {steps, state[0], state[1]}),
                  hidden ? Expand(hidden, state) : zeros, cell ? Expand(cell, state) : zeros};
  const Array given = MatMul(x, Transposed(layer.input_weight), kStateType, layer.input_bias);
  const Stepper stepper(layer);
  for (int64_t n = 0; n < steps; ++n) {
    const int64_t step = layer.reverse ? steps - 1 - n : n;
    const Recurred before = out;
    stepper.Step(Pick(given, 0, step), out.hidden, out.cell);
    Array shown = out.hidden;
    if (layer.lengths) {
      const Array live = Combine(Arithmetic::kLess, Array::OfInts({}, {step}),
                                 AddAxis(layer.lengths, 1), DType::kBool);
      shown = Select(live, out.hidden, zeros, kStateType);
      out.hidden = Select(live, out.hidden, before.hidden, kStateType);
      out.cell = Select(live, out.cell, before.cell, kStateType);
    }
    Copy(shown, Pick(out.sequence, 0, step));
  }
  return out;
}

}  // namespace seamline::eval
