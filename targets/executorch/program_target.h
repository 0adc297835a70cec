// The target of one ExecuTorch program.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/delegates.h"
#include "ir/support/result.h"
#include "passes/target/target.h"

namespace seamline::executorch {

inline constexpr std::string_view kFamilyName = "executorch";

// What the program is to be planned for.
struct Setup {
  // The backend whose device is the accelerator. The other delegates count as fallbacks from it.
  std::string backend;
  std::string name;                 // of the target
  std::vector<Delegate> delegates;  // of all methods
  // For Core ML: the chip, by the compute units that the file fixes for a delegate.
  std::map<std::string, std::shared_ptr<const Target>, std::less<>> chips;
  std::vector<std::string> notes;
};

// The key in Setup::chips.
std::string_view FixedUnits(const Delegate& delegate);

Result<std::unique_ptr<Target>> MakeProgramTarget(Setup setup);

}  // namespace seamline::executorch
