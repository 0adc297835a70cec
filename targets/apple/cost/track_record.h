// How far rates have been off, and how often rules have held, in the records that tools/fit saw.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "patterns/verdict.h"
#include "targets/apple/cost/cost_table.h"

namespace seamline::apple {

class TrackRecord {
 public:
  // Its name, beside the fitted profiles.
  static constexpr std::string_view kFile = "track-record.json";

  // The one in `fitted_folder` if that has one, and else the built-in one.
  static Result<TrackRecord> Load(const std::string& fitted_folder);

  // The standard deviation of the logarithm of `rate`, when it is used for `chip`.
  double SpreadOf(const Rate& rate, CostKind kind, Device device, std::string_view chip) const;

  // The chance that a verdict is wrong on an ANE of this generation. `subject` is the op type that
  // was accepted, or the rule that refused. It starts from the rule's own evidence, falls with each
  // family of models that bore it out, and rises with each that did not.
  double ChanceWrong(Device device, std::string_view subject, Evidence evidence,
                     int64_t generation) const;

 private:
  struct Tally {
    int64_t generation = 0;
    int64_t seen = 0;
    int64_t wrong = 0;
  };
  using ByDevice = std::array<double, std::size(kAppleDevices)>;

  ByDevice measured_{};   // between one family of models and another, on one chip
  ByDevice inherited_{};  // between a chip and the one that it is like
  ByDevice assumed_{};    // where no chip has measured it
  std::map<std::string, std::vector<Tally>, std::less<>> tallies_;  // by "ane conv"
};

}  // namespace seamline::apple
