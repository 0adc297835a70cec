// The rows from which the `nn` dialect's op table and its importer's schema are both made.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ir/ops/nn/shapes.h"
#include "ir/ops/op_info.h"

namespace seamline::nn {

struct Row {
  uint32_t number;  // in NeuralNetworkLayer
  std::string_view name;
  OpKind kind;
  Result<Types> (*infer)(const OpView&);
  // Words of the form NAME@PATH:TYPE or NAME@PATH:TYPE=DEFAULT, where PATH is field numbers joined
  // by dots. TYPE is int, float, bool, string, ints, floats, edges, enum(a|b), oneof(1:a|2:b) or
  // weight(attribute|attribute). A field that is absent, or 0, has the default.
  std::string_view fields = {};
  std::optional<double> (*work)(const OpView&) = nullptr;
};

std::span<const Row> Rows();

}  // namespace seamline::nn
