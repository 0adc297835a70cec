// An op that reads a named weight belongs to the weight's module. Any other belongs to the module
// that holds the named ops which feed it. Where flows from different modules meet, as at a residual
// add, it belongs to the one that holds its neighbours on both sides:
//
//   linear (attn.q) -.
//   linear (attn.k) -+-> matmul -> softmax -> ... -> linear (attn.out) -> add -> norm (norm2)
//                        `-------- attn -------'                         block
#include "passes/plan/guess_sources.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace seamline {
namespace {

using llvm::StringRef;

// Longer names are not paths, and would only slow the guess down.
constexpr size_t kLongestName = 512;

bool IsNumber(StringRef word) { return !word.empty() && llvm::all_of(word, llvm::isDigit); }

// What passes append to a weight's name: a cast, a compression, a copy's number.
bool IsDecoration(StringRef word) {
  static constexpr const char* kWords[] = {
      "to",   "cast",      "fp16",       "fp32",       "promoted", "transposed", "data",
      "lut",  "quantized", "palettized", "sparsified", "t",        "indices",    "scale",
      "mask", "ih",        "hh",         "reverse",    "l0",       "l1",         "l2"};
  return llvm::is_contained(kWords, word);
}

bool IsOneOf(StringRef word, std::initializer_list<StringRef> words) {
  return llvm::is_contained(words, word);
}

// Pairs of words that are nearly always one name: "self_attn", "layer_norm", "ln_1", "q_proj".
bool IsOneName(StringRef last, StringRef next) {
  if (last == "self") return std::string_view(next).starts_with("att");
  if (last == "layer") return !IsNumber(next);
  return IsOneOf(last, {"cross", "linear", "norm", "ln", "c", "feed", "pointwise", "depthwise"}) ||
         (IsOneOf(next, {"norm", "layernorm"}) &&
          IsOneOf(last, {"post", "pre", "input", "final", "attention"}));
}

// Words that are, by custom, the whole name of a module that holds others.
bool HoldsModules(StringRef word) {
  return IsOneOf(
      word, {"model", "encoder", "decoder", "transformer", "backbone", "embeddings", "attention",
             "attn", "mlp", "ffn", "intermediate", "output", "pooler", "self"});
}

// Core ML turns the dots of a path into underscores, which names hold too. A dot is put back
// around numbers, wherever paths part ways, and after the customary names of containers.
class DotRestorer {
 public:
  void Add(StringRef owner) {
    ForEachJoint(owner, [&](size_t at, StringRef, StringRef next) {
      const auto [entry, added] = joints_.try_emplace(owner.take_front(at), Joint{next});
      entry->second.forks |= entry->second.first_next != next;
    });
  }

  std::string Path(StringRef owner) const {
    std::string path = owner.str();
    if (owner.contains('.')) return path;
    ForEachJoint(owner, [&](size_t at, StringRef last, StringRef next) {
      // In "self_attn_layer_norm" the container's name only qualifies the norm.
      const bool qualifies = owner.substr(at + 1) == "layer_norm" && last == "attn";
      const bool ends = Forks(owner.take_front(at)) || HoldsModules(last) || IsNumber(next);
      if (IsNumber(last) || (ends && !qualifies && !IsOneName(last, next))) path[at] = '.';
    });
    return path;
  }

 private:
  struct Joint {
    StringRef first_next;
    bool forks = false;
  };

  bool Forks(StringRef start) const { return joints_.lookup(start).forks; }

  template <typename Visit>
  static void ForEachJoint(StringRef owner, Visit visit) {
    for (size_t start = 0, at = 0; (at = owner.find('_', start)) != StringRef::npos;
         start = at + 1) {
      visit(at, owner.slice(start, at), owner.substr(at + 1).split('_').first);
    }
  }

  llvm::DenseMap<StringRef, Joint> joints_;
};

// ONNX and TFLite exporters often keep the scope in a name: "/encoder/layer.0/attn/MatMul".
Symbol ScopeInName(const Layer& layer) {
  for (const StringRef name : {layer.name.str(), layer.output.str()}) {
    if (!llvm::is_contained(name, '/')) continue;
    const StringRef first = name.split(';').first.ltrim('/');
    if (!first.contains('/') || first.size() > kLongestName) continue;
    std::string path = first.rsplit('/').first.str();
    std::ranges::replace(path, '/', '.');
    return Symbol(path);
  }
  return {};
}

std::vector<Symbol> NamedModules(const Plan& plan) {
  std::vector<Symbol> modules(plan.ops.size());
  std::vector<std::pair<size_t, StringRef>> owners;  // of the ops that read a named weight
  const bool has_weights =
      llvm::any_of(plan.tensors, [](const PlanTensor& t) { return t.is_weight; });
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    modules[i] = ScopeInName(plan.ops[i].layer);
    if (!has_weights) continue;
    for (const int32_t input : plan.ops[i].inputs) {
      const PlanTensor& tensor = plan.tensors[input];
      const StringRef owner = tensor.is_weight ? WeightOwner(tensor.name) : "";
      if (owner.empty()) continue;
      owners.emplace_back(i, owner);
      break;
    }
  }
  // torch.export marks parameters and buffers.
  const bool marked = llvm::all_of(llvm::make_second_range(owners), [](std::string_view owner) {
    return owner.starts_with("p_") || owner.starts_with("b_");
  });
  DotRestorer restorer;
  for (auto& [op, owner] : owners) {
    if (marked) owner = owner.substr(2);
    restorer.Add(owner);
  }
  for (const auto& [op, owner] : owners) {
    if (modules[op].empty()) modules[op] = Symbol(restorer.Path(owner));
  }
  return modules;
}

// Weights are few by nature. But where few ops have a scope in their names, the others lie in none.
bool HasOnlyStrayScopes(const Plan& plan, const std::vector<Symbol>& named) {
  if (2 * llvm::count(named, Symbol()) <= std::ssize(named)) return false;
  for (size_t i = 0; i < named.size(); ++i) {
    if (!named[i].empty() && ScopeInName(plan.ops[i].layer).empty()) return false;
  }
  return true;
}

// The module of an op between two others, of which `after` may be empty.
StringRef Between(StringRef before, StringRef after) {
  llvm::SmallVector<StringRef, 8> left;
  llvm::SmallVector<StringRef, 8> right;
  before.split(left, '.');
  after.split(right, '.');
  size_t kept = std::ranges::mismatch(left, right).in1 - left.begin();
  // A residual add ends a numbered block, though what follows it is the next block's.
  for (size_t i = kept; i + 1 < left.size(); ++i) {
    if (!IsNumber(left[i])) continue;
    kept = i + 1;
    break;
  }
  // The whole network is no useful answer, so a neighbour has to do.
  if (kept == 0) kept = std::max<size_t>(left.size() - 1, 1);
  return before.take_front(left[kept - 1].end() - before.begin());
}

StringRef Parent(StringRef module) { return module.rsplit('.').first; }

// PyTorch's MultiheadAttention applies both its projections itself, without calling a module.
void MergeProjections(Plan& plan) {
  llvm::StringSet<> attentions;
  for (PlanOp& op : plan.ops) {
    StringRef module = op.source.str();
    if (module.consume_back(".in_proj")) {
      attentions.insert(module);
    } else if (!module.consume_back(".out_proj") || !attentions.contains(module)) {
      continue;
    }
    op.source = Symbol(module);
  }
}

// For each op, whether the named ops that feed it lie in different modules. An input of the model
// that has the op's own type counts as another module: it is the start of a residual path.
std::vector<bool> FindMeetings(const Plan& plan, const std::vector<Symbol>& named,
                               const std::vector<int32_t>& above) {
  std::vector<bool> meets(plan.ops.size());
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    const PlanOp& op = plan.ops[i];
    if (!named[i].empty() || above[i] == kNoIndex) continue;
    for (const int32_t input : op.inputs) {
      const PlanTensor& tensor = plan.tensors[input];
      if (tensor.is_weight) continue;
      const int32_t from = tensor.producer == kNoIndex ? kNoIndex : above[tensor.producer];
      const bool foreign =
          from == kNoIndex
              ? !op.outputs.empty() && tensor.type == plan.tensors[op.outputs[0]].type
              : meets[tensor.producer] || (from != above[i] && Parent(named[from].str()) !=
                                                                   Parent(named[above[i]].str()));
      if (foreign) meets[i] = true;
    }
  }
  return meets;
}

}  // namespace

std::string_view WeightOwner(std::string_view weight) {
  if (weight.size() > kLongestName) return {};
  StringRef rest = weight;
  for (size_t at = 0; (at = rest.find_last_of("._")) != StringRef::npos;) {
    const StringRef word = rest.substr(at + 1);
    rest = rest.take_front(at);
    if (word == "weight" || word == "bias" || word == "gamma" || word == "beta" ||
        ((word == "mean" || word == "var") && std::string_view(rest).ends_with("running"))) {
      if (rest.consume_back("running")) rest = rest.rtrim("._");
      return weight.substr(0, rest.size());
    }
    if (!IsDecoration(word)) break;
  }
  return {};
}

void GuessSources(Plan& plan) {
  const std::vector<Symbol> named = NamedModules(plan);
  const auto count = static_cast<int32_t>(plan.ops.size());
  if (HasOnlyStrayScopes(plan, named)) {
    for (int32_t i = 0; i < count; ++i) {
      if (named[i].empty()) continue;
      plan.ops[i].source = named[i];
      plan.ops[i].source_is_guess = true;
    }
    return;
  }
  // Along the data flow: the latest named op above each op, and the earliest below it.
  std::vector<int32_t> above(count, kNoIndex);
  std::vector<int32_t> below(count, count);
  for (int32_t i = 0; i < count; ++i) {
    if (!named[i].empty()) above[i] = i;
    for (const int32_t input : plan.ops[i].inputs) {
      const int32_t producer = plan.tensors[input].producer;
      if (producer != kNoIndex) above[i] = std::max(above[i], above[producer]);
    }
  }
  for (int32_t i = count; i-- > 0;) {
    if (!named[i].empty()) below[i] = i;
    for (const int32_t input : plan.ops[i].inputs) {
      const int32_t producer = plan.tensors[input].producer;
      if (producer != kNoIndex) below[producer] = std::min(below[producer], below[i]);
    }
  }
  const std::vector<bool> meets = FindMeetings(plan, named, above);
  // Long runs of ops lie between the same two modules.
  std::map<std::tuple<uint32_t, uint32_t, bool>, Symbol> known;
  for (int32_t i = 0; i < count; ++i) {
    PlanOp& op = plan.ops[i];
    op.source = named[i];
    if (op.source.empty()) {
      const Symbol before = above[i] != kNoIndex ? named[above[i]] : Symbol();
      const Symbol after = below[i] != count ? named[below[i]] : Symbol();
      const auto [entry, added] = known.try_emplace({before.id(), after.id(), meets[i]});
      if (added) {
        entry->second = Symbol(meets[i] ? Between(before.str(), after.str())
                                        : Parent((before.empty() ? after : before).str()));
      }
      op.source = entry->second;
    }
    op.source_is_guess = !op.source.empty();
  }
  MergeProjections(plan);
}

}  // namespace seamline
