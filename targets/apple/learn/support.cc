#include "targets/apple/learn/support.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

namespace seamline::apple {
namespace {

// An element type is blamed only if this many op types were refused with it.
constexpr size_t kOpTypesToBlameDType = 2;

struct SupportSample {
  const OpTraits* traits;
  const Case* from;
};

struct Samples {
  std::vector<SupportSample> accepted;
  std::vector<SupportSample> refused;
};

// One sample for each distinct op and verdict.
Samples Gather(const std::vector<Case>& cases, Device device) {
  Samples samples;
  std::set<std::tuple<std::string_view, std::string_view, Sizes, bool>> seen;
  for (const Case& one : cases) {
    if (!Allows(one.units, device)) continue;
    for (const auto& [traits, features, recorded] : one.ops) {
      const bool ran_there = recorded.device == device;
      if (!ran_there && !recorded.supported) continue;
      const bool accepted = ran_there || recorded.supported->contains(device);
      if (!seen.emplace(traits.type, traits.signature, traits.sizes, accepted).second) continue;
      (accepted ? samples.accepted : samples.refused).push_back({&traits, &one});
    }
  }
  return samples;
}

void Widen(Sizes& largest, const Sizes& sizes) {
  for (size_t i = 0; i < kNumTraits; ++i) largest[i] = std::max(largest[i], sizes[i]);
}

std::vector<DType> BlameDTypes(const Samples& samples) {
  std::map<DType, std::set<std::string_view>> suspects;
  for (const SupportSample& sample : samples.refused) {
    for (DType dtype : sample.traits->dtypes) suspects[dtype].insert(sample.traits->type);
  }
  for (const SupportSample& sample : samples.accepted) {
    for (DType dtype : sample.traits->dtypes) suspects.erase(dtype);
  }
  std::vector<DType> blamed;
  for (const auto& [dtype, types] : suspects) {
    if (types.size() >= kOpTypesToBlameDType) blamed.push_back(dtype);
  }
  return blamed;
}

// The limit that explains most of `open`, which are ops of one type. A size that every op has is
// blamed for all ops if none passed with it.
std::optional<Limit> BestLimit(const std::vector<SupportSample>& open, const Sizes& passed_here,
                               const Sizes& passed_anywhere) {
  std::optional<Limit> best;
  int64_t most = 0;
  for (size_t i = 0; i < kNumTraits; ++i) {
    Limit limit{open.front().traits->type, static_cast<Trait>(i), passed_here[i]};
    int64_t explained = 0;
    for (const SupportSample& sample : open) {
      const int64_t size = sample.traits->sizes[i];
      if (size <= limit.accepted) continue;
      limit.refused = explained++ == 0 ? size : std::min(limit.refused, size);
    }
    if (explained <= most) continue;
    if (limit.trait >= Trait::kRank && limit.refused > passed_anywhere[i]) {
      limit = {"", limit.trait, passed_anywhere[i], limit.refused};
    }
    most = explained;
    best = std::move(limit);
  }
  return best;
}

// Leaves in `open` the refusals that no limit explains.
void FindLimits(std::vector<SupportSample>& open, const Sizes& passed_anywhere,
                DeviceFacts& facts) {
  Sizes passed_here = {};
  for (const auto& [signature, sizes] : facts.ops[open.front().traits->type].accepted) {
    Widen(passed_here, sizes);
  }
  const auto is_explained = [&](const SupportSample& sample) {
    return facts.Judge(*sample.traits).verdict == Verdict::kRefused;
  };
  for (std::erase_if(open, is_explained); !open.empty(); std::erase_if(open, is_explained)) {
    std::optional<Limit> limit = BestLimit(open, passed_here, passed_anywhere);
    if (!limit) return;
    facts.limits.push_back(*std::move(limit));
  }
}

}  // namespace

DeviceFacts LearnSupport(const std::vector<Case>& cases, Device device,
                         std::vector<std::string>& conflicts) {
  const Samples samples = Gather(cases, device);
  DeviceFacts facts{.refused_dtypes = BlameDTypes(samples)};
  Sizes passed_anywhere = {};
  for (const SupportSample& sample : samples.accepted) {
    OpFacts& op = facts.ops[sample.traits->type];
    ++op.accepted_samples;
    Widen(op.accepted[sample.traits->signature], sample.traits->sizes);
    Widen(passed_anywhere, sample.traits->sizes);
  }

  // Refusals of an op that has passed with the same operands must be a matter of size.
  std::map<std::string_view, std::vector<SupportSample>> too_large;
  for (const SupportSample& sample : samples.refused) {
    OpFacts& op = facts.ops[sample.traits->type];
    ++op.refused_samples;
    if (op.accepted.contains(sample.traits->signature)) {
      too_large[sample.traits->type].push_back(sample);
    }
  }
  for (auto& [type, open] : too_large) {
    FindLimits(open, passed_anywhere, facts);
    for (const SupportSample& sample : open) {
      conflicts.push_back(fmt::format(
          "{}: the {} refused {} ({}), yet took one that is no smaller in any size",
          sample.from->name, DeviceLabel(device), Symbol(type).base(), sample.traits->signature));
    }
  }

  for (const SupportSample& sample : samples.refused) {
    OpFacts& op = facts.ops[sample.traits->type];
    if (!op.accepted.contains(sample.traits->signature) &&
        facts.Judge(*sample.traits).verdict != Verdict::kRefused) {
      op.refused.push_back(sample.traits->signature);
    }
  }
  return facts;
}

}  // namespace seamline::apple
