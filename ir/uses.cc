#include "ir/uses.h"

#include <numeric>
#include <utility>

namespace seamline {

Uses::Uses(const Module& module)
    : starts_(module.num_values() + 1, 0),
      returned_(module.num_values()),
      positions_(module.num_ops()) {
  std::vector<std::pair<ValueId, OpId>> reads;
  IdMap<ValueId, OpId> last_reader(module.num_values());
  const auto visit = [&](const auto& self, BlockId block) -> void {
    uint32_t position = 0;
    for (const OpId op : module[block].ops) {
      positions_[op] = position++;
      for (const Operand& operand : module[op].operands) {
        if (std::exchange(last_reader[operand.value], op) == op) continue;
        reads.emplace_back(operand.value, op);
        ++starts_[operand.value.index + 1];
      }
      for (const BlockId nested : module[op].blocks) self(self, nested);
    }
    for (const ValueId result : module[block].results) returned_[result] = true;
  };
  for (const FunctionId function : module.functions()) visit(visit, module[function].body);

  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<uint32_t> next = starts_;
  users_.resize(reads.size());
  for (const auto& [value, op] : reads) users_[next[value.index]++] = op;
}

}  // namespace seamline
