#include "targets/apple/cost/hoist.h"

#include <llvm/ADT/STLExtras.h>

#include <cstdint>

#include "ir/dependencies.h"

namespace seamline::apple {

std::vector<OpId> HoistInputOps(const Module& module, BlockId block,
                                llvm::function_ref<bool(OpId)> is_on_ane) {
  const std::vector<OpId>& ops = module[block].ops;
  const Dependencies dependencies(module, block);
  std::vector<bool> waits(ops.size());
  std::vector<OpId> first;
  std::vector<OpId> rest;
  for (uint32_t i = 0; i < ops.size(); ++i) {
    waits[i] = is_on_ane(ops[i]) ||
               llvm::any_of(dependencies.before(i), [&](const Dependencies::Edge& edge) -> bool {
                 return waits[edge.node];
               });
    (waits[i] ? rest : first).push_back(ops[i]);
  }
  llvm::append_range(first, rest);
  return first;
}

}  // namespace seamline::apple
