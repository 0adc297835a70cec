#include "ir/ops/et/ops.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

// Two operations for each product of an element of `spatial` with `reach` others.
std::optional<double> Products(const Type& spatial, int64_t reach) {
  const std::optional<int64_t> elements = spatial.elements();
  if (!elements || reach < 0) return std::nullopt;
  return 2.0 * static_cast<double>(*elements) * static_cast<double>(reach);
}

int64_t Reach(const Type& weight) {
  return weight.rank() < 1 ? kUnknownDim
                           : Product(llvm::ArrayRef<int64_t>(weight.dims).drop_front());
}

std::optional<double> WeightedWork(const OpView& op) {
  const bool transposed = op.Bool("transposed").value_or(false);
  return Products(transposed ? op.InputType("input") : op.ResultType(),
                  Reach(op.InputType("weight")));
}

// From the number of elements, since an operand may be a view that the program does not spell out.
std::optional<double> MatrixWork(const OpView& op) {
  const Type& result = op.ResultType();
  const Type& left = op.InputType(op.Has("mat1") ? "mat1" : "self");
  return Products(left, result.rank() < 1 ? kUnknownDim : result.dims.back());
}

struct Row {
  std::string_view names;  // in the namespace aten, unless they have their own
  OpKind kind;
  std::string_view signature = {};
  std::optional<double> (*work)(const OpView&) = nullptr;
};

constexpr Row kRows[] = {
    {"convolution", OpKind::kConv,
     "input, weight, bias, stride, padding, dilation, transposed, output_padding, groups",
     WeightedWork},
    {"conv1d conv2d conv3d", OpKind::kConv,
     "input, weight, bias, stride, padding, dilation, groups", WeightedWork},
    {"linear", OpKind::kLinear, "input, weight, bias", WeightedWork},
    {"addmm", OpKind::kLinear, "self, mat1, mat2, beta, alpha", MatrixWork},
    {"mm bmm", OpKind::kMatmul, "self, mat2", MatrixWork},
    {"avg_pool2d", OpKind::kPool,
     "self, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override"},
    {"max_pool2d max_pool2d_with_indices", OpKind::kPool,
     "self, kernel_size, stride, padding, dilation, ceil_mode"},
    {"hardtanh", OpKind::kActivation, "self, min_val, max_val"},
    {"add sub", OpKind::kBinary, "self, other, alpha"},
    {"pow", OpKind::kBinary, "self, exponent"},
    {"eq ne lt le gt ge", OpKind::kCompare, "self, other"},
    {"where", OpKind::kSelect, "condition, self, other"},
    {"_softmax _log_softmax", OpKind::kSoftmax, "self, dim, half_to_float"},
    {"mean sum amax amin argmax argmin", OpKind::kReduce, "self, dim, keepdim"},
    {"sort topk", OpKind::kSort},
    {"flip", OpKind::kTranspose, "self, dims"},
    {"permute_copy transpose_copy", OpKind::kTranspose},
    {"view_copy squeeze_copy unsqueeze_copy alias_copy clone copy copy_ executorch_prim::et_view "
     "dim_order_ops::_clone_dim_order",
     OpKind::kReshape},
    {"dim_order_ops::_to_dim_order_copy _to_copy", OpKind::kCast},
    {"slice_copy select_copy split_copy split_with_sizes_copy unbind_copy", OpKind::kSlice},
    {"cat", OpKind::kConcat},
    {"constant_pad_nd", OpKind::kPad, "self, pad, value"},
    {"expand_copy repeat", OpKind::kTile},
    {"embedding index index_select gather", OpKind::kGather},
    {"upsample_nearest2d", OpKind::kResize, "input, output_size, scale_factors"},
    {"upsample_bilinear2d", OpKind::kResize, "input, output_size, align_corners, scale_factors"},
    {"sym_size", OpKind::kShape},
    {"quantized_decomposed::quantize_per_tensor quantized_decomposed::dequantize_per_tensor "
     "cortex_m::quantize_per_tensor cortex_m::dequantize_per_tensor",
     OpKind::kQuantize, "input, scale, zero_point, quant_min, quant_max"},
    {"quantized_decomposed::quantize_per_channel quantized_decomposed::dequantize_per_channel",
     OpKind::kQuantize},
};

}  // namespace

std::span<const OpInfo> ExecuTorchOps() {
  static const std::vector<OpInfo> ops = [] {
    std::vector<OpInfo> all;
    for (const Row& row : kRows) {
      for (const std::string& name : Split(row.names, ' ')) {
        const std::string_view space = name.find("::") == std::string::npos ? "aten::" : "";
        all.push_back({.type = Symbol(fmt::format("et.{}{}", space, name)),
                       .kind = row.kind,
                       .params = Signature(row.signature),
                       .work = row.work});
      }
    }
    return all;
  }();
  return ops;
}

}  // namespace seamline
