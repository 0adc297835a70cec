#include "ir/editor.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/dependencies.h"

namespace seamline {
namespace {

constexpr std::string_view kFreshMark = "_sl";

}  // namespace

// The suffix holds the id that the value is about to get. Values outnumber the marks of any
// earlier edit that survive in names, but for a file that was edited, shrunk and read again; so
// writers of formats that need unique names still check.
std::string Editor::FreshName(std::string_view stem) const {
  const size_t mark = stem.rfind(kFreshMark);
  if (mark != std::string_view::npos && mark + kFreshMark.size() < stem.size() &&
      stem.find_first_not_of("0123456789", mark + kFreshMark.size()) == std::string_view::npos) {
    stem = stem.substr(0, mark);
  }
  return fmt::format("{}{}{}", stem, kFreshMark, module_.num_values() + module_.omitted.values);
}

OpId Editor::Create(BlockId block, Op op, std::string_view stem,
                    llvm::ArrayRef<Type> result_types) {
  changed_ = true;
  op.block = block;
  const OpId id = module_.CreateOp(std::move(op));
  for (const Type& type : result_types) module_.AddResult(id, FreshName(stem), type);
  return id;
}

OpId Editor::InsertBefore(OpId anchor, Op op, llvm::ArrayRef<Type> result_types) {
  const Op& old = module_[anchor];
  if (op.origins.empty()) op.origins = old.origins;
  const std::string_view stem =
      old.results.empty() ? op.type.base() : module_[old.results[0]].name.str();
  const OpId id = Create(old.block, std::move(op), stem, result_types);
  inserted_[anchor.index].push_back(id);
  return id;
}

OpId Editor::Append(BlockId block, Op op, llvm::ArrayRef<Type> result_types) {
  const std::string_view stem = op.type.base();
  const OpId id = Create(block, std::move(op), stem, result_types);
  appended_[block.index].push_back(id);
  return id;
}

ValueId Editor::AddConstant(std::string_view stem, Tensor tensor) {
  return module_.AddConstant(FreshName(stem), std::move(tensor));
}

void Editor::Replace(ValueId from, ValueId to) {
  to = Resolve(to);
  if (from == to) return;
  changed_ = true;
  if (!replacements_.covers(from)) replacements_.resize(module_.num_values());
  replacements_[from] = to;
}

ValueId Editor::Resolve(ValueId value) const {
  while (replacements_.covers(value) && replacements_[value].valid()) value = replacements_[value];
  return value;
}

void Editor::Erase(OpId op) {
  changed_ = true;
  if (!erased_.covers(op)) erased_.resize(module_.num_ops());
  erased_[op] = true;
}

void Editor::Inherit(OpId op, OpId absorbed) {
  if (op == absorbed) return;
  auto& origins = module_[op].origins;
  for (const LayerId layer : module_[absorbed].origins) {
    if (!llvm::is_contained(origins, layer)) origins.push_back(layer);
  }
}

void Editor::Emit(OpId op, std::vector<OpId>& ops) {
  // New ops can be anchors too. The flag says that an op's own insertions are already out.
  llvm::SmallVector<std::pair<OpId, bool>> stack = {{op, false}};
  while (!stack.empty()) {
    const auto [next, expanded] = stack.pop_back_val();
    const auto before = expanded ? inserted_.end() : inserted_.find(next.index);
    if (before != inserted_.end()) {
      stack.emplace_back(next, true);
      for (const OpId added : llvm::reverse(before->second)) stack.emplace_back(added, false);
    } else if (IsErased(next)) {
      module_[next].block = {};
    } else {
      ops.push_back(next);
    }
  }
}

void Editor::CommitBlock(BlockId id) {
  Block& block = module_[id];
  std::vector<OpId> ops;
  ops.reserve(block.ops.size());
  for (const OpId op : block.ops) Emit(op, ops);
  for (const OpId op : appended_.lookup(id.index)) Emit(op, ops);
  block.ops = std::move(ops);
  for (const OpId op : block.ops) {
    for (Operand& operand : module_[op].operands) {
      const ValueId to = Resolve(operand.value);
      if (module_[to].producer != op) operand.value = to;
    }
    for (const BlockId nested : module_[op].blocks) CommitBlock(nested);
  }
  for (ValueId& result : block.results) result = Resolve(result);
}

Status Editor::Commit() {
  if (!changed_) return {};
  // Later values are named last, so that of a chain of erased values the final one's name stays.
  for (size_t i = 0; i < std::min(replacements_.size(), first_new_value_); ++i) {
    const ValueId from(i);
    const ValueId to = Resolve(from);
    if (to.index >= first_new_value_ && IsErased(module_[from].producer)) {
      module_[to].name = module_[from].name;
    }
  }
  for (const FunctionId function : module_.functions()) {
    CommitBlock(module_[function].body);
    if (replacements_.empty()) continue;
    for (const BlockId block : module_.BlocksUnder(module_[function].body)) {
      if (!SortBlock(module_, block)) {
        return Fail("function '{}': the edit makes a cycle", module_[function].name.str());
      }
    }
  }
  inserted_.clear();
  appended_.clear();
  replacements_ = {};
  erased_ = {};
  first_new_value_ = module_.num_values();
  return {};
}

}  // namespace seamline
