// A stamp on what Seamline knows, so that a saved plan can tell a change of rules from a change of
// model.
#pragma once

#include <string>
#include <string_view>

namespace seamline {

// A digest of the built-in rules and chip data that plans for this TargetInfo::family rest on.
std::string RulesVersion(std::string_view family);

}  // namespace seamline
