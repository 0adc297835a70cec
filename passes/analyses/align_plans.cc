// Ops are paired in steps, the surest first:
//   1. those with a named weight that only one op on each side reads;
//   2. those that compute the same from inputs that are already paired, whatever their order;
//   3. what is left between paired ops, by a longest common subsequence.
// Each step gives the others more to start from. None pairs ops across the network, which would let
// a fallback that was fixed in one layer hide a new one in another.
#include "passes/analyses/align_plans.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "ir/support/alignment.h"
#include "passes/analyses/record_join.h"
#include "passes/plan/guess_sources.h"

namespace seamline {
namespace {

using Key = uint64_t;

Key OpTypeKey(const Type& type) {
  return llvm::hash_combine(type.kind, type.dtype,
                            llvm::hash_combine_range(type.dims.begin(), type.dims.end()));
}

// One plan's ops, as keys that mean the same in the other.
struct Side {
  Side(const Plan& source, bool with_shapes)
      : plan(source), reader(source.ops.size(), kNoIndex), partner(source.ops.size(), kNoIndex) {
    llvm::DenseMap<uint32_t, Key> of_type;
    for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
      const PlanOp& op = plan.ops[i];
      const auto [known, is_new] = of_type.try_emplace(op.layer.type.id());
      if (is_new) known->second = llvm::hash_value(PlainOpType(op.layer.type.str()));
      types.push_back(known->second);
      Key shape = types.back();
      std::string_view owner;
      for (const int32_t input : op.inputs) {
        const PlanTensor& tensor = plan.tensors[input];
        if (tensor.is_weight && owner.empty()) owner = WeightOwner(tensor.name);
        if (tensor.producer != kNoIndex && reader[tensor.producer] == kNoIndex) {
          reader[tensor.producer] = i;
        }
      }
      for (const int32_t output : op.outputs) {
        shape = llvm::hash_combine(shape, OpTypeKey(plan.tensors[output].type));
      }
      shapes.push_back(with_shapes ? shape : types.back());
      owners.push_back(owner);
    }
  }

  const Plan& plan;
  std::vector<Key> types;
  std::vector<Key> shapes;  // the type, with those of the results
  std::vector<std::string_view> owners;
  std::vector<int32_t> reader;  // the first op that reads a result
  std::vector<int32_t> partner;
};

class Aligner {
 public:
  Aligner(const Plan& before, const Plan& after)
      : structured_(!before.tensors.empty() && !after.tensors.empty()),
        sides_{Side(before, structured_), Side(after, structured_)} {}

  Pairing Run(bool trust_weights) && {
    if (structured_) {
      if (trust_weights) PairByWeights();
      PairByInputs();
      PairGaps(&Side::shapes);
      PairByReaders();
    }
    PairGaps(&Side::types);
    return {std::move(sides_[0].partner), std::move(sides_[1].partner)};
  }

 private:
  int32_t Size(int side) const { return static_cast<int32_t>(sides_[side].partner.size()); }
  bool IsFree(int side, int32_t op) const { return sides_[side].partner[op] == kNoIndex; }
  // What both sides call an op: its position before, or kNoIndex if it has none.
  int32_t SharedId(int side, int32_t op) const { return side == 0 ? op : sides_[1].partner[op]; }

  void Pair(int32_t before, int32_t after) {
    sides_[0].partner[before] = after;
    sides_[1].partner[after] = before;
  }

  void PairByWeights() {
    std::map<std::pair<std::string_view, Key>, std::array<std::vector<int32_t>, 2>> readers;
    for (const int side : {0, 1}) {
      for (int32_t i = 0; i < Size(side); ++i) {
        const std::string_view owner = sides_[side].owners[i];
        if (!owner.empty()) readers[{owner, sides_[side].types[i]}][side].push_back(i);
      }
    }
    for (const auto& entry : readers) {
      const auto& [before, after] = entry.second;
      if (before.size() == 1 && after.size() == 1) Pair(before[0], after[0]);
    }
  }

  Key InputsKey(int side, int32_t op) const {
    const Plan& plan = sides_[side].plan;
    // A package and its compiled form list an op's operands in different orders.
    Key inputs = 0;
    for (const int32_t input : plan.ops[op].inputs) {
      const PlanTensor& tensor = plan.tensors[input];
      const int32_t from = tensor.producer == kNoIndex ? -2 : SharedId(side, tensor.producer);
      inputs += llvm::hash_combine(from, OpTypeKey(tensor.type));
    }
    return llvm::hash_combine(sides_[side].shapes[op], inputs);
  }

  Key ReaderKey(int side, int32_t op) const {
    const int32_t reader = sides_[side].reader[op];
    return llvm::hash_combine(sides_[side].shapes[op],
                              reader == kNoIndex ? -2 : SharedId(side, reader));
  }

  // Takes the free ops in order, or against it, so that one pair leads to the next.
  void Propagate(Key (Aligner::*key)(int, int32_t) const, bool forward) {
    // For each key, a stack with the first op on top. Halved, no key is one that the map reserves.
    llvm::DenseMap<Key, llvm::SmallVector<int32_t, 1>> waiting;
    for (int32_t n = Size(0) - 1; n >= 0; --n) {
      const int32_t op = forward ? n : Size(0) - 1 - n;
      if (IsFree(0, op)) waiting[(this->*key)(0, op) / 2].push_back(op);
    }
    for (int32_t n = 0; n < Size(1); ++n) {
      const int32_t op = forward ? n : Size(1) - 1 - n;
      if (!IsFree(1, op)) continue;
      const auto found = waiting.find((this->*key)(1, op) / 2);
      if (found == waiting.end() || found->second.empty()) continue;
      Pair(found->second.pop_back_val(), op);
    }
  }
  void PairByInputs() { Propagate(&Aligner::InputsKey, true); }
  void PairByReaders() { Propagate(&Aligner::ReaderKey, false); }

  // A gap is the free ops that follow one paired op.
  void PairGaps(std::vector<Key> Side::* keys) {
    struct Gap {
      std::vector<int32_t> ops;
      std::vector<Key> keys;
    };
    std::map<int32_t, std::array<Gap, 2>> gaps;
    for (const int side : {0, 1}) {
      int32_t last = kNoIndex;
      for (int32_t i = 0; i < Size(side); ++i) {
        if (!IsFree(side, i)) {
          last = SharedId(side, i);
          continue;
        }
        gaps[last][side].ops.push_back(i);
        gaps[last][side].keys.push_back((sides_[side].*keys)[i]);
      }
    }
    for (const auto& entry : gaps) {
      const auto& [before, after] = entry.second;
      for (const auto& [a, b] : AlignSequences(before.keys, after.keys).value_or(Alignment())) {
        Pair(before.ops[a], after.ops[b]);
      }
    }
  }

  bool structured_;
  std::array<Side, 2> sides_;
};

}  // namespace

Pairing AlignPlans(const Plan& before, const Plan& after) {
  if (before.ops.empty()) return {{}, std::vector(after.ops.size(), kNoIndex)};
  const auto unpaired = [](const Pairing& pairing) {
    return std::ranges::count(pairing.before_of, kNoIndex);
  };
  Pairing by_weights = Aligner(before, after).Run(true);
  if (unpaired(by_weights) == 0) return by_weights;
  // A layer put into a Sequential renumbers those after it, and then weight names mislead.
  Pairing by_structure = Aligner(before, after).Run(false);
  return unpaired(by_structure) < unpaired(by_weights) ? by_structure : by_weights;
}

}  // namespace seamline
