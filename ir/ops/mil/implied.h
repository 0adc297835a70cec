// The parameters of MIL ops whose defaults depend on the rank of `x`.
#pragma once

#include <optional>
#include <string_view>

#include "ir/attribute.h"
#include "ir/ops/op_view.h"

namespace seamline::mil {

// Each is an OpInfo::implied.
std::optional<Attribute> ImpliedWindow(const OpView& op, std::string_view name);
std::optional<Attribute> ImpliedAxes(const OpView& op, std::string_view name);
std::optional<Attribute> ImpliedSlice(const OpView& op, std::string_view name);

}  // namespace seamline::mil
