#include "ir/ops/op_info.h"

#include <llvm/ADT/StringRef.h>

#include <array>
#include <string>

#include "ir/support/strings.h"

namespace seamline {
namespace {

Attribute ParseDefault(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (text.starts_with('\'')) return std::string(text.substr(1, text.size() - 2));
  if (const auto whole = ParseInt(text)) return *whole;
  if (!text.starts_with('[')) return ParseDouble(text).value_or(0);
  std::vector<int64_t> list;
  for (const std::string& item : Split(text.substr(1, text.size() - 2), ',')) {
    list.push_back(ParseInt(item).value_or(0));
  }
  return list;
}

Param ParseParam(llvm::StringRef text) {
  auto [name, default_text] = text.trim().split('=');
  Param param;
  param.is_attribute = name.consume_front("@");
  param.variadic = name.consume_back("...");
  param.name = Symbol(name);
  if (!default_text.empty()) param.default_value = ParseDefault(default_text);
  return param;
}

}  // namespace

std::string_view OpKindName(OpKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>({
      "other",     "conv",    "conv_transpose", "linear",  "matmul",  "attention",
      "recurrent", "pool",    "activation",     "unary",   "binary",  "compare",
      "select",    "cast",    "quantize",       "norm",    "softmax", "reduce",
      "sort",      "reshape", "transpose",      "slice",   "concat",  "pad",
      "tile",      "gather",  "scatter",        "resize",  "shape",   "fill",
      "random",    "list",    "state",          "control", "weight",  "stage",
      "call",
  });
  static_assert(kNames.size() == static_cast<size_t>(OpKind::kCall) + 1);
  return kNames[static_cast<size_t>(kind)];
}

const Param* OpInfo::FindParam(std::string_view name) const {
  for (const Param& param : params) {
    if (param.name == name) return &param;
  }
  return nullptr;
}

const Param* OpInfo::PositionalParam(size_t position) const {
  for (const Param& param : params) {
    if (param.is_attribute) continue;
    if (position == 0 || param.variadic) return &param;
    --position;
  }
  return nullptr;
}

std::vector<Param> Signature(std::string_view text) {
  std::vector<Param> params;
  bool in_list = false;
  size_t start = 0;
  for (size_t i = 0; i <= text.size() && !text.empty(); ++i) {
    if (i == text.size() || (text[i] == ',' && !in_list)) {
      params.push_back(ParseParam(text.substr(start, i - start)));
      start = i + 1;
    } else if (text[i] == '[' || text[i] == ']') {
      in_list = text[i] == '[';
    }
  }
  return params;
}

}  // namespace seamline
