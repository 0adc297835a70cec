#include "ir/formats/onnx/opsets.h"

#include <llvm/ADT/STLExtras.h>

#include <limits>
#include <utility>

#include "ir/support/strings.h"

namespace seamline::onnx {
namespace {

bool IsWordOf(std::string_view words, std::string_view word) {
  return llvm::is_contained(Split(words, ' '), word);
}

}  // namespace

int64_t FirstOpsetOf(std::string_view op_type) {
  constexpr std::pair<int64_t, std::string_view> kAdded[] = {
      {7, "Acos Asin Atan Cos Sin Tan Multinomial"},
      {8, "Expand Scan"},
      {9,
       "Acosh Asinh Atanh Compress ConstantOfShape Cosh Erf EyeLike IsNaN MaxUnpool "
       "MeanVarianceNormalization NonZero OneHot Scatter Shrink Sign Sinh Where"},
      {10,
       "ConvInteger DequantizeLinear IsInf MatMulInteger Mod NonMaxSuppression QLinearConv "
       "QLinearMatMul QuantizeLinear Resize ReverseSequence RoiAlign ThresholdedRelu"},
      {11,
       "BitShift CumSum DynamicQuantizeLinear GatherElements GatherND Range Round "
       "ScatterElements ScatterND Unique"},
      {12, "Celu Einsum GreaterOrEqual LessOrEqual"},
      {14, "HardSwish Trilu"},
      {15, "Bernoulli CastLike"},
      {16, "GridSample"},
      {17, "DFT LayerNormalization STFT"},
      {18, "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor GroupNormalization Mish"},
      {19, "DeformConv"},
      {20, "Gelu"},
      {23, "Attention RMSNormalization RotaryEmbedding"},
      {24, "Swish TensorScatter"},
  };
  for (const auto& [opset, names] : kAdded) {
    if (IsWordOf(names, op_type)) return opset;
  }
  return 1;
}

std::string_view AttributeForm(std::string_view op_type, std::string_view parameter,
                               int64_t opset) {
  struct Moved {
    std::string_view op_type;
    std::string_view input;
    std::string_view attribute;
    int64_t input_since;
  };
  constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
  constexpr Moved kMoved[] = {
      {"Reshape", "shape", "shape", 5},
      {"Slice", "starts", "starts", 10},
      {"Slice", "ends", "ends", 10},
      {"Slice", "axes", "axes", 10},
      {"TopK", "K", "k", 10},
      {"Clip", "min", "min", 11},
      {"Clip", "max", "max", 11},
      {"Pad", "pads", "pads", 11},
      {"Pad", "constant_value", "value", 11},
      {"Dropout", "ratio", "ratio", 12},
      {"Squeeze", "axes", "axes", 13},
      {"Unsqueeze", "axes", "axes", 13},
      {"Split", "split", "split", 13},
      {"ReduceSum", "axes", "axes", 13},
      {"ConstantOfShape", "value", "value", kNever},
  };
  for (const Moved& moved : kMoved) {
    if (moved.op_type == op_type && moved.input == parameter) {
      return opset < moved.input_since ? moved.attribute : "";
    }
  }
  return op_type.starts_with("Reduce") && parameter == "axes" && opset < 18 ? "axes" : "";
}

bool NeedsInt64(std::string_view op_type, std::string_view parameter) {
  if (op_type == "ConstantOfShape") return parameter == "input";
  if (op_type.ends_with("ND")) return parameter == "indices";
  return op_type != "Attention" &&
         IsWordOf("axes ends K pads repeats shape sizes split starts steps", parameter);
}

}  // namespace seamline::onnx
