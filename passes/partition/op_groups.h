// The things that get placed and scheduled: single ops, and composites that stay together.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "passes/plan_state.h"

namespace seamline {

// Lists of numbers, one after another in one vector.
template <typename T>
class Rows {
 public:
  Rows() = default;
  Rows(std::vector<T> items, std::vector<uint32_t> starts)
      : items_(std::move(items)), starts_(std::move(starts)) {}

  void Reserve(size_t rows) {
    items_.reserve(rows);
    starts_.reserve(rows + 1);
  }
  void Add(T item) { items_.push_back(item); }
  void EndRow() { starts_.push_back(static_cast<uint32_t>(items_.size())); }
  size_t size() const { return starts_.size() - 1; }
  const std::vector<T>& items() const { return items_; }
  llvm::ArrayRef<T> operator[](size_t row) const {
    return {items_.data() + starts_[row], items_.data() + starts_[row + 1]};
  }

 private:
  std::vector<T> items_;
  std::vector<uint32_t> starts_ = {0};
};

// For each of `size` columns, the rows that hold it.
Rows<uint32_t> Transpose(const Rows<uint32_t>& rows, size_t size);

// The groups of one block, numbered in file order as far as their dependencies allow. Ops that do
// not run (weights and dropped ops) are in none. A pipeline stage is a group with no backend.
struct BlockGroups {
  FunctionId function;
  BlockId block;
  Rows<OpId> ops;
};

// For every block of the functions being planned. Needs annotate-target. They are kept in the
// state's memo.
const std::vector<BlockGroups>& FindGroups(PlanState& state);

// The flow between the groups of one block.
struct GroupGraph {
  static constexpr uint32_t kOutside = UINT32_MAX;

  struct Tensor {
    uint32_t producer = kOutside;
    bool leaves = false;  // the block returns it
    int64_t bytes = 0;    // 0 if unknown
  };

  size_t size() const { return before.size(); }

  Rows<uint32_t> before;  // by group: those that must run earlier, all with lower numbers
  Rows<uint32_t> after;
  std::vector<Tensor> tensors;  // all that groups make or read, but for constants
  Rows<uint32_t> touched;       // by group: the tensors that it makes or reads, once each
  Rows<uint32_t> ends;          // by tensor: its producer, if any, and its readers
};

// Whether a change of device has to move it: not a weight, and not a state.
bool IsMoved(const Module& module, ValueId value);

GroupGraph ConnectGroups(const Module& module, const BlockGroups& groups);

}  // namespace seamline
