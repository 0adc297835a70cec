// One op as an ONNX node, in the form that the model's opset wants.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/provenance.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::onnx {

struct NodeContext {
  int64_t opset = 0;
  const Provenance::Node* like = nullptr;  // the source's node of the same type, if there is one
  // These two give a name that the node can read.
  std::function<Result<std::string>(ValueId)> read;
  std::function<Result<std::string>(const Tensor&, ValueId named_after)> add_constant;
  // Called for each of the op's blocks in turn, with the source's graph and a copy to rewrite.
  std::function<Status(const pb::GraphProto&, pb::GraphProto&)> write_subgraph;
};

// The node has neither a name nor outputs yet.
Result<pb::NodeProto> WriteNode(const Module& module, OpId op, const NodeContext& context);

}  // namespace seamline::onnx
