// Which ops are alike. Networks repeat their layers, so what is worked out for one op can be kept
// for all others with the same signature:
//
//   - the op's type and attributes, and the types of its results;
//   - for each operand its name, its type, its values if they are few, the type of its producer,
//     and any earlier operand that it repeats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "ir/module.h"

namespace seamline {

// Whether a signature holds this constant's values.
bool IsInSignature(const Tensor& tensor);

// A snapshot, which looks at an op when it is first asked about it. For one thread.
class AlikeOps {
 public:
  // For an op with too many operands to be worth it, and once there are too many groups.
  static constexpr uint16_t kAlone = 0;

  // Unless it `remembers`, it looks again each time, and needs no room for each op.
  explicit AlikeOps(const Module& module, bool remembers = true);
  ~AlikeOps();

  // A small number that just the ops with this signature have, or kAlone.
  uint16_t GroupOf(OpId op) const {
    return groups_.covers(op) && groups_[op] != kNotAsked ? groups_[op] : Classify(op);
  }

 private:
  static constexpr uint16_t kNotAsked = UINT16_MAX;
  struct Signatures;

  uint16_t Classify(OpId op) const;

  const Module& module_;
  mutable IdMap<OpId, uint16_t> groups_;
  std::unique_ptr<Signatures> signatures_;
};

// Remembers what follows from an op's signature alone.
template <typename T>
class AlikeMemo {
 public:
  explicit AlikeMemo(const AlikeOps& alike) : alike_(&alike) {}

  // What is kept for ops like this one; for one that is alone, nothing. Good until the next call.
  std::optional<T>& operator[](OpId op) {
    const size_t group = alike_->GroupOf(op);
    if (group >= kept_.size()) kept_.resize(group + 1);
    if (group == AlikeOps::kAlone) kept_[group].reset();
    return kept_[group];
  }
  const T& Get(OpId op, auto work_out) {
    std::optional<T>& kept = (*this)[op];
    if (!kept) kept.emplace(work_out());
    return *kept;
  }

 private:
  const AlikeOps* alike_;
  std::vector<std::optional<T>> kept_;
};

}  // namespace seamline
