#include "ir/weights.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/weight_cache.h"

namespace seamline {

int64_t StoredWeightBytes(const Module& module, llvm::ArrayRef<FunctionId> functions) {
  IdMap<ValueId, bool> seen(module.num_values());
  llvm::DenseSet<std::pair<const void*, uint64_t>> seen_in_files;
  uint64_t total = 0;
  for (const FunctionId function : functions) {
    for (const OpId op : module.Walk(module[function].body)) {
      for (const Operand& operand : module[op].operands) {
        const Value& value = module[operand.value];
        if (!value.is_constant() || seen[operand.value]) continue;
        seen[operand.value] = true;
        const Tensor::External* file = value.constant->external();
        if (file != nullptr && !seen_in_files.insert({file->source.get(), file->offset}).second) {
          continue;
        }
        total = llvm::SaturatingAdd(total, static_cast<uint64_t>(value.type.bytes().value_or(0)));
      }
    }
  }
  return static_cast<int64_t>(std::min<uint64_t>(total, std::numeric_limits<int64_t>::max()));
}

std::optional<std::string> FindMissingWeight(const Module& module) {
  for (size_t i = 0; i < module.num_values(); ++i) {
    const TensorPtr& constant = module[ValueId(i)].constant;
    if (constant == nullptr || constant->external() == nullptr) continue;
    const Status readable = CheckReadable(*constant);
    if (readable.ok()) continue;
    const std::string& cause = readable.error().message;
    return cause.substr(cause.rfind('/', cause.find(": ")) + 1);
  }
  return std::nullopt;
}

}  // namespace seamline
