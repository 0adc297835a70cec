#include "targets/apple/split/split.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <map>
#include <optional>
#include <utility>

#include "ir/dependencies.h"
#include "ir/formats/coreml/value_names.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "ir/verifier.h"
#include "ir/weights.h"
#include "passes/planner.h"
#include "targets/apple/split/chunks.h"
#include "targets/apple/split/cuts.h"
#include "targets/apple/split/states.h"

namespace seamline {
namespace {

// The values that pass between the app and the pieces, and from piece to piece.
class Wiring {
 public:
  Wiring(const Module& module, FunctionId function, const Groups& groups)
      : module_(module), makers_(module.num_values()) {
    const Block& body = module[module[function].body];
    for (size_t piece = 0; piece < groups.size(); ++piece) {
      for (const OpId op : groups[piece]) {
        for (const ValueId result : module[op].results) makers_[result] = piece;
      }
    }
    for (const ValueId input : body.arguments) carried_[input] = NewPort(input, module[input].type);
    for (const ValueId output : body.results) {
      if (IsWeight(module, output)) makers_[output] = groups.size() - 1;
      if (returned_.contains(output)) continue;
      returned_[output] = makers_[output] ? NewPort(output, module[output].type) : carried_[output];
    }
    const std::string opset = module[function].attributes.String("opset").value_or("");
    for (size_t piece = 0; piece < groups.size(); ++piece) {
      for (const OpId op : groups[piece]) {
        for (const ValueId value : ValuesRead(module, op)) Carry(value, piece, opset);
      }
    }
  }

  std::optional<size_t> MakerOf(ValueId value) const { return makers_[value]; }
  // The port by which a piece that does not make the value gets it; null if there is none.
  const PiecePort* Carried(ValueId value) const { return Find(carried_, value); }
  // The port by which the app gets it.
  const PiecePort* Returned(ValueId value) const { return Find(returned_, value); }

 private:
  using Ports = std::map<ValueId, PiecePort>;

  static const PiecePort* Find(const Ports& ports, ValueId value) {
    const auto found = ports.find(value);
    return found != ports.end() ? &found->second : nullptr;
  }

  PiecePort NewPort(ValueId value, const Type& type) {
    return {names_.Fresh(module_[value].name), type, makers_[value]};
  }

  void Carry(ValueId value, size_t reader, std::string_view opset) {
    if (IsWeight(module_, value) || makers_[value] == reader || carried_.contains(value)) return;
    const Type type = CarrierType(module_[value].type, opset).value_or(module_[value].type);
    const PiecePort* returned = Returned(value);
    carried_[value] =
        returned != nullptr && returned->type == type ? *returned : NewPort(value, type);
  }

  const Module& module_;
  IdMap<ValueId, std::optional<size_t>> makers_;
  Ports carried_;
  Ports returned_;
  coreml::NameSupply names_;
};

// Copies a group of ops into a module of its own.
class PieceBuilder {
 public:
  PieceBuilder(const Module& whole, FunctionId function, const Wiring& wiring, size_t number)
      : whole_(whole), function_(whole[function]), wiring_(wiring), number_(number) {
    part().format = whole.format;
    part()[part().AddFunction(function_.name.str())].attributes = function_.attributes;
  }

  Piece Build(const std::vector<OpId>& ops) && {
    for (const OpId op : ops) {
      // What a nested block captures must exist before the op that holds the block.
      for (const ValueId value : ValuesRead(whole_, op)) Get(value);
      Copy(op, body());
    }
    for (const ValueId result : whole_[function_.body].results) {
      if (wiring_.MakerOf(result) == number_) Export(result, wiring_.Returned(result));
    }
    for (const OpId op : ops) {
      for (const ValueId result : whole_[op].results) Export(result, wiring_.Carried(result));
    }
    piece_.ops = ops.size();
    return std::move(piece_);
  }

 private:
  Module& part() { return piece_.module; }
  BlockId body() { return part()[FunctionId(0)].body; }

  // The piece's own version of a value: a copy of a weight, or an input.
  ValueId Get(ValueId id) {
    if (const ValueId known = copies_.lookup(id.index); known.valid()) return known;
    const Value& value = whole_[id];
    if (value.is_constant())
      return copies_[id.index] = part().AddConstant(value.name, value.constant);
    if (IsWeight(whole_, id)) {
      CopyWeight(value.producer);
      return copies_[id.index];
    }
    const PiecePort& port = *wiring_.Carried(id);
    piece_.inputs.push_back(port);
    const ValueId input = part().AddArgument(body(), port.name, port.type);
    return copies_[id.index] = Convert(input, value.type);
  }

  // A weight may be expanded in several steps, which are copied first to last.
  void CopyWeight(OpId last) {
    std::vector<OpId> waiting = {last};
    while (!waiting.empty()) {
      const auto& operands = whole_[waiting.back()].operands;
      const auto* missing = llvm::find_if(operands, [&](const Operand& operand) {
        const Value& value = whole_[operand.value];
        return copies_.count(operand.value.index) == 0 && value.producer.valid() &&
               IsWeight(whole_, operand.value);
      });
      if (missing != operands.end()) {
        waiting.push_back(whole_[missing->value].producer);
      } else {
        Copy(waiting.back(), body());
        waiting.pop_back();
      }
    }
  }

  void Copy(OpId id, BlockId block) {
    const Op& op = whole_[id];
    Op copy = {.type = op.type, .operands = op.operands, .attributes = op.attributes};
    for (Operand& operand : copy.operands) operand.value = Get(operand.value);
    const OpId added = part().AppendOp(block, std::move(copy));
    for (const ValueId result : op.results) {
      copies_[result.index] = part().AddResult(added, whole_[result].name, whole_[result].type);
    }
    AddLayer(added, op.origins.empty() ? "" : whole_[op.origins.front()].name);
    for (const BlockId inner : op.blocks) {
      const BlockId nested = part().AddBlock(added);
      for (const ValueId argument : whole_[inner].arguments) {
        copies_[argument.index] =
            part().AddArgument(nested, whole_[argument].name, whole_[argument].type);
      }
      for (const OpId inner_op : whole_[inner].ops) Copy(inner_op, nested);
      for (const ValueId result : whole_[inner].results) {
        const ValueId value = Get(result);
        part()[nested].results.push_back(value);
      }
    }
  }

  void AddLayer(OpId op, SharedString name) {
    part().AddLayer(op, function_.name, Symbol(), static_cast<int32_t>(part().num_layers()),
                    std::move(name));
  }

  void Export(ValueId id, const PiecePort* port) {
    if (port == nullptr || !exported_.insert(port->name).second) return;
    const ValueId value = Convert(Get(id), port->type);
    part()[value].name = port->name;
    part()[body()].results.push_back(value);
    piece_.outputs.push_back(*port);
  }

  // Between a value's own type and the one that it crosses in. Neither step loses anything.
  ValueId Convert(ValueId value, const Type& to) {
    if (part()[value].type.dtype != to.dtype) {
      value = Apply("mil.cast", value, "dtype", std::string(DTypeName(to.dtype)),
                    Type::Tensor(to.dtype, part()[value].type.dims));
    }
    if (part()[value].type.rank() == to.rank()) return value;
    return Apply(to.rank() == 0 ? "mil.squeeze" : "mil.expand_dims", value, "axes",
                 std::vector<int64_t>{0}, to);
  }

  ValueId Apply(std::string_view type, ValueId x, std::string_view parameter,
                const Attribute& argument, const Type& result) {
    const std::string name = fmt::format("{}_{}", part()[x].name, Symbol(type).base());
    const ValueId constant =
        part().AddConstant(fmt::format("{}_{}", name, parameter), ToTensor(argument));
    const OpId op = part().AppendOp(
        body(),
        {.type = Symbol(type), .operands = {{Symbol("x"), x}, {Symbol(parameter), constant}}});
    const ValueId value = part().AddResult(op, name, result);
    AddLayer(op, "");
    return value;
  }

  const Module& whole_;
  const Function& function_;
  const Wiring& wiring_;
  size_t number_;
  Piece piece_;
  llvm::DenseMap<uint32_t, ValueId> copies_;
  llvm::StringSet<> exported_;
};

Result<Groups> ChooseGroups(const PlanState& state, Module& module,
                            const std::vector<std::vector<std::string>>& cuts,
                            std::optional<int64_t> most_bytes, std::vector<std::string>& notes) {
  const FunctionId function = state.functions().front();
  Groups groups;
  const bool by_segment = cuts.empty() && !most_bytes;
  if (most_bytes) {
    SL_ASSIGN(groups, GroupsWithin(module, function, *most_bytes));
  } else if (by_segment) {
    for (const Run& run : state.segments) {
      if (run.block != module[function].body || run.ops.empty()) continue;
      // Labelling the scores is too little for a model of its own.
      const bool only_labels = run.ops.size() == 1 && module[run.ops[0]].type == "mil.classify";
      if (groups.empty() || !only_labels) groups.emplace_back();
      llvm::append_range(groups.back(), run.ops);
    }
  } else {
    SL_ASSIGN(groups, GroupsEndingAt(module, function, cuts));
  }
  if (groups.empty()) return Fail("has no ops to split");
  if (!by_segment) SL_TRY(DivideStates(module, function, groups));
  std::vector<std::string> refusals;
  groups = JoinInseparable(module, function, groups, refusals);
  if (refusals.empty()) return groups;
  if (!by_segment) return Error{refusals.front()};
  notes.push_back(fmt::format("{} between segments had to stay inside a piece. The first: {}.",
                              Plural(std::ssize(refusals), "boundary", "boundaries"),
                              refusals.front()));
  return groups;
}

}  // namespace

Result<SplitModel> SplitProgram(const Module& module, const Target& target,
                                const PlanOptions& options,
                                const std::vector<std::vector<std::string>>& cuts,
                                std::optional<int64_t> most_bytes) {
  if (!module.format.empty() && module.format != "mlprogram") {
    return Fail("only an ML Program can be split, and this model's format is {}", module.format);
  }
  SL_ASSIGN(const std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(module, target, options, functions);
  PassManager passes(state);
  SL_TRY(PrepareModel(state, passes));
  if (!cuts.empty() || most_bytes) SL_TRY(ReadStatesLate(state.MutableModule(), functions.front()));
  SL_TRY(passes.Run(TargetPipeline(target)));
  SL_TRY(passes.Reach(Stage::kScheduled));

  Module whole = state.module();
  const FunctionId function = functions.front();
  SplitModel split = {.function = std::string(whole[function].name.str())};
  if (!module[function].flexible_inputs.empty()) {
    split.notes.emplace_back("The pieces take one shape of each flexible input; --shape picks it.");
  }
  if (const std::optional<std::string> missing = FindMissingWeight(module)) {
    split.notes.push_back(
        fmt::format("The pieces lack weights, so they will not load: {}.", *missing));
  }
  SL_ASSIGN(const Groups groups, ChooseGroups(state, whole, cuts, most_bytes, split.notes));
  const Wiring wiring(whole, function, groups);
  for (const std::vector<OpId>& ops : groups) {
    Piece piece = PieceBuilder(whole, function, wiring, split.pieces.size()).Build(ops);
    SL_TRY(Verify(piece.module));
    for (const OpId op : ops) {
      if (state.placement.covers(op) && state.placement[op] != kNoBackend)
        piece.devices.insert(state.DeviceOf(state.placement[op]));
    }
    split.pieces.push_back(std::move(piece));
  }
  const Block& body = whole[whole[function].body];
  for (const ValueId input : body.arguments) split.inputs.push_back(*wiring.Carried(input));
  for (const ValueId output : body.results) split.outputs.push_back(*wiring.Returned(output));
  return split;
}

}  // namespace seamline
