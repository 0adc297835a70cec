#include "ir/formats/coreml/pipeline.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <utility>

namespace seamline::coreml {
namespace {

constexpr int kMaxPipelineDepth = 16;

class PipelineBuilder {
 public:
  PipelineBuilder(const Interface* interface, Destination destination)
      : interface_(interface),
        destination_(destination),
        module_(destination.module()),
        site_(destination_.Open()) {
    if (interface == nullptr) return;
    for (const Feature& input : llvm::concat<const Feature>(interface->inputs, interface->states)) {
      features_[input.name] = module_.AddArgument(site_.block, input.name, input.type);
    }
    DescribeInputs(*interface, site_.block, destination_);
  }

  const Site& site() const { return site_; }

  // Gives a stage that has been filled its operands and results.
  Status Connect(OpId stage) {
    static const Symbol inputs("inputs");
    const Block& body = module_[module_[stage].blocks.front()];
    for (const ValueId argument : body.arguments) {
      const Value& wanted = module_[argument];
      ValueId& feature = features_[wanted.name];
      if (!feature.valid()) {
        if (interface_ != nullptr && wanted.type.kind != TypeKind::kState) {
          return Fail("reads '{}', which is no input of the pipeline or output of an earlier stage",
                      wanted.name);
        }
        feature = module_.AddArgument(site_.block, wanted.name, wanted.type);
      }
      module_[stage].operands.push_back({inputs, feature});
    }
    for (const ValueId result : body.results) {
      const Value& made = module_[result];
      features_[made.name] = module_.AddResult(stage, made.name, made.type);
    }
    // Rules ask the function for its opset.
    const Attribute* opset = module_[stage].attributes.Find("opset");
    if (opset != nullptr && destination_.attributes().String("opset") < AsString(*opset)) {
      destination_.attributes().Set("opset", *opset);
    }
    return {};
  }

  Status Finish() {
    Block& body = module_[site_.block];
    if (interface_ == nullptr) {
      const Op& last = module_[body.ops.back()];
      body.results.assign(last.results.begin(), last.results.end());
      return {};
    }
    for (const Feature& output : interface_->outputs) {
      body.results.push_back(features_.lookup(output.name));
      if (!body.results.back().valid()) return Fail("no stage makes the output '{}'", output.name);
    }
    return {};
  }

 private:
  const Interface* interface_;
  Destination destination_;
  Module& module_;
  Site site_;
  llvm::StringMap<ValueId> features_;
};

}  // namespace

Status ImportPipeline(const Interface* interface, const std::vector<std::string>& stage_names,
                      llvm::function_ref<Status(size_t, Destination)> import_stage,
                      Destination destination) {
  if (stage_names.empty()) return Fail("the pipeline has no stages");
  destination.SetFormat("pipeline");
  PipelineBuilder builder(interface, destination);
  if (std::ranges::count(builder.site().path.str(), '/') >= kMaxPipelineDepth) {
    return Fail("pipelines nest deeper than {}", kMaxPipelineDepth);
  }
  for (size_t i = 0; i < stage_names.size(); ++i) {
    const Destination stage(destination.module(), builder.site(), static_cast<int32_t>(i));
    if (!stage_names[i].empty()) stage.attributes().Set("name", stage_names[i]);
    Status status = import_stage(i, stage);
    if (status.ok()) status = builder.Connect(stage.stage());
    if (!status.ok()) return status.error().In(fmt::format("stage {}", i));
  }
  return builder.Finish();
}

void ImportWholeModel(std::string_view type, const Interface& interface, Destination destination) {
  Module& module = destination.module();
  destination.SetFormat("coreml");
  const Site site = destination.Open();
  const OpId op = module.AppendOp(site.block, {.type = Symbol(fmt::format("coreml.{}", type))});
  for (const Feature& input : interface.inputs) {
    const ValueId argument = module.AddArgument(site.block, input.name, input.type);
    module[op].operands.push_back({Symbol("inputs"), argument});
  }
  for (const Feature& output : interface.outputs) {
    module[site.block].results.push_back(module.AddResult(op, output.name, output.type));
  }
  module.AddLayer(op, site.function, site.path, 0);
  DescribeInputs(interface, site.block, destination);
}

}  // namespace seamline::coreml
