#include "patterns/rewriter.h"

#include <llvm/ADT/DenseSet.h>

#include <algorithm>
#include <utility>

#include "ir/alike.h"
#include "ir/dependencies.h"
#include "ir/ops/op_info.h"
#include "ir/support/strings.h"

namespace seamline {
namespace rules {

Rewriter::Rewriter(Module& module)
    : module_(module),
      uses_(module),
      runner_(module, uses_),
      editor_(module),
      roles_(module.num_ops()) {
  runner_.evaluator().AllowDrafts(module);
}

bool Rewriter::Try(const Rule& rule, OpId root, NearestMiss* miss) {
  failed_by_signature_ = false;
  if (roles_[root] != Role::kFree) return false;
  bool matched = false;
  const auto accept = [&](Matcher& matcher) {
    matched = true;
    return Accept(rule, root, matcher);
  };
  const Outcome outcome = runner_.Run(rule, root, accept, miss);
  failed_by_signature_ = !matched && !runner_.evaluator().looked_around();
  return outcome == Outcome::kHolds;
}

bool Rewriter::Accept(const Rule& rule, OpId root, Matcher& matcher) {
  if (llvm::any_of(matcher.ops(), [&](OpId op) { return roles_[op] == Role::kReplaced; })) {
    return false;
  }
  const std::optional<Values> values =
      ReadResults(runner_.Evaluate(*rule.body.into), root, matcher);
  if (!values) return false;
  const std::optional<std::vector<OpId>> drafts = DraftsBehind(*values, root);
  if (!drafts) {
    return matcher.Reject(
        [] { return std::string("the replacement reads the op that it replaces"); });
  }
  Adopt(*drafts, *values, root);
  for (const OpId op : matcher.ops()) roles_[op] = Role::kMatched;
  roles_[root] = Role::kReplaced;
  return true;
}

std::optional<Rewriter::Values> Rewriter::ReadResults(Datum into, OpId root, Matcher& matcher) {
  Evaluator& evaluator = runner_.evaluator();
  const auto& old_values = module_[root].results;
  const Datum list = into.is_list() ? into : Datum::List(into);
  Values values;
  for (size_t i = 0; i < old_values.size(); ++i) {
    Datum value = i < list.size() ? list[i] : Datum::None();
    if (value.is_op()) value = evaluator.MemberOf(value, Member::kOut, {});
    if (value.is_none() && !uses_.is_used(old_values[i])) {
      values.emplace_back();
    } else if (!value.is_tensor()) {
      evaluator.Mismatch("a tensor after 'into'", value);
      matcher.Reject([&] {
        return fmt::format("'into' gives {} for '{}'", value.noun(), module_[old_values[i]].name);
      });
      return std::nullopt;
    } else if (Fits(old_values[i], value.tensor(), matcher)) {
      values.push_back(value.tensor());
    } else {
      return std::nullopt;
    }
  }
  if (into.is_unknown()) return std::nullopt;
  return values;
}

// A lowering may change the element type, since dialects differ in those that they have.
bool Rewriter::Fits(ValueId old_value, ValueId new_value, Matcher& matcher) {
  const Value& before = module_[old_value];
  Value& after = module_[new_value];
  const bool is_new = runner_.evaluator().IsDraft(new_value) && !after.is_constant();
  Type type = after.type;
  if (is_new && module_[after.producer].type.dialect() != module_[before.producer].type.dialect()) {
    type.dtype = before.type.dtype != DType::kUnknown ? before.type.dtype : type.dtype;
  }
  const std::optional<Type> both = Refine(before.type, type);
  if (!both) {
    return matcher.Reject([&] {
      return fmt::format("'into' gives {}, but '{}' is {}", after.type.ToString(), before.name,
                         before.type.ToString());
    });
  }
  if (is_new) after.type = *both;
  return true;
}

std::optional<std::vector<OpId>> Rewriter::DraftsBehind(llvm::ArrayRef<ValueId> values, OpId root) {
  std::vector<OpId> drafts;
  llvm::DenseSet<uint32_t> seen;
  llvm::SmallVector<ValueId> stack(values.begin(), values.end());
  while (!stack.empty()) {
    const ValueId value = stack.pop_back_val();
    const OpId op = value.valid() ? module_[value].producer : OpId();
    if (!op.valid()) continue;
    if (!runner_.evaluator().IsDraft(value)) {
      // Through `.users`, a rule can reach ops that come after its root.
      const bool later =
          module_[op].block == module_[root].block && uses_.position(op) >= uses_.position(root);
      if (later) return std::nullopt;
    } else if (seen.insert(op.index).second) {
      drafts.push_back(op);
      for (const Operand& operand : module_[op].operands) stack.push_back(operand.value);
    }
  }
  std::ranges::sort(drafts);
  return drafts;
}

void Rewriter::Adopt(llvm::ArrayRef<OpId> drafts, llvm::ArrayRef<ValueId> values, OpId root) {
  const auto& old_values = module_[root].results;
  llvm::DenseMap<uint32_t, ValueId> adopted;
  const auto adopt = [&](ValueId value) {
    if (!runner_.evaluator().IsDraft(value)) return value;
    ValueId& real = adopted[value.index];
    if (!real.valid()) {
      real = editor_.AddConstant(module_[old_values[0]].name, *module_[value].constant);
      module_[value].constant = module_[real].constant;  // so that there is one copy
    }
    return real;
  };
  for (const OpId draft : drafts) {
    Op op = module_[draft];
    for (Operand& operand : op.operands) operand.value = adopt(operand.value);
    Types types;
    for (const ValueId result : op.results) types.push_back(module_[result].type);
    op.results.clear();
    const OpId real = editor_.InsertBefore(root, std::move(op), types);
    for (const auto& [from, to] : llvm::zip(module_[draft].results, module_[real].results)) {
      adopted[from.index] = to;
    }
  }
  OpId heir;
  for (const auto& [old_value, value] : llvm::zip(old_values, values)) {
    if (!value.valid()) continue;
    const ValueId real = adopt(value);
    if (real != value) module_[real].quantization = module_[old_value].quantization;
    if (real != value && !heir.valid()) heir = module_[real].producer;
    editor_.Replace(old_value, real);
  }
  editor_.Erase(root);
  replacements_.push_back({root, heir});
}

Status Rewriter::Commit() {
  SL_TRY(editor_.Commit());
  return replacements_.empty() ? Status() : RemoveUnread();
}

// The work of an op that goes is now done by the replacement that made it needless.
Status Rewriter::RemoveUnread() {
  const Uses uses(module_);
  IdMap<ValueId, uint32_t> lost_users(module_.num_values());
  const auto unread = [&](ValueId value) {
    return !uses.is_returned(value) && uses.users(value).size() == lost_users[value];
  };
  std::vector<Replacement> stack = std::move(replacements_);
  while (!stack.empty()) {
    const auto [gone, heir] = stack.back();
    stack.pop_back();
    for (const Operand& operand : module_[gone].operands) {
      const OpId op = module_[editor_.Resolve(operand.value)].producer;
      if (!op.valid() || !module_[op].block.valid() || editor_.IsErased(op) ||
          !llvm::all_of(module_[op].results, unread) || WritesState(module_, op)) {
        continue;
      }
      editor_.Erase(op);
      if (heir.valid() && !editor_.IsErased(heir)) editor_.Inherit(heir, op);
      llvm::SmallDenseSet<uint32_t, 8> read;
      for (const Operand& input : module_[op].operands) {
        if (read.insert(input.value.index).second) ++lost_users[input.value];
      }
      stack.push_back({op, heir});
    }
  }
  return editor_.Commit();
}

namespace {

constexpr int kMaxSweeps = 100;

Attribute ParseParameter(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (const std::optional<int64_t> integer = ParseInt(text)) return *integer;
  if (const std::optional<double> real = ParseDouble(text)) return *real;
  return text;
}

// Against all rewrites, since one set of values serves a whole pipeline.
Result<std::vector<const Rule*>> Choose(const Library& library, const RewriteOptions& options) {
  std::vector<const Rule*> rules = RulesOfKind(library, RuleKind::kRewrite, RuleKind::kRewrite);
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const Rule* rule : rules) names.push_back(rule->info.name);
  for (const std::string& name : options.names) {
    if (!llvm::is_contained(names, name))
      return Fail("unknown rewrite '{}'{}", name, DidYouMean(name, names));
  }
  std::erase_if(
      rules, [&](const Rule* rule) { return !llvm::is_contained(options.names, rule->info.name); });
  return rules;
}

}  // namespace

bool HasRootFor(const RuleSet& rules, const std::string& rewrite, const Module& module,
                FunctionId function) {
  const Result<const RuleSet::Impl*> library = rules.Complete();
  if (!library.ok()) return true;  // so that running it reports the error
  std::vector<const Rule*> parts = RulesOfKind(**library, RuleKind::kRewrite, RuleKind::kRewrite);
  std::erase_if(parts, [&](const Rule* rule) { return rule->info.name != rewrite; });
  RuleIndex index(std::move(parts));
  return llvm::any_of(module.Walk(module[function].body),
                      [&](OpId op) { return !index.For(module[op].type).empty(); });
}

}  // namespace rules

Result<std::map<std::string, int>> ApplyRewrites(const RuleSet& rules,
                                                 const RewriteOptions& options, Module& module,
                                                 llvm::ArrayRef<FunctionId> functions) {
  SL_ASSIGN(const RuleSet::Impl* library, rules.Complete());
  SL_ASSIGN(auto chosen, rules::Choose(*library, options));
  rules::RuleIndex index(std::move(chosen));
  std::map<std::string, int> counts;
  // Far more than any unrolling needs, and far less than doubling for a hundred sweeps.
  const size_t most_ops = 64 * module.num_ops() + 500'000;
  for (int sweep = 0;; ++sweep) {
    std::vector<OpId> ops;
    for (const FunctionId function : functions)
      llvm::append_range(ops, module.Walk(module[function].body));
    if (options.only) std::erase_if(ops, std::not_fn(options.only));
    const auto candidates = index.Candidates(module, ops);
    if (llvm::all_of(candidates, [](const auto& roots) { return roots.empty(); })) return counts;
    rules::Rewriter rewriter(module);
    const AlikeOps alike(module);
    for (const auto& [name, text] : options.params)
      rewriter.runner().SetParameter(name, rules::ParseParameter(text));
    const rules::Rule* last = nullptr;
    for (size_t i = 0; i < candidates.size(); ++i) {
      AlikeMemo<bool> fails(alike);
      for (const OpId root : candidates[i]) {
        if (module.num_ops() > most_ops || fails[root].has_value()) continue;
        if (!rewriter.Try(*index.rules()[i], root)) {
          if (rewriter.failed_by_signature()) fails[root] = true;
          continue;
        }
        last = index.rules()[i];
        ++counts[last->info.name];
      }
    }
    SL_TRY(rewriter.runner().status());
    SL_TRY(rewriter.Commit());
    if (last == nullptr) return counts;
    if (sweep == rules::kMaxSweeps || module.num_ops() > most_ops) {
      return Fail("{}: rewrite '{}' does not come to an end; it may match its own result",
                  last->info.location, last->info.name);
    }
  }
}

}  // namespace seamline
