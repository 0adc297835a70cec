// What a model is: functions made of blocks of ops over typed values, and the source layers that
// the ops came from. Ids are dense across the whole module, so a side table is one vector.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/containers/compact_vector.h"
#include "ir/containers/shared_string.h"
#include "ir/shared_type.h"
#include "ir/support/id.h"
#include "ir/support/symbol.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline {

// Blocks nest no deeper than this, so code may recurse over nesting (never over data flow).
inline constexpr int kMaxBlockDepth = 64;

// real = scale * (stored - zero_point); with several scales, one per slice of `axis`.
struct Quantization {
  std::vector<double> scales;
  std::vector<int64_t> zero_points;
  int64_t axis = 0;

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

// A result of an op, an argument of a block, or a constant. A constant belongs to no block, and any
// op may use it: the `const` ops of a source format become values, not ops.
struct Value {
  bool is_constant() const { return constant != nullptr; }

  SharedString name;  // as in the source; may be empty, and need not be unique
  SharedType type;
  OpId producer;
  TensorPtr constant;
  std::shared_ptr<const Quantization> quantization;
};

// Operands go by the parameter's name. A variadic parameter repeats it, and an omitted one is
// simply not there.
struct Operand {
  Symbol name;
  ValueId value;
};

struct Op {
  Symbol type;    // with its dialect and without an opset: "mil.conv", "onnx.Conv"
  BlockId block;  // where it stands; invalid once it is erased
  CompactVector<Operand, 2> operands;
  CompactVector<ValueId, 1> results;
  Attributes attributes;
  // Nested blocks, which may use any value that is visible to the op itself.
  CompactVector<BlockId, 1> blocks;
  // Provenance. The first layer is the one that is charged for the op.
  CompactVector<LayerId, 1> origins;
};

struct Block {
  std::vector<ValueId> arguments;
  std::vector<OpId> ops;  // each value is defined before it is used
  std::vector<ValueId> results;
  OpId parent;  // invalid for the body of a function
};

// An op of the source file. Passes add and erase ops, but never touch the layers.
struct Layer {
  Symbol function;
  // Empty in a function's body. Else "OP/BLOCK" for each level, by the enclosing op's index and the
  // block's number, as in "12/1"; a pipeline stage is just its number.
  Symbol path;
  int32_t index = 0;  // position in its block in the source, constants counted
  Symbol type;
  SharedString output;  // the first result's name, or empty
  SharedString name;    // the op's own name, where the format has one that differs from `output`
};

// The shapes that a model declares for a flexible input.
struct FlexibleInput {
  struct Range {
    int64_t lower = 0;
    int64_t upper = kUnknownDim;  // inclusive; kUnknownDim if unbounded
  };

  ValueId value;
  std::optional<Dims> default_shape;
  std::vector<Range> ranges;  // one per dimension, or none
  // The n-th shapes of all enumerated inputs go together.
  std::vector<Dims> enumerated;
  std::vector<std::string> symbols;  // a name or "" per dimension, or none
};

struct Function {
  Symbol name;   // see Module::RenameFunction
  BlockId body;  // its arguments are the inputs and states
  std::vector<FlexibleInput> flexible_inputs;
  // "opset" is "ios18" and the like. "subgraph" is a TFLite subgraph's number: such functions are
  // parts of one model rather than alternatives, and are planned together.
  Attributes attributes;
};

class Module {
 public:
  // The source format: "mlprogram", "neuralnetwork", "pipeline", "coreml" (any other Core ML
  // model), "espresso", "onnx", "tflite" or "executorch". The text IR keeps the one it was made
  // from.
  std::string format;
  Attributes attributes;
  FunctionId default_function = FunctionId(0);
  // What the reader of a plan should know about the import or a pass, a sentence each.
  std::vector<std::string> notes;
  // Of the model that this is an excerpt of, or that was compacted, what still bears on it.
  struct Omitted {
    size_t values = 0;                // new values are numbered after these too
    std::vector<std::string> opsets;  // of all its functions, once each
  } omitted;

  Value& operator[](ValueId id) { return values_[id]; }
  Op& operator[](OpId id) { return ops_[id]; }
  Block& operator[](BlockId id) { return blocks_[id]; }
  Function& operator[](FunctionId id) { return functions_[id]; }
  Layer& operator[](LayerId id) { return layers_[id]; }
  const Value& operator[](ValueId id) const { return values_[id]; }
  const Op& operator[](OpId id) const { return ops_[id]; }
  const Block& operator[](BlockId id) const { return blocks_[id]; }
  const Function& operator[](FunctionId id) const { return functions_[id]; }
  const Layer& operator[](LayerId id) const { return layers_[id]; }

  // Sizes for side tables. Erased ops and their values still count.
  size_t num_values() const { return values_.size(); }
  size_t num_ops() const { return ops_.size(); }
  size_t num_blocks() const { return blocks_.size(); }
  size_t num_functions() const { return functions_.size(); }
  size_t num_layers() const { return layers_.size(); }

  // Building. References into the module stay good throughout.
  FunctionId AddFunction(std::string_view name);
  void RenameFunction(FunctionId function, std::string_view name);
  BlockId AddBlock(OpId parent);
  ValueId AddArgument(BlockId block, SharedString name, SharedType type);
  ValueId AddConstant(SharedString name, Tensor tensor);
  ValueId AddConstant(SharedString name, TensorPtr tensor);
  // An op that is in no block's list yet; see Editor.
  OpId CreateOp(Op op);
  OpId AppendOp(BlockId block, Op op);
  ValueId AddResult(OpId op, SharedString name, SharedType type);
  // Records that `op` is an op of the source file. Importers call it in source order, once the op
  // has its results, and before they add the layers of its blocks. The first result names it.
  LayerId AddLayer(OpId op, Symbol function, Symbol path, int32_t index, SharedString name = {});
  LayerId AddLayer(Layer layer) { return layers_.Add(std::move(layer)); }
  // Frees the layers before `end`. Ops keep their `origins`, which then lead nowhere.
  void DropLayers(LayerId end) { layers_.ForgetBefore(end); }
  // Frees erased ops and unused values, and numbers the others anew, in the same order. That voids
  // every reference and side table. Returns each op's new id, by its old one.
  IdMap<OpId, OpId> Compact();

  // Invalid if there is none of that name.
  FunctionId FindFunction(std::string_view name) const;
  std::vector<FunctionId> functions() const;
  // The ops of `block` in order, each followed by those of its nested blocks.
  std::vector<OpId> Walk(BlockId block) const;
  // `block`, then every block nested in it, outer ones first.
  std::vector<BlockId> BlocksUnder(BlockId block) const;
  // "conv 'conv_0'", for messages.
  std::string Describe(OpId op) const;

 private:
  friend class Excerpter;

  IdTable<ValueId, Value> values_;
  IdTable<OpId, Op> ops_;
  IdTable<BlockId, Block> blocks_;
  IdTable<FunctionId, Function> functions_;
  IdTable<LayerId, Layer> layers_;
  std::map<std::string_view, FunctionId> functions_by_name_;  // the text is a Symbol's
};

// The Layer::path of the ops in block number `block` of the op at `index` under `outer`.
Symbol NestedPath(Symbol outer, int32_t index, size_t block);
// The Layer::path of the ops in pipeline stage number `stage` under `outer`.
Symbol StagePath(Symbol outer, int32_t stage);

}  // namespace seamline
