// SARIF 2.1.0, which GitHub and editors show at the lines of the source.
#pragma once

#include <string>
#include <vector>

#include "tools/report/interchange/alerts.h"
#include "tools/report/interchange/repository.h"

namespace seamline {

// An alert that several cases share is one result. `error` is what stopped a part of the work, if
// anything did.
//
// A result's fingerprint is a digest of its rule, file, op type and module, and its rank among the
// results that share those. Names of ops and numbers of lines change too often to be part of it.
std::string SarifLog(const std::vector<Alert>& alerts, const Repository& repository,
                     const std::string& error);

}  // namespace seamline
