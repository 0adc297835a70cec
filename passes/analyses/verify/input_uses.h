// What a function does with each value, as far as that limits what a seeded input may hold.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace seamline {

struct InputUse {
  int64_t table = 0;  // if it is an index, the size of the smallest axis that it indexes
  bool is_slice_bound = false;
  // It is added to what a softmax takes, with no weights in between.
  bool is_added_to_scores = false;
  bool is_attention_mask = false;
};

IdMap<ValueId, InputUse> FindInputUses(const Module& module, FunctionId function);

}  // namespace seamline
