// The settings of a what-if side by side with the original.
#pragma once

#include <string>

#include "ir/module.h"
#include "passes/plan.h"
#include "targets/ethos/what_if.h"
#include "tools/report/style.h"

namespace seamline {

struct WhatIfReport {
  const Module& module;
  const Plan& plan;
  const ethos::Hardware& hardware;
  const ethos::WhatIf& what_if;
};

std::string WhatIfText(const WhatIfReport& report, const Style& style);
std::string WhatIfJson(const WhatIfReport& report);
std::string WhatIfCsv(const WhatIfReport& report);

}  // namespace seamline
