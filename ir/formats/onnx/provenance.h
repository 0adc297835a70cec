// Which part of an ONNX message each layer and constant was made from, for writing it back.
// Importing is deterministic, so the ids are those of any module that was loaded from the same
// file.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::onnx {

// A node's attributes, with those of a local function's call filled in. Its subgraphs come in the
// order of the op's blocks.
using NamedAttributes = std::vector<std::pair<llvm::StringRef, const pb::AttributeProto*>>;

struct Provenance {
  struct Node {
    const pb::NodeProto* proto = nullptr;
    NamedAttributes attributes;
  };
  // An initializer, a sparse one, or a Constant node.
  struct Constant {
    BlockId block;
    const pb::TensorProto* dense = nullptr;
    const pb::SparseTensorProto* sparse = nullptr;
    Node node;
  };

  Module module;                                 // with its types as declared
  std::vector<Node> nodes;                       // by layer
  llvm::DenseMap<uint32_t, Constant> constants;  // by value
};

// The result points into `model`.
Result<Provenance> TraceImport(const pb::ModelProto& model, TensorReader tensors);

// What the IR calls the input at `position` of a node.
Symbol OperandName(Symbol type, int position, int64_t opset);

inline bool IsDefaultDomain(std::string_view domain) {
  return domain.empty() || domain == "ai.onnx";
}

}  // namespace seamline::onnx
