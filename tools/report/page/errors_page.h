// The web page of `verify`. It has no script, and needs no other file.
#pragma once

#include <string>

#include "ir/support/result.h"
#include "tools/report/commands/verify.h"

namespace seamline {

// The verdict, a chart of the error from op to op, `report`, and then the diagram and `trace`.
Result<std::string> ErrorsPage(const VerifyView& view, const Document& report, const Table& trace);

}  // namespace seamline
