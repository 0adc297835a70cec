#include "ir/formats/executorch/attribution.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "ir/formats/executorch/import.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

// Many delegates that share one handle with many nodes would take quadratic time.
constexpr int64_t kMostSteps = 50'000'000;
// What XNNPACK's graph gives a node that one of its own passes made.
constexpr int64_t kNoHandle = 65535;

// Without its namespace, which passes after partitioning change, as they change these two names.
std::string_view PlainName(std::string_view op) {
  op = op.substr(op.rfind(':') + 1);
  if (op == "et_view") return "view_copy";
  return op == "copy_" ? "copy" : op;
}

bool IsView(const EdgeNode& node) { return node.op == "aten::view_copy"; }
bool IsQuantize(const EdgeNode& node) { return PlainName(node.op).starts_with("quantize_"); }
// These go with the op that reads them.
bool IsFollower(const EdgeNode& node) {
  return IsView(node) || PlainName(node.op).starts_with("dequantize_");
}

// How to tell which nodes a delegate took, where others have the same handles.
enum class Guess : uint8_t { kInOrder, kFromResults, kNone };

// XNNPACK keeps these as nodes of their own, so they tell programs of one shape apart. Unless
// `is_exact`, the delegate took only some of `nodes`.
Status CheckXnnpackOps(const Call& call, const EdgeMethod& record, llvm::ArrayRef<size_t> nodes,
                       bool is_exact) {
  if (call.name != kXnnpackBackend) return {};
  constexpr auto kKinds =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"XNNSigmoid", "sigmoid silu"},
                                                                    {"XNNTanh", "tanh"},
                                                                    {"XNNExp", "exp"},
                                                                    {"XNNLog", "log"},
                                                                    {"XNNSin", "sin"},
                                                                    {"XNNCos", "cos"},
                                                                    {"XNNAbs", "abs"},
                                                                    {"XNNSoftmax", "_softmax"}});
  for (const auto& kind : kKinds) {
    const std::vector<std::string> ops = Split(kind.second, ' ');
    const bool is_there =
        std::ranges::count(call.delegate->about.ops, kind.first, &DelegatedOp::op) > 0;
    const auto is_one = [&](size_t node) {
      return llvm::is_contained(ops, PlainName(record.nodes[node].op));
    };
    if ((is_there || is_exact) && is_there != llvm::any_of(nodes, is_one))
      return Fail("only one of them gives {} a {}", call.name, ops.front());
  }
  return {};
}

class Attributor {
 public:
  Attributor(const Method& method, const EdgeMethod& record, Guess guess)
      : method_(method), record_(record), guess_(guess), taken_(record.nodes.size()) {
    found_.nodes.resize(method.calls.size());
    found_.names.resize(method.data.size());
    for (size_t i = 0; i < record.nodes.size(); ++i) {
      const EdgeNode& node = record.nodes[i];
      free_[node.handle].insert(i);
      ++spare_[{node.handle, PlainName(node.op)}];
      is_lowered_ |= node.target.ends_with("executorch_call_delegate");
      if (node.is_nested) nested_[PlainName(node.op)].push_back(i);
      for (const EdgeArgument& argument : node.arguments) {
        for (const std::string& tensor : argument.tensors) readers_[tensor].push_back(i);
      }
      for (const std::string& output : node.outputs) producers_[output] = i;
    }
    for (const Call& call : method.calls) {
      const EdgeInstruction& listed = InstructionOf(call);
      if (call.delegate != nullptr || listed.handles.empty()) continue;
      --spare_[{listed.handles.front(), PlainName(call.name)}];
      kernels_.emplace(listed.handles.front(), PlainName(call.name));
    }
  }

  Result<Attribution> Run() && {
    SL_TRY(CheckInstructions());
    SL_TRY(NameInputs());
    for (size_t i = 0; i < method_.calls.size(); ++i) {
      const Call& call = method_.calls[i];
      NameViews(call);
      if (ClaimView(call, found_.nodes[i]) || IsUnlisted(call)) continue;
      const Status status = call.delegate != nullptr ? ClaimForDelegate(call, found_.nodes[i])
                                                     : ClaimForKernel(call, found_.nodes[i]);
      if (steps_ > kMostSteps) return Fail("too many of its nodes share a debug handle");
      if (!status.ok()) return status.error().In(fmt::format("instruction {}", call.instruction));
    }
    ClaimNested();
    // Passes after partitioning may replace a few ops, but not most.
    if (2 * strangers_ > method_.calls.size())
      return Fail("it has other ops for {} of the {} calls", strangers_, method_.calls.size());
    return std::move(found_);
  }

 private:
  using Budget = std::map<int64_t, int64_t>;  // by handle, the nodes still to be found

  const EdgeInstruction& InstructionOf(const Call& call) const {
    static const EdgeInstruction none;
    const auto found = record_.instructions.find(call.instruction);
    return found != record_.instructions.end() ? found->second : none;
  }

  // A record lists no instruction inside a branch or a loop.
  bool IsUnlisted(const Call& call) const {
    return method_.has_jumps && !record_.instructions.contains(call.instruction);
  }

  // Such a kernel is known by its op, where the kernels of that op are as many as its nodes: they
  // come in the same order. If a delegate took some of those nodes, nothing says which.
  void ClaimNested() {
    std::map<std::string_view, std::vector<size_t>> calls;
    for (size_t i = 0; i < method_.calls.size(); ++i) {
      if (IsUnlisted(method_.calls[i])) calls[PlainName(method_.calls[i].name)].push_back(i);
    }
    for (const auto& [op, nodes] : nested_) {
      if (calls[op].size() != nodes.size()) continue;
      for (const auto& [call, node] : llvm::zip(calls[op], nodes)) found_.nodes[call] = {node};
    }
  }

  Status CheckInstructions() const {
    int64_t delegates = 0;
    for (const auto& [number, instruction] : record_.instructions) {
      if (std::cmp_greater_equal(number, method_.instructions))
        return Fail("it has more than the program's {}",
                    Plural(static_cast<int64_t>(method_.instructions), "instruction"));
      delegates += instruction.backend.empty() ? 0 : 1;
    }
    for (const Call& call : method_.calls) {
      const std::string& backend = InstructionOf(call).backend;
      if (IsUnlisted(call)) continue;
      if (backend != (call.delegate != nullptr ? call.name : "")) {
        return Fail("instruction {} is {} there, and {} in the program", call.instruction,
                    backend.empty() ? "no delegate" : backend, call.name);
      }
      delegates -= backend.empty() ? 0 : 1;
    }
    if (delegates > 0) return Fail("it has more delegates than the program");
    return {};
  }

  // A program has the upper bound of a symbolic size.
  bool Fits(const std::string& tensor, const Type& type, bool any_dtype = false) const {
    const auto found = record_.tensors.find(tensor);
    if (found == record_.tensors.end()) return type.rank() == 0;
    const auto& [own, is_symbolic] = found->second;
    return (any_dtype || own.dtype == type.dtype || own.dtype == DType::kUnknown) &&
           (is_symbolic ? own.rank() == type.rank() : own.dims == type.dims);
  }

  void Take(size_t node) {
    taken_[node] = true;
    free_[record_.nodes[node].handle].erase(node);
  }

  // Follows `from` through nodes that left no instruction behind, to a tensor of this type.
  std::string FindElided(const std::string& from, const Type& type,
                         bool (*is_elided)(const EdgeNode&)) {
    std::set<size_t> seen;
    for (std::vector<std::string> waiting = {from}; !waiting.empty();) {
      const auto readers = readers_.find(waiting.back());
      waiting.pop_back();
      if (readers == readers_.end()) continue;
      for (const size_t reader : readers->second) {
        const EdgeNode& node = record_.nodes[reader];
        ++steps_;
        if (!is_elided(node) || node.outputs.empty() || !seen.insert(reader).second) continue;
        if (!taken_[reader] && Fits(node.outputs.front(), type)) {
          Take(reader);
          return node.outputs.front();
        }
        waiting.push_back(node.outputs.front());
      }
    }
    return "";
  }

  Status NameInputs() {
    if (record_.inputs.size() != method_.inputs.size()) {
      return Fail("it has {}, and the program {}", Plural(std::ssize(record_.inputs), "input"),
                  method_.inputs.size());
    }
    for (const auto& [datum, name] : llvm::zip(method_.inputs, record_.inputs)) {
      const Type& type = method_.data[datum].type;
      found_.names[datum] = name;
      if (name.empty() || Fits(name, type)) continue;
      // A pass can leave the quantising of an input to the caller.
      found_.names[datum] = FindElided(name, type, IsQuantize);
      if (found_.names[datum].empty())
        return Fail("its input '{}' is not the program's {}", name, type.ToString());
    }
    return {};
  }

  void NameViews(const Call& call) {
    for (const Argument& argument : call.arguments) {
      for (const size_t index : argument.data) {
        const Datum& datum = method_.data[index];
        if (datum.role == Datum::Role::kView && found_.names[index].empty())
          found_.names[index] = FindElided(found_.names[datum.base], datum.type, IsView);
      }
    }
  }

  // A view with a dynamic size takes an instruction, for which the record has no handle.
  bool ClaimView(const Call& call, std::vector<size_t>& nodes) {
    if (call.name != "executorch_prim::et_view" || !InstructionOf(call).handles.empty() ||
        call.arguments.empty() || call.arguments[0].data.empty() || call.results.empty()) {
      return false;
    }
    const size_t result = call.results.front();
    const std::string& name = found_.names[result] =
        FindElided(found_.names[call.arguments[0].data[0]], method_.data[result].type, IsView);
    if (!name.empty()) nodes.push_back(producers_[name]);
    return true;
  }

  llvm::StringSet<> InputNames(const Call& call) const {
    llvm::StringSet<> names;
    for (const Argument& argument : call.arguments) {
      for (const size_t datum : argument.data) names.insert(found_.names[datum]);
    }
    return names;
  }

  // A tensor is dequantised once for each of its readers, and each copy goes with its own.
  bool FeedsAKernel(const EdgeNode& node) const {
    const auto readers = readers_.find(node.outputs.empty() ? "" : node.outputs.front());
    return readers == readers_.end() || llvm::any_of(readers->second, [&](size_t reader) {
             return kernels_.contains(
                 {record_.nodes[reader].handle, PlainName(record_.nodes[reader].op)});
           });
  }

  Status ClaimForKernel(const Call& call, std::vector<size_t>& nodes) {
    const std::vector<int64_t>& handles = InstructionOf(call).handles;
    if (handles.empty()) return {};
    const llvm::StringSet<> inputs = InputNames(call);
    std::optional<std::pair<int64_t, size_t>> best;  // its inputs that the kernel lacks; the node
    for (const size_t candidate : free_[handles.front()]) {
      const EdgeNode& node = record_.nodes[candidate];
      ++steps_;
      if (PlainName(node.op) != PlainName(call.name)) continue;
      int64_t lacking = IsFollower(node) && !FeedsAKernel(node) ? 1 : 0;
      for (const EdgeArgument& argument : node.arguments) {
        lacking += 2 * llvm::count_if(argument.tensors, [&](const std::string& tensor) {
                     return producers_.count(tensor) > 0 && !inputs.contains(tensor);
                   });
      }
      if (!best || lacking < best->first) best = {lacking, candidate};
      if (lacking == 0) break;
    }
    if (!best) {
      strangers_ += call.name.starts_with("executorch_prim::") ? 0 : 1;
      return {};
    }
    const EdgeNode& node = record_.nodes[best->second];
    Take(nodes.emplace_back(best->second));
    for (const auto& [datum, name] : llvm::zip(call.results, node.outputs)) {
      found_.names[datum] = name;
      if (Fits(name, method_.data[datum].type, /*any_dtype=*/true)) continue;
      return Fail("its '{}' is not the program's {}", name, method_.data[datum].type.ToString());
    }
    // Two programs that are each one delegate may differ in nothing else that can be seen.
    if (IsQuantize(node) && node.arguments.size() > 1 && call.arguments.size() > 1 &&
        node.arguments[1].literal != call.arguments[1].literal) {
      return Fail("its '{}' has another scale", node.name);
    }
    return {};
  }

  // Takes `root` with all that it needs and that has not run yet, or else nothing. With `inputs`,
  // what it reads from earlier calls must be among them.
  void TakeWithSources(size_t root, Budget& budget, const llvm::StringSet<>* inputs,
                       std::vector<size_t>& nodes, std::set<size_t>& inside) {
    std::vector<size_t> needed = {root};
    std::set<size_t> seen = {root};
    Budget spent;
    for (size_t next = 0; next < needed.size(); ++next) {
      const EdgeNode& node = record_.nodes[needed[next]];
      const auto left = budget.find(node.handle);
      spent[node.handle] += 1 + node.getitems;
      if (left == budget.end() || spent[node.handle] > left->second ||
          spare_[{node.handle, PlainName(node.op)}] <= 0) {
        return;
      }
      for (const EdgeArgument& argument : node.arguments) {
        for (const std::string& tensor : argument.tensors) {
          ++steps_;
          const auto producer = producers_.find(tensor);
          if (producer == producers_.end() || inside.contains(producer->second)) continue;
          if (taken_[producer->second]) {
            if (inputs != nullptr && !inputs->contains(tensor)) return;
          } else if ((inputs != nullptr ||
                      budget.contains(record_.nodes[producer->second].handle)) &&
                     seen.insert(producer->second).second) {
            needed.push_back(producer->second);
          }
        }
      }
    }
    for (const size_t node : needed) {
      const EdgeNode& taken = record_.nodes[node];
      budget[taken.handle] -= 1 + taken.getitems;
      --spare_[{taken.handle, PlainName(taken.op)}];
      Take(node);
      inside.insert(node);
    }
    llvm::append_range(nodes, needed);
  }

  Status ClaimForDelegate(const Call& call, std::vector<size_t>& nodes) {
    if (is_lowered_) return {};
    Budget budget;
    for (const int64_t handle : InstructionOf(call).handles) ++budget[handle];
    std::vector<size_t> certain;
    std::vector<size_t> leaders;
    std::vector<size_t> followers;
    for (const auto& [handle, count] : budget) {
      int64_t there = 0;
      for (const size_t node : free_[handle]) there += 1 + record_.nodes[node].getitems;
      steps_ += there;
      for (const size_t node : free_[handle]) {
        (there <= count                    ? certain
         : IsFollower(record_.nodes[node]) ? followers
                                           : leaders)
            .push_back(node);
      }
    }
    if (guess_ == Guess::kNone && !(leaders.empty() && followers.empty())) {
      llvm::append_range(leaders, certain);
      return CheckXnnpackOps(call, record_, leaders, /*is_exact=*/false);
    }
    const llvm::StringSet<> inputs = InputNames(call);
    std::set<size_t> inside;
    const auto sweep = [&](std::vector<size_t>& candidates, const llvm::StringSet<>* allowed) {
      std::ranges::sort(candidates);
      for (const size_t node : candidates) {
        if (!taken_[node] && steps_ <= kMostSteps)
          TakeWithSources(node, budget, allowed, nodes, inside);
      }
    };
    sweep(certain, nullptr);
    std::ranges::sort(leaders);
    for (size_t i = 0; guess_ == Guess::kFromResults && i < call.results.size(); ++i) {
      const size_t before = nodes.size();
      for (const size_t node : leaders) {
        const std::vector<std::string>& outputs = record_.nodes[node].outputs;
        if (nodes.size() > before || ++steps_ > kMostSteps) break;
        if (!taken_[node] && !outputs.empty() &&
            Fits(outputs.front(), method_.data[call.results[i]].type))
          TakeWithSources(node, budget, &inputs, nodes, inside);
      }
    }
    for (const llvm::StringSet<>* allowed : {&inputs, static_cast<decltype(&inputs)>(nullptr)}) {
      sweep(leaders, allowed);
      sweep(followers, allowed);
    }
    std::ranges::sort(nodes);
    if (nodes.empty()) return Fail("it has no nodes for {}", call.name);
    for (const int64_t handle : call.delegate->handles) {
      if (handle > 0 && handle < kNoHandle && !budget.contains(handle))
        return Fail("it has other nodes for {}", call.name);
    }
    SL_TRY(CheckXnnpackOps(call, record_, nodes, /*is_exact=*/true));
    return NameResults(call, nodes, inside);
  }

  // A delegate returns what others read of it, in the graph's order.
  Status NameResults(const Call& call, const std::vector<size_t>& nodes,
                     const std::set<size_t>& inside) {
    std::vector<std::string> leaving;
    for (const size_t node : nodes) {
      for (const std::string& output : record_.nodes[node].outputs) {
        const auto readers = readers_.find(output);
        const auto is_inside = [&](size_t reader) { return inside.contains(reader); };
        if (readers == readers_.end() ? !llvm::StringRef(output).contains("_unused")
                                      : !llvm::all_of(readers->second, is_inside) ||
                                            llvm::is_contained(record_.outputs, output)) {
          leaving.push_back(output);
        }
      }
    }
    for (const size_t datum : call.results) {
      const Type& type = method_.data[datum].type;
      const auto name =
          llvm::find_if(leaving, [&](const std::string& n) { return ++steps_, Fits(n, type); });
      if (name == leaving.end()) return Fail("its {} gives no {}", call.name, type.ToString());
      found_.names[datum] = std::move(*name);
      leaving.erase(name);
      if (steps_ > kMostSteps) break;
    }
    return {};
  }

  const Method& method_;
  const EdgeMethod& record_;
  Guess guess_;
  bool is_lowered_ = false;  // the graph is from after partitioning
  Attribution found_;
  std::set<std::pair<int64_t, std::string_view>> kernels_;  // their handles and ops
  std::vector<bool> taken_;
  std::map<int64_t, std::set<size_t>> free_;  // by handle
  // By handle and op: how many free nodes no kernel will need.
  std::map<std::pair<int64_t, std::string_view>, int64_t> spare_;
  std::map<std::string_view, std::vector<size_t>> nested_;  // by op
  llvm::StringMap<size_t> producers_;
  llvm::StringMap<std::vector<size_t>> readers_;
  size_t strangers_ = 0;  // kernels that the record has no node for
  int64_t steps_ = 0;
};

}  // namespace

Result<Attribution> AttributeNodes(const Method& method, const EdgeMethod& record) {
  Result<Attribution> first = Attributor(method, record, Guess::kInOrder).Run();
  if (first.ok()) return first;
  for (const Guess guess : {Guess::kFromResults, Guess::kNone}) {
    if (Result<Attribution> other = Attributor(method, record, guess).Run(); other.ok())
      return other;
  }
  return first;
}

}  // namespace seamline::executorch
