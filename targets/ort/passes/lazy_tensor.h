// Constants that are worked out only if someone reads them, so that planning touches no weights.
#pragma once

#include <functional>
#include <vector>

#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline {

// What `compute` gives, which must be of this type. It has no values if one of `needs` has none.
Tensor LazyTensor(const Type& type, const std::vector<TensorPtr>& needs,
                  std::function<Result<Tensor>()> compute);

// `source` with axes of size 1 in front, until it has as many as `perm`, and then transposed.
Tensor LazyTransposed(const TensorPtr& source, std::vector<int64_t> perm);

}  // namespace seamline
