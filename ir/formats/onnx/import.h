// Reading an ONNX model.
//
// Ops are "onnx.Conv", or "onnx.com.microsoft.QuickGelu" outside the default domain. Initializers
// and Constant nodes become constants, subgraphs become blocks (then before else), and calls to
// local functions are inlined, as ONNX Runtime does before it partitions.
#pragma once

#include <memory>
#include <string>

#include "ir/formats/onnx/outline.h"
#include "ir/module.h"
#include "ir/support/files.h"
#include "ir/support/result.h"

namespace seamline::onnx {

// `path` is where `file` is, for its external data and for messages. The module is verified, and
// has the shapes that can be inferred.
Result<Module> ImportOnnx(std::shared_ptr<const MappedFile> file, const std::string& path);

}  // namespace seamline::onnx
