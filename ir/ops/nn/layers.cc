#include "ir/ops/nn/layers.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "ir/ops/nn/table.h"
#include "ir/support/strings.h"

namespace seamline::nn {
namespace {

using Kind = LayerField::Kind;

struct FieldType {
  std::string_view name;
  Kind kind;
  std::string_view zero;  // as Signature spells it
};

constexpr auto kFieldTypes = std::to_array<FieldType>({
    {"int", Kind::kInt, "0"},
    {"float", Kind::kFloat, "0.0"},
    {"bool", Kind::kBool, "false"},
    {"string", Kind::kString, "''"},
    {"ints", Kind::kInts, "[]"},
    {"floats", Kind::kFloats, "[]"},
    {"edges", Kind::kEdges, "[0,0,0,0]"},
    {"enum", Kind::kEnum, ""},
    {"oneof", Kind::kOneOf, ""},
    {"weight", Kind::kWeight, ""},
});

// Removes the first `separator` and all after it from `text`, and returns what followed it.
std::string_view CutAt(std::string_view& text, char separator) {
  const size_t position = text.find(separator);
  if (position == std::string_view::npos) return {};
  return std::exchange(text, text.substr(0, position)).substr(position + 1);
}

// Also adds the field to the op's `signature`.
LayerField ParseField(std::string_view text, std::string& signature) {
  std::string fallback(CutAt(text, '='));
  std::string_view words = CutAt(text, '(');
  CutAt(words, ')');
  const FieldType& type = *std::ranges::find(kFieldTypes, CutAt(text, ':'), &FieldType::name);
  LayerField field{.kind = type.kind, .words = Split(words, '|')};
  for (const std::string& number : Split(CutAt(text, '@'), '.')) {
    field.path.push_back(static_cast<uint32_t>(ParseInt(number).value_or(0)));
  }
  field.name = text;

  if (fallback.empty()) fallback = type.zero;
  if (type.kind == Kind::kEnum) fallback = fmt::format("'{}'", field.words.front());
  const std::string param =
      fmt::format(", {}{}", type.kind == Kind::kWeight ? "" : "@", field.name);
  // A parameter may be in one of several places.
  if (signature.find(param + "=") == std::string::npos) {
    signature += fallback.empty() ? param : param + "=" + fallback;
  }
  return field;
}

struct Table {
  Table() {
    ops.reserve(Rows().size());
    for (const Row& row : Rows()) {
      std::string signature = "x, y, more..., @rank5=false";
      LayerType& layer = layers[row.number];
      for (const std::string& field : Split(row.fields, ' ')) {
        layer.fields.push_back(ParseField(field, signature));
      }
      layer.info = &ops.emplace_back(
          OpInfo{.type = Symbol(fmt::format("nn.{}", row.name)),
                 .kind = row.kind,
                 .params = Signature(signature),
                 .effect = row.kind == OpKind::kRandom ? Effect::kRandom : Effect::kNone,
                 .infer = row.infer,
                 .work = row.work});
    }
  }

  std::vector<OpInfo> ops;
  std::map<uint32_t, LayerType> layers;
};

const Table& TheTable() {
  static const Table table;
  return table;
}

}  // namespace

std::span<const OpInfo> Ops() { return TheTable().ops; }

const LayerType* FindLayerType(uint32_t number) {
  const auto found = TheTable().layers.find(number);
  return found != TheTable().layers.end() ? &found->second : nullptr;
}

Symbol InputName(size_t position) {
  static const std::array names = {Symbol("x"), Symbol("y"), Symbol("more")};
  return names[std::min(position, names.size() - 1)];
}

}  // namespace seamline::nn
