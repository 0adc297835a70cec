// The web page of `verify`. It has no script, and needs no other file.
#pragma once

#include <string>

#include "ir/support/result.h"
#include "tools/report/commands/verify.h"

namespace seamline {

// `report`, a Document's page, with a chart of the error from op to op and the diagram.
Result<std::string> ErrorsPage(const VerifyView& view, std::string report);

}  // namespace seamline
