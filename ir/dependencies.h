// What must run before what inside one block: data flow, and the order of accesses to state.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace seamline {

// Every value that `op` needs from outside itself: its operands, then what its blocks capture.
// A value may come more than once.
llvm::SmallVector<ValueId, 8> ValuesRead(const Module& module, OpId op);

// Whether `op`, or an op nested in it, writes state. Such an op is never dead.
bool WritesState(const Module& module, OpId op);
// Whether `op`, or an op nested in it, touches state or is random. Such an op is never folded.
bool HasEffects(const Module& module, OpId op);

// The ops of a block as a graph. A node is an op's position in the block.
//
//   read(s) ···> write(s) ···> read(s)      effect edges carry no value
class Dependencies {
 public:
  struct Edge {
    uint32_t node;  // the other end
    ValueId value;  // invalid on an effect edge
  };

  Dependencies(const Module& module, BlockId block);

  size_t size() const { return before_starts_.size() - 1; }
  llvm::ArrayRef<Edge> before(uint32_t node) const { return Slice(before_, before_starts_, node); }
  // The first call works them all out, so it is for one thread.
  llvm::ArrayRef<Edge> after(uint32_t node) const {
    if (after_starts_.empty()) Reverse();
    return Slice(after_, after_starts_, node);
  }

 private:
  void Reverse() const;
  static llvm::ArrayRef<Edge> Slice(const std::vector<Edge>& edges,
                                    const std::vector<uint32_t>& starts, uint32_t node) {
    return {edges.data() + starts[node], edges.data() + starts[node + 1]};
  }

  std::vector<Edge> before_;
  std::vector<uint32_t> before_starts_;
  mutable std::vector<Edge> after_;
  mutable std::vector<uint32_t> after_starts_;
};

// Puts each op of `block` after all that it depends on, moving as little as it can. False, with the
// block unchanged, if there is a cycle.
bool SortBlock(Module& module, BlockId block);

}  // namespace seamline
