#include "ir/formats/coreml/espresso.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>
#include <vector>

#include "ir/formats/foreign.h"
#include "ir/ops/nn/layers.h"
#include "ir/ops/nn/shapes.h"
#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::coreml {
namespace {

using nlohmann::json;
using Ints = std::vector<int64_t>;

int64_t Number(const json& object, std::string_view name, int64_t otherwise = 0) {
  const json& value = Member(object, name);
  if (value.is_number_integer()) return value.get<int64_t>();
  if (!value.is_number_float()) return otherwise;
  const auto real = value.get<double>();
  return std::abs(real) < 0x1p53 && real == std::floor(real) ? static_cast<int64_t>(real)
                                                             : otherwise;
}

bool StartsAsJson(std::string_view bytes) {
  const size_t first = bytes.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && bytes[first] == '{';
}

// The layer as an op without its inputs, and the shape of its weights.
struct Translation {
  std::string type;
  Attributes attributes;
  Dims weights;
};

Ints Edges(const json& layer) {
  return {Number(layer, "pad_t"), Number(layer, "pad_b"), Number(layer, "pad_l"),
          Number(layer, "pad_r")};
}

Attributes WindowOf(const json& layer, Ints kernel) {
  Attributes attributes;
  attributes.Set("kernelSize", std::move(kernel));
  attributes.Set("stride", Ints{Number(layer, "stride_y", 1), Number(layer, "stride_x", 1)});
  attributes.Set("paddingAmounts", Edges(layer));
  return attributes;
}

Translation Convolution(const json& layer, bool transposed) {
  const int64_t groups = std::max<int64_t>(Number(layer, "n_groups"), 1);
  const Ints kernel = {Number(layer, "Ny"), Number(layer, "Nx")};
  Translation op = {"nn.convolution", WindowOf(layer, kernel)};
  op.weights = {Number(layer, "C"), Number(layer, "K") / groups, kernel[0], kernel[1]};
  op.attributes.Set("outputChannels", op.weights[0]);
  op.attributes.Set("kernelChannels", op.weights[1]);
  op.attributes.Set("nGroups", groups);
  op.attributes.Set("dilationFactor",
                    Ints{Number(layer, "dilation_y", 1), Number(layer, "dilation_x", 1)});
  op.attributes.Set("isDeconvolution", transposed);
  return op;
}

Translation Pool(const json& layer) {
  Translation op = {"nn.pooling",
                    WindowOf(layer, {Number(layer, "size_y"), Number(layer, "size_x")})};
  op.attributes.Set("type", std::string(Number(layer, "avg_or_max") == 0 ? "average" : "max"));
  op.attributes.Set("globalPooling", Number(layer, "is_global") != 0);
  return op;
}

// The operations are undocumented. Those named here were matched against models' sources.
std::string_view ElementwiseType(const json& layer, size_t inputs) {
  const int64_t operation = Number(layer, "operation");
  if (operation == 0) return "nn.add";
  if (operation == 1) return "nn.multiply";
  return inputs == 1 && llvm::is_contained(Ints{10, 25, 27}, operation) ? "nn.unary" : "";
}

Translation Translate(const json& layer, const std::string& type, size_t inputs) {
  if (type == "convolution" || type == "deconvolution") return Convolution(layer, type[0] == 'd');
  if (type == "pool") return Pool(layer);
  Translation op;
  op.type = llvm::StringSwitch<std::string_view>(type)
                .Case("activation", "nn.activation")
                .Case("batchnorm", "nn.batchnorm")
                .Case("concat", "nn.concat")
                .Case("sequence_concat", "nn.concat")
                .Case("elementwise", ElementwiseType(layer, inputs))
                .Case("flatten", "nn.flatten")
                .Case("general_padding", "nn.padding")
                .Case("inner_product", "nn.innerProduct")
                .Case("reduce", "nn.reduce")
                .Case("reshape", "nn.reshape")
                .Case("slice", "nn.slice")
                .Case("softmax", "nn.softmax")
                .Case("transpose", "nn.permute")
                .Default("");
  if (op.type.empty()) op.type = "espresso." + type;
  if (type == "sequence_concat") op.attributes.Set("sequenceConcat", true);
  if (type == "general_padding") op.attributes.Set("paddingAmounts", Edges(layer));
  if (type == "inner_product") {
    op.weights = {Number(layer, "nC"), Number(layer, "nB")};
    op.attributes.Set("outputChannels", op.weights[0]);
    op.attributes.Set("inputChannels", op.weights[1]);
  }
  return op;
}

class EspressoImporter {
 public:
  EspressoImporter(const json& shapes, Destination destination)
      : shapes_(shapes), module_(destination.module()), site_(destination.Open()) {}

  Status AddLayer(const json& layer, int32_t index) {
    const std::string type = TextOf(Member(layer, "type"));
    if (type.empty()) return Fail("has no type");
    const std::vector<std::string> inputs = Split(TextOf(Member(layer, "bottom")), ',');
    Translation translation = Translate(layer, type, inputs.size());
    Op op = {.type = Symbol(translation.type), .attributes = std::move(translation.attributes)};
    for (const std::string& input : inputs) {
      op.operands.push_back({nn::InputName(op.operands.size()), Read(input)});
    }
    if (!translation.weights.empty()) {
      Type weights = nn::Blob(translation.weights);
      if (layer.contains("blob_weights_f16")) weights.dtype = DType::kFp16;
      op.operands.push_back({Symbol("weights"), module_.AddConstant("", Tensor::Absent(weights))});
    }

    const OpId id = module_.AppendOp(site_.block, std::move(op));
    for (const std::string& output : Split(TextOf(Member(layer, "top")), ',')) {
      blobs_[output] = module_.AddResult(id, output, TypeOf(output));
      if (Number(Member(layer, "attributes"), "is_output") != 0) marked_.insert(output);
    }
    const LayerId added =
        module_.AddLayer(id, site_.function, site_.path, index, TextOf(Member(layer, "name")));
    module_[added].type = Symbol("espresso." + type);
    return {};
  }

  // Older files mark no outputs; what nothing reads is one.
  void AddOutputs(const Interface& interface, bool is_stage) {
    Block& body = module_[site_.block];
    for (const Feature& output : interface.outputs) marked_.insert(output.name);
    for (const OpId op : body.ops) {
      for (const ValueId result : module_[op].results) {
        const std::string& name = module_[result].name;
        if (blobs_[name] == result && (marked_.contains(name) || !read_.contains(name))) {
          body.results.push_back(result);
        }
      }
    }
    // A classifier's label and probabilities are no blobs, but later stages look for them.
    for (const Feature& output : interface.outputs) {
      if (!is_stage || blobs_.count(output.name) > 0) continue;
      body.results.push_back(module_.AddConstant(output.name, Tensor::Absent(output.type)));
    }
  }

 private:
  // What no layer has made is an input.
  ValueId Read(const std::string& name) {
    read_.insert(name);
    ValueId& value = blobs_[name];
    if (!value.valid()) value = module_.AddArgument(site_.block, name, TypeOf(name));
    return value;
  }

  // A blob without a stated shape has five unknown sizes.
  Type TypeOf(const std::string& blob) const {
    const json& shape = Member(shapes_, blob);
    Dims dims = {Number(shape, "seq", shape.is_object() ? 1 : kUnknownDim)};
    for (const char* axis : {"n", "k", "h", "w"}) dims.push_back(Number(shape, axis, kUnknownDim));
    return nn::Blob(dims);
  }

  const json& shapes_;
  Module& module_;
  Site site_;
  llvm::StringMap<ValueId> blobs_;
  llvm::StringSet<> read_;
  llvm::StringSet<> marked_;
};

Result<json> ReadEspressoFile(const std::string& path) {
  SL_ASSIGN(const auto file, MappedFile::Open(path));
  if (!StartsAsJson(file->bytes())) return ForeignFile(path, file->bytes());
  return ReadJsonFile(path);
}

}  // namespace

bool LooksLikeEspresso(std::string_view bytes) {
  // The two keys are at one end of the file or the other.
  constexpr size_t kEndBytes = 4096;
  const std::string ends =
      std::string(bytes.substr(0, kEndBytes)) +
      std::string(bytes.substr(bytes.size() - std::min(bytes.size(), kEndBytes)));
  return StartsAsJson(ends) && ends.find("\"format_version\"") != std::string::npos &&
         ends.find("\"layers\"") != std::string::npos;
}

Status ImportEspresso(const std::string& path, const Interface& interface,
                      Destination destination) {
  SL_ASSIGN(const json network, ReadEspressoFile(path));
  const json& layers = Member(network, "layers");
  if (!layers.is_array()) return Fail("{}: has no list of layers", path);
  json shapes;
  const std::string shape_path = std::filesystem::path(path).replace_extension(".shape").string();
  if (std::error_code error; std::filesystem::exists(shape_path, error)) {
    SL_ASSIGN(shapes, ReadEspressoFile(shape_path));
  }

  destination.SetFormat("espresso");
  EspressoImporter importer(Member(shapes, "layer_shapes"), destination);
  int32_t index = 0;
  for (const json& layer : layers) {
    if (const Status status = importer.AddLayer(layer, index); !status.ok()) {
      return status.error().In(fmt::format("{}: layer {}", path, index));
    }
    ++index;
  }
  importer.AddOutputs(interface, destination.is_stage());
  return {};
}

Result<Module> LoadEspresso(const std::string& path) {
  Module module;
  SL_TRY(ImportEspresso(path, {}, Destination(module)));
  return module;
}

}  // namespace seamline::coreml
