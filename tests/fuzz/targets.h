// What the fuzzer can be pointed at: one function for each kind of file that Seamline reads.
#pragma once

#include <span>
#include <string_view>

namespace seamline::fuzz {

// An input that stands for several files has this line between them. seeds.py writes it too.
inline constexpr std::string_view kFileSeparator = "\n--next file--\n";

struct FuzzTarget {
  std::string_view name;
  // Refusing the input is fine. A crash, a hang, an exception or a broken promise is a finding.
  void (*run)(std::string_view input);
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace seamline::fuzz
