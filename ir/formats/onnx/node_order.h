// ONNX asks for nodes in topological order, but ONNX Runtime loads them in any, so some tools do
// not bother.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

#include "ir/formats/onnx/model.pb.h"
#include "ir/support/result.h"

namespace seamline::onnx {

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;

// The nodes' positions, each after those whose results it or its subgraphs read; the file's order
// if that is such an order. Fails on a cycle. If a node redefines another's name, or one that
// `is_bound` already, only the file's order gives the names a meaning.
Result<std::vector<int>> OrderNodes(const Nodes& nodes,
                                    llvm::function_ref<bool(llvm::StringRef)> is_bound);

}  // namespace seamline::onnx
