// One op at a time, against an Apple target.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "targets/registry.h"
#include "tests/support/testing.h"

namespace seamline::apple {

// A function of `inputs` whose `body` defines %y.
inline Module Model(std::string_view inputs, std::string_view body) {
  return Ir(fmt::format(
      "seamline-ir 1\nformat \"mlprogram\"\nfunc main({}) {{\n{}\nreturn %y\n}}\n", inputs, body));
}

inline std::unique_ptr<Target> Apple(std::string name = "m4", std::string os = {}) {
  return Ok(MakeTarget({.name = std::move(name), .os = std::move(os)}));
}

inline Module Conv(std::string_view x, std::string_view weight, std::string_view y,
                   std::string_view more = {}) {
  return Model(fmt::format("%x: fp16[{}]", x),
               fmt::format("const %w: fp16[{}]\n%y: fp16[{}] = mil.conv(x: %x, weight: %w{})",
                           weight, y, more));
}

inline Module Unary(std::string_view op, std::string_view type, std::string_view more = {}) {
  return Model(fmt::format("%x: {}", type),
               fmt::format("%y: {} = mil.{}(x: %x{})", type, op, more));
}

}  // namespace seamline::apple
