// libFuzzer's entry points. `seamline_fuzz --target=NAME` runs one target, and libFuzzer takes the
// other arguments.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "tests/fuzz/targets.h"

#include "ir/support/fmt.h"

namespace {

const seamline::fuzz::FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it so.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const auto& target : seamline::fuzz::FuzzTargets()) {
    for (const std::string_view argument : std::span(*argv, static_cast<size_t>(*argc))) {
      if (argument == fmt::format("--target={}", target.name)) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  fmt::print(stderr, "give --target=NAME, with one of:\n");
  for (const auto& target : seamline::fuzz::FuzzTargets()) fmt::print(stderr, "{}\n", target.name);
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
