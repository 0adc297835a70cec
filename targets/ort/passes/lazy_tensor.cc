#include "targets/ort/passes/lazy_tensor.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "ir/eval/fold.h"

namespace seamline {
namespace {

class LazySource : public WeightSource {
 public:
  LazySource(std::function<Result<Tensor>()> compute, int depth)
      : compute_(std::move(compute)), depth_(depth) {}

  int depth() const { return depth_; }

  Result<std::string_view> Read(uint64_t /*offset*/, uint64_t /*size*/) const override {
    std::call_once(once_, [&] { result_.emplace(compute_()); });
    return result_->ok() ? (*result_)->Bytes() : result_->error();
  }

 private:
  std::function<Result<Tensor>()> compute_;
  int depth_;
  mutable std::once_flag once_;
  mutable std::optional<Result<Tensor>> result_;
};

}  // namespace

Tensor LazyTensor(const Type& type, const std::vector<TensorPtr>& needs,
                  std::function<Result<Tensor>()> compute) {
  // Reading one, and destroying it, recurse through all that it was made from.
  constexpr int kDeepest = 64;
  int depth = 1;
  for (const TensorPtr& tensor : needs) {
    if (tensor->in_memory()) continue;
    if (tensor->external() == nullptr) return Tensor::Absent(type);
    const auto* lazy = dynamic_cast<const LazySource*>(tensor->external()->source.get());
    if (lazy != nullptr) depth = std::max(depth, lazy->depth() + 1);
  }
  if (depth > kDeepest) return Tensor::Absent(type);
  return Tensor::FromExternal(type, {std::make_shared<LazySource>(std::move(compute), depth)});
}

Tensor LazyTransposed(const TensorPtr& source, std::vector<int64_t> perm) {
  Type padded = source->type();
  while (padded.dims.size() < perm.size()) padded.dims.insert(padded.dims.begin(), 1);
  Type type = padded;
  for (size_t axis = 0; axis < perm.size(); ++axis) type.dims[axis] = padded.dims[perm[axis]];
  return LazyTensor(type, {source}, [source, padded, perm = std::move(perm)] {
    return TransposeTensor(source->Retyped(padded), perm);
  });
}

}  // namespace seamline
