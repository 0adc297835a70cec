#include "ir/dependencies.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "ir/ops/op_view.h"

namespace seamline {
namespace {

struct Access {
  uint32_t state;  // a value's index, or one of the two below
  Effect effect;
};
constexpr uint32_t kGlobalState = ValueId::kNone - 2;
constexpr uint32_t kRandomState = ValueId::kNone - 3;

// What an unknown op, a call or a block does with a state that it is given cannot be seen here.
bool IsOpaque(const OpView& op) {
  return op.info() == nullptr || op.kind() == OpKind::kCall || !op.op().blocks.empty();
}

void CollectAccesses(const Module& module, OpId id, llvm::SmallVectorImpl<Access>& accesses) {
  const OpView op(module, id);
  const bool opaque = IsOpaque(op);
  const size_t before = accesses.size();
  if (op.effect() == Effect::kRandom) {
    accesses.push_back({kRandomState, Effect::kRandom});
  } else if (op.effect() != Effect::kNone || opaque) {
    for (const Operand& operand : op.op().operands) {
      if (module[operand.value].type.kind != TypeKind::kState) continue;
      accesses.push_back({operand.value.index, opaque ? Effect::kWrite : op.effect()});
    }
    if (accesses.size() == before && op.effect() != Effect::kNone) {
      accesses.push_back({kGlobalState, op.effect()});
    }
  }
  for (const BlockId block : op.op().blocks) {
    for (const OpId nested : module[block].ops) CollectAccesses(module, nested, accesses);
  }
}

llvm::SmallVector<Access, 2> Accesses(const Module& module, OpId op) {
  llvm::SmallVector<Access, 2> accesses;
  CollectAccesses(module, op, accesses);
  return accesses;
}

// Orders each access after the last write, and each write after the reads since then.
class StateHistory {
 public:
  void Add(uint32_t node, Access access, std::vector<Dependencies::Edge>& edges) {
    History& history = states_[access.state];
    if (history.write && *history.write != node) edges.push_back({*history.write, {}});
    if (access.effect == Effect::kRead) {
      history.reads.push_back(node);
      return;
    }
    for (const uint32_t read : history.reads) {
      if (read != node) edges.push_back({read, {}});
    }
    history = {node, {}};
  }

 private:
  struct History {
    std::optional<uint32_t> write;
    std::vector<uint32_t> reads;
  };

  llvm::DenseMap<uint32_t, History> states_;
};

// Finds an op's position in its block. A block's ids are usually close together, so a table over
// their range beats hashing.
class Positions {
 public:
  explicit Positions(llvm::ArrayRef<OpId> ops) {
    if (ops.empty()) return;
    const auto [lowest, highest] = std::minmax_element(ops.begin(), ops.end());
    first_ = lowest->index;
    if (const size_t range = highest->index - first_ + 1; range <= 16 * ops.size()) {
      dense_.resize(range);
    }
    for (uint32_t i = 0; i < ops.size(); ++i) {
      (dense_.empty() ? sparse_[ops[i].index] : dense_[ops[i].index - first_]) = i;
    }
  }

  uint32_t Of(OpId op) const {
    return dense_.empty() ? sparse_.lookup(op.index) : dense_[op.index - first_];
  }

 private:
  uint32_t first_ = 0;
  std::vector<uint32_t> dense_;
  llvm::DenseMap<uint32_t, uint32_t> sparse_;
};

}  // namespace

llvm::SmallVector<ValueId, 8> ValuesRead(const Module& module, OpId op) {
  llvm::SmallVector<ValueId, 8> values;
  for (const Operand& operand : module[op].operands) values.push_back(operand.value);
  for (const BlockId id : module[op].blocks) {
    const Block& block = module[id];
    llvm::DenseSet<uint32_t> arguments;
    for (const ValueId argument : block.arguments) arguments.insert(argument.index);
    const auto capture = [&](ValueId value) {
      const OpId producer = module[value].producer;
      const bool local =
          producer.valid() ? module[producer].block == id : arguments.contains(value.index);
      if (!local) values.push_back(value);
    };
    for (const OpId nested : block.ops) llvm::for_each(ValuesRead(module, nested), capture);
    llvm::for_each(block.results, capture);
  }
  return values;
}

bool WritesState(const Module& module, OpId op) {
  return llvm::any_of(Accesses(module, op),
                      [](Access access) { return access.effect == Effect::kWrite; });
}

bool HasEffects(const Module& module, OpId op) { return !Accesses(module, op).empty(); }

Dependencies::Dependencies(const Module& module, BlockId block) {
  const std::vector<OpId>& ops = module[block].ops;
  const Positions positions(ops);
  StateHistory history;
  before_starts_.reserve(ops.size() + 1);
  before_starts_.push_back(0);
  before_.reserve(2 * ops.size());
  for (uint32_t node = 0; node < ops.size(); ++node) {
    const auto read = [&](ValueId value) {
      const OpId producer = module[value].producer;
      if (producer.valid() && module[producer].block == block) {
        before_.push_back({positions.Of(producer), value});
      }
    };
    const OpView op(module, ops[node]);
    if (op.op().blocks.empty()) {
      for (const Operand& operand : op.op().operands) read(operand.value);
    } else {
      llvm::for_each(ValuesRead(module, op.id()), read);
    }
    const auto own = before_.begin() + before_starts_.back();
    const auto is_out_of_order = [](Edge a, Edge b) { return a.value >= b.value; };
    if (std::adjacent_find(own, before_.end(), is_out_of_order) != before_.end()) {
      std::ranges::sort(own, before_.end(), {}, &Edge::value);
      before_.erase(
          std::unique(own, before_.end(), [](Edge a, Edge b) { return a.value == b.value; }),
          before_.end());
    }
    if (op.effect() != Effect::kNone || IsOpaque(op)) {
      for (const Access access : Accesses(module, op.id())) history.Add(node, access, before_);
    }
    before_starts_.push_back(static_cast<uint32_t>(before_.size()));
  }
}

void Dependencies::Reverse() const {
  after_starts_.assign(size() + 1, 0);
  for (const Edge& edge : before_) ++after_starts_[edge.node + 1];
  std::partial_sum(after_starts_.begin(), after_starts_.end(), after_starts_.begin());
  std::vector<uint32_t> next = after_starts_;
  after_.resize(before_.size());
  for (uint32_t node = 0; node < size(); ++node) {
    for (const Edge& edge : before(node)) after_[next[edge.node]++] = {node, edge.value};
  }
}

bool SortBlock(Module& module, BlockId block) {
  const Dependencies graph(module, block);
  std::vector<size_t> waiting(graph.size());
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  bool sorted = true;
  for (uint32_t node = 0; node < graph.size(); ++node) {
    waiting[node] = graph.before(node).size();
    if (waiting[node] == 0) ready.push(node);
    for (const Dependencies::Edge& edge : graph.before(node)) sorted &= edge.node < node;
  }
  if (sorted) return true;

  std::vector<OpId> order;
  while (!ready.empty()) {
    const uint32_t node = ready.top();
    ready.pop();
    order.push_back(module[block].ops[node]);
    for (const Dependencies::Edge& edge : graph.after(node)) {
      if (--waiting[edge.node] == 0) ready.push(edge.node);
    }
  }
  if (order.size() != graph.size()) return false;
  module[block].ops = std::move(order);
  return true;
}

}  // namespace seamline
