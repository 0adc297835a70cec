#include "passes/transforms/canonicalise.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {

bool HasDialect(const Module& module, FunctionId function, std::string_view dialect) {
  return std::ranges::any_of(module.Walk(module[function].body),
                             [&](OpId op) { return module[op].type.dialect() == dialect; });
}

void AddNote(Module& module, std::string note) {
  if (!llvm::is_contained(module.notes, note)) module.notes.push_back(std::move(note));
}

Result<ValueId> FindInput(const Module& module, FunctionId function, std::string_view flag,
                          const std::string& name) {
  std::vector<std::string> names;
  for (const ValueId input : module[module[function].body].arguments) {
    if (module[input].name == name) return input;
    names.push_back(module[input].name);
  }
  const auto is_named = [&](ValueId input) { return module[input].name == name; };
  for (const FunctionId other : module.functions()) {
    if (module[other].attributes.Int("subgraph") &&
        llvm::any_of(module[module[other].body].arguments, is_named)) {
      return ValueId();
    }
  }
  constexpr size_t kMostListed = 8;
  const std::string hint = DidYouMean(name, names);
  if (!hint.empty() || names.empty() || names.size() > kMostListed) {
    return Fail("{}: there is no input '{}'{}", flag, name, hint);
  }
  return Fail("{}: there is no input '{}'; the model has {}", flag, name, Join(names, ", "));
}

bool MissingWeights::Check(const Tensor& tensor, OpId op) {
  if (tensor.in_memory()) return true;
  const Result<std::string_view> bytes = tensor.Bytes();
  if (bytes.ok()) return true;
  if (ops_.empty()) cause_ = bytes.error().message;
  if (ops_.empty() || ops_.back() != op) ops_.push_back(op);
  return false;
}

void MissingWeights::Note(Module& module, std::string_view pass) const {
  if (ops_.empty()) return;
  AddNote(module, fmt::format("{} needs weights, and left {} unchanged, from {} on: {}", pass,
                              Plural(static_cast<int64_t>(ops_.size()), "op"),
                              module.Describe(ops_.front()), cause_));
}

}  // namespace seamline
