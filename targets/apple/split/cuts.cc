#include "targets/apple/split/cuts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "ir/dependencies.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr size_t kNever = std::numeric_limits<size_t>::max();

// The positions of the ops that make the named tensors, for each cut; the earliest cut first.
Result<std::vector<std::vector<uint32_t>>> FindCuts(
    const Module& module, const Block& body, const std::vector<std::vector<std::string>>& cuts) {
  llvm::StringMap<uint32_t> positions;
  std::vector<std::string> names;
  for (uint32_t position = 0; position < body.ops.size(); ++position) {
    for (const ValueId result : module[body.ops[position]].results) {
      if (IsWeight(module, result)) continue;
      positions[module[result].name] = position;
      names.push_back(module[result].name);
    }
  }
  std::vector<std::vector<uint32_t>> found;
  for (const std::vector<std::string>& cut : cuts) {
    if (cut.empty()) return Fail("--at needs the name of a tensor");
    found.emplace_back();
    for (const std::string& name : cut) {
      if (positions.count(name) == 0) {
        return Fail("--at {}: no op outside a nested block makes a tensor of that name{}", name,
                    DidYouMean(name, names));
      }
      found.back().push_back(positions[name]);
    }
  }
  std::ranges::stable_sort(found, {}, [](const auto& cut) { return std::ranges::max(cut); });
  return found;
}

// The groups in which a value is made, or else first read, and last read.
struct Span {
  size_t first = kNever;
  size_t last = 0;
  bool is_returned = false;
};

class Joiner {
 public:
  Joiner(const Module& module, FunctionId function, const Groups& groups)
      : module_(module), groups_(groups), spans_(module.num_values()), vetoes_(groups.size()) {
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const OpId op : groups[group]) {
        for (const ValueId value : ValuesRead(module, op)) Touch(value, group);
        for (const ValueId value : module[op].results) Touch(value, group);
      }
    }
    for (const ValueId value : module[module[function].body].results) {
      spans_[value].is_returned = true;
    }
    const Attribute* optional = module[function].attributes.Find("optional_inputs");
    if (const auto* names = std::get_if<std::vector<std::string>>(optional)) optional_ = *names;
    VetoCuts(module[function].attributes.String("opset").value_or(""));
  }

  Groups Run(std::vector<std::string>& refusals) const {
    Groups joined;
    Ends ends;
    for (size_t group = 0; group < groups_.size(); ++group) {
      if (group == 0 || MayCutBefore(group, ends, refusals)) {
        joined.emplace_back();
        ends = {.start = group};
      }
      llvm::append_range(joined.back(), groups_[group]);
      for (const OpId op : groups_[group]) Extend(ends, op);
    }
    if (joined.size() > 1 && (!ends.has_input || ends.needed_until != kNever)) {
      refusals.push_back(Refusal(joined.back().front(), kNoPorts));
      llvm::append_range(joined.end()[-2], joined.back());
      joined.pop_back();
    }
    return joined;
  }

 private:
  static constexpr std::string_view kNoPorts = "a piece would have no required input or no output";

  // What is known of the piece that is being gathered.
  struct Ends {
    size_t start = 0;
    bool has_input = false;
    size_t needed_until = 0;  // the last group that reads a result, or kNever if one is returned
  };

  void Touch(ValueId value, size_t group) {
    spans_[value].first = std::min(spans_[value].first, group);
    spans_[value].last = group;
  }

  // The model's own inputs cross no cut, since the app can give them to each piece. A state cannot
  // be shared in that way.
  void VetoCuts(std::string_view opset) {
    std::vector<ValueId> furthest(groups_.size());
    for (size_t i = 0; i < module_.num_values(); ++i) {
      const ValueId id(i);
      const Value& value = module_[id];
      const Span& span = spans_[id];
      if (span.first >= span.last || IsWeight(module_, id)) continue;
      if (value.producer.valid() ? CarrierType(value.type, opset).has_value()
                                 : value.type.kind != TypeKind::kState) {
        continue;
      }
      ValueId& best = furthest[span.first];
      if (!best.valid() || spans_[best].last < span.last) best = id;
    }
    ValueId open;
    for (size_t group = 0; group < groups_.size(); ++group) {
      if (open.valid() && spans_[open].last >= group) vetoes_[group] = open;
      const ValueId next = furthest[group];
      if (next.valid() && (!open.valid() || spans_[open].last < spans_[next].last)) open = next;
    }
  }

  void Extend(Ends& ends, OpId op) const {
    for (const ValueId id : ValuesRead(module_, op)) {
      const Value& value = module_[id];
      if (IsWeight(module_, id) || value.type.kind == TypeKind::kState) continue;
      // Core ML refuses a model whose inputs are all optional.
      ends.has_input |= value.producer.valid() ? spans_[id].first < ends.start
                                               : !llvm::is_contained(optional_, value.name);
    }
    for (const ValueId result : module_[op].results) {
      const Span& span = spans_[result];
      ends.needed_until = std::max(ends.needed_until, span.is_returned ? kNever : span.last);
    }
  }

  bool MayCutBefore(size_t group, const Ends& ends, std::vector<std::string>& refusals) const {
    const OpId next = groups_[group].front();
    if (const ValueId value = vetoes_[group]; value.valid()) {
      refusals.push_back(
          Refusal(next, fmt::format("'{}' is {}, which cannot pass between models",
                                    module_[value].name, module_[value].type.ToString())));
      return false;
    }
    if (ends.has_input && ends.needed_until >= group) return true;
    refusals.push_back(Refusal(next, kNoPorts));
    return false;
  }

  std::string Refusal(OpId next, std::string_view reason) const {
    return fmt::format("cannot cut before {}: {}", module_.Describe(next), reason);
  }

  const Module& module_;
  const Groups& groups_;
  IdMap<ValueId, Span> spans_;
  std::vector<std::string> optional_;
  std::vector<ValueId> vetoes_;  // by group, a value that rules out a cut before it
};

}  // namespace

std::optional<Type> CarrierType(const Type& type, std::string_view opset) {
  if (type.kind != TypeKind::kTensor || type.elements().value_or(0) == 0) return std::nullopt;
  Type carrier = type;
  if (type.rank() == 0) carrier.dims = {1};
  switch (type.dtype) {
    case DType::kFp16:
      if (opset == "ios15") carrier.dtype = DType::kFp32;
      return carrier;
    case DType::kFp32:
    case DType::kInt32:
      return carrier;
    case DType::kBool:
      carrier.dtype = DType::kInt32;
      return carrier;
    case DType::kInt8:
    case DType::kUint8:
    case DType::kInt16:
    case DType::kUint16:
      // Older opsets cannot cast these.
      if (opset == "ios15" || opset == "ios16") return std::nullopt;
      carrier.dtype = DType::kInt32;
      return carrier;
    default:
      return std::nullopt;
  }
}

Result<Groups> GroupsEndingAt(const Module& module, FunctionId function,
                              const std::vector<std::vector<std::string>>& cuts) {
  const Block& body = module[module[function].body];
  SL_ASSIGN(const auto found, FindCuts(module, body, cuts));
  std::vector<size_t> group_of(body.ops.size(), found.size());
  for (size_t cut = 0; cut < found.size(); ++cut) {
    for (const uint32_t position : found[cut])
      group_of[position] = std::min(group_of[position], cut);
  }
  const Dependencies dependencies(module, module[function].body);
  for (auto position = static_cast<uint32_t>(body.ops.size()); position-- > 0;) {
    for (const Dependencies::Edge& edge : dependencies.after(position)) {
      group_of[position] = std::min(group_of[position], group_of[edge.node]);
    }
  }

  Groups groups(found.size() + 1);
  for (size_t position = 0; position < body.ops.size(); ++position) {
    if (OpView(module, body.ops[position]).kind() == OpKind::kWeight) continue;
    groups[group_of[position]].push_back(body.ops[position]);
  }
  for (size_t group = 0; group < groups.size(); ++group) {
    if (!groups[group].empty()) continue;
    const OpId last = body.ops[std::ranges::max(found[std::min(group, found.size() - 1)])];
    return Fail("the cut at {} leaves a piece with no ops", module.Describe(last));
  }
  return groups;
}

Groups JoinInseparable(const Module& module, FunctionId function, const Groups& groups,
                       std::vector<std::string>& refusals) {
  return Joiner(module, function, groups).Run(refusals);
}

}  // namespace seamline
