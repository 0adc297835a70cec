// Apple's operating systems, on one scale: the version of iOS that shipped the same Core ML.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline::apple {

// The newest that any record comes from.
inline constexpr int kNewestOs = 27;

// "ios17", "iOS 17.4" and "macOS 14.5" all give 17.
Result<int> ParseOs(std::string_view text);
// The first that loads a model of this specification version.
int OsOfSpecification(int64_t version);
// "iOS 17 / macOS 14".
std::string DescribeOs(int version);

}  // namespace seamline::apple
