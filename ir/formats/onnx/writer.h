// Writes a module of ONNX ops as a .onnx file, by patching the file that it was loaded from.
//
// If the source has external data, so has the output, in NAME.onnx.data. The user did not name that
// file, so it replaces only one whose digest is recorded in the .onnx file that is being replaced.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/output.h"
#include "ir/support/result.h"

namespace seamline::onnx {

// `source` is the path that `module` was loaded from, before any passes ran on it. Gives a warning,
// or "".
Result<std::string> WriteModel(const Module& module, const std::string& source,
                               const Output& output);

// The data files that the model at `path` names, be they there or not. None if it is no ONNX model.
std::vector<std::string> DataFilesOf(const std::string& path);

}  // namespace seamline::onnx
