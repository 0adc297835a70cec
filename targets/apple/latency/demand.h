// What each op really computes and moves, wherever it runs, and which ops can fuse.
#pragma once

#include <cstdint>

#include "ir/ops/op_view.h"
#include "passes/target/target.h"

namespace seamline::apple {

// The ANE holds every activation in fp16, and the other devices in its own type.
struct Traffic {
  float bytes = 0;
  float elements = 0;
};

// In floats, since a model may have a million ops.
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
  // The op that it fuses with if they share a segment, and the tensor that then is never stored.
  OpId partner;
  Traffic shared;
};

// For an op on its own, so with no partner.
Demand DemandOf(const OpView& op);

// An elementwise op's partner comes before it; that of a pad is the convolution or pool after it.
IdMap<OpId, Demand> FindDemands(const Graph& graph);

}  // namespace seamline::apple
