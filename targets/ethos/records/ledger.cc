#include "targets/ethos/records/ledger.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "targets/ethos/flow.h"

namespace seamline::ethos {
namespace {

// One spelling for the builtin's name and Vela's.
std::string TypeKey(std::string_view type) {
  static const std::map<std::string, std::string> kAliases = {
      {"avgpool", "averagepool2d"},
      {"maxpool", "maxpool2d"},
      {"concat", "concatenation"},
      {"l2norm", "l2normalization"},
      {"sigmoid", "logistic"},
      {"lrn", "localresponsenormalization"},
      {"gatherv2", "gather"},
      {"transposeconv2d", "transposeconv"},
      {"reducesum", "sum"},
      {"fakequantwithminmaxargs", "fakequant"},
      {"reduceproduct", "reduceprod"},
      {"variable", "varhandle"},
      {"variableread", "readvariable"},
      {"variablewrite", "assignvariable"}};
  std::string key = Lowercase(type);
  std::erase(key, '_');
  const auto alias = kAliases.find(key);
  return alias != kAliases.end() ? alias->second : key;
}

}  // namespace

bool MayBeMergedAway(const OpView& op) {
  using enum OpKind;
  return llvm::is_contained(std::array{kReshape, kConcat, kPad, kActivation, kTranspose},
                            op.kind());
}

Error AnotherModel(std::string_view type, std::string_view name) {
  return Fail("this is Vela's output for another model: the model has no {} {}", Printable(type),
              Quote(name));
}

Result<Ledger> Ledger::Open(const RecordSource& source) {
  if (source.model == nullptr || source.model->format != "tflite") {
    return Fail("Vela's output can be read only with the TFLite model that it was made from");
  }
  return Ledger(*source.model);
}

Ledger::Ledger(const Module& module) : module_(&module), entries_(module.num_ops()) {
  for (const FunctionId function : module.functions()) {
    const std::vector<OpId>& ops = module[module[function].body].ops;
    for (size_t index = 0; index < ops.size(); ++index) {
      const Op& op = module[ops[index]];
      by_type_[TypeKey(op.type.base())].push_back(ops[index]);
      for (const ValueId result : op.results) by_result_[module[result].name].push_back(ops[index]);
      if (op.results.empty()) {
        by_result_[fmt::format("placeholder-for-{}-OFM", index)].push_back(ops[index]);
      }
    }
  }
  by_result_.erase("");
}

bool Ledger::HasType(OpId op, std::string_view type) const {
  return TypeKey(module()[op].type.base()) == TypeKey(type);
}

const std::vector<OpId>& Ledger::OfType(std::string_view type) const {
  static const std::vector<OpId> kNone;
  const auto found = by_type_.find(TypeKey(type));
  return found != by_type_.end() ? found->second : kNone;
}

// The nearest op of `type` whose result takes the name of `op`'s when the ops between are merged
// away.
OpId Ledger::Behind(OpId op, std::string_view type) const {
  constexpr size_t kMostVisits = 64;
  std::vector<OpId> queue = {op};
  OpId found;
  for (size_t i = 0; i < std::min(queue.size(), kMostVisits); ++i) {
    if (HasType(queue[i], type)) {
      if (!entries_[queue[i]].device) return queue[i];
      if (!found.valid()) found = queue[i];
      continue;
    }
    const OpView view(module(), queue[i]);
    if (!MayBeMergedAway(view)) continue;
    for (const Operand& operand : llvm::reverse(view.op().operands)) {
      if (const OpId producer = module()[operand.value].producer; producer.valid()) {
        queue.push_back(producer);
      }
    }
  }
  return found;
}

OpId Ledger::Find(std::string_view type, std::string_view name) const {
  llvm::StringRef stem(name.data(), name.size());
  auto named = by_result_.find(name);
  while (named == by_result_.end() && (stem.consume_back("_act") || stem.consume_back("_copy"))) {
    named = by_result_.find(std::string_view(stem.data(), stem.size()));
  }
  if (named == by_result_.end()) return {};
  OpId best;
  for (const OpId op : named->second) {
    // Vela has no name for some types, and speaks of a fused activation as an op of its own.
    const bool fused = OpView(module(), op).String("activation") == type;
    const OpId match = type == "None" || fused ? op : Behind(op, type);
    if (match.valid() && !entries_[match].device) return match;
    if (!best.valid()) best = match;
  }
  return best;
}

Record Ledger::Finish(std::optional<Device> rest) const {
  IdMap<OpId, bool> on_npu(module().num_ops());
  double total = 0;
  for (size_t i = 0; i < on_npu.size(); ++i) {
    const Entry& entry = entries_[OpId(i)];
    on_npu[OpId(i)] = (entry.device ? entry.device : rest) == Device::kNpu;
    total += entry.cycles.value_or(0);
  }
  const IdMap<OpId, Fate> fates = FindFates(module(), on_npu);
  Record record;
  for (const FunctionId function : module().functions()) {
    for (const OpId op : module()[module()[function].body].ops) {
      const Entry& entry = entries_[op];
      if (entry.unknown || (!entry.device && !rest) || module()[op].origins.empty()) {
        record.coverage = Record::Coverage::kPartial;
        continue;
      }
      const Layer& layer = module()[module()[op].origins[0]];
      RecordedOp& recorded = record.ops.emplace_back(
          RecordedOp{.function = std::string(layer.function.str()),
                     .subgraph = static_cast<int32_t>(SubgraphNumber(module(), function)),
                     .index = layer.index,
                     .type = std::string(layer.type.base()),
                     .output = layer.output});
      if (fates[op] == Fate::kDropped) continue;
      recorded.device = IsPrecompiled({module(), op}) ? Device::kNpu
                        : entry.device                ? entry.device
                                                      : rest;
      if (!entry.message.empty() && recorded.device == Device::kCpu) {
        recorded.backends.push_back(
            {.name = "npu", .device = Device::kNpu, .message = entry.message});
      }
      if (entry.cycles && recorded.device == Device::kNpu) {
        if (total > 0) recorded.cost = *entry.cycles / total;
        recorded.figures = {
            {Symbol("cycles"), Symbol("cycles"), Figure::Unit::kCount, *entry.cycles},
            {Symbol("macs"), Symbol("MACs"), Figure::Unit::kCount, entry.macs}};
      }
    }
  }
  return record;
}

}  // namespace seamline::ethos
