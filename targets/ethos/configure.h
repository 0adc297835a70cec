// From a target's name and the user's settings to the hardware that the estimate is for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "targets/ethos/model/hardware.h"

namespace seamline::ethos {

// "ethos-u55-32" and so on, smallest first.
std::vector<std::string> AcceleratorNames();

// `settings` go by the names of Vela's own options: config, system-config, memory-mode,
// arena-cache-size and optimise. Others are ignored.
Result<Hardware> ConfigureHardware(const std::string& accelerator,
                                   const std::map<std::string, std::string>& settings);

}  // namespace seamline::ethos
