// Giving back the memory that reading a weight took, so that a model's weights can pass through one
// at a time.
#pragma once

#include "ir/tensor.h"

namespace seamline {

// A source that holds on to what it has read or computed.
class CachingWeightSource : public WeightSource {
 public:
  // Also releases what it read from other sources. Bytes that it computed are then no longer valid,
  // and the next Read computes them again.
  virtual void Release() const = 0;
};

// A source that works its bytes out, when they are read, from weights that were found readable.
class ComputedWeightSource : public CachingWeightSource {};

// Why the tensor's bytes cannot be read, if so. It computes nothing.
inline Status CheckReadable(const Tensor& tensor) {
  const Tensor::External* external = tensor.external();
  if (external != nullptr &&
      dynamic_cast<const ComputedWeightSource*>(external->source.get()) != nullptr) {
    return {};
  }
  SL_TRY(tensor.Bytes());
  return {};
}

inline void ReleaseWeight(const Tensor& tensor) {
  const Tensor::External* external = tensor.external();
  if (external == nullptr) return;
  const auto* source = dynamic_cast<const CachingWeightSource*>(external->source.get());
  if (source != nullptr) source->Release();
}

}  // namespace seamline
