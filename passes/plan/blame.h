// Why supported ops stay off the accelerator, and what it would win to support the others.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <vector>

#include "passes/partition/op_groups.h"
#include "passes/partition/shortest_path.h"
#include "passes/plan_state.h"

namespace seamline {

// Needs schedule. Where the runtime takes a shortest path, both questions are answered by finding
// that path again with refusals lifted; elsewhere, by comparing each op's own estimates.
class Blame {
 public:
  explicit Blame(PlanState& state);
  Blame(const Blame&) = delete;
  Blame& operator=(const Blame&) = delete;
  ~Blame() = default;

  // The refused op without which `op` would be on the accelerator; invalid if it would stay off.
  OpId Culprit(OpId op) const { return culprits_[op]; }

  // By how much the latency would fall if the accelerator took `ops`. Linear in the model's size.
  std::optional<double> Gain(llvm::ArrayRef<OpId> ops);

 private:
  bool IsRefused(OpId op) const;
  bool IsOff(OpId op) const;
  template <typename Lifted>
  Chain::Allowed AllowedWith(const Stretch& stretch, Lifted lifted) const;
  Chain::Path PathWith(size_t stretch, const IdMap<OpId, bool>& fixed) const;
  void BlameNearest(llvm::ArrayRef<OpId> order, const IdMap<OpId, bool>& would_move);
  std::optional<double> DirectGain(const IdMap<OpId, bool>& fixed);
  Placement PlacementWith(const IdMap<OpId, bool>& fixed);
  std::optional<double> TimedGain(const IdMap<OpId, bool>& fixed);

  PlanState& state_;
  BackendId accelerator_;
  llvm::ArrayRef<Stretch> stretches_;
  // By stretch, with every refusal lifted.
  std::vector<Chain::Allowed> freed_;
  std::vector<Chain::Path> free_paths_;
  IdMap<OpId, OpId> culprits_;
  // With nothing fixed, once TimedGain has needed them.
  Placement unfixed_;
  std::optional<double> unfixed_ms_;
};

}  // namespace seamline
