// What each op really computes and moves, wherever it runs, and which ops can fuse.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/ops/op_view.h"
#include "passes/target/target.h"

namespace seamline::apple {

// The ANE holds every activation in fp16, and the other devices in its own type.
struct Traffic {
  friend bool operator==(const Traffic&, const Traffic&) = default;

  float bytes = 0;
  float elements = 0;
};

struct Demand {
  enum class Role : uint8_t {
    kUnknown,      // a size is
    kView,         // its readers address its operand instead
    kElementwise,  // can run on another kernel's results as they are made
    kKernel,
  };

  Role role = Role::kUnknown;
  bool is_product = false;  // a matrix product of two computed tensors
  bool is_fp32 = false;
  float flops = 0;  // of convolutions and matrix products; other arithmetic hides behind traffic
  float stored_bytes = 0;    // weights
  float expanded_bytes = 0;  // those of a convolution or matrix product, once decompressed
  float state_bytes = 0;     // read from a state, so from memory
  Traffic activations;       // read and written
  Traffic shared;            // the tensor that is never stored if it fuses with its partner
};

// For an op on its own.
Demand DemandOf(const OpView& op);

// Of every op in a graph. Ops that are alike share one.
class Demands {
 public:
  explicit Demands(const Graph& graph);

  const Demand& operator[](OpId op) const { return distinct_[ops_[op].demand]; }
  // The op that it fuses with if they share a segment. An elementwise op's comes before it; that of
  // a pad is the convolution or pool after it.
  OpId partner(OpId op) const { return ops_[op].partner; }

 private:
  struct Entry {
    uint32_t demand = 0;
    OpId partner;
  };

  std::vector<Demand> distinct_ = {Demand()};
  IdMap<OpId, Entry> ops_;
};

}  // namespace seamline::apple
