// Module::Compact: giving back the room of ops and values that no function has any more.
#include <utility>
#include <vector>

#include "ir/module.h"

namespace seamline {
namespace {

// Moves the entries that are `live` to the front, in their order. Returns their new ids.
template <typename Key, typename T>
IdMap<Key, Key> KeepLive(IdTable<Key, T>& table, const IdMap<Key, bool>& live) {
  IdMap<Key, Key> ids(table.size());
  size_t kept = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    if (!live[Key(i)]) continue;
    ids[Key(i)] = Key(kept++);
    if (kept <= i) table[ids[Key(i)]] = std::move(table[Key(i)]);
  }
  table.Truncate(kept);
  return ids;
}

}  // namespace

IdMap<OpId, OpId> Module::Compact() {
  IdMap<BlockId, bool> live_blocks(num_blocks());
  IdMap<OpId, bool> live_ops(num_ops());
  IdMap<ValueId, bool> live_values(num_values());
  const auto for_each_value = [&](auto visit) {
    for (const FunctionId function : functions()) {
      for (FlexibleInput& input : functions_[function].flexible_inputs) visit(input.value);
    }
    for (size_t i = 0; i < num_blocks(); ++i) {
      Block& block = blocks_[BlockId(i)];
      for (ValueId& argument : block.arguments) visit(argument);
      for (ValueId& result : block.results) visit(result);
      for (const OpId op : block.ops) {
        for (Operand& operand : ops_[op].operands) visit(operand.value);
        for (ValueId& result : ops_[op].results) visit(result);
      }
    }
  };
  for (const FunctionId function : functions()) {
    for (const BlockId block : BlocksUnder(functions_[function].body)) {
      live_blocks[block] = true;
      for (const OpId op : blocks_[block].ops) live_ops[op] = true;
    }
  }
  for (size_t i = 0; i < num_blocks(); ++i) {
    if (!live_blocks[BlockId(i)]) blocks_[BlockId(i)] = {};
  }
  for_each_value([&](ValueId value) { live_values[value] = true; });

  const IdMap<ValueId, ValueId> values = KeepLive(values_, live_values);
  omitted.values += values.size() - num_values();
  for_each_value([&](ValueId& value) { value = values[value]; });
  IdMap<OpId, OpId> ops = KeepLive(ops_, live_ops);
  const auto renumber = [&](OpId& op) { op = op.valid() ? ops[op] : op; };
  for (size_t i = 0; i < num_values(); ++i) renumber(values_[ValueId(i)].producer);
  for (size_t i = 0; i < num_blocks(); ++i) {
    renumber(blocks_[BlockId(i)].parent);
    for (OpId& op : blocks_[BlockId(i)].ops) renumber(op);
  }
  return ops;
}

}  // namespace seamline
