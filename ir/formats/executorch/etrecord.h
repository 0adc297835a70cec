// An ETRecord: the graph that the partitioner saw, with each node's line of PyTorch, and which
// nodes each instruction of the program was made from. Only its JSON entries are ever opened; the
// pickles beside them are not.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/support/files.h"
#include "ir/support/result.h"
#include "ir/type.h"

namespace seamline::executorch {

struct EdgeArgument {
  std::string name;
  std::vector<std::string> tensors;  // or sizes that are known only at run time
  std::optional<Attribute> literal;
};

struct EdgeNode {
  std::string name;
  std::string target;   // "aten.relu.default"
  std::string op;       // "aten::relu"
  int64_t handle = -1;  // not unique: the parts of a decomposed op share one
  std::vector<EdgeArgument> arguments;
  std::vector<std::string> outputs;
  int getitems = 0;        // the nodes, left out here, that pick its outputs; they have its handle
  bool is_nested = false;  // in a branch or a loop's body
  std::string module;
  std::string location;  // "model.py:41", or empty if no frame is the user's
  std::string function;  // the torch function that the user called: "relu6"
};

struct EdgeTensor {
  Type type;  // a symbolic size is that of the example input
  bool is_symbolic = false;
};

struct EdgeInstruction {
  std::vector<int64_t> handles;
  std::string backend;               // empty for a kernel
  llvm::StringMap<int64_t> symbols;  // for Core ML: the handle of each "OUTPUT:MIL_OP"
};

struct EdgeMethod {
  std::vector<EdgeNode> nodes;  // those of a branch or a loop body follow its op
  llvm::StringMap<EdgeTensor> tensors;
  std::vector<std::string> inputs;  // the user's
  std::vector<std::string> outputs;
  std::map<int64_t, EdgeInstruction> instructions;
};

class EtRecord {
 public:
  // Errors do not name the file.
  static Result<EtRecord> Open(std::shared_ptr<const MappedFile> file);

  // Null if the record has no such method.
  Result<std::optional<EdgeMethod>> ReadMethod(const std::string& name) const;

 private:
  struct Archive;

  std::shared_ptr<const Archive> archive_;
};

}  // namespace seamline::executorch
