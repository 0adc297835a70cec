#include "passes/analyses/fixing/rewritten.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <optional>

#include "ir/infer.h"
#include "passes/pass_manager.h"
#include "patterns/rewriter.h"

namespace seamline {
namespace {

// The models that are kept have about this many values between them.
constexpr size_t kMostValuesKept = 500'000;

// An output that a rewrite replaced by an older value must still go by its own name.
void KeepOutputNames(const Module& before, Module& after) {
  for (const FunctionId id : before.functions()) {
    const std::vector<ValueId>& old_outputs = before[before[id].body].results;
    const std::vector<ValueId>& outputs = after[after[id].body].results;
    if (outputs.size() != old_outputs.size()) continue;
    for (const auto& [was, now] : llvm::zip(old_outputs, outputs)) {
      if (after[now].producer.valid() && llvm::count(outputs, now) == 1) {
        after[now].name = before[was].name;
      }
    }
  }
}

// It takes a copy, since inference also narrows the types.
std::optional<Error> FirstMisfit(Module module, const std::vector<FunctionId>& functions) {
  for (const FunctionId function : functions) {
    if (auto error = Infer(module, function).certain_error) return error;
  }
  return std::nullopt;
}

}  // namespace

std::vector<FunctionId> RewrittenModels::FunctionsOf(const Module& rewritten) const {
  std::vector<FunctionId> functions = functions_;
  llvm::append_range(functions, llvm::drop_begin(rewritten.functions(), module_.num_functions()));
  return functions;
}

Result<std::map<size_t, int>> RewrittenModels::Effective(const Selection& choice) {
  Selection done;
  std::map<size_t, int> steps;
  for (const size_t rewrite : choice) {
    done.insert(rewrite);
    if (!places_.contains(done)) SL_TRY(RunLast(done));
    if (places_[done] > 0) {
      steps[rewrite] = places_[done];
    } else {
      done.erase(rewrite);
    }
  }
  return steps;
}

Result<std::shared_ptr<const Module>> RewrittenModels::With(const Selection& effective) {
  if (effective.empty()) return std::shared_ptr<const Module>(std::shared_ptr<void>(), &module_);
  const auto found =
      llvm::find_if(recent_, [&](const auto& kept) { return kept.first == effective; });
  if (found == recent_.end()) return RunLast(effective);
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front().second;
}

Result<std::shared_ptr<const Module>> RewrittenModels::RunLast(const Selection& choice) {
  const size_t last = *choice.rbegin();
  SL_ASSIGN(auto before, With({choice.begin(), std::prev(choice.end())}));
  PlanState state(*before, target_, options_, FunctionsOf(*before));
  // Running a rewrite starts with a copy of the model.
  const auto has_root = [&](FunctionId function) {
    return rules::HasRootFor(target_.rules(), library_[last].name, *before, function);
  };
  if (library_[last].pass.empty() && llvm::none_of(state.functions(), has_root)) {
    places_[choice] = 0;
    return before;
  }
  int places = 0;
  PassManager passes(state, [&](const PassReport& report) {
    places = report.matches;  // the rewrite's own report is the last
    return Status();
  });
  SL_TRY(passes.Run("rewrite=" + library_[last].name));
  // Sizes that a pass fixes may show that the model does not run at them.
  if (places > 0 && !library_[last].pass.empty()) {
    const std::optional<Error> misfit = FirstMisfit(state.module(), FunctionsOf(state.module()));
    if (misfit && !FirstMisfit(*before, FunctionsOf(*before))) {
      state.notes.push_back("the result would not load, because of " + misfit->message);
      places = 0;
    }
  }
  places_[choice] = places;
  if (places == 0) {
    if (!state.notes.empty()) declined_.try_emplace(last, state.notes.back());
    return before;
  }
  KeepOutputNames(*before, state.MutableModule());
  recent_.emplace_front(choice, std::make_shared<const Module>(std::move(state.MutableModule())));
  const size_t room = kMostValuesKept / (recent_.front().second->num_values() + 1);
  recent_.resize(std::min(recent_.size(), std::max<size_t>(room, 2)));
  return recent_.front().second;
}

}  // namespace seamline
