// A profile as rules, so that its verdicts are layered, explained and cited like any other.
#pragma once

#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "patterns/rules.h"
#include "targets/apple/profile.h"

namespace seamline::apple {

// The names of all such rules start with this.
inline constexpr std::string_view kProfileRulePrefix = "profile_";

// Call it after adding the built-in rules. What a profile measured overrides them; an op type that
// it saw pass in other sizes or types is accepted only where no other rule has a say.
Status AddProfileRules(const std::vector<Profile>& profiles, RuleSet& rules);

}  // namespace seamline::apple
