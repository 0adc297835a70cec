#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <utility>

#include "passes/transforms/transforms.h"

namespace seamline {
namespace {

// Calls that each call twice double at every level, so inlining has a limit.
constexpr size_t kMaxInlinedOps = 4'000'000;

class Inliner {
 public:
  explicit Inliner(Module& module) : module_(module) {
    for (const FunctionId id : module.functions()) bodies_[module[id].name.id()] = module[id].body;
  }

  // Rebuilds the body from copies, with the callees' ops in place of the calls.
  Result<int> Run(FunctionId function) {
    const BlockId body = module_[function].body;
    const Block old = module_[body];
    Renaming renaming;
    for (const ValueId argument : old.arguments) renaming[argument.index] = argument;
    module_[body].ops.clear();
    active_.push_back(body);
    SL_ASSIGN(module_[body].results, CopyOps(old, body, renaming));
    for (const OpId op : old.ops) module_[op].block = {};
    return calls_;
  }

 private:
  using Renaming = llvm::DenseMap<uint32_t, ValueId>;

  ValueId Renamed(const Renaming& renaming, ValueId value) const {
    return module_[value].is_constant() ? value : renaming.lookup(value.index);
  }

  // Returns what `from`'s results became.
  Result<std::vector<ValueId>> CopyOps(const Block& from, BlockId to, Renaming& renaming) {
    if (++depth_ > kMaxBlockDepth)
      return Fail("calls and blocks nest deeper than {}", kMaxBlockDepth);
    for (const OpId op : from.ops) {
      if (++copied_ > kMaxInlinedOps)
        return Fail("inlining calls gives over {} ops", kMaxInlinedOps);
      const bool is_call = OpView(module_, op).kind() == OpKind::kCall;
      SL_TRY(is_call ? CopyCallee(op, to, renaming) : CopyOp(op, to, renaming));
    }
    --depth_;
    std::vector<ValueId> results;
    results.reserve(from.results.size());
    for (const ValueId result : from.results) results.push_back(Renamed(renaming, result));
    return results;
  }

  Status CopyCallee(OpId id, BlockId to, Renaming& renaming) {
    const Op& call = module_[id];
    const std::string name = call.attributes.String("callee").value_or("");
    const BlockId body = bodies_.lookup(Symbol(name).id());
    if (llvm::is_contained(active_, body)) return Fail("function '{}' calls itself", name);
    Renaming inner;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      inner[module_[body].arguments[i].index] = Renamed(renaming, call.operands[i].value);
    }
    active_.push_back(body);
    SL_ASSIGN(const std::vector<ValueId> results, CopyOps(module_[body], to, inner));
    active_.pop_back();
    for (size_t i = 0; i < results.size(); ++i) renaming[call.results[i].index] = results[i];
    ++calls_;
    return {};
  }

  Status CopyOp(OpId id, BlockId to, Renaming& renaming) {
    const Op& old = module_[id];
    Op op{.type = old.type,
          .operands = old.operands,
          .attributes = old.attributes,
          .origins = old.origins};
    for (Operand& operand : op.operands) operand.value = Renamed(renaming, operand.value);
    const OpId copy = module_.AppendOp(to, std::move(op));
    const auto rename = [&](ValueId value, ValueId fresh) {
      module_[fresh].quantization = module_[value].quantization;
      renaming[value.index] = fresh;
    };
    for (const BlockId nested : old.blocks) {
      const BlockId block = module_.AddBlock(copy);
      for (const ValueId value : module_[nested].arguments) {
        rename(value, module_.AddArgument(block, module_[value].name, module_[value].type));
      }
      SL_ASSIGN(module_[block].results, CopyOps(module_[nested], block, renaming));
    }
    for (const ValueId value : old.results) {
      rename(value, module_.AddResult(copy, module_[value].name, module_[value].type));
    }
    return {};
  }

  Module& module_;
  llvm::DenseMap<uint32_t, BlockId> bodies_;  // by function name
  std::vector<BlockId> active_;
  size_t copied_ = 0;
  int depth_ = -1;
  int calls_ = 0;
};

}  // namespace

bool HasCalls(const Module& module, FunctionId function) {
  return llvm::any_of(module.Walk(module[function].body),
                      [&](OpId op) { return OpView(module, op).kind() == OpKind::kCall; });
}

Result<int> InlineCalls(Module& module, FunctionId function, const PlanOptions& /*options*/) {
  if (!HasCalls(module, function)) return 0;
  return Inliner(module).Run(function);
}

}  // namespace seamline
