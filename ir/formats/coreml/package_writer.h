// Writes a module of MIL ops as a .mlpackage. The input is never touched, weights are streamed, and
// a failure leaves nothing behind.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/output.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// `source` is the path that `module` was loaded from, before any passes ran on it; or empty. From a
// package or a .mlmodel, all that the passes left alone is kept: metadata, flexible shapes, other
// functions and unknown fields. If weights are missing, the references to them stay, and new
// constants go into the model file.
Status WritePackage(const Module& module, const std::string& source, const Output& output);

// Writes a module that was built from a part of the model at `source` into `folder`, which it
// makes. The part gets the model's metadata, and its description of inputs and outputs that they
// share.
Status WritePart(const Module& part, const std::string& source, const std::string& folder);

}  // namespace seamline::coreml
