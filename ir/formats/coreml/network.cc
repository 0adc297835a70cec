#include "ir/formats/coreml/network.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/layer_fields.h"
#include "ir/formats/coreml/wire.h"
#include "ir/infer.h"
#include "ir/ops/nn/layers.h"
#include "ir/ops/nn/shapes.h"
#include "ir/support/strings.h"

namespace seamline::coreml {
namespace {

using namespace fields::layer;
using Blobs = llvm::MapVector<llvm::StringRef, ValueId>;

// The field that holds a layer's parameters, and whose number is its type.
Result<Field> TypeField(const Message& layer) {
  for (const Field& field : layer.fields()) {
    if (field.number >= kConvolution) return field;
  }
  return Fail("has no type");
}

// The networks in a branch or a loop.
Result<std::vector<std::string_view>> NestedNetworks(const Field& type) {
  if (type.number != kBranch && type.number != kLoop) return std::vector<std::string_view>();
  SL_ASSIGN(const Message params, Message::Parse(type.bytes));
  if (type.number == kBranch) {
    return std::vector{params.Bytes(fields::branch_layer_params::kIfBranch),
                       params.Bytes(fields::branch_layer_params::kElseBranch)};
  }
  return std::vector{params.Bytes(fields::loop_layer_params::kConditionNetwork),
                     params.Bytes(fields::loop_layer_params::kBodyNetwork)};
}

class NetworkImporter {
 public:
  NetworkImporter(const Interface& interface, std::shared_ptr<const void> owner,
                  Destination destination)
      : interface_(interface),
        owner_(std::move(owner)),
        destination_(destination),
        module_(destination.module()),
        scopes_(1) {}

  Status Import(std::string_view bytes, bool is_classifier) {
    SL_ASSIGN(const Message network, Message::Parse(bytes));
    destination_.SetFormat("neuralnetwork");
    const Site site = destination_.Open();
    for (const Feature& input : interface_.inputs) {
      const ValueId argument = module_.AddArgument(site.block, input.name, input.type);
      scopes_.front()[input.name] = argument;
      const uint32_t mapping = input.is_image ? fields::network::kImageInputShapeMapping
                                              : fields::network::kArrayInputShapeMapping;
      if (network.Int(mapping) == 0) widened_[input.name] = argument;
    }
    DescribeInputs(interface_, site.block, destination_);
    for (const Feature& output : interface_.outputs) {
      outputs_[output.name] = &output;
      ++reads_left_[output.name];
    }
    const std::string_view scores = network.Bytes(fields::network::kLabelProbabilityLayerName);
    ++reads_left_[scores];
    SL_TRY(CountReads(bytes, 0));
    SL_TRY(ImportLayers(bytes, site));
    return AddOutputs(site.block, is_classifier ? std::optional(scores) : std::nullopt);
  }

 private:
  Status CountReads(std::string_view bytes, int depth) {
    // Pipelines around the network need some of the depth that the IR allows.
    constexpr int kMaxDepth = kMaxBlockDepth / 2;
    if (depth > kMaxDepth) return Fail("branches and loops nest deeper than {}", kMaxDepth);
    SL_ASSIGN(const Message network, Message::Parse(bytes));
    for (const std::string_view layer_bytes : network.All(fields::network::kLayers)) {
      SL_ASSIGN(const Message layer, Message::Parse(layer_bytes));
      for (const std::string_view input : layer.All(kInput)) ++reads_left_[input];
      const Result<Field> type = TypeField(layer);
      SL_ASSIGN(const auto nested, NestedNetworks(type.ok() ? *type : Field()));
      for (const std::string_view inner : nested) SL_TRY(CountReads(inner, depth + 1));
    }
    return {};
  }

  ValueId Find(llvm::StringRef name) const {
    for (const Blobs& scope : llvm::reverse(scopes_)) {
      if (const ValueId value = scope.lookup(name); value.valid()) return value;
    }
    return {};
  }

  Status ImportLayers(std::string_view bytes, const Site& site) {
    SL_ASSIGN(const Message network, Message::Parse(bytes));
    int32_t index = 0;
    for (const std::string_view layer_bytes : network.All(fields::network::kLayers)) {
      SL_ASSIGN(const Message layer, Message::Parse(layer_bytes));
      if (const Status status = ImportLayer(layer, site, index); !status.ok()) {
        return status.error().In(fmt::format("layer {} ('{}')", index, layer.Bytes(kName)));
      }
      ++index;
    }
    return {};
  }

  Status ImportLayer(const Message& layer, const Site& site, int32_t index) {
    SL_ASSIGN(const Field type, TypeField(layer));
    const nn::LayerType* known = nn::FindLayerType(type.number);
    const OpId op = module_.AppendOp(
        site.block, {.type = known != nullptr ? known->info->type
                                              : Symbol(fmt::format("nn.layer{}", type.number))});
    for (const std::string_view input : layer.All(kInput)) {
      const ValueId value = Find(input);
      if (!value.valid()) return Fail("'{}' is not defined", input);
      --reads_left_[input];
      if (widened_.lookup(input) == value) module_[op].attributes.Set("rank5", true);
      module_[op].operands.push_back({nn::InputName(module_[op].operands.size()), value});
    }
    if (known != nullptr) SL_TRY(ReadLayerFields(*known, type.bytes, owner_, module_, op));
    SL_TRY(AddResults(layer, known == nullptr || type.number == kCustom, op));
    module_.AddLayer(op, site.function, site.path, index, std::string(layer.Bytes(kName)));

    SL_ASSIGN(const auto nested, NestedNetworks(type));
    std::vector<Blobs> set_inside;
    for (const std::string_view network : nested) {
      const Symbol path = NestedPath(site.path, index, set_inside.size());
      scopes_.emplace_back();
      SL_TRY(ImportLayers(network, {module_.AddBlock(op), site.function, path}));
      set_inside.push_back(std::move(scopes_.back()));
      scopes_.pop_back();
    }
    if (!nested.empty()) Export(op, set_inside);
    return {};
  }

  // Only the file can tell the shapes of an `opaque` layer's results, and it need not.
  Status AddResults(const Message& layer, bool opaque, OpId op) {
    const std::vector<std::string_view> stated = layer.All(kOutputTensor);
    for (const std::string_view name : layer.All(kOutput)) {
      Type type = Type::Unranked(DType::kFp32);
      if (const size_t position = module_[op].results.size(); opaque && position < stated.size()) {
        SL_ASSIGN(const Message tensor, Message::Parse(stated[position]));
        SL_ASSIGN(const std::vector<int64_t> dims, tensor.Ints(fields::tensor::kDimValue));
        if (!dims.empty()) type = nn::Blob(dims);
      }
      const Feature* output = outputs_.lookup(name);
      if (opaque && !type.ranked && output != nullptr && output->type.ranked &&
          reads_left_[name] == 1) {
        type = nn::Blob(output->type.dims);
      }
      scopes_.back()[name] = module_.AddResult(op, name, type);
    }
    return {};
  }

  // Makes a result of each blob that the op's blocks set and a later layer reads. A loop's results
  // have no shapes, since each round may change them.
  void Export(OpId op, const std::vector<Blobs>& set_inside) {
    Blobs exported;
    for (const Blobs& blobs : set_inside) {
      for (const auto& blob : blobs) {
        if (reads_left_[blob.first] > 0) exported.insert(blob);
      }
    }
    for (const auto& [name, unused] : exported) {
      for (size_t i = 0; i < set_inside.size(); ++i) {
        ValueId value = set_inside[i].lookup(name);
        if (!value.valid()) value = Find(name);
        if (!value.valid()) value = module_.AddConstant("", Tensor::Absent({TypeKind::kOpaque}));
        module_[module_[op].blocks[i]].results.push_back(value);
      }
      scopes_.back()[name] = module_.AddResult(op, name.str(), Type::Unranked(DType::kFp32));
    }
  }

  // A classifier's label and probabilities are no blobs. Core ML reads them off one blob, its
  // `scores`, which is that of the last layer unless it is named.
  Status AddOutputs(BlockId id, std::optional<std::string_view> scores) {
    Block& body = module_[id];
    ValueId source = Find(scores.value_or(""));
    if (!source.valid() && !body.ops.empty() && !module_[body.ops.back()].results.empty()) {
      source = module_[body.ops.back()].results.front();
    }
    std::vector<const Feature*> derived;
    for (const Feature& output : interface_.outputs) {
      const ValueId value = Find(output.name);
      if (!value.valid() && !(scores && source.valid())) {
        return Fail("no layer makes the output '{}'", output.name);
      }
      if (value.valid()) {
        body.results.push_back(value);
      } else {
        derived.push_back(&output);
      }
    }
    if (derived.empty()) return {};
    if (!llvm::is_contained(body.results, source)) body.results.push_back(source);
    // The stages that follow find their inputs by name.
    for (const Feature* output : derived) {
      if (!destination_.is_stage()) break;
      body.results.push_back(module_.AddConstant(output->name, Tensor::Absent(output->type)));
    }
    return {};
  }

  const Interface& interface_;
  std::shared_ptr<const void> owner_;
  Destination destination_;
  Module& module_;
  std::vector<Blobs> scopes_;
  llvm::StringMap<ValueId> widened_;  // the inputs that layers see with rank 5
  llvm::StringMap<const Feature*> outputs_;
  llvm::StringMap<int64_t> reads_left_;
};

}  // namespace

Status ImportNetwork(std::string_view bytes, bool is_classifier, const Interface& interface,
                     const std::shared_ptr<const void>& owner, Destination destination) {
  return NetworkImporter(interface, owner, destination).Import(bytes, is_classifier);
}

void InferNetworkShapes(Module& module) {
  if (module.format != "neuralnetwork" && module.format != "pipeline") return;
  const Inference inference = Infer(module, module.default_function);
  if (inference.errors.empty()) return;
  module.notes.push_back(fmt::format("The shapes after {} are unknown, starting with {}.",
                                     Plural(std::ssize(inference.errors), "layer"),
                                     inference.errors.front().message));
}

}  // namespace seamline::coreml
