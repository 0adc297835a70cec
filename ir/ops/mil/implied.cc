#include "ir/ops/mil/implied.h"

#include <cstdint>
#include <numeric>
#include <vector>

namespace seamline::mil {
namespace {

std::optional<Attribute> Repeated(int count, int64_t value) {
  if (count <= 0) return std::nullopt;
  return std::vector<int64_t>(static_cast<size_t>(count), value);
}

}  // namespace

std::optional<Attribute> ImpliedWindow(const OpView& op, std::string_view name) {
  const int spatial = op.InputType("x").rank() - 2;
  if (name == "strides") return Repeated(spatial, 1);
  if (name == "dilations" && op.kind() != OpKind::kPool) return Repeated(spatial, 1);
  if (name == "pad") return Repeated(2 * spatial, 0);
  return std::nullopt;
}

std::optional<Attribute> ImpliedAxes(const OpView& op, std::string_view name) {
  const Type& x = op.InputType("x");
  if (name != "axes" || !x.ranked) return std::nullopt;
  std::vector<int64_t> axes(x.dims.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::optional<Attribute> ImpliedSlice(const OpView& op, std::string_view name) {
  return name == "stride" ? Repeated(op.InputType("x").rank(), 1) : std::nullopt;
}

}  // namespace seamline::mil
