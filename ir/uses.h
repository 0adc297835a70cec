// Who reads each value. A snapshot: build a new one after editing the module.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace seamline {

class Uses {
 public:
  explicit Uses(const Module& module);

  // The ops that have `value` as an operand, once each, in program order. Ops in nested blocks are
  // listed themselves.
  llvm::ArrayRef<OpId> users(ValueId value) const {
    return {users_.data() + starts_[value.index], users_.data() + starts_[value.index + 1]};
  }
  // Whether some block, or the function, returns it.
  bool is_returned(ValueId value) const { return returned_[value]; }
  bool is_used(ValueId value) const { return is_returned(value) || !users(value).empty(); }
  // Where `op` stands in its block.
  uint32_t position(OpId op) const { return positions_[op]; }

 private:
  std::vector<uint32_t> starts_;
  std::vector<OpId> users_;
  IdMap<ValueId, bool> returned_;
  IdMap<OpId, uint32_t> positions_;
};

}  // namespace seamline
