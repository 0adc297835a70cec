// Turning a module back into the ONNX message that it came from. What the passes left alone is
// copied from that message, with its metadata and the fields that Seamline does not know.
#pragma once

#include <string>
#include <vector>

#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/provenance.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::onnx {

struct Patched {
  pb::ModelProto model;  // an outline still: copied tensors point into the source's files
  std::vector<std::string> lost_inputs;  // overridable initializers that a pass has folded
};

// Calls to local functions stay inlined. Fails on an op that the model's opset cannot express, and
// on a new constant without values.
Result<Patched> Patch(const pb::ModelProto& source, const Provenance& provenance,
                      const Module& module);

}  // namespace seamline::onnx
