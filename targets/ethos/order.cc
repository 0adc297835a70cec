#include "targets/ethos/order.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "ir/dependencies.h"

namespace seamline::ethos {
namespace {

// A node is an op's position in the block, and a slot is a position in the depth-first order.
class Sequencer {
 public:
  Sequencer(const Flow& flow, BlockId block)
      : flow_(flow), module_(flow.module()), block_(module_[block]), nodes_(block_.ops.size()) {
    const Dependencies graph(module_, block);
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      for (const Dependencies::Edge& edge : graph.before(node)) Connect(edge.node, node);
    }
    for (uint32_t node = 0; node < nodes_.size(); ++node) ShareCopy(node);
  }

  Order Run() {
    VisitFromOutputs();
    MoveHostOpsToTheEnds();
    SinkHostOps();
    PlaceViews();
    for (Step& step : steps_) {
      if (!step.chore) step.slot = nodes_[step.node].slot;
    }
    // Within a slot, host ops come before the NPU work that they stopped at.
    std::ranges::stable_sort(steps_, {}, [&](const Step& step) {
      return std::tuple(step.chore ? kMiddle : nodes_[step.node].stage, step.slot, !IsHost(step));
    });
    Order order;
    bool only_chores = true;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      if (!step.chore) order.ops.push_back(block_.ops[step.node]);
      only_chores = IsHost(step) || (only_chores && step.chore);
      if (step.chore && only_chores && (i + 1 == steps_.size() || IsHost(steps_[i + 1]))) {
        order.fragments.push_back(block_.ops[step.node]);
      }
    }
    return order;
  }

 private:
  enum Stage : uint8_t { kFront, kMiddle, kBack };
  static constexpr size_t kNever = std::numeric_limits<size_t>::max();

  struct Node {
    llvm::SmallVector<uint32_t, 2> before;  // Only nodes that are not dropped.
    llvm::SmallVector<uint32_t, 2> after;
    bool seen = false;
    bool reads_a_chore = false;
    bool has_piece = false;
    Stage stage = kMiddle;
    size_t slot = 0;
    size_t first_chore = kNever;  // The slot of the first chore that reads it.
  };

  // An op, or a chore for one.
  struct Step {
    uint32_t node = 0;
    bool chore = false;
    size_t slot = 0;
  };

  struct Task {
    enum Kind : uint8_t { kVisit, kFinish, kChore, kPiece } kind;
    uint32_t node;
    ValueId value;  // What a chore reads.
  };

  bool IsLive(uint32_t node) const { return flow_.fate(block_.ops[node]) != Fate::kDropped; }
  bool IsHost(uint32_t node) const { return flow_.fate(block_.ops[node]) == Fate::kHost; }
  bool IsHost(const Step& step) const { return !step.chore && IsHost(step.node); }
  bool IsView(uint32_t node) const { return flow_.is_view(block_.ops[node]); }

  bool NeedsConversion(ValueId id) const {
    const Value& value = module_[id];
    return value.type.dtype == DType::kBool && value.type.rank() > 0 && !value.is_constant();
  }

  void Connect(uint32_t from, uint32_t to) {
    if (!IsLive(from) || !IsLive(to)) return;
    nodes_[to].before.push_back(from);
    nodes_[from].after.push_back(to);
  }

  // Once a reshape has copied its input, every other reader of that input reads the copy.
  void ShareCopy(uint32_t node) {
    const OpView op(module_, block_.ops[node]);
    const ValueId input = op.Input("x");
    const auto is_known = [&](const Operand& operand) {
      const OpId producer = module_[operand.value].producer;
      return operand.value == input || !producer.valid() || flow_.fate(producer) == Fate::kDropped;
    };
    if (op.kind() != OpKind::kReshape || flow_.fate(op.id()) != Fate::kNpu || IsView(node) ||
        !input.valid() || module_[input].is_constant() ||
        !llvm::all_of(op.op().operands, is_known) ||
        !copies_.try_emplace(input.index, node).second) {
      return;
    }
    for (const OpId reader : flow_.uses().users(input)) {
      if (reader != op.id()) Connect(node, flow_.uses().position(reader));
    }
  }

  void PushSource(ValueId value) {
    if (const auto copy = copies_.find(value.index);
        copy != copies_.end() && !nodes_[copy->second].seen) {
      tasks_.push_back({Task::kVisit, copy->second, {}});
    } else if (const OpId producer = module_[value].producer; producer.valid()) {
      const uint32_t node = flow_.uses().position(producer);
      if (OpView(module_, producer).kind() == OpKind::kSlice && !IsHost(node) &&
          !flow_.IsWindow(value)) {
        tasks_.push_back({Task::kPiece, node, value});
      }
      tasks_.push_back({Task::kVisit, node, {}});
    }
  }

  // Whether the NPU widens or transposes this input by itself, as soon as it is ready.
  static bool IsPrepared(const OpView& op, const Operand& operand) {
    if (op.type() == "tfl.BATCH_MATMUL") {
      return operand.name == "x" ? op.Bool("adj_x") == true : op.Bool("adj_y") != true;
    }
    return op.type() == "tfl.SQUARED_DIFFERENCE";
  }

  // A split copies each result when it is first needed. The first copy stands for the op.
  void AddPiece(const Task& task) {
    if (copied_.insert(task.value.index).second &&
        std::exchange(nodes_[task.node].has_piece, true)) {
      steps_.push_back({task.node, true, steps_.size()});
    }
  }

  // The inputs of a concatenation that are written in place come first. Each other one is copied as
  // soon as it is ready.
  void PushInputs(uint32_t node) {
    const OpView op(module_, block_.ops[node]);
    for (const uint32_t earlier : nodes_[node].before) {
      tasks_.push_back({Task::kVisit, earlier, {}});
    }
    const bool joins = op.kind() == OpKind::kConcat && !IsHost(node);
    llvm::SmallVector<ValueId, 4> in_place;
    for (const Operand& operand : op.op().operands) {
      if (joins && flow_.IsWrittenInPlace(operand.value)) {
        in_place.push_back(operand.value);
        continue;
      }
      const bool converts =
          !module_[operand.value].producer.valid() && NeedsConversion(operand.value);
      nodes_[node].reads_a_chore |= converts;
      if (converts || joins || (!IsHost(node) && IsPrepared(op, operand))) {
        tasks_.push_back({Task::kChore, node, operand.value});
      }
      PushSource(operand.value);
    }
    for (const ValueId value : llvm::reverse(in_place)) PushSource(value);
  }

  void AddChore(const Task& task) {
    const OpId producer = module_[task.value].producer;
    if (producer.valid()) {
      size_t& first = nodes_[flow_.uses().position(producer)].first_chore;
      first = std::min(first, steps_.size());
    } else if (NeedsConversion(task.value) && !converted_.insert(task.value.index).second) {
      return;
    }
    steps_.push_back({task.node, true, steps_.size()});
  }

  // Depth first, the last output and the last input first. Ops without results count as outputs.
  void VisitFromOutputs() {
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      tasks_.push_back({Task::kVisit, node, {}});
    }
    for (const ValueId result : block_.results) {
      if (module_[result].producer.valid() && NeedsConversion(result)) {
        tasks_.push_back({Task::kChore, flow_.uses().position(module_[result].producer), result});
      }
      PushSource(result);
    }
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (module_[block_.ops[node]].results.empty()) tasks_.push_back({Task::kVisit, node, {}});
    }
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      if (task.kind == Task::kChore) {
        AddChore(task);
      } else if (task.kind == Task::kPiece) {
        AddPiece(task);
      } else if (task.kind == Task::kFinish) {
        nodes_[task.node].slot = steps_.size();
        steps_.push_back({task.node});
        visited_.push_back(task.node);
      } else if (!nodes_[task.node].seen && IsLive(task.node)) {
        nodes_[task.node].seen = true;
        tasks_.push_back({Task::kFinish, task.node, {}});
        PushInputs(task.node);
      }
    }
  }

  void MoveHostOpsToTheEnds() {
    const auto is_early = [&](uint32_t node) { return nodes_[node].stage == kFront; };
    const auto is_returned = [&](ValueId value) { return flow_.uses().is_returned(value); };
    for (const uint32_t index : visited_) {
      Node& node = nodes_[index];
      if (!IsHost(index)) continue;
      if (!node.reads_a_chore && llvm::all_of(node.before, is_early)) {
        node.stage = kFront;
      } else if (node.first_chore == kNever && node.after.empty() &&
                 llvm::all_of(module_[block_.ops[index]].results, is_returned)) {
        node.stage = kBack;
      }
    }
  }

  // A host op waits until its first reader or the next host op is due. A view is due with its
  // readers.
  void SinkHostOps() {
    size_t next_host = steps_.size();
    for (const uint32_t index : llvm::reverse(visited_)) {
      Node& node = nodes_[index];
      if (node.stage != kMiddle || (!IsHost(index) && !IsView(index))) continue;
      node.slot = std::min(IsHost(index) ? next_host : steps_.size(), node.first_chore);
      for (const uint32_t later : node.after) {
        if (nodes_[later].stage == kMiddle) node.slot = std::min(node.slot, nodes_[later].slot);
      }
      if (IsHost(index)) next_host = node.slot;
    }
  }

  // A view of what the NPU has made stays with the op that made it.
  void PlaceViews() {
    std::vector<bool> anchored(nodes_.size());
    for (const uint32_t index : visited_) {
      anchored[index] = !IsHost(index) && !IsView(index);
      Node& node = nodes_[index];
      if (!IsView(index) || node.before.empty()) continue;
      const uint32_t latest = std::ranges::max(node.before, {}, [&](uint32_t earlier) {
        return std::tuple(nodes_[earlier].stage, nodes_[earlier].slot, !IsHost(earlier));
      });
      anchored[index] = anchored[latest];
      if (anchored[index]) node.slot = nodes_[latest].slot;
    }
  }

  const Flow& flow_;
  const Module& module_;
  const Block& block_;
  std::vector<Node> nodes_;
  std::vector<Task> tasks_;
  std::vector<Step> steps_;
  std::vector<uint32_t> visited_;              // The nodes among the steps.
  llvm::DenseMap<uint32_t, uint32_t> copies_;  // The reshape that copies a value.
  llvm::DenseSet<uint32_t> converted_;
  llvm::DenseSet<uint32_t> copied_;
};

}  // namespace

Order Sequence(const Flow& flow, BlockId block) { return Sequencer(flow, block).Run(); }

}  // namespace seamline::ethos
