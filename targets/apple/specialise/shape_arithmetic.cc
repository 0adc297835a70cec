// fold-shape-arithmetic: an export with enumerated lengths reads sizes off its tensors in every
// layer. Inference at each shape shows which of those are constants, and which are just a size of
// an input.
//
//   reshape(h, concat(shape(h)[0], -1, 12, 32))   =>   reshape(h, [1, -1, 12, 32])
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ir/dependencies.h"
#include "ir/editor.h"
#include "ir/ops/shapes.h"
#include "passes/transforms/canonicalise.h"
#include "targets/apple/specialise/passes.h"
#include "targets/apple/specialise/specialise.h"

namespace seamline::apple {
namespace {

// What a value is at each of the shapes.
struct AtEveryShape {
  Type type;                               // what they have in common
  std::vector<std::vector<int64_t>> ints;  // for those at which it is known
};

Result<IdMap<ValueId, AtEveryShape>> SurveyShapes(const Module& module, FunctionId function,
                                                  const std::vector<InputShapes>& rows) {
  IdMap<ValueId, AtEveryShape> survey(module.num_values());
  for (const InputShapes& row : rows) {
    SL_ASSIGN(const ShapeSample sample, SampleAt(module, function, row));
    for (const OpId op : module[module[function].body].ops) {
      for (const ValueId result : module[op].results) {
        const Type& type = sample.module[result].type;
        survey[result].type = &row == &rows.front() ? type : Common(survey[result].type, type);
        if (auto ints = sample.IntsOf(result)) survey[result].ints.push_back(*std::move(ints));
      }
    }
  }
  return survey;
}

// Rebuilds sizes from those of the inputs, so that they wait for no layer.
class SizesOfInputs {
 public:
  SizesOfInputs(Module& module, Editor& editor, FunctionId function,
                const std::vector<InputShapes>& rows)
      : builder_(module, editor) {
    const std::vector<FlexibleInput>& inputs = module[function].flexible_inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const int64_t rank = std::ssize(rows.front()[i]);
      for (int64_t axis = 0; axis < rank; ++axis) {
        std::vector<int64_t> sizes;
        sizes.reserve(rows.size());
        for (const InputShapes& row : rows) sizes.push_back(row[i][axis]);
        axes_.try_emplace(std::move(sizes), Axis{inputs[i].value, axis, rank});
      }
    }
  }

  // Invalid unless each element is a constant or a size of an input.
  ValueId Rebuild(OpId op, const AtEveryShape& value) {
    constexpr int64_t kLongest = 8;
    if (value.type.dtype != DType::kInt32 || value.type.rank() > 1 ||
        value.type.elements() > kLongest) {
      return {};
    }
    std::vector<std::vector<int64_t>> columns(value.ints.front().size());
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const std::vector<int64_t>& ints : value.ints) columns[i].push_back(ints[i]);
      if (!llvm::is_splat(columns[i]) && !axes_.contains(columns[i])) return {};
    }
    builder_.MoveBefore(op);
    std::vector<ValueId> entries;
    entries.reserve(columns.size());
    for (const std::vector<int64_t>& column : columns) {
      entries.push_back(llvm::is_splat(column) ? builder_.Constant({1}, {column[0]})
                                               : Read(axes_[column]));
    }
    return builder_.Pack(entries, value.type.rank() == 0);
  }

 private:
  struct Axis {
    ValueId input;
    int64_t axis = 0;
    int64_t rank = 0;
    ValueId size;
  };

  ValueId Read(Axis& axis) {
    if (axis.size.valid()) return axis.size;
    const ValueId shape =
        builder_.Add("shape", {{"x", axis.input}}, Type::Tensor(DType::kInt32, {axis.rank}));
    return axis.size = builder_.Add("slice_by_size",
                                    {{"x", shape},
                                     {"begin", builder_.Constant({1}, {axis.axis})},
                                     {"size", builder_.Constant({1}, {1})}},
                                    Type::Tensor(DType::kInt32, {1}));
  }

  IntegerBuilder builder_;
  std::map<std::vector<int64_t>, Axis> axes_;  // by its size at each shape
};

// Moves to the start each op on integers that waits for no layer, with all that it reads.
void HoistIntegerWork(Module& module, Block& body) {
  IdMap<OpId, bool> early(module.num_ops());
  IdMap<OpId, bool> hoisted(module.num_ops());
  const auto is_live_integer = [&](ValueId value) {
    return !IsWeight(module, value) && IsInteger(module[value].type.dtype);
  };
  for (const OpId id : body.ops) {
    const OpKind kind = OpView(module, id).kind();
    const auto reads = ValuesRead(module, id);
    const bool is_layer = kind >= OpKind::kConv && kind <= OpKind::kPool;
    early[id] = !is_layer && !HasEffects(module, id) && llvm::all_of(reads, [&](ValueId value) {
      return !module[value].producer.valid() || early[module[value].producer];
    });
    hoisted[id] = early[id] && (llvm::any_of(reads, is_live_integer) ||
                                llvm::any_of(module[id].results, is_live_integer));
  }
  for (const OpId id : llvm::reverse(body.ops)) {
    if (!hoisted[id]) continue;
    for (const ValueId value : ValuesRead(module, id)) {
      if (module[value].producer.valid()) hoisted[module[value].producer] = true;
    }
  }
  std::stable_partition(body.ops.begin(), body.ops.end(),
                        [&](OpId id) -> bool { return hoisted[id]; });
}

}  // namespace

Result<int> FoldShapeArithmetic(Module& module, FunctionId function, const PlanOptions& options) {
  const std::vector<InputShapes> rows = EnumeratedShapes(module[function]);
  if (rows.empty() || !IsMlProgram(module)) return 0;
  const Result<IdMap<ValueId, AtEveryShape>> survey = SurveyShapes(module, function, rows);
  if (!survey.ok()) return 0;

  Block& body = module[module[function].body];
  const std::vector<OpId> before = body.ops;
  Editor editor(module);
  SizesOfInputs sizes(module, editor, function, rows);
  IdMap<ValueId, bool> late(module.num_values());  // computed from the size of an inner tensor
  for (const OpId id : before) {
    const OpView op(module, id);
    if (!op.op().blocks.empty() || op.kind() == OpKind::kWeight) continue;
    for (const ValueId result : op.op().results) module[result].type = (*survey)[result].type;
    if (op.op().results.size() != 1) continue;
    const ValueId result = op.op().results[0];
    const AtEveryShape& value = (*survey)[result];
    if (value.ints.size() != rows.size() || !value.type.is_static()) continue;
    if (llvm::is_splat(value.ints)) {
      editor.Replace(result, editor.AddConstant(module[result].name,
                                                Tensor::FromInts(value.type, value.ints[0])));
      continue;
    }
    late[result] = llvm::any_of(op.op().operands, [&](const Operand& operand) -> bool {
      return op.kind() == OpKind::kShape ? module[operand.value].producer.valid()
                                         : static_cast<bool>(late[operand.value]);
    });
    const ValueId rebuilt = late[result] ? sizes.Rebuild(id, value) : ValueId();
    if (rebuilt.valid()) editor.Replace(result, rebuilt);
  }
  SL_TRY(editor.Commit());
  SL_TRY(DynamicToStatic(module, function, options));
  SL_ASSIGN(const int removed, RemoveDeadCode(module, function, options));
  HoistIntegerWork(module, body);
  return body.ops == before ? 0 : std::max(removed, 1);
}

}  // namespace seamline::apple
