#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <string>
#include <utility>

#include "ir/dependencies.h"
#include "ir/verifier.h"
#include "passes/transforms/transforms.h"

namespace seamline {
namespace {

// The ops keep their ids and move to the new function, where they get fresh results. The old
// results become the call's, so no op outside a region has to change.
class Outliner {
 public:
  explicit Outliner(PlanState& state)
      : state_(state), source_(state.module()), uses_(state.graph().uses), module_(source_) {}

  Result<Module> OutlineAll() {
    for (const FunctionId id : source_.functions()) taken_.insert(source_[id].name.str());
    IdMap<OpId, const CompositeMatch*> composite_of(source_.num_ops());
    for (const CompositeMatch& composite : state_.composites) {
      for (const OpId op : composite.ops) composite_of[op] = &composite;
    }
    std::vector<std::vector<OpId>> members(state_.regions.size());
    for (const Run& run : state_.segments) {
      for (const OpId op : run.ops) {
        if (source_[op].blocks.empty()) members[state_.region_of[op]].push_back(op);
      }
    }
    for (size_t region = 0; region < members.size(); ++region) {
      if (members[region].empty()) continue;
      const OpId call = Outline(region, members[region], composite_of[members[region].front()]);
      call_of_[static_cast<uint32_t>(region)] = call;
    }
    for (const FunctionId function : state_.functions()) {
      for (const BlockId block : source_.BlocksUnder(source_[function].body))
        SL_TRY(Rebuild(block));
    }
    SL_TRY(Verify(module_));
    return std::move(module_);
  }

 private:
  using Renaming = llvm::DenseMap<uint32_t, ValueId>;

  ValueId Duplicate(ValueId original, ValueId fresh) {
    module_[fresh].quantization = source_[original].quantization;
    return fresh;
  }

  // What stands for `value` inside the function: a constant, a copy of a weight op, or an argument.
  ValueId Import(ValueId value, BlockId body, Op& call, Renaming& renaming) {
    const Value& outer = source_[value];
    if (outer.is_constant()) return value;
    if (const auto found = renaming.find(value.index); found != renaming.end())
      return found->second;
    if (!outer.producer.valid() || !IsPlainWeight(outer.producer)) {
      call.operands.push_back({Symbol("inputs"), value});
      return renaming[value.index] =
                 Duplicate(value, module_.AddArgument(body, outer.name, outer.type));
    }
    Op copy = source_[outer.producer];
    copy.results.clear();
    const OpId id = module_.AppendOp(body, std::move(copy));
    for (const ValueId result : source_[outer.producer].results) {
      renaming[result.index] = module_.AddResult(id, source_[result].name, source_[result].type);
    }
    return renaming[value.index];
  }

  // A weight op that reads only constants.
  bool IsPlainWeight(OpId op) const {
    return OpView(source_, op).kind() == OpKind::kWeight &&
           llvm::all_of(source_[op].operands, [&](const Operand& operand) {
             return source_[operand.value].is_constant();
           });
  }

  OpId Outline(size_t region, const std::vector<OpId>& ops, const CompositeMatch* composite) {
    const Run& run = state_.segments[state_.regions[region].segment];
    const std::string device(DeviceName(state_.regions[region].device));
    std::string name = fmt::format("{}_{}_{}", source_[run.function].name.str(), device, region);
    while (taken_.contains(name)) name += '_';
    Function& function = module_[module_.AddFunction(name)];
    function.attributes.Set("device", device);
    if (composite != nullptr && !state_.merged)
      function.attributes.Set("composite", composite->name);

    Op call{.type = Symbol("core.call"), .block = run.block};
    call.attributes.Set("callee", name);
    Renaming renaming;
    const auto is_outside = [&](OpId user) {
      return std::cmp_not_equal(state_.region_of[user], region) || !source_[user].blocks.empty();
    };
    for (const OpId id : ops) {
      Op& op = module_[id];
      for (Operand& operand : op.operands)
        operand.value = Import(operand.value, function.body, call, renaming);
      op.block = function.body;
      op.results.clear();
      module_[function.body].ops.push_back(id);
      for (const ValueId old : source_[id].results) {
        const ValueId fresh =
            Duplicate(old, module_.AddResult(id, source_[old].name, source_[old].type));
        renaming[old.index] = fresh;
        if (!uses_.is_returned(old) && llvm::none_of(uses_.users(old), is_outside)) continue;
        module_[function.body].results.push_back(fresh);
        call.results.push_back(old);
      }
    }
    const OpId id = module_.CreateOp(std::move(call));
    for (const ValueId result : module_[id].results) module_[result].producer = id;
    return id;
  }

  // Calls in the order of execution, with the ops that stay sorted in among them.
  Status Rebuild(BlockId block) {
    std::vector<OpId> ops = source_[block].ops;
    std::ranges::stable_sort(ops, {}, [&](OpId op) { return state_.region_of[op]; });
    std::vector<OpId>& order = module_[block].ops;
    order.clear();
    for (const OpId op : ops) {
      if (module_[op].block == block) {
        order.push_back(op);
      } else if (OpId& call = call_of_[static_cast<uint32_t>(state_.region_of[op])]; call.valid()) {
        order.push_back(std::exchange(call, OpId()));
      }
    }
    std::erase_if(order, [&](OpId op) { return IsCopiedWeight(op); });
    if (!SortBlock(module_, block)) return Fail("the regions cannot be outlined without a cycle");
    return {};
  }

  // A weight op that only regions read, each of which now has its own copy.
  bool IsCopiedWeight(OpId op) const {
    if (op.index >= source_.num_ops() || !IsPlainWeight(op)) return false;
    return llvm::all_of(source_[op].results, [&](ValueId result) {
      return !uses_.is_returned(result) && llvm::all_of(uses_.users(result), [&](OpId user) {
        return module_[user].block != source_[user].block;
      });
    });
  }

  PlanState& state_;
  const Module& source_;
  const Uses& uses_;
  Module module_;
  llvm::StringSet<> taken_;  // a model that was outlined before has such names already
  llvm::DenseMap<uint32_t, OpId> call_of_;  // by region, until it is placed in its block
};

}  // namespace

Result<Module> OutlineRegions(PlanState& state) { return Outliner(state).OutlineAll(); }

}  // namespace seamline
