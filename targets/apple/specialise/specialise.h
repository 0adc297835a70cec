// What the passes of this folder share: looking at a function at given shapes, and making a copy
// of it that takes only those.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/editor.h"
#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/support/result.h"
#include "passes/plan_state.h"

namespace seamline::apple {

// A shape for each of a function's flexible inputs, in their order.
using InputShapes = std::vector<Dims>;

// A function as inference sees it at one set of shapes. Ids are those of the source module.
struct ShapeSample {
  OpView View(OpId op) const { return {module, op, &values}; }
  const Dims& DimsOf(ValueId value) const { return module[value].type.dims; }
  // The elements of a small integer or boolean tensor, if they follow from the shapes.
  std::optional<std::vector<int64_t>> IntsOf(ValueId value) const;

  Module module;
  KnownValues values;
};

// Fails if the ops do not fit together at those shapes.
Result<ShapeSample> SampleAt(const Module& module, FunctionId function, const InputShapes& shapes);

// Every set of shapes that the function takes; none unless all its flexible inputs list theirs.
std::vector<InputShapes> EnumeratedShapes(const Function& function);

// Text IR that names no format counts as one.
inline bool IsMlProgram(const Module& module) {
  return module.format.empty() || module.format == "mlprogram";
}

// Whether the function is in an ML Program whose opset allows several functions.
bool MayHaveSiblings(const Module& module, FunctionId function);

// The copy shares the constants, and so the weights. Its name is `name`, or that with a number.
FunctionId CloneFunction(Module& module, FunctionId function, std::string_view name);
std::string FreeFunctionName(const Module& module, std::string_view name);

// Makes the function take only `shapes`, and computes all that follows from them.
Status Specialise(Module& module, FunctionId function, const InputShapes& shapes);

// The value of a rewrite's parameter: the user's, else the default in its rule.
std::string RewriteParameter(const PlanState& state, const std::string& name);

// Adds int32 arithmetic before an op.
class IntegerBuilder {
 public:
  IntegerBuilder(Module& module, Editor& editor) : module_(module), editor_(editor) {}

  void MoveBefore(OpId anchor) { anchor_ = anchor; }
  ValueId Constant(const Attribute& value);
  ValueId Constant(const Dims& dims, llvm::ArrayRef<int64_t> values);
  ValueId Add(std::string_view type,
              std::initializer_list<std::pair<std::string_view, ValueId>> operands,
              const Type& result);
  // One vector from those of one element each; or with `scalar`, that element.
  ValueId Pack(llvm::ArrayRef<ValueId> entries, bool scalar);

 private:
  Module& module_;
  Editor& editor_;
  OpId anchor_;
};

}  // namespace seamline::apple
