#include "ir/formats/foreign.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <system_error>

#include "ir/support/files.h"

namespace seamline {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPyTorch =
    "is a PyTorch model or checkpoint; convert it with coremltools (ct.convert) or "
    "torch.onnx.export, and give the result";
constexpr std::string_view kExported =
    "is a PyTorch program from before lowering (.pt2), in which nothing is placed yet; make a .pte "
    "with "
    "executorch.exir.to_edge_transform_and_lower(torch.export.load(PATH), partitioner=[...])"
    ".to_executorch().save(\"model.pte\"), or convert it with coremltools, and give the result";
constexpr std::string_view kKeras =
    "is a Keras model; convert it with coremltools (ct.convert) or tf.lite.TFLiteConverter, and "
    "give the result";
constexpr std::string_view kTensorFlow =
    "is a TensorFlow model; convert it with coremltools (ct.convert) or tf.lite.TFLiteConverter, "
    "and give the result";
constexpr std::string_view kCoreAi =
    "is a Core AI model (.aimodel), which Core ML does not run; convert its source with "
    "coremltools, and give the .mlpackage";
constexpr std::string_view kWeightsOnly =
    "holds weights but no graph; convert the model with coremltools or export it to ONNX, and "
    "give the result";
constexpr std::string_view kArchive = "is compressed or an archive; unpack it, and give the model";
constexpr std::string_view kAppleCompressed =
    "is compressed as Apple's system models are; give the .mlmodel or .mlpackage that it was "
    "compiled from";
constexpr std::string_view kBundlePart =
    "is one part of a Core ML model; give the whole .mlpackage or .mlmodelc folder";
constexpr std::string_view kReadable =
    "Seamline reads Core ML (.mlpackage, .mlmodel, .mlmodelc, model.mil), ONNX, TFLite, ExecuTorch "
    "(.pte) and its own "
    "text IR";

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view advice;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "\x80\x02", kPyTorch},
    {0, "\x80\x04\x95", "is a Python pickle; load it, convert the model, and give the result"},
    {0, "\x89HDF\r\n", kKeras},
    {0, "GGUF", kWeightsOnly},
    {8, "{\"", kWeightsOnly},  // safetensors
    {4, "FT01", "holds the weights of an ExecuTorch program, but no graph; give the .pte"},
    {4, "BP0", "is an ExecuTorch program bundled with tests; give the plain .pte"},
    {4, "ORTM", "is in ONNX Runtime's own format; give the .onnx file that it was made from"},
    {0, "\x1f\x8b", kArchive},
    {0, "\x28\xb5\x2f\xfd", kArchive},
    {0, "\xfd\x37zXZ", kArchive},
    {0, "BZh", kArchive},
    {0, "7z\xbc\xaf", kArchive},
    {257, "ustar", kArchive},
    {0, "pbz", kAppleCompressed},
    {0, "bvx", kAppleCompressed},
    {64, "\xef\xbe\xad\xde", kBundlePart},
    {0, "<!DOCTYPE html", "is a web page; download the model file itself"},
    {0, "<!doctype html", "is a web page; download the model file itself"},
});

// A zip file lists its members at its end.
std::string_view AdviceForZip(std::string_view bytes) {
  constexpr size_t kTailBytes = size_t{1} << 20;
  const std::string_view tail = bytes.substr(bytes.size() - std::min(bytes.size(), kTailBytes));
  const auto lists = [&](std::string_view name) { return tail.find(name) != std::string::npos; };
  if (lists("Manifest.json") || lists("coremldata.bin") || lists(".mlmodel")) {
    return "is a zip of a Core ML model; unzip it, and give the model inside";
  }
  if (lists("ETRECORD_V0")) return "is an ETRecord; give the .pte, and this file as its --etrecord";
  if (lists("archive_format") || lists("serialized_exported_program")) return kExported;
  if (lists("data.pkl")) return kPyTorch;
  if (lists("model.weights.h5")) return kKeras;
  return lists("saved_model.pb") ? kTensorFlow : kArchive;
}

// Whether the first bytes are close to uniformly random.
bool LooksRandom(std::string_view bytes) {
  constexpr size_t kSampleBytes = 4096;
  if (bytes.size() < kSampleBytes) return false;
  std::array<int, 256> counts{};
  for (const char byte : bytes.substr(0, kSampleBytes)) ++counts[static_cast<unsigned char>(byte)];
  double bits = 0;
  for (const int count : counts) {
    const double share = static_cast<double>(count) / kSampleBytes;
    if (count > 0) bits -= share * std::log2(share);
  }
  return bits > 7.9;
}

bool IsCoreAi(const std::string& path) { return Extension(path).starts_with(".aimodel"); }

std::string_view AdviceFor(const std::string& path, std::string_view bytes) {
  if (bytes.empty()) return "is empty";
  if (IsCoreAi(path)) return kCoreAi;
  if (bytes.starts_with("PK\x03\x04"sv)) return AdviceForZip(bytes);
  for (const auto& [offset, magic, advice] : kSignatures) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(magic)) return advice;
  }
  const std::string name = FileName(path);
  if (name == "Manifest.json" || name == "coremldata.bin") return kBundlePart;
  if (Extension(path) == ".pb" || Extension(path) == ".pbtxt") return kTensorFlow;
  if (LooksRandom(bytes)) return "looks encrypted or compressed; give the model as it was before";
  return "";
}

}  // namespace

Error ForeignFile(const std::string& path, std::string_view bytes) {
  const std::string_view advice = AdviceFor(path, bytes);
  if (advice.empty()) return Fail("{}: is not a model, or is damaged; {}", path, kReadable);
  return Fail("{}: {}", path, advice);
}

Error ForeignFolder(const std::string& path) {
  const auto has = [&](std::string_view name) {
    std::error_code error;
    return std::filesystem::exists(std::filesystem::path(path) / name, error);
  };
  if (IsCoreAi(path)) return Fail("{}: {}", path, kCoreAi);
  if (has("saved_model.pb")) return Fail("{}: {}", path, kTensorFlow);
  if (has("model.safetensors") || has("pytorch_model.bin")) return Fail("{}: {}", path, kPyTorch);
  if (Extension(path) == ".mlpackage" || has("Data/com.apple.CoreML")) {
    return Fail("{}: has no Manifest.json; copy the whole package, or give its .mlmodel file",
                path);
  }
  return Fail("{}: is a folder with no model in it; {}", path, kReadable);
}

}  // namespace seamline
