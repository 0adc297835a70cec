#include "targets/apple/split/states.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/dependencies.h"
#include "ir/editor.h"
#include "ir/infer.h"
#include "ir/ops/op_view.h"
#include "ir/uses.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

// The constant that holds the first entry of a slice's bound: all of it, or the head of a concat.
ValueId HeadOfBound(const Module& module, ValueId bound) {
  if (bound.valid() && module[bound].producer.valid()) {
    const OpView concat(module, module[bound].producer);
    if (concat.type() != "mil.concat" || concat.Bool("interleave") != false) return {};
    bound = concat.Input("values");
  }
  const bool is_known = bound.valid() && module[bound].is_constant() &&
                        module[bound].constant->in_memory() && module[bound].type.elements() > 0 &&
                        IsInteger(module[bound].type.dtype);
  return is_known ? bound : ValueId();
}

// The rows that a slice or an update touches, if they are known.
std::optional<std::pair<int64_t, int64_t>> RowsOf(const OpView& op, int64_t rows) {
  const auto first = [&](const char* name, int64_t absent) {
    const std::optional<PartialInts> entries = op.Partial(name);
    return !op.Has(name) ? absent : entries && !entries->empty() ? entries->front() : std::nullopt;
  };
  const auto begin = first("begin_mask", 0) == 0 ? first("begin", 0) : 0;
  if (!begin || first("stride", 1) != 1 || !HeadOfBound(op.module(), op.Input("begin")).valid() ||
      !HeadOfBound(op.module(), op.Input("end")).valid()) {
    return std::nullopt;
  }
  const auto end = first("squeeze_mask", 0) != 0 ? *begin + 1
                   : first("end_mask", 0) != 0   ? rows
                                                 : first("end", 0);
  if (!end || *begin < 0 || *begin >= *end || *end > rows) return std::nullopt;
  return std::pair(*begin, *end);
}

// Takes `rows` from the first entry of a bound. A concat is copied, since others may read it.
void ShiftBound(Module& module, Editor& editor, OpId slice, ValueId& bound, int64_t rows,
                std::vector<OpId>& group) {
  const ValueId head = HeadOfBound(module, bound);
  std::vector<int64_t> entries = *module[head].constant->Ints();
  entries[0] = std::max<int64_t>(entries[0] - rows, 0);
  const ValueId shifted =
      editor.AddConstant(module[head].name, Tensor::FromInts(module[head].type, entries));
  if (head == bound) {
    bound = shifted;
    return;
  }
  Op concat = module[module[bound].producer];
  concat.results.clear();
  llvm::find_if(concat.operands, [](const Operand& item) { return item.name == "values"; })->value =
      shifted;
  const OpId copy = editor.InsertBefore(slice, std::move(concat), {module[bound].type});
  group.insert(llvm::find(group, slice), copy);
  bound = module[copy].results[0];
}

// The accesses of one group to one state.
struct StateShare {
  int64_t begin = INT64_MAX;
  int64_t end = 0;
  std::vector<StateAccess> accesses;
};

bool AreApart(const std::map<size_t, StateShare>& shares) {
  std::vector<std::pair<int64_t, int64_t>> spans;
  spans.reserve(shares.size());
  for (const auto& [group, share] : shares) spans.emplace_back(share.begin, share.end);
  std::ranges::sort(spans);
  return std::ranges::adjacent_find(spans, [](auto a, auto b) { return a.second > b.first; }) ==
         spans.end();
}

void GiveOwnState(Module& module, Editor& editor, BlockId body, const StateShare& share,
                  std::vector<OpId>& group) {
  const Value& whole = module[share.accesses.front().state];
  Type type = whole.type;
  type.dims[0] = share.end - share.begin;
  const ValueId state =
      module.AddArgument(body, fmt::format("{}_{}", whole.name, share.begin), type);
  for (const StateAccess& access : share.accesses) {
    for (const OpId op : {access.read, access.write}) {
      if (!op.valid()) continue;
      for (Operand& operand : module[op].operands) {
        if (operand.value == access.state) operand.value = state;
      }
    }
    const auto resize = [&](OpId op) {
      SharedType& result = module[module[op].results[0]].type;
      result = result.With(type.dims);
    };
    resize(access.read);
    if (access.write.valid()) resize(access.slice);
    for (Operand& operand : module[access.slice].operands) {
      if (share.begin == 0 || (operand.name != "begin" && operand.name != "end")) continue;
      ShiftBound(module, editor, access.slice, operand.value, share.begin, group);
    }
  }
}

}  // namespace

Status ReadStatesLate(Module& module, FunctionId function) {
  Editor editor(module);
  std::map<ValueId, OpId> fresh;  // the contents that no write has outdated, and their reads
  for (const OpId id : module[module[function].body].ops) {
    for (Operand& operand : module[id].operands) {
      const auto found = fresh.find(operand.value);
      if (found == fresh.end()) continue;
      Op read = module[found->second];
      read.results.clear();
      const Type type = module[operand.value].type;
      operand.value = module[editor.InsertBefore(id, std::move(read), {type})].results[0];
    }
    const OpView op(module, id);
    if (op.type() == "mil.read_state" && op.op().results.size() == 1)
      fresh[op.op().results[0]] = id;
    if (!WritesState(module, id)) continue;
    std::erase_if(fresh, [&](const auto& entry) {
      return op.type() != "mil.write_state" ||
             OpView(module, entry.second).Input("input") == op.Input("input");
    });
  }
  if (!editor.changed()) return {};
  SL_TRY(editor.Commit());
  SL_TRY(RemoveDeadCode(module, function, {}));
  return {};
}

std::vector<StateAccess> FindStateAccesses(Module& module, FunctionId function) {
  const Inference inference = Infer(module, function);
  const Uses uses(module);
  const BlockId body = module[function].body;
  const auto only_user = [&](OpId op) {
    const ValueId value = module[op].results[0];
    const auto users = uses.users(value);
    const bool is_alone = users.size() == 1 && !uses.is_returned(value);
    return is_alone && module[users[0]].block == body ? users[0] : OpId();
  };
  std::vector<StateAccess> accesses;
  IdMap<OpId, bool> explained(module.num_ops());
  for (const OpId id : module[body].ops) {
    for (const ValueId state : ValuesRead(module, id)) {
      const Type& type = module[state].type;
      if (type.kind != TypeKind::kState || explained[id]) continue;
      StateAccess& access = accesses.emplace_back(StateAccess{state, 0, INT64_MAX, id});
      if (module[id].type != "mil.read_state" || type.rank() < 1 || !only_user(id).valid())
        continue;
      const OpView slice(module, only_user(id), &inference.values);
      const auto rows = RowsOf(slice, type.dims[0]);
      if (!rows || slice.Input("x") != module[id].results[0]) continue;
      if (slice.type() == "mil.slice_update") {
        const OpId write = only_user(slice.id());
        if (!write.valid() || module[write].type != "mil.write_state" ||
            OpView(module, write).Input("input") != state) {
          continue;
        }
        access.write = write;
        explained[write] = true;
      } else if (slice.type() != "mil.slice_by_index") {
        continue;
      }
      access.slice = slice.id();
      std::tie(access.begin, access.end) = *rows;
    }
  }
  return accesses;
}

Status DivideStates(Module& module, FunctionId function, Groups& groups) {
  IdMap<OpId, size_t> group_of(module.num_ops());
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const OpId op : groups[group]) group_of[op] = group;
  }
  std::map<ValueId, std::map<size_t, StateShare>> states;
  for (const StateAccess& access : FindStateAccesses(module, function)) {
    // An access that a cut runs through counts on both sides, and so overlaps itself.
    for (const OpId op : {access.read, access.slice, access.write}) {
      if (!op.valid() || (op != access.read && group_of[op] == group_of[access.read])) continue;
      StateShare& share = states[access.state][group_of[op]];
      share.begin = std::min(share.begin, access.begin);
      share.end = std::max(share.end, access.end);
      share.accesses.push_back(access);
    }
  }
  Editor editor(module);
  const BlockId body = module[function].body;
  for (const auto& [state, shares] : states) {
    if (shares.size() < 2 || !AreApart(shares)) continue;
    for (const auto& [group, share] : shares)
      GiveOwnState(module, editor, body, share, groups[group]);
    std::erase(module[body].arguments, state);
  }
  return editor.Commit();
}

}  // namespace seamline
