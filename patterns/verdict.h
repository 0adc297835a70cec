// What rules say about ops, as plain data that plans and reports can carry.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/id.h"

namespace seamline {

enum class Evidence : uint8_t { kMeasured, kDocumented, kInferred, kUnknown };

inline std::string_view EvidenceName(Evidence evidence) {
  constexpr std::array<std::string_view, 4> kNames = {"measured", "documented", "inferred",
                                                      "unknown"};
  return kNames[static_cast<size_t>(evidence)];
}

enum class Verdict : uint8_t {
  kSupported,
  kUndecided,  // supported, unless a size or value that is not known breaks a limit
  kRefused,
  kUnknown,  // no rule knows the op
};

// How surely a hazard strikes a model that has it.
enum class Certainty : uint8_t { kUnstated, kCertain, kLikely, kPossible, kReportedOnce };

inline std::string_view CertaintyName(Certainty certainty) {
  constexpr std::array<std::string_view, 5> kNames = {"unstated", "certain", "likely", "possible",
                                                      "reported_once"};
  return kNames[static_cast<size_t>(certainty)];
}

// Why a backend refuses an op. Only `rule` and `message` are never empty.
struct Refusal {
  friend bool operator==(const Refusal&, const Refusal&) = default;

  std::string rule;
  std::string message;
  std::string found;
  std::string limit;
  Evidence evidence = Evidence::kInferred;
  Certainty certainty = Certainty::kUnstated;  // of a hazard
  std::string source;
  std::string fix;
  std::string recipe;
};

enum class FindingKind : uint8_t {
  kBlocker,  // the target's compiler would reject the whole model
  kHazard,   // it runs, but its results or its compilation are at risk
  kAdvice,
};

// Something worth knowing that changes no op's device.
struct Finding {
  FindingKind kind = FindingKind::kAdvice;
  Refusal about;
  std::vector<OpId> ops;  // empty if it concerns the whole model
};

}  // namespace seamline
