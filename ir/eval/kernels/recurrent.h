// Recurrent layers, one direction at a time. The state stays in fp32 from step to step.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ir/eval/array.h"
#include "ir/eval/kernels/math.h"

namespace seamline::eval {

enum class Cell : uint8_t { kPlain, kGru, kLstm };

struct Recurrence {
  Cell cell = Cell::kPlain;
  // [gates * hidden, inputs] and [gates * hidden, hidden], each with a bias that may be left out.
  Array input_weight;
  Array hidden_weight;
  Array input_bias;
  Array hidden_bias;
  // Where each gate lies in those: an LSTM's input, forget, output and cell gates, or a GRU's
  // reset, update and new ones.
  std::array<int64_t, 4> order = {0, 1, 2, 3};
  Array peephole;  // [3 * hidden], in that order too; may be left out
  Function1 gate = {"sigmoid"};
  Function1 candidate = {"tanh"};
  Function1 output = {"tanh"};
  std::optional<double> gate_limit;  // on the magnitude of each gate's argument
  std::optional<double> cell_limit;  // on that of an LSTM's cell
  bool reset_after = false;          // a GRU resets the product, and not the state that enters it
  bool reverse = false;
  Array lengths;  // of each sequence in the batch; may be left out
};

struct Recurred {
  Array sequence;  // [steps, batch, hidden], in the order of the input
  Array hidden;    // [batch, hidden]
  Array cell;
};

// `x` is [steps, batch, inputs]. A state that is left out starts at zero.
Recurred Recur(const Recurrence& layer, const Array& x, const Array& hidden, const Array& cell);

}  // namespace seamline::eval
