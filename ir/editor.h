// Changing a module: collect edits while walking it, then apply them all in one linear sweep.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// Until Commit, blocks and existing operands stay as they were, so a Uses built before is still
// right about the old values.
class Editor {
 public:
  explicit Editor(Module& module) : module_(module), first_new_value_(module.num_values()) {}

  // Adds `op` before `anchor`, after ops added there earlier. It gets a result of each type, named
  // after the anchor, and the anchor's origins unless it has its own.
  OpId InsertBefore(OpId anchor, Op op, llvm::ArrayRef<Type> result_types);
  // The same, at the end of `block`.
  OpId Append(BlockId block, Op op, llvm::ArrayRef<Type> result_types);
  // A constant with a name like `stem` that no other value has.
  ValueId AddConstant(std::string_view stem, Tensor tensor);

  // All that read or return `from` will get `to`, except `to`'s own producer. If `to` was made
  // during this edit and `from` is erased, `to` takes its name, so a model's outputs keep theirs.
  void Replace(ValueId from, ValueId to);
  // What `value` will be once the replacements so far are applied.
  ValueId Resolve(ValueId value) const;

  // Nothing may read its results after the commit. Layers that no op comes from count as folded.
  void Erase(OpId op);
  bool IsErased(OpId op) const { return erased_.covers(op) && erased_[op]; }
  // Records that `op` now also does the work of `absorbed`.
  void Inherit(OpId op, OpId absorbed);

  // Applies the edits, and reorders ops where a replacement needs it. Fails on a cycle.
  Status Commit();
  bool changed() const { return changed_; }

 private:
  OpId Create(BlockId block, Op op, std::string_view stem, llvm::ArrayRef<Type> result_types);
  std::string FreshName(std::string_view stem) const;
  void CommitBlock(BlockId block);
  void Emit(OpId op, std::vector<OpId>& ops);

  Module& module_;
  size_t first_new_value_;
  llvm::DenseMap<uint32_t, llvm::SmallVector<OpId, 2>> inserted_;  // by anchor
  llvm::DenseMap<uint32_t, llvm::SmallVector<OpId, 2>> appended_;  // by block
  IdMap<ValueId, ValueId> replacements_;
  IdMap<OpId, bool> erased_;
  bool changed_ = false;
};

}  // namespace seamline
