// What `inspect` says of an ExecuTorch program, beyond what it says of any model.
#pragma once

#include "ir/module.h"
#include "ir/support/json_writer.h"
#include "tools/report/text/document.h"

namespace seamline {

// A method's arenas and delegates. Nothing, for a function of another format.
void AddMethodDetails(Document& document, const Module& module, FunctionId method);
void AddMethodDetails(Json& function, const Module& module, FunctionId method);

// The methods that only return a constant, and the kernels and backends of all the others.
void AddProgramDetails(Document& document, const Module& module);
void AddProgramDetails(Json& document, const Module& module);

}  // namespace seamline
