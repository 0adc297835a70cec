// Whether one plan is really slower than another.
//
// A latency's range is wide, but most of its error is shared by two exports that run on the same
// devices, and cancels in their ratio. It cancels less the more of the time moves between devices.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "passes/plan/plan.h"

namespace seamline {

// The share by which a latency may change and still count as the same.
inline constexpr double kSamePace = 0.10;

struct Pace {
  enum class Verdict : uint8_t { kFaster, kSame, kTooClose, kSlower };

  // kTooClose: beyond `tolerance` either way, but within the doubt.
  Verdict Judge(double tolerance = kSamePace) const;
  double ratio() const { return after_ms / before_ms; }
  // "35% slower", "2.4 times as fast".
  std::string Text() const;

  double before_ms = 1;
  double after_ms = 1;
  double doubt = 1;  // the factor by which the ratio may be off
};

// The time of one call: the latency, or the target's own figure if it has no other.
std::optional<double> CallMs(const Plan& plan);

// Null unless one model of time gave both figures, and they leave out the same ops. Both hold if
// the rules are the same and, where some op has no time, `same_fallbacks` is set.
std::optional<Pace> ComparePace(const Plan& before, const Plan& after, bool same_fallbacks);

}  // namespace seamline
