// The settings of a what-if side by side with the original.
#pragma once

#include <string>

#include "ir/module.h"
#include "passes/plan/plan.h"
#include "targets/ethos/what_if.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

struct WhatIfReport {
  Module module;
  Plan plan;
  ethos::Hardware hardware;
  ethos::WhatIf what_if;
};

Document WhatIfDocument(const WhatIfReport& report);
std::string WhatIfJson(const WhatIfReport& report);
std::string WhatIfCsv(const WhatIfReport& report);

}  // namespace seamline
