// ONNX asks for nodes in topological order, but ONNX Runtime loads them in any, so some tools do
// not bother.
#pragma once

#include <vector>

#include "ir/formats/onnx/model.pb.h"
#include "ir/result.h"

namespace seamline::onnx {

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;

// The nodes' positions, each after those whose results it or its subgraphs read; the file's order
// if that is such an order. Fails on a cycle.
Result<std::vector<int>> OrderNodes(const Nodes& nodes);

}  // namespace seamline::onnx
