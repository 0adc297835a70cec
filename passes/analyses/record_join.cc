#include "passes/analyses/record_join.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "ir/delegates.h"
#include "ir/ops/op_info.h"
#include "ir/support/alignment.h"
#include "ir/support/strings.h"
#include "passes/plan/interface.h"

namespace seamline {
namespace {

// A record may name a few ops that the compiler added, and pass over more that it removed. Beyond
// these shares it is of another model. Names are better evidence than types, so need less cover.
constexpr double kLeastOfRecord = 0.95;
constexpr double kLeastOfModel = 0.8;
constexpr double kLeastOfModelByName = 0.5;

uint64_t TypeKey(std::string_view type) { return Symbol(PlainOpType(type)).id(); }

std::vector<LayerId> TopLevel(const Module& module, std::vector<LayerId> layers,
                              std::string_view root = {}) {
  std::erase_if(layers, [&](LayerId id) { return module[id].path != root; });
  return layers;
}

// The layer's path from `root` on; null if it does not lie there.
std::optional<std::string_view> PathUnder(const Layer& layer, std::string_view root) {
  const std::string_view path = layer.path.str();
  if (root.empty()) return path;
  if (path.substr(0, path.find('/')) != root) return std::nullopt;
  return path.substr(std::min(path.size(), root.size() + 1));
}

std::vector<uint64_t> TypeKeys(const Module& module, const std::vector<LayerId>& layers) {
  std::vector<uint64_t> keys;
  keys.reserve(layers.size());
  for (const LayerId id : layers) keys.push_back(TypeKey(module[id].type.str()));
  return keys;
}

std::string Describe(std::string_view type, std::string_view name) {
  if (name.empty()) return std::string(type);
  return fmt::format("{}{}'{}'", type, type.empty() ? "" : " ", name);
}

// Pairs the ops of a record with the layers of one function, or of its part at the path `root`.
class Joiner {
 public:
  Joiner(const Record& record, const Module& module, std::vector<int32_t> ops,
         std::vector<LayerId> layers, std::string root = {})
      : record_(record),
        module_(module),
        ops_(std::move(ops)),
        layers_(std::move(layers)),
        root_(std::move(root)) {
    for (const int32_t op : ops_) op_types_.push_back(TypeKey(record.ops[op].type));
    for (const FunctionId id : module.functions()) {
      const std::optional<int64_t> subgraph = module[id].attributes.Int("subgraph");
      if (subgraph) subgraphs_[module[id].name.str()] = *subgraph;
    }
  }

  Status Run(RecordJoin& join) const {
    const Match named = ByName();
    Match best = named;
    // Most tools walk only the top level of a function.
    const std::vector<LayerId> top = TopLevel(module_, layers_, root_);
    const auto consider = [&](Match match) {
      if (match.Count() > best.Count()) best = std::move(match);
    };
    if (best.Count() < ops_.size()) consider(ByIndex());
    if (best.Count() < ops_.size()) consider(BySequence(top));
    if (best.Count() < ops_.size() && top.size() < layers_.size()) consider(BySequence(layers_));
    // Names that settle nearly everything are surer than an alignment.
    if (best.method == JoinMethod::kAligned && Fits(named, top)) best = named;
    if (!Fits(best, top)) return Refusal(best, top);

    join.method = best.method;
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (best.layers[i].valid()) {
        join.ops[best.layers[i]] = ops_[i];
      } else {
        join.unmatched.push_back(ops_[i]);
      }
    }
    return {};
  }

 private:
  struct Match {
    size_t Count() const {
      return llvm::count_if(layers, [](LayerId id) { return id.valid(); });
    }

    JoinMethod method = JoinMethod::kName;
    std::vector<LayerId> layers;  // for each of ops_
  };

  Match NoMatch(JoinMethod method) const { return {method, std::vector<LayerId>(ops_.size())}; }
  const RecordedOp& Op(size_t i) const { return record_.ops[ops_[i]]; }

  // Only some op types are spelt alike in models and records.
  bool CanBe(size_t i, LayerId id) const {
    const Layer& layer = module_[id];
    const RecordedOp& op = Op(i);
    if (op.path && PathUnder(layer, root_) != *op.path) return false;
    if (op.subgraph && subgraphs_.lookup(layer.function.str()) != *op.subgraph) return false;
    return op.type.empty() || layer.type.dialect() != record_.dialect ||
           op_types_[i] == TypeKey(layer.type.str());
  }

  // Gives each op that lacks a layer the first free one with the same non-empty key.
  template <typename OpKey, typename LayerKey>
  void Pair(Match& match, OpKey op_key, LayerKey layer_key) const {
    IdMap<LayerId, bool> taken(module_.num_layers());
    for (const LayerId id : match.layers) {
      if (id.valid()) taken[id] = true;
    }
    llvm::StringMap<llvm::SmallVector<LayerId, 1>> free;
    for (const LayerId id : llvm::reverse(layers_)) {
      if (!taken[id]) free[layer_key(module_[id])].push_back(id);
    }
    free.erase("");
    for (size_t i = 0; i < ops_.size(); ++i) {
      const auto found = free.find(op_key(Op(i)));
      if (match.layers[i].valid() || found == free.end()) continue;
      auto& candidates = found->second;
      const auto fitting = std::find_if(candidates.rbegin(), candidates.rend(),
                                        [&](LayerId id) { return CanBe(i, id); });
      if (fitting == candidates.rend()) continue;
      match.layers[i] = *fitting;
      candidates.erase(std::next(fitting).base());
    }
  }

  // Tools call both an op's output and its own name "name", and one op's name may be another's
  // output. So the readings are tried in the order of how much each explains.
  Match ByName() const {
    struct Reading {
      std::string RecordedOp::* recorded;
      bool own_name;
      size_t count = 0;
    };
    const auto apply = [&](const Reading& reading, Match& match) {
      Pair(
          match, [&](const RecordedOp& op) -> std::string_view { return op.*reading.recorded; },
          [&](const Layer& layer) -> std::string_view {
            return reading.own_name && !layer.name.empty() ? layer.name : layer.output;
          });
    };
    std::array<Reading, 4> readings = {{{&RecordedOp::output, false},
                                        {&RecordedOp::name, true},
                                        {&RecordedOp::name, false},
                                        {&RecordedOp::output, true}}};
    for (Reading& reading : readings) {
      Match match = NoMatch(JoinMethod::kName);
      apply(reading, match);
      reading.count = match.Count();
      if (reading.count == ops_.size()) return match;
    }
    std::ranges::stable_sort(readings, std::greater(), &Reading::count);
    Match match = NoMatch(JoinMethod::kName);
    for (const Reading& reading : readings) apply(reading, match);
    // An op without results, such as write_state, has no name in either.
    Pair(
        match, [](const RecordedOp& op) { return op.output.empty() ? PlainOpType(op.type) : ""; },
        [](const Layer& op) { return op.output.empty() ? PlainOpType(op.type.str()) : ""; });
    return match;
  }

  Match ByIndex() const {
    Match match = NoMatch(JoinMethod::kPosition);
    Pair(
        match, [](const RecordedOp& op) { return op.index ? std::to_string(*op.index) : ""; },
        [](const Layer& layer) { return std::to_string(layer.index); });
    return match;
  }

  Match BySequence(const std::vector<LayerId>& layers) const {
    const std::vector<uint64_t> types = TypeKeys(module_, layers);
    const bool whole = record_.coverage == Record::Coverage::kWhole;
    Match match = NoMatch(JoinMethod::kPosition);
    // An excerpt is taken for the start of the program: elsewhere it could fit many places.
    const size_t equal = std::ranges::mismatch(op_types_, types).in1 - op_types_.begin();
    if (!whole || (equal == ops_.size() && equal == types.size())) {
      std::copy_n(layers.begin(), equal, match.layers.begin());
      return match;
    }
    match.method = JoinMethod::kAligned;
    for (const auto& [op, layer] : AlignSequences(op_types_, types).value_or(Alignment())) {
      match.layers[op] = layers[layer];
    }
    return match;
  }

  bool Fits(const Match& match, const std::vector<LayerId>& top) const {
    const auto count = static_cast<double>(match.Count());
    if (count < kLeastOfRecord * static_cast<double>(ops_.size())) return false;
    if (record_.coverage == Record::Coverage::kPartial) return true;
    const double least = match.method == JoinMethod::kName ? kLeastOfModelByName : kLeastOfModel;
    return count >= least * static_cast<double>((top.empty() ? layers_ : top).size());
  }

  Error Refusal(const Match& match, const std::vector<LayerId>& top) const {
    const auto describe = [&](size_t i) {
      const RecordedOp& op = Op(i);
      const std::string text = Describe(op.type, op.output.empty() ? op.name : op.output);
      return text.empty() ? fmt::format("op at index {}", op.index.value_or(0)) : text;
    };
    const std::vector<LayerId>& layers = top.empty() ? layers_ : top;
    if (record_.coverage == Record::Coverage::kPartial) {
      const size_t lost = std::ranges::find(match.layers, LayerId()) - match.layers.begin();
      return Fail("is a record of another model: this one has no {} (op {} of the record)",
                  describe(lost), lost + 1);
    }
    size_t at = 0;
    while (at < ops_.size() && at < layers.size() &&
           (match.layers[at] == layers[at] ||
            op_types_[at] == TypeKey(module_[layers[at]].type.str()))) {
      ++at;
    }
    const Layer* layer = at < layers.size() ? &module_[layers[at]] : nullptr;
    return Fail(
        "is a record of another model: op {} is {} in the record and {} in the model (they "
        "have {} and {})",
        at + 1, at < ops_.size() ? describe(at) : "missing",
        layer != nullptr ? Describe(layer->type.base(), layer->output) : "missing",
        FormatCount(std::ssize(ops_)), Plural(std::ssize(layers), "op"));
  }

  const Record& record_;
  const Module& module_;
  std::vector<int32_t> ops_;  // in Record::ops
  std::vector<LayerId> layers_;
  std::string root_;
  std::vector<uint64_t> op_types_;
  llvm::StringMap<int64_t> subgraphs_;
};

bool IsMultifunction(const Module& module) { return EntryPointsOf(module).size() > 1; }

// Where `function` lies in a record that walks every function in turn without saying so. Null if
// the record is not of that kind.
std::optional<std::pair<size_t, size_t>> SpanOfFunction(const Record& record, const Module& module,
                                                        std::string_view function) {
  std::vector<uint64_t> types;
  types.reserve(record.ops.size());
  for (const RecordedOp& op : record.ops) types.push_back(TypeKey(op.type));
  std::vector<std::pair<Symbol, std::vector<uint64_t>>> waiting;
  for (const FunctionId id : module.functions()) {
    const Symbol name = module[id].name;
    waiting.emplace_back(
        name, TypeKeys(module, TopLevel(module, RecordableLayers(record, module, name.str()))));
  }
  // One function may start as another does, so the longer is tried first.
  std::ranges::stable_sort(waiting, std::greater(), [](const auto& f) { return f.second.size(); });
  std::optional<std::pair<size_t, size_t>> span;
  for (size_t at = 0; !waiting.empty();) {
    const auto next = std::ranges::find_if(waiting, [&](const auto& f) {
      return std::ranges::mismatch(f.second, std::span(types).subspan(at)).in1 == f.second.end();
    });
    if (next == waiting.end()) return std::nullopt;
    if (next->first == function) span = {at, at + next->second.size()};
    at += next->second.size();
    waiting.erase(next);
  }
  return span;
}

// The ops of the record that concern `function`.
Result<std::vector<int32_t>> OpsOfFunction(const Record& record, const Module& module,
                                           std::string_view function, RecordJoin& join) {
  const bool several = IsMultifunction(module);
  const auto is_of_it = [&](const RecordedOp& op) { return op.function == function; };
  const auto is_known = [&](const RecordedOp& op) {
    return module.FindFunction(op.function).valid();
  };
  const bool named = llvm::any_of(record.ops, is_of_it) &&
                     !module[module.default_function].attributes.Int("subgraph");
  std::pair<size_t, size_t> span = {0, record.ops.size()};
  if (several && !named) {
    if (const auto other = llvm::find_if(record.ops, is_known); other != record.ops.end()) {
      return Fail("records function '{}', not '{}'", other->function, function);
    }
    const auto found = SpanOfFunction(record, module, function);
    span = found.value_or(span);
    join.notes.push_back(
        found ? "The record does not name its functions. They are told apart by their op types, "
                "and those that are alike are taken in the model's order."
              : fmt::format("The record does not name its function; it is taken for '{}'.",
                            function));
  }
  std::vector<int32_t> ops;
  for (size_t i = span.first; i < span.second; ++i) {
    const RecordedOp& op = record.ops[i];
    const bool is_called = !several && is_known(op);
    if (!named || is_of_it(op) || is_called || op.function.empty())
      ops.push_back(static_cast<int32_t>(i));
  }
  return ops;
}

// With no ops to go by, only their number can show that a record is of another model.
Status CheckTotals(const Record& record, const Module& module, const std::vector<LayerId>& layers) {
  int64_t recorded = 0;
  for (const RecordedTotal& total : record.totals) {
    if (!total.ops) return {};
    recorded += *total.ops;
  }
  const auto all = std::ssize(layers);
  const auto top = std::ssize(TopLevel(module, layers));
  if (record.totals.empty() ||
      (kLeastOfRecord * static_cast<double>(recorded) <= static_cast<double>(all) &&
       static_cast<double>(recorded) >= kLeastOfRecord * static_cast<double>(top))) {
    return {};
  }
  return Fail("is a record of another model{}: it counts {}, and this {} has {}",
              IsMultifunction(module) ? ", or of several functions" : "", Plural(recorded, "op"),
              IsMultifunction(module) ? "function" : "one", FormatCount(all));
}

// A Mac sees each delegate's graph as a model of its own, so its record is of one of them: that of
// which it names most ops.
Status FillForDelegate(const Record& record, const Module& module, FunctionId caller,
                       const std::vector<LayerId>& layers, RecordJoin& join) {
  std::vector<int32_t> ops(record.ops.size());
  std::iota(ops.begin(), ops.end(), 0);
  std::map<std::string_view, std::vector<LayerId>> by_root;
  for (const LayerId id : layers) {
    const std::string_view path = module[id].path.str();
    by_root[path.substr(0, path.find('/'))].push_back(id);
  }
  const std::vector<Delegate> delegates = ListDelegates(module, caller);
  const RecordJoin blank = join;
  std::optional<std::pair<JoinMethod, size_t>> best;
  for (size_t i = 0; i < delegates.size() && !ops.empty(); ++i) {
    const std::string root = std::to_string(delegates[i].instruction);
    const std::vector<LayerId>& own = by_root[root];
    RecordJoin trial = blank;
    if (own.empty() || !Joiner(record, module, ops, own, root).Run(trial).ok()) continue;
    const std::pair rank(trial.method, trial.unmatched.size());
    if (best && *best <= rank) continue;
    best = rank;
    for (const LayerId id : own) {
      const RecordedOp* op = trial.Find(record, id);
      trial.devices[id] = op != nullptr ? op->device : record.rest;
    }
    trial.notes.push_back(fmt::format("The record is of delegate {}; no other op is compared.", i));
    join = std::move(trial);
  }
  if (!best)
    return Fail("is no plan of this method, and does not list the ops of any of its delegates");
  return {};
}

Status Fill(const Record& record, const Module& module, std::string_view function,
            RecordJoin& join) {
  const std::vector<LayerId> layers = RecordableLayers(record, module, function);
  const auto is_of_method = [&](const RecordedOp& op) {
    return op.function == function && op.path && !op.path->empty();
  };
  const FunctionId caller = module.FindFunction(function);
  if (HasDelegates(module[caller]) && record.dialect == "mil" &&
      llvm::none_of(record.ops, is_of_method))
    return FillForDelegate(record, module, caller, layers, join);
  if (record.ops.empty() || record.rest) SL_TRY(CheckTotals(record, module, layers));
  if (record.ops.empty() && !record.rest) join.method = JoinMethod::kTotals;
  if (!record.ops.empty()) {
    SL_ASSIGN(std::vector<int32_t> ops, OpsOfFunction(record, module, function, join));
    std::erase_if(ops, [&](int32_t op) { return PlainOpType(record.ops[op].type) == "classify"; });
    SL_TRY(Joiner(record, module, std::move(ops), layers).Run(join));
  }
  for (const LayerId id : layers) {
    const RecordedOp* op = join.Find(record, id);
    join.devices[id] = op != nullptr ? op->device : record.rest;
  }
  return {};
}

}  // namespace

std::string_view JoinMethodName(JoinMethod method) {
  static constexpr std::array kNames = {"name", "position", "aligned", "totals"};
  return kNames[static_cast<size_t>(method)];
}

std::string PlainOpType(std::string_view type) {
  std::string plain;
  for (const char c : type.substr(type.rfind('.') + 1)) {
    if (c != '_') plain += llvm::toLower(c);
  }
  return plain;
}

std::vector<LayerId> RecordableLayers(const Record& record, const Module& module,
                                      std::string_view function) {
  if (module.num_functions() == 0) return {};
  if (function.empty()) function = module[module.default_function].name.str();
  const bool several = IsMultifunction(module);
  std::vector<LayerId> layers;
  for (size_t i = 0; i < module.num_layers(); ++i) {
    const Layer& layer = module[LayerId(i)];
    const OpInfo* info = FindOpInfo(layer.type);
    if ((several && layer.function != function) ||
        llvm::is_contained(record.unrecorded, layer.type))
      continue;
    if (info == nullptr || info->kind != OpKind::kWeight) layers.emplace_back(i);
  }
  return layers;
}

std::string RecordedFunction(const Record& record, const Module& module) {
  if (!IsMultifunction(module)) return "";
  std::string first;
  for (const RecordedOp& op : record.ops) {
    if (module[module.default_function].name == op.function) return "";
    if (first.empty() && module.FindFunction(op.function).valid()) first = op.function;
  }
  return first;
}

Result<RecordJoin> JoinRecord(const Record& record, const Module& module,
                              std::string_view function) {
  if (module.num_functions() == 0) return Fail("the model has no function");
  if (function.empty()) function = module[module.default_function].name.str();
  if (!module.FindFunction(function).valid()) {
    return Fail("the model has no function '{}'", function);
  }
  RecordJoin join;
  join.ops.resize(module.num_layers(), -1);
  join.devices.resize(module.num_layers());
  if (const Status status = Fill(record, module, function, join); !status.ok()) {
    return Fail("{}: {}", record.file, status.error().message);
  }
  return join;
}

}  // namespace seamline
