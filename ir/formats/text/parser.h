// Reads the text IR; docs/reference/text-ir.md has the grammar. In short:
//
//   seamline-ir 1
//   func main(%x: fp16[1,8,32,32]) {
//     const %w: fp16[8,8,3,3]                          # values are optional
//     %y: fp16[1,8,32,32] = mil.conv(%x, %w, pad_type: "same")
//     %z = mil.relu(%y)                                # a missing type is inferred
//     return %z
//   }
#pragma once

#include <string_view>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

inline constexpr int kTextIrVersion = 1;

// Whether a file that starts with these bytes is meant to be text IR.
bool LooksLikeTextIr(std::string_view bytes);

// The module is verified. `file` is for messages. The version line may be left out.
Result<Module> ParseTextIr(std::string_view text, std::string_view file);

}  // namespace seamline
