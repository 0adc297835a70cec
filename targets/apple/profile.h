// What was measured on one chip: which ops its devices take, within which limits, at which rates.
// `learn` writes a profile, and --profile lays it over the built-in knowledge.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "patterns/verdict.h"
#include "targets/apple/cost/cost_table.h"
#include "targets/apple/op_traits.h"

namespace seamline::apple {

// A bound that lies between the largest size that passed and the smallest that did not.
struct Limit {
  std::string op;  // empty for every op
  Trait trait = Trait::kDimension;
  int64_t accepted = 0;
  int64_t refused = 0;
};

struct OpFacts {
  // Distinct combinations of signature and sizes.
  int64_t accepted_samples = 0;
  int64_t refused_samples = 0;
  std::map<std::string, Sizes> accepted;  // by signature, the largest sizes that passed
  std::vector<std::string> refused;       // signatures that no limit or element type explains
};

struct DeviceFacts {
  // What a refusal gives as its rule.
  static constexpr std::string_view kReasons[] = {"limit", "dtype", "op", "operands"};

  struct Ruling {
    // kUndecided: this op type has passed, but not with these types or sizes.
    // kUnknown: the profile has nothing to say.
    Verdict verdict = Verdict::kUnknown;
    Refusal refusal;  // with kRefused; its source is left for the caller
  };
  Ruling Judge(const OpTraits& op) const;

  std::map<std::string, OpFacts, std::less<>> ops;  // by type: "mil.conv"
  std::vector<DType> refused_dtypes;
  std::vector<Limit> limits;
};

struct Profile {
  static Result<Profile> Parse(std::string_view text);
  static Result<Profile> Load(const std::string& path);
  std::string ToJson() const;
  // "profile m4.json (m4, macOS 27.0.1; 256 records)".
  std::string Citation() const;

  std::string file;  // without its folder; not stored
  std::string chip;
  std::string os;
  int64_t records = 0;
  std::map<Device, DeviceFacts> support;  // the GPU and the ANE, where they were measured
  CostTable costs;
  std::map<Device, double>
      latency_scale;  // measured time over predicted, where captures have times
};

}  // namespace seamline::apple
