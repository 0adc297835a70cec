#include "targets/ethos/order.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>

#include "ir/dependencies.h"

namespace seamline::ethos {
namespace {

// A node is an op's position in the block, and a slot is a position in the depth-first order.
class Sequencer {
 public:
  Sequencer(const Flow& flow, BlockId block)
      : flow_(flow),
        module_(flow.module()),
        block_(module_[block]),
        graph_(module_, block),
        nodes_(graph_.size()) {}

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
    bool seen = false;
    bool reads_a_chore = false;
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
    enum Kind : uint8_t { kVisit, kFinish, kChore } kind;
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

  void PushProducer(ValueId value) {
    const OpId producer = module_[value].producer;
    if (producer.valid()) tasks_.push_back({Task::kVisit, flow_.uses().position(producer), {}});
  }

  // Each input of a concatenation is copied as soon as it is ready.
  void PushInputs(uint32_t node) {
    const OpView op(module_, block_.ops[node]);
    for (const Dependencies::Edge& edge : graph_.before(node))
      tasks_.push_back({Task::kVisit, edge.node, {}});
    for (const Operand& operand : op.op().operands) {
      const bool converts =
          !module_[operand.value].producer.valid() && NeedsConversion(operand.value);
      nodes_[node].reads_a_chore |= converts;
      if (converts || (op.kind() == OpKind::kConcat && !IsHost(node))) {
        tasks_.push_back({Task::kChore, node, operand.value});
      }
      PushProducer(operand.value);
    }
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
    for (uint32_t node = 0; node < graph_.size(); ++node)
      tasks_.push_back({Task::kVisit, node, {}});
    for (const ValueId result : block_.results) {
      if (module_[result].producer.valid() && NeedsConversion(result)) {
        tasks_.push_back({Task::kChore, flow_.uses().position(module_[result].producer), result});
      }
      PushProducer(result);
    }
    for (uint32_t node = 0; node < graph_.size(); ++node) {
      if (module_[block_.ops[node]].results.empty()) tasks_.push_back({Task::kVisit, node, {}});
    }
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      if (task.kind == Task::kChore) {
        AddChore(task);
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
    const auto is_live = [&](const Dependencies::Edge& edge) { return IsLive(edge.node); };
    const auto is_early = [&](const Dependencies::Edge& edge) {
      return nodes_[edge.node].stage == kFront || !is_live(edge);
    };
    const auto is_returned = [&](ValueId value) { return flow_.uses().is_returned(value); };
    for (const uint32_t node : visited_) {
      if (!IsHost(node)) continue;
      if (!nodes_[node].reads_a_chore && llvm::all_of(graph_.before(node), is_early)) {
        nodes_[node].stage = kFront;
      } else if (nodes_[node].first_chore == kNever && llvm::none_of(graph_.after(node), is_live) &&
                 llvm::all_of(module_[block_.ops[node]].results, is_returned)) {
        nodes_[node].stage = kBack;
      }
    }
  }

  // A host op waits until its first reader or the next host op is due. A view is due with its
  // readers.
  void SinkHostOps() {
    size_t next_host = steps_.size();
    for (const uint32_t node : llvm::reverse(visited_)) {
      if (nodes_[node].stage != kMiddle || (!IsHost(node) && !IsView(node))) continue;
      size_t slot = std::min(IsHost(node) ? next_host : steps_.size(), nodes_[node].first_chore);
      for (const Dependencies::Edge& edge : graph_.after(node)) {
        if (IsLive(edge.node) && nodes_[edge.node].stage == kMiddle)
          slot = std::min(slot, nodes_[edge.node].slot);
      }
      nodes_[node].slot = slot;
      if (IsHost(node)) next_host = slot;
    }
  }

  // A view of what the NPU has made stays with the op that made it.
  void PlaceViews() {
    std::vector<bool> anchored(graph_.size());
    for (const uint32_t node : visited_) {
      anchored[node] = !IsHost(node) && !IsView(node);
      if (!IsView(node)) continue;
      size_t latest = 0;
      bool after_host = false;
      for (const Dependencies::Edge& edge : graph_.before(node)) {
        if (!IsLive(edge.node)) continue;
        latest = std::max(latest, nodes_[edge.node].slot);
        anchored[node] = true;
        after_host |= !anchored[edge.node];
      }
      anchored[node] = anchored[node] && !after_host;
      if (anchored[node]) nodes_[node].slot = latest;
    }
  }

  const Flow& flow_;
  const Module& module_;
  const Block& block_;
  Dependencies graph_;
  std::vector<Node> nodes_;
  std::vector<Task> tasks_;
  std::vector<Step> steps_;
  std::vector<uint32_t> visited_;  // The nodes among the steps.
  llvm::DenseSet<uint32_t> converted_;
};

}  // namespace

Order Sequence(const Flow& flow, BlockId block) { return Sequencer(flow, block).Run(); }

}  // namespace seamline::ethos
