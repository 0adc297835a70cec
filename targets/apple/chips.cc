#include "targets/apple/chips.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/embedded.h"
#include "ir/strings.h"
#include "targets/apple/json_fields.h"

namespace seamline::apple {
namespace {

using nlohmann::json;

json ParseEmbedded(std::string_view path) {
  return json::parse(FindEmbeddedFile(path).value_or("{}"), nullptr, /*allow_exceptions=*/false);
}

const json& Catalogue() {
  static const json catalogue = ParseEmbedded("targets/apple/data/chips.json");
  return catalogue;
}

const json* FindEntry(std::string_view list, std::string_view name) {
  for (const json& entry : Field(Catalogue(), list)) {
    if (StringField(entry, "name") == name) return &entry;
  }
  return nullptr;
}

Status Inherit(const json& entry, Fitted fitted, Chip& chip) {
  for (const auto& value : Field(entry, "values").items()) {
    chip.values[value.key()] = value.value().get<int64_t>();
  }
  for (Device device : kAppleDevices) {
    const json& figures = Field(Field(entry, "rooflines"), DeviceName(device));
    if (figures.is_null()) continue;
    chip.rooflines[static_cast<size_t>(device)] = {figures[0], figures[1], figures[2]};
  }
  SL_ASSIGN(const CostTable assumed, CostTable::FromJson(Field(entry, "assumed_costs")));
  chip.costs.Overlay(assumed);
  if (fitted == Fitted::kWithout) return {};
  const json profile = ParseEmbedded(FittedProfilePath(StringField(entry, "name")));
  SL_ASSIGN(const CostTable measured, CostTable::FromJson(Field(profile, "costs")));
  chip.costs.Overlay(measured);
  return {};
}

// A chip with no records of its own is inferred from its nearest ancestor that has some.
std::string CaveatOf(const json& entry, bool is_phone) {
  if (std::string own = StringField(entry, "caveat"); !own.empty()) return own;
  if (entry.contains("records")) return {};
  const json* source = &entry;
  while (!source->contains("records")) source = FindEntry("chips", StringField(*source, "like"));
  const bool from_mac = is_phone && StringField(*source, "name").starts_with('m');
  return fmt::format("inferred from {}{}; no placement is recorded for the {}",
                     from_mac ? "Macs with the " : "the ", StringField(*source, "title"),
                     StringField(entry, "title"));
}

}  // namespace

std::vector<std::string> ChipNames() {
  std::vector<std::string> names;
  for (std::string_view list : {"chips", "phones"}) {
    for (const json& entry : Field(Catalogue(), list)) names.push_back(StringField(entry, "name"));
  }
  return names;
}

std::vector<std::string> Ancestry(std::string_view chip) {
  std::vector<std::string> names;
  for (const json* entry = FindEntry("chips", chip); entry != nullptr;
       entry = FindEntry("chips", StringField(*entry, "like"))) {
    names.push_back(StringField(*entry, "name"));
  }
  std::ranges::reverse(names);
  return names;
}

std::string FittedProfilePath(std::string_view chip) {
  return fmt::format("targets/apple/data/fitted/{}.json", chip);
}

Result<Chip> FindChip(std::string_view name, Fitted fitted) {
  const json* phone = FindEntry("phones", name);
  Chip chip{.name = phone != nullptr ? StringField(*phone, "chip") : std::string(name)};
  const json* entry = FindEntry("chips", chip.name);
  if (entry == nullptr) {
    return Fail("unknown Apple chip '{}'{}", Printable(name), DidYouMean(name, ChipNames()));
  }
  for (const std::string& ancestor : Ancestry(chip.name)) {
    SL_TRY(Inherit(*FindEntry("chips", ancestor), fitted, chip));
  }
  const std::string title = StringField(*entry, "title");
  chip.title =
      phone != nullptr ? fmt::format("{} ({})", StringField(*phone, "title"), title) : title;
  chip.records = StringField(*entry, "records");
  chip.knows_ane = entry->value("knows_ane", true);
  chip.caveat = CaveatOf(*entry, chip.is_phone());
  return chip;
}

}  // namespace seamline::apple
