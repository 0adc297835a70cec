#include "ir/formats/coreml/model_writer.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "ir/formats/coreml/description_writer.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/function_writer.h"
#include "ir/formats/coreml/program_builder.h"
#include "ir/formats/coreml/wire.h"

namespace seamline::coreml {
namespace {

using namespace fields::model;

// For a module that names none: the oldest with state and several functions.
constexpr std::string_view kDefaultOpset = "ios18";

// The opset that an input or output of this type needs.
std::string_view OldestOpsetFor(const Type& type) {
  if (type.kind == TypeKind::kState) return "ios18";
  if (type.dtype == DType::kInt8) return "ios26";
  return type.dtype == DType::kFp16 ? "ios16" : "ios15";
}

std::string Entry(std::string_view key, std::string_view value) {
  return Wrap(fields::entry::kKey, key) + Wrap(fields::entry::kValue, value);
}

// Writes the functions of one Model, and then what the Model says about them.
class ProgramWriter {
 public:
  ProgramWriter(const Module& module, const Baseline& baseline, WeightWriter& weights)
      : module_(module), baseline_(baseline), weights_(weights) {}

  Result<std::string> Write(const std::string& name, const Function& function,
                            std::string_view before) {
    const std::string opset =
        function.attributes.String("opset").value_or(std::string(kDefaultOpset));
    Result<WrittenFunction> written =
        WriteFunction(module_, function.body, opset, before, baseline_, weights_);
    if (!written.ok()) return written.error().In(fmt::format("function '{}'", name));
    if (before.empty() || !HasSameInterface(function.body)) {
      described_.push_back({name, &written_.emplace_back(*written), &function.flexible_inputs});
      for (const Port& port : llvm::concat<Port>(written->arguments, written->results)) {
        Require(OldestOpsetFor(module_[port.value].type));
      }
    }
    Require(opset);
    return Entry(name, written->bytes);
  }

  void Require(std::string_view opset) {
    version_ =
        std::max<int64_t>(version_, CoreMlOpset(opset).value_or(Opset()).specification_version);
  }

  bool interface_changed() const { return !described_.empty(); }

  // The Model, from `old` and the Program.
  Result<std::string> Finish(const Message& old, std::string_view description,
                             std::string_view program, std::string_view default_function) const {
    std::string model;
    AppendInt(model, kSpecificationVersion, std::max(version_, old.Int(kSpecificationVersion)));
    SL_ASSIGN(const std::string updated,
              described_.empty()
                  ? std::string(description)
                  : WriteDescription(module_, description, described_, default_function));
    AppendBytes(model, kDescription, updated);
    AppendOthers(model, old, {kSpecificationVersion, kDescription, kMlProgram});
    AppendBytes(model, kMlProgram, program);
    return model;
  }

 private:
  bool HasSameInterface(BlockId body) const {
    const Module& original = baseline_.original();
    const auto same_type = [&](ValueId a, ValueId b) {
      return module_[a].type == original[b].type;
    };
    const auto same_input = [&](ValueId a, ValueId b) {
      return same_type(a, b) && module_[a].name == original[b].name;
    };
    return std::ranges::equal(module_[body].arguments, original[body].arguments, same_input) &&
           std::ranges::equal(module_[body].results, original[body].results, same_type);
  }

  const Module& module_;
  const Baseline& baseline_;
  WeightWriter& weights_;
  std::deque<WrittenFunction> written_;
  std::vector<DescribedFunction> described_;
  int64_t version_ = 0;
};

class Rewriter {
 public:
  Rewriter(const Module& module, const Baseline& baseline, WeightWriter& weights)
      : module_(module), baseline_(baseline), weights_(weights) {}

  // `stage` is the op that the model was imported as, or invalid for the outermost model.
  Result<std::string> Rewrite(std::string_view bytes, OpId stage) {
    SL_ASSIGN(const Message model, Message::Parse(bytes));
    if (model.Has(kMlProgram)) return RewriteProgram(model, stage);
    std::string out;
    for (const Field& field : model.fields()) {
      if (field.number < kPipelineClassifier || field.number > kPipeline) {
        out += field.whole;
        continue;
      }
      const bool wrapped = field.number != kPipeline;
      constexpr uint32_t kInner = fields::pipeline_classifier::kPipeline;
      SL_ASSIGN(const Message outer, Message::Parse(field.bytes));
      SL_ASSIGN(const std::string pipeline,
                RewriteStages(wrapped ? outer.Bytes(kInner) : field.bytes, stage));
      AppendBytes(out, field.number, wrapped ? Wrap(kInner, pipeline) : pipeline);
    }
    return out;
  }

 private:
  Result<std::string> RewriteStages(std::string_view bytes, OpId stage) {
    const Module& original = baseline_.original();
    const BlockId block =
        stage.valid() ? original[stage].blocks.front() : original[original.default_function].body;
    if (module_[block].ops != original[block].ops) return Fail("a pipeline's stages cannot change");
    SL_ASSIGN(const Message pipeline, Message::Parse(bytes));
    std::string out;
    size_t number = 0;
    for (const std::string_view model : pipeline.All(fields::pipeline::kModels)) {
      const Result<std::string> rewritten = Rewrite(model, original[block].ops[number]);
      if (!rewritten.ok()) return rewritten.error().In(fmt::format("stage {}", number));
      AppendBytes(out, fields::pipeline::kModels, *rewritten);
      ++number;
    }
    AppendOthers(out, pipeline, {fields::pipeline::kModels});
    return out;
  }

  bool HasOtherFunctions() const {
    const Module& original = baseline_.original();
    return module_.num_functions() != original.num_functions() ||
           llvm::any_of(original.functions(),
                        [&](FunctionId id) { return original[id].name != module_[id].name; });
  }

  // Each function starts from the description of the one that it was, or is a case of.
  Result<std::string> FinishWithNewFunctions(const Message& model, ProgramWriter& writer,
                                             std::string& program) {
    const Module& original = baseline_.original();
    std::vector<std::pair<std::string, std::string>> sources;
    for (const FunctionId id : module_.functions()) {
      const std::string name(module_[id].name.str());
      if (id.index < original.num_functions()) {
        sources.emplace_back(name, original[id].name.str());
        continue;
      }
      sources.emplace_back(name, module_[id].attributes.String("case_of").value_or(""));
      SL_ASSIGN(const std::string written, writer.Write(name, module_[id], ""));
      AppendBytes(program, fields::program::kFunctions, written);
    }
    writer.Require(kDefaultOpset);
    SL_ASSIGN(const std::string description, ListFunctions(model.Bytes(kDescription), sources));
    return writer.Finish(model, description, program, module_[module_.default_function].name.str());
  }

  Result<std::string> RewriteProgram(const Message& model, OpId stage) {
    SL_ASSIGN(const Message program, model.Child(kMlProgram));
    const std::vector<std::string_view> entries = program.All(fields::program::kFunctions);
    if (stage.valid() && entries.size() != 1) {
      return Fail("a pipeline's stage must have just one function");
    }
    ProgramWriter writer(module_, baseline_, weights_);
    Function of_stage;
    if (stage.valid()) {
      of_stage = {.body = module_[stage].blocks.front(), .attributes = module_[stage].attributes};
    }
    std::string out;
    AppendOthers(out, program, {fields::program::kFunctions});
    for (const std::string_view bytes : entries) {
      SL_ASSIGN(const Message entry, Message::Parse(bytes));
      const std::string name(entry.Bytes(fields::entry::kKey));
      const Function& function =
          stage.valid() ? of_stage : module_[baseline_.original().FindFunction(name)];
      SL_ASSIGN(const std::string written,
                stage.valid() || function.name == name
                    ? writer.Write(name, function, entry.Bytes(fields::entry::kValue))
                    : writer.Write(std::string(function.name.str()), function, ""));
      AppendBytes(out, fields::program::kFunctions, written);
    }
    if (!stage.valid() && HasOtherFunctions()) return FinishWithNewFunctions(model, writer, out);
    if (stage.valid() && writer.interface_changed()) {
      return Fail("the inputs and outputs of a pipeline's stage cannot change");
    }
    return writer.Finish(model, model.Bytes(kDescription), out, "");
  }

  const Module& module_;
  const Baseline& baseline_;
  WeightWriter& weights_;
};

}  // namespace

Result<std::string> RewriteModel(const Module& module, std::string_view before,
                                 const Baseline& baseline, WeightWriter& weights) {
  return Rewriter(module, baseline, weights).Rewrite(before, OpId());
}

Result<std::string> WriteNewModel(const Module& module, std::string_view description,
                                  const Baseline& baseline, WeightWriter& weights) {
  ProgramWriter writer(module, baseline, weights);
  const bool is_single = module.num_functions() == 1;
  std::string program;
  AppendInt(program, fields::program::kVersion, 1);
  for (const FunctionId id : module.functions()) {
    const std::string name(is_single ? "main" : module[id].name.str());
    SL_ASSIGN(const std::string entry, writer.Write(name, module[id], ""));
    AppendBytes(program, fields::program::kFunctions, entry);
  }
  const std::string_view chosen = module[module.default_function].name.str();
  if (!is_single) {
    writer.Require(kDefaultOpset);
    return writer.Finish(Message(), description, program, chosen);
  }
  SL_ASSIGN(const std::string own, DescriptionOfFunction(description, chosen));
  return writer.Finish(Message(), own, program, "");
}

}  // namespace seamline::coreml
