#include "targets/apple/chips.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <system_error>
#include <utility>

#include "ir/support/embedded.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "targets/apple/products.h"
#include "targets/apple/profile.h"

namespace seamline::apple {
namespace {

using nlohmann::json;

const json& Catalogue() {
  static const json catalogue =
      json::parse(FindEmbeddedFile("targets/apple/data/chips.json").value_or("{}"));
  return catalogue;
}

const json* FindEntry(std::string_view name) {
  for (const json& entry : Member(Catalogue(), "chips")) {
    if (TextOf(Member(entry, "name")) == name) return &entry;
  }
  return nullptr;
}

Result<CostTable> FittedCosts(std::string_view chip, const std::string& folder) {
  if (folder.empty()) {
    // The rest of the file, on support, is far longer and only the op chart reads it.
    constexpr std::string_view kKey = "\"costs\":";
    const std::string_view text = FindEmbeddedFile(FittedProfilePath(chip)).value_or("");
    json costs;
    if (const size_t at = text.find(kKey); at != std::string_view::npos) {
      std::istringstream rest{std::string(text.substr(at + kKey.size()))};
      rest >> costs;
    }
    return CostTable::FromJson(costs);
  }
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored)) return Fail("{}: is not a folder", folder);
  const std::string path = fmt::format("{}/{}.json", folder, chip);
  if (!std::filesystem::exists(path, ignored)) return CostTable();
  SL_ASSIGN(const Profile profile, Profile::Load(path));
  return profile.costs;
}

// A device's rates are those of the chip that it is like, under what is assumed and then what is
// fitted for its own.
class RateFinder {
 public:
  explicit RateFinder(const std::string& folder) : folder_(folder) {}

  // Returns the cores of the GPU whose rates `costs` now has; 0 if they do not go by cores.
  Result<double> Add(const json& entry, Device device, CostTable& costs) {
    const std::string name = TextOf(Member(entry, "name"));
    const json& own_parent = Member(Member(entry, "rates_like"), DeviceName(device));
    const json* parent =
        FindEntry(TextOf(own_parent.is_null() ? Member(entry, "like") : own_parent));
    double inherited_cores = 0;
    if (parent != nullptr) {
      SL_ASSIGN(inherited_cores, Add(*parent, device, costs));
    }
    const double cores = entry.value("gpu_cores", inherited_cores);
    if (device == Device::kGpu && cores > 0 && inherited_cores > 0) {
      costs.ScaleGpu(cores / inherited_cores);
    }
    if (!own_.contains(name)) {
      SL_ASSIGN(CostTable own, CostTable::FromJson(Member(entry, "assumed_costs")));
      SL_ASSIGN(const CostTable fitted, FittedCosts(name, folder_));
      own.Overlay(fitted);
      own_[name] = std::move(own);
    }
    costs.Overlay(own_[name], device, name);
    return cores;
  }

 private:
  const std::string& folder_;
  std::map<std::string, CostTable> own_;
};

void Inherit(const json& entry, Chip& chip) {
  for (const auto& value : Member(entry, "values").items()) {
    chip.values[value.key()] = value.value().get<int64_t>();
  }
  for (Device device : kAppleDevices) {
    const json& figures = Member(Member(entry, "rooflines"), DeviceName(device));
    if (figures.is_null()) continue;
    chip.rooflines[device.standard_position()] = {figures[0], figures[1], figures[2]};
  }
}

// A chip with no records of its own is inferred from its nearest ancestor that has some.
std::string CaveatOf(const json& entry, bool is_phone) {
  if (std::string own = TextOf(Member(entry, "caveat")); !own.empty()) return own;
  if (entry.contains("records")) return {};
  const json* source = &entry;
  while (!source->contains("records")) source = FindEntry(TextOf(Member(*source, "like")));
  const bool from_mac = is_phone && TextOf(Member(*source, "name")).starts_with('m');
  return fmt::format("inferred from {}{}; no placement is recorded for the {}",
                     from_mac ? "Macs with the " : "the ", TextOf(Member(*source, "title")),
                     TextOf(Member(entry, "title")));
}

}  // namespace

std::vector<std::string> ChipNames() {
  std::vector<std::string> names;
  for (const json& entry : Member(Catalogue(), "chips"))
    names.push_back(TextOf(Member(entry, "name")));
  for (const Product& product : Products()) names.push_back(product.name);
  return names;
}

std::string ChipTitle(std::string_view name) {
  const json* entry = FindEntry(name);
  return entry != nullptr ? TextOf(Member(*entry, "title")) : Printable(name);
}

std::vector<std::string> Ancestry(std::string_view chip) {
  std::vector<std::string> names;
  for (const json* entry = FindEntry(chip); entry != nullptr;
       entry = FindEntry(TextOf(Member(*entry, "like")))) {
    names.push_back(TextOf(Member(*entry, "name")));
  }
  std::ranges::reverse(names);
  return names;
}

std::string FittedProfilePath(std::string_view chip) {
  return fmt::format("targets/apple/data/fitted/{}.json", chip);
}

Result<Chip> FindChip(std::string_view name, const std::string& fitted_folder) {
  const Product* product = FindProduct(name);
  Chip chip{.name = product != nullptr ? product->chip : std::string(name)};
  const json* entry = FindEntry(chip.name);
  if (entry == nullptr) {
    return Fail("unknown Apple chip '{}'{}", Printable(name), DidYouMean(name, ChipNames()));
  }
  for (const std::string& ancestor : Ancestry(chip.name)) {
    Inherit(*FindEntry(ancestor), chip);
  }
  RateFinder finder(fitted_folder);
  for (Device device : kAppleDevices) {
    const Result<double> added = finder.Add(*entry, device, chip.costs);
    if (!added.ok()) return added.error();
  }
  SL_ASSIGN(chip.track_record, TrackRecord::Load(fitted_folder));
  chip.is_refitted = !fitted_folder.empty();
  const std::string title = TextOf(Member(*entry, "title"));
  chip.title = product != nullptr ? fmt::format("{} ({})", product->title, title) : title;
  chip.records = TextOf(Member(*entry, "records"));
  chip.knows_ane = entry->value("knows_ane", true);
  chip.caveat = CaveatOf(*entry, chip.is_phone());
  if (product != nullptr && !chip.is_phone() && chip.caveat.empty()) {
    chip.caveat =
        fmt::format("inferred from Macs with the {}; nothing is fitted to an iPad", title);
  }
  return chip;
}

}  // namespace seamline::apple
