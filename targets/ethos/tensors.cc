#include "targets/ethos/tensors.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace seamline::ethos {

std::optional<std::vector<int16_t>> CenteredWeights(const Value& value) {
  const bool is_signed = value.type.dtype == DType::kInt8;
  if (!value.is_constant() || (!is_signed && value.type.dtype != DType::kUint8)) {
    return std::nullopt;
  }
  const Result<std::string_view> bytes = value.constant->Bytes();
  if (!bytes.ok() || bytes->empty()) return std::nullopt;
  std::vector<int16_t> weights(bytes->size());
  if (is_signed) {
    std::ranges::copy_n(reinterpret_cast<const int8_t*>(bytes->data()), std::ssize(*bytes),
                        weights.data());
  } else {
    std::ranges::copy_n(reinterpret_cast<const uint8_t*>(bytes->data()), std::ssize(*bytes),
                        weights.data());
  }
  const Quantization* quantization = value.quantization.get();
  if (quantization == nullptr ||
      std::ranges::all_of(quantization->zero_points, [](int64_t zero) { return zero == 0; })) {
    return weights;
  }
  const std::vector<int64_t>& zeros = quantization->zero_points;
  const int64_t axis = std::clamp<int64_t>(quantization->axis, -1, value.type.rank() - 1);
  const auto run =
      static_cast<size_t>(Product(llvm::ArrayRef<int64_t>(value.type.dims).drop_front(axis + 1)));
  for (size_t i = 0; i < weights.size(); ++i) {
    const int64_t zero = zeros[zeros.size() == 1 ? 0 : i / run % zeros.size()];
    weights[i] = static_cast<int16_t>(weights[i] - std::clamp<int64_t>(zero, -128, 255));
  }
  return weights;
}

int64_t LargestWeightSum(const Value& value, bool channels_last, int64_t at_least) {
  const int64_t size = value.type.elements().value_or(0);
  if (size == 0 || value.type.rank() < 1) return 0;
  const int64_t channels = channels_last ? value.type.dims.back() : value.type.dims.front();
  if (size / channels <= at_least / WeightProfile::kLargest) return 0;
  const std::optional<std::vector<int16_t>> weights = CenteredWeights(value);
  if (!weights) return 0;
  std::vector<int64_t> sums(channels);
  for (int64_t i = 0; i < size; ++i) {
    sums[channels_last ? i % channels : i / (size / channels)] += std::abs((*weights)[i]);
  }
  return std::ranges::max(sums);
}

const WeightProfile& WeightProfiles::Of(ValueId value) {
  if (positions_.count(value.index) == 0) {
    if (const std::optional<std::vector<int16_t>> weights = CenteredWeights(module_[value])) {
      Replace(value, *weights);
    } else {
      positions_[value.index] = profiles_.size();
      WeightProfile& uniform = profiles_.emplace_back();
      for (int weight = -127; weight <= 127; ++weight) uniform.count(weight) = 1;
    }
  }
  return profiles_[positions_[value.index]];
}

void WeightProfiles::Replace(ValueId value, const std::vector<int16_t>& values) {
  const Dims& dims = module_[value].type.dims;
  positions_[value.index] = profiles_.size();
  profiles_.push_back(ProfileWeights(values, dims.empty() ? 1 : dims.back()));
}

}  // namespace seamline::ethos
