#include "passes/analyses/lowered_join.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <utility>

#include "ir/support/alignment.h"
#include "passes/analyses/record_join.h"
#include "passes/planner.h"

namespace seamline {

Result<Record> InSourceOps(Record record, const Module& module, const Target& target,
                           const PlanOptions& options) {
  // A runtime adds casts and reshapes of its own, so fewer ops align than in a plain record.
  constexpr double kLeastAligned = 0.75;
  const auto has_dialect = [&](const RecordedOp& op) {
    const std::string_view type = std::string_view(op.type).substr(op.type.rfind('.') + 1);
    return FindOpInfo(Symbol(fmt::format("{}.{}", record.dialect, type))) != nullptr;
  };
  if (module.num_layers() == 0 || module[LayerId(0)].type.dialect() == record.dialect ||
      record.ops.empty() || !llvm::all_of(record.ops, has_dialect)) {
    return record;
  }
  SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, std::move(functions));
  PassManager passes(state);
  SL_TRY(PrepareModel(state, passes));

  const auto key = [](std::string_view type) { return uint64_t{Symbol(PlainOpType(type)).id()}; };
  std::vector<LayerId> sources;
  std::vector<uint64_t> ours;
  for (const OpId id : state.graph().ops) {
    const Op& op = state.module()[id];
    if (op.type.dialect() != record.dialect || op.origins.empty()) continue;
    sources.push_back(op.origins.front());
    ours.push_back(key(op.type.str()));
  }
  std::vector<uint64_t> theirs;
  theirs.reserve(record.ops.size());
  for (const RecordedOp& op : record.ops) theirs.push_back(key(op.type));
  const Alignment pairs = AlignSequences(theirs, ours).value_or(Alignment());
  if (static_cast<double>(pairs.size()) <
      kLeastAligned * static_cast<double>(std::max(ours.size(), theirs.size()))) {
    return record;
  }

  std::map<LayerId, std::vector<const RecordedOp*>> parts;
  for (const auto& [recorded, lowered] : pairs)
    parts[sources[lowered]].push_back(&record.ops[recorded]);
  std::vector<RecordedOp> ops;
  for (const auto& [id, some] : parts) {
    RecordedOp& op = ops.emplace_back(**std::ranges::max_element(some, {}, &RecordedOp::cost));
    op.type = module[id].type.base();
    op.output = module[id].output;
    op.name = module[id].name;
    op.index.reset();
    if (!op.cost) continue;
    op.cost = 0;
    for (const RecordedOp* part : some) *op.cost += part->cost.value_or(0);
  }
  record.notes.push_back(
      fmt::format("The record is of the ops that the model is lowered to; {} of its {} align with "
                  "ours by type.",
                  pairs.size(), theirs.size()));
  record.ops = std::move(ops);
  record.coverage = Record::Coverage::kPartial;
  return record;
}

}  // namespace seamline
