// How to call a fixed model whose functions, inputs or outputs are not the original's.
#pragma once

#include "ir/module.h"
#include "ir/support/json_writer.h"
#include "tools/report/text/document.h"

namespace seamline {

// Adds nothing if the model is called as before.
void AddCalling(Document& document, const Module& module);
// An entry for each function that is new or changed.
Json CallingJson(const Module& module);

}  // namespace seamline
