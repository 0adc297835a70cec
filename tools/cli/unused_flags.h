// Flags that would have no effect beside the others that are given. Each is refused, with the
// reason, since whoever typed it expects something of it. One that depends on the target or on the
// model is refused where those are read.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

// The values of each option that was given, by its long name, as in "--output", or "MODEL".
using GivenFlags = std::map<std::string, std::vector<std::string>, std::less<>>;

// With `may_save_later`, a flag may be meant for a file that is not named yet.
Status RefuseUnusedFlags(std::string_view command, const GivenFlags& given, bool may_save_later);

}  // namespace seamline
