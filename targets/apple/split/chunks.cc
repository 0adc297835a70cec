#include "targets/apple/split/chunks.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ir/dependencies.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "targets/apple/split/states.h"

namespace seamline {
namespace {

// For a cut before each op: the bytes that cross it, or null if it cannot be made.
std::vector<std::optional<int64_t>> CutPrices(Module& module, FunctionId function,
                                              const std::vector<OpId>& ops) {
  IdMap<OpId, size_t> place(module.num_ops());
  IdMap<ValueId, size_t> last_read(module.num_values());
  for (size_t i = 0; i < ops.size(); ++i) {
    place[ops[i]] = i;
    for (const ValueId value : ValuesRead(module, ops[i])) last_read[value] = i;
  }
  std::vector<int64_t> bytes(ops.size() + 1);
  std::vector<int64_t> vetoes(ops.size() + 1);
  const auto span = [](std::vector<int64_t>& steps, size_t first, size_t last, int64_t amount) {
    if (last <= first) return;
    steps[first + 1] += amount;
    steps[last + 1] -= amount;
  };
  const std::string opset = module[function].attributes.String("opset").value_or("");
  for (size_t i = 0; i < ops.size(); ++i) {
    for (const ValueId value : module[ops[i]].results) {
      const std::optional<Type> carrier = CarrierType(module[value].type, opset);
      const int64_t size = carrier ? std::min<int64_t>(carrier->bytes().value_or(0), INT32_MAX) : 1;
      span(carrier ? bytes : vetoes, i, last_read[value], size);
    }
  }
  // By state and rows, the places of the first and last access.
  std::map<ValueId, std::map<std::pair<int64_t, int64_t>, std::pair<size_t, size_t>>> used;
  for (const StateAccess& access : FindStateAccesses(module, function)) {
    const size_t first = place[access.read];
    auto& places =
        used[access.state].try_emplace({access.begin, access.end}, first, first).first->second;
    for (const OpId op : {access.read, access.slice, access.write}) {
      if (op.valid()) places.second = std::max(places.second, place[op]);
    }
  }
  for (const auto& [state, by_rows] : used) {
    int64_t end = 0;
    std::pair<size_t, size_t> open;
    for (const auto& [rows, places] : by_rows) {
      open = rows.first < end ? std::pair(std::min(open.first, places.first),
                                          std::max(open.second, places.second))
                              : places;
      end = std::max(end, rows.second);
      span(vetoes, open.first, open.second, 1);
    }
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  std::partial_sum(vetoes.begin(), vetoes.end(), vetoes.begin());
  std::vector<std::optional<int64_t>> prices(ops.size());
  for (size_t i = 1; i < ops.size(); ++i) {
    if (vetoes[i] == 0) prices[i] = bytes[i];
  }
  return prices;
}

// The stored size of the weights that `op` reads, apart from those in `seen`.
int64_t NewWeightBytes(const Module& module, OpId op, llvm::DenseSet<uint32_t>& seen) {
  std::vector<ValueId> stack;
  llvm::append_range(stack, ValuesRead(module, op));
  for (const BlockId block : module[op].blocks) {
    for (const OpId inner : module.Walk(block))
      llvm::append_range(stack, ValuesRead(module, inner));
  }
  int64_t bytes = 0;
  while (!stack.empty()) {
    const ValueId value = stack.back();
    stack.pop_back();
    if (!IsWeight(module, value) || !seen.insert(value.index).second) continue;
    if (module[value].is_constant()) {
      bytes += module[value].type.bytes().value_or(0);
    } else {
      llvm::append_range(stack, ValuesRead(module, module[value].producer));
    }
  }
  return bytes;
}

}  // namespace

Result<Groups> GroupsWithin(Module& module, FunctionId function, int64_t most_bytes) {
  std::vector<OpId> ops = module[module[function].body].ops;
  std::erase_if(ops, [&](OpId op) { return OpView(module, op).kind() == OpKind::kWeight; });
  const std::vector<std::optional<int64_t>> prices = CutPrices(module, function, ops);
  Groups groups;
  for (size_t start = 0; start < ops.size();) {
    llvm::DenseSet<uint32_t> seen;
    int64_t bytes = 0;
    std::optional<size_t> best;
    bool best_is_full = false;
    size_t next = start;
    for (; next < ops.size() && bytes <= most_bytes; ++next) {
      if (next > start && bytes > 0 && prices[next] &&
          (!best_is_full || prices[next] < prices[*best])) {
        best = next;
        best_is_full = 2 * bytes >= most_bytes;
      }
      bytes += NewWeightBytes(module, ops[next], seen);
    }
    if (bytes <= most_bytes) best = ops.size();
    if (!best) {
      return Fail("no cut is possible before the weights come to {}, at {}", FormatBytes(bytes),
                  module.Describe(ops[next - 1]));
    }
    const auto run = llvm::ArrayRef<OpId>(ops).slice(start, *best - start);
    groups.emplace_back(run.begin(), run.end());
    start = *best;
  }
  return groups;
}

}  // namespace seamline
