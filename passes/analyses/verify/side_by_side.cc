#include "passes/analyses/verify/side_by_side.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <utility>

#include "ir/ops/op_view.h"

namespace seamline {
namespace {

using MaybeStep = std::optional<eval::Step>;

// The results that one call makes exactly once, by name; an invalid id where names repeat.
void NameResults(const Contender& side, BlockId block, llvm::StringMap<ValueId>& names) {
  for (const OpId id : side.module[block].ops) {
    const Op& op = side.module[id];
    if (OpView(side.module, id).kind() == OpKind::kStage) {
      for (const BlockId stage : op.blocks) NameResults(side, stage, names);
    } else if (!side.runner.schedule().on_demand[id]) {
      for (const ValueId result : op.results) {
        const auto [entry, is_new] = names.try_emplace(side.module[result].name, result);
        if (!is_new) entry->second = {};
      }
    }
  }
}

class Race {
 public:
  Race(const Contender& reference, const Contender& subject, const eval::Progress& progress)
      : reference_(reference),
        subject_(subject),
        progress_(progress),
        outcome_{Observations(subject.module.num_values())} {}

  Result<SideBySide> Run(bool is_same) && {
    SL_TRY(is_same ? ByOp() : ByName());
    while (true) {
      SL_ASSIGN(const MaybeStep rest, reference_.runner.Next());
      if (!rest) return std::move(outcome_);
    }
  }

 private:
  Result<MaybeStep> NextOfSubject() {
    if (progress_) SL_TRY(progress_(subject_.runner.share_done()));
    Result<MaybeStep> step = subject_.runner.Next();
    if (step.ok()) return step;
    outcome_.stopped = step.error();
    return MaybeStep();
  }

  Status ByOp() {
    while (true) {
      SL_ASSIGN(MaybeStep expected, reference_.runner.Next());
      if (expected) expected->operands.clear();
      SL_ASSIGN(MaybeStep actual, NextOfSubject());
      // If they take different branches, they meet again after the outermost op.
      const bool parted = expected && actual && expected->op != actual->op;
      while (parted && expected && reference_.runner.depth() > 0) {
        SL_ASSIGN(expected, reference_.runner.Next());
      }
      while (parted && actual && subject_.runner.depth() > 0) {
        SL_ASSIGN(actual, NextOfSubject());
      }
      if (!expected || !actual) return {};
      for (const auto& [value, made, wanted] :
           llvm::zip(subject_.module[actual->op].results, actual->results, expected->results)) {
        Observed& observed = outcome_.values[value];
        Observe(observed, made.array, wanted.array);
        observed.difference.nans += std::exchange(observed.difference.shared_nans, 0);
      }
    }
  }

  Status ByName() {
    llvm::StringMap<ValueId> theirs;
    llvm::StringMap<ValueId> ours;
    NameResults(reference_, reference_.module[reference_.function].body, theirs);
    NameResults(subject_, subject_.module[subject_.function].body, ours);
    IdMap<ValueId, ValueId> twin(subject_.module.num_values());
    IdMap<ValueId, bool> wanted(reference_.module.num_values());
    for (const auto& entry : ours) {
      const ValueId other = theirs.lookup(entry.first());
      if (entry.first().empty() || !entry.second.valid() || !other.valid()) continue;
      twin[entry.second] = other;
      wanted[other] = true;
    }
    std::map<ValueId, eval::Array> waiting;  // what the reference has made first
    while (true) {
      SL_ASSIGN(const MaybeStep actual, NextOfSubject());
      if (!actual) return {};
      for (const auto& [value, made] :
           llvm::zip(subject_.module[actual->op].results, actual->results)) {
        while (twin[value].valid() && !waiting.contains(twin[value])) {
          SL_ASSIGN(const MaybeStep step, reference_.runner.Next());
          if (!step) break;
          for (const auto& [other, datum] :
               llvm::zip(reference_.module[step->op].results, step->results)) {
            if (wanted[other]) waiting[other] = datum.array;
          }
        }
        const auto expected = waiting.extract(twin[value]);
        Observe(outcome_.values[value], made.array, expected ? expected.mapped() : eval::Array());
      }
    }
  }

  const Contender& reference_;
  const Contender& subject_;
  const eval::Progress& progress_;
  SideBySide outcome_;
};

}  // namespace

void Observe(Observed& observed, const eval::Array& actual, const eval::Array& expected) {
  if (!eval::IsNumeric(actual.dtype)) return;
  const bool comparable = eval::IsNumeric(expected.dtype) && expected.dims == actual.dims;
  observed.ran = true;
  observed.compared |= comparable;
  observed.dtype = actual.dtype;
  observed.difference.Merge(Compare(actual, comparable ? expected : actual));
}

Result<SideBySide> RunSideBySide(const Contender& reference, const Contender& subject,
                                 const eval::Progress& progress) {
  return Race(reference, subject, progress)
      .Run(&reference.module == &subject.module && reference.function == subject.function);
}

}  // namespace seamline
