// The product that every dialect's count of operations comes down to.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>

namespace seamline {

// Null if a factor is unknown (negative). As a double, it cannot wrap around.
inline std::optional<double> Times(llvm::ArrayRef<int64_t> factors) {
  double product = 1;
  for (const int64_t factor : factors) {
    if (factor < 0) return std::nullopt;
    product *= static_cast<double>(factor);
  }
  return product;
}

}  // namespace seamline
