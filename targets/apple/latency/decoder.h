// Recognises one step of a decoder by its structure: attention over a cache, or from one token.
#pragma once

#include <cstdint>
#include <optional>

#include "passes/target/target.h"
#include "targets/apple/latency/demand.h"

namespace seamline::apple {

struct DecoderStep {
  int64_t tokens = 1;     // that one call takes, over the whole batch
  bool is_whole = false;  // false for some layers of a decoder that is cut into several models
};

// A cache is a state, or an input that newly projected rows are joined to, which an attention reads
// without passing it through weights. Null for any other model.
std::optional<DecoderStep> FindDecoderStep(const Graph& graph, const Demands& demands);

}  // namespace seamline::apple
