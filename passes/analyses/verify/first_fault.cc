#include "passes/analyses/verify/first_fault.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

using Values = std::vector<ValueId>;

// Ops that turn the smallest of their operands into the largest of their results.
bool Magnifies(Symbol type) {
  constexpr std::string_view kNames[] = {"rsqrt", "inverse", "reciprocal", "real_div",
                                         "div",   "pow",     "log",        "sqrt"};
  return llvm::is_contained(kNames, Lowercase(type.base()));
}

class Detective {
 public:
  Detective(const Module& module, FunctionId function, const Observations& values, double tolerance)
      : module_(module), values_(values), tolerance_(tolerance), position_(module.num_ops(), -1) {
    for (const OpId id : module.Walk(module[function].body)) {
      const OpView op(module, id);
      if (op.effect() == Effect::kWrite) written_[op.Input("input")].push_back(op.Input("data"));
      for (const BlockId block : op.op().blocks) {
        for (const ValueId argument : module[block].arguments) owner_[argument] = id;
      }
      if (llvm::none_of(op.op().results, [&](ValueId value) { return values[value].ran; }))
        continue;
      position_[id] = static_cast<int32_t>(traced_.size());
      traced_.push_back(id);
    }
  }

  std::vector<TracedOp> Trace() const {
    std::vector<TracedOp> trace;
    trace.reserve(traced_.size());
    for (const OpId id : traced_) {
      const Op& op = module_[id];
      TracedOp& row = trace.emplace_back(TracedOp{op.type, module_[op.results[0]].name});
      if (!op.origins.empty()) row.layer = op.origins[0];
      for (const ValueId source : Sources(op.results[0])) {
        if (Position(source) >= 0) row.feeders.push_back(Position(source));
      }
      for (const ValueId result : op.results) {
        if (values_[result].compared &&
            (!row.difference || Of(result).error() > row.difference->error())) {
          row.difference = Of(result);
        }
      }
    }
    return trace;
  }

  std::optional<NumericFault> FirstFault(llvm::ArrayRef<ValueId> failed, bool finds_onset) const {
    ValueId root = FirstHarmfulBreak(failed);
    if (!root.valid()) root = FirstDrift(failed, finds_onset);
    if (!root.valid()) return std::nullopt;
    const ValueId vanished = UnderflowBehind(root);
    return vanished.valid() ? Describe(vanished, FaultKind::kUnderflow)
                            : Describe(root, Kind(root));
  }

  std::vector<NumericFault> Breaks() const {
    std::vector<NumericFault> breaks;
    const auto is_broken = [&](ValueId value) { return Of(value).broken(); };
    for (const OpId id : traced_) {
      const auto* result = llvm::find_if(module_[id].results, is_broken);
      if (result != module_[id].results.end() && llvm::none_of(Sources(*result), is_broken)) {
        breaks.push_back(Describe(*result, Kind(*result)));
      }
    }
    return breaks;
  }

 private:
  const Difference& Of(ValueId value) const { return values_[value].difference; }

  // In the trace, of the op that makes it; or -1.
  int32_t Position(ValueId value) const {
    const OpId producer = module_[value].producer;
    return producer.valid() ? position_[producer] : -1;
  }

  // All that a value may be computed from in one step.
  Values Sources(ValueId value) const {
    if (const auto writes = written_.find(value); writes != written_.end()) return writes->second;
    const auto owner = owner_.find(value);
    const OpId id = owner != owner_.end() ? owner->second : module_[value].producer;
    Values sources;
    if (!id.valid()) return sources;
    for (const Operand& operand : module_[id].operands) sources.push_back(operand.value);
    if (owner != owner_.end() && OpView(module_, id).kind() == OpKind::kStage) return sources;
    for (const BlockId block : module_[id].blocks)
      llvm::append_range(sources, module_[block].results);
    return sources;
  }

  // `start`, and the values behind it that can be reached through those that `passes` accepts.
  template <typename Passes>
  Values Behind(llvm::ArrayRef<ValueId> start, Passes passes) const {
    IdMap<ValueId, bool> seen(module_.num_values());
    Values found(start.begin(), start.end());
    for (const ValueId value : start) seen[value] = true;
    for (size_t i = 0; i < found.size(); ++i) {
      for (const ValueId source : Sources(found[i])) {
        if (!source.valid() || seen[source] || !passes(source)) continue;
        seen[source] = true;
        found.push_back(source);
      }
    }
    return found;
  }

  // An op with blocks is blamed only if none in them is.
  template <typename Counts>
  ValueId Earliest(const Values& values, Counts counts) const {
    const auto rank = [&](ValueId value) {
      const Op& op = module_[module_[value].producer];
      return std::pair(!op.blocks.empty(), Position(value));
    };
    ValueId first;
    for (const ValueId value : values) {
      if (Position(value) < 0 || !values_[value].compared || !counts(value)) continue;
      if (!first.valid() || rank(value) < rank(first)) first = value;
    }
    return first;
  }

  bool IsOnlyMinusInfinity(ValueId value) const {
    return Of(value).nans == 0 && Of(value).overflowed == Of(value).overflowed_down;
  }

  // Whether `result` is finite, and yet spoilt by its operand that is not.
  bool IsHurtBy(ValueId result, ValueId operand) const {
    if (Position(result) < 0 || !values_[result].compared || Of(result).broken()) return false;
    const OpView op(module_, module_[result].producer);
    const bool takes_masks = op.kind() == OpKind::kSoftmax || op.kind() == OpKind::kAttention;
    if (takes_masks && IsOnlyMinusInfinity(operand)) return false;
    return Of(result).error() > tolerance_ || Magnifies(op.type());
  }

  ValueId FirstHarmfulBreak(llvm::ArrayRef<ValueId> failed) const {
    Values harmful;
    llvm::copy_if(failed, std::back_inserter(harmful), [&](ValueId v) { return Of(v).broken(); });
    for (const ValueId value : Behind(failed, [](ValueId) { return true; })) {
      for (const ValueId source : Sources(value)) {
        if (source.valid() && Of(source).broken() && IsHurtBy(value, source)) {
          harmful.push_back(source);
        }
      }
    }
    const Values chain =
        Behind(harmful, [&](ValueId v) { return Of(v).broken() || !values_[v].compared; });
    const auto is_broken = [&](ValueId value) { return Of(value).broken(); };
    // Where a mask's -inf meets a score's +inf, the score is the one to mend.
    const ValueId upward =
        Earliest(chain, [&](ValueId v) { return Of(v).overflowed > Of(v).overflowed_down; });
    if (!upward.valid()) return Earliest(chain, is_broken);
    return Earliest(chain, [&](ValueId v) { return is_broken(v) && !IsOnlyMinusInfinity(v); });
  }

  // The search stops at a tensor that clearly agrees, unless huge masked values hide its error.
  ValueId FirstDrift(llvm::ArrayRef<ValueId> failed, bool finds_onset) const {
    const auto error = [&](ValueId value) { return Of(value).finite_error(); };
    const auto differs = [&](ValueId value) { return error(value) > tolerance_ / 10; };
    const Values suspects = Behind(failed, [&](ValueId value) {
      return !values_[value].compared || differs(value) || Of(value).expected.low <= -1e4;
    });
    if (const ValueId onset = Earliest(suspects, differs); finds_onset && onset.valid()) {
      const auto is_far_less = [&](ValueId source) { return error(source) < error(onset) / 100; };
      if (llvm::all_of(Sources(onset), is_far_less) && !eval::IsHalf(values_[onset].dtype)) {
        return onset;
      }
    }
    const ValueId first = Earliest(suspects, [&](ValueId v) { return error(v) > tolerance_; });
    return first.valid() ? first : Earliest(Values(failed), [](ValueId) { return true; });
  }

  // Where the tiny numbers were lost that `root` then divides by, if that is what happened.
  ValueId UnderflowBehind(ValueId root) const {
    if (!Magnifies(module_[module_[root].producer].type)) return {};
    const auto lost = [&](ValueId value) {
      return values_[value].dtype == DType::kFp16 ? Of(value).share(Of(value).underflowed) : 0;
    };
    // A dividend's tiny elements do no harm.
    const OpView op(module_, module_[root].producer);
    const bool divides = Lowercase(op.type().base()).ends_with("div");
    ValueId start = op.Input(op.info()->params[divides ? 1 : 0].name.str());
    if (!start.valid()) return {};
    // A square root may come between a sum of squares and the division by it.
    if (Position(start) >= 0 && Lowercase(module_[module_[start].producer].type.base()) == "sqrt") {
      start = Sources(start).front();
    }
    if (lost(start) == 0) return {};
    const auto shares_it = [&](ValueId value) { return lost(value) >= lost(start) / 2; };
    return Earliest(Behind({start}, shares_it), shares_it);
  }

  FaultKind Kind(ValueId value) const {
    const Difference& d = Of(value);
    if (d.broken()) return d.overflowed > 0 ? FaultKind::kOverflow : FaultKind::kNan;
    const bool is_tiny =
        values_[value].dtype == DType::kFp16 && d.underflowed > 0 && d.magnitude < kSmallestHalf;
    return is_tiny ? FaultKind::kUnderflow : FaultKind::kDrift;
  }

  NumericFault Describe(ValueId value, FaultKind kind) const {
    NumericFault fault = {kind, Position(value), values_[value].dtype, Of(value)};
    for (const Operand& operand : module_[module_[value].producer].operands) {
      const Value& source = module_[operand.value];
      Observed seen = values_[operand.value];
      if (source.is_constant() && IsFloat(source.type.dtype) && source.constant->Bytes().ok()) {
        Observe(seen, eval::Array::Of(source.constant), {});
      }
      if (seen.ran && !seen.difference.actual.empty()) {
        fault.operands.push_back(
            {std::string(operand.name.str()), source.name, seen.difference.actual});
      }
    }
    return fault;
  }

  const Module& module_;
  const Observations& values_;
  double tolerance_;
  IdMap<OpId, int32_t> position_;
  std::vector<OpId> traced_;
  std::map<ValueId, Values> written_;  // to each state
  std::map<ValueId, OpId> owner_;      // of each nested block's argument
};

}  // namespace

Diagnosis Diagnose(const Module& module, FunctionId function, const Observations& values,
                   llvm::ArrayRef<ValueId> failed, double tolerance, bool finds_onset) {
  const Detective detective(module, function, values, tolerance);
  if (failed.empty()) return {detective.Trace(), std::nullopt, detective.Breaks()};
  return {detective.Trace(), detective.FirstFault(failed, finds_onset)};
}

}  // namespace seamline
