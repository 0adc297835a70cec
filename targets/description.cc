#include "targets/description.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/ops/op_info.h"
#include "ir/support/embedded.h"
#include "ir/support/files.h"
#include "ir/support/keyed_json.h"
#include "ir/support/pipes.h"
#include "ir/support/strings.h"
#include "targets/registry.h"

namespace seamline {
namespace {

class DescribedTarget : public Target {
 public:
  explicit DescribedTarget(TargetInfo info) { Init(std::move(info)); }
};

std::string PathBeside(const std::string& description, const std::string& name) {
  return (std::filesystem::path(FolderOf(description)) / name).string();
}

// Rules name backends, devices and values, so those must be words of the rule language.
void RequireWord(const JsonKey& key, std::string_view word) {
  constexpr size_t kLongest = 32;
  const auto fits = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  key.Require(!word.empty() && word.size() <= kLongest && !llvm::isDigit(word[0]) &&
                  llvm::all_of(word, fits),
              fmt::format("must be a word of up to {} letters, digits and underscores", kLongest));
}

// The bounds keep every time that follows from a description finite.
double RateAt(const JsonKey& key, std::optional<double> otherwise = {}) {
  const double rate = key.Number(otherwise);
  key.Require(rate >= 1e-9 && rate <= 1e15, "must be above 0: from 1e-9 to 1e15");
  return rate;
}

double TimeAt(const JsonKey& key) {
  const double ms = key.Number(0);
  key.Require(ms >= 0 && ms <= 1e9, "must be a time in ms, from 0 to 1e9");
  return ms;
}

std::vector<std::string> DeviceNamesOf(const std::vector<JsonKey>& backends) {
  std::vector<std::string> names;
  for (const JsonKey& backend : backends) {
    backend.Allow({"name", "device", "label", "gflops", "gigabytes_per_second", "launch_ms"});
    const JsonKey key = backend[backend["device"].present() ? "device" : "name"];
    RequireWord(key, key.Text());
    if (!llvm::is_contained(names, key.Text())) names.push_back(key.Text());
  }
  return names;
}

// A device takes the label of the first of its backends that has one.
Device ReadDeviceOf(const std::vector<JsonKey>& backends, const std::string& name,
                    Device::Hue hue) {
  constexpr size_t kLongestLabel = 24;
  std::string label;
  for (const JsonKey& backend : backends) {
    const std::string own = backend["label"].Text("");
    if (backend["device"].Text(backend["name"].Text()) != name || own.empty()) continue;
    backend["label"].Require(label.empty() || label == own,
                             "differs from an earlier label of this device");
    backend["label"].Require(own.size() <= kLongestLabel && Printable(own) == own,
                             fmt::format("must be plain text of up to {} bytes", kLongestLabel));
    label = own;
  }
  const Result<Device> device = Device::Intern({name, label, hue});
  backends.front().Require(device.ok(), device.error().message);
  return device.ok() ? *device : Device();
}

// Returns the devices, the host first.
std::vector<Device> ReadBackends(const JsonKey& root, TargetInfo& info) {
  const std::vector<JsonKey> backends = root["backends"].Items();
  root["backends"].Require(
      backends.size() >= 2 && backends.size() <= kMaxBackends,
      fmt::format("must list from 2 to {} backends, the host first", kMaxBackends));
  if (backends.size() > kMaxBackends) return {};
  const std::vector<std::string> names = DeviceNamesOf(backends);
  const size_t accelerator = root["accelerator"].Choice(
      names, names.size() == 2 ? std::optional<size_t>(1) : std::nullopt);
  root["accelerator"].Require(accelerator > 0,
                              "must be another device than the first backend's, which is the host");
  if (accelerator == 0 || llvm::is_contained(names, "")) return {};
  std::vector<Device> devices;
  Device::Hue next_hue = Device::kOtherHue;
  for (size_t i = 0; i < names.size(); ++i) {
    const Device::Hue hue = i == 0             ? Device::kHostHue
                            : i == accelerator ? Device::kAcceleratorHue
                                               : next_hue++;
    const Device device = ReadDeviceOf(backends, names[i], hue);
    const auto same_label = [&](Device other) { return DeviceLabel(other) == DeviceLabel(device); };
    root["backends"].Require(llvm::none_of(devices, same_label),
                             fmt::format("gives two devices the label '{}'", DeviceLabel(device)));
    devices.push_back(device);
  }
  info.accelerator = devices[accelerator];
  for (const JsonKey& backend : backends) {
    const std::string name = backend["name"].Text();
    RequireWord(backend["name"], name);
    backend["name"].Require(std::ranges::count(info.backends, name, &Backend::name) == 0,
                            "is the name of an earlier backend");
    const double launch_ms = TimeAt(backend["launch_ms"]);
    info.backends.push_back(
        {.name = name,
         .device = devices[llvm::find(names, backend["device"].Text(name)) - names.begin()],
         .roofline = {RateAt(backend["gflops"]), RateAt(backend["gigabytes_per_second"]),
                      launch_ms},
         .estimated_launch_ms = launch_ms});
  }
  return devices;
}

void ReadUnitChoices(const JsonKey& list, const std::vector<Device>& devices, TargetInfo& info) {
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const Device device : devices) names.emplace_back(DeviceName(device));
  for (const JsonKey& entry : list.Items()) {
    entry.Allow({"name", "devices", "accelerator"});
    ComputeUnits units{.name = entry["name"].Text(), .accelerator = info.accelerator};
    entry["name"].Require(
        !units.name.empty() && Printable(units.name) == units.name &&
            units.name.find(',') == std::string::npos &&
            std::ranges::count(info.unit_choices, units.name, &ComputeUnits::name) == 0,
        "must be a new name, without a comma");
    for (const JsonKey& name : entry["devices"].Items()) {
      units.devices.push_back(devices[name.Choice(names)]);
    }
    entry["devices"].Require(llvm::is_contained(units.devices, devices.front()),
                             fmt::format("must include the host, '{}'", names.front()));
    if (entry["accelerator"].present()) {
      units.accelerator = devices[entry["accelerator"].Choice(names)];
    }
    info.unit_choices.push_back(std::move(units));
  }
}

void ReadPolicies(const JsonKey& root, TargetInfo& info) {
  const std::vector<std::string_view> known = DialectNames();
  const std::vector<std::string> dialects(known.begin(), known.end());
  for (const JsonKey& name : root["dialects"].Items()) {
    info.dialects.push_back(dialects[name.Choice(dialects)]);
  }
  for (const JsonKey& name : root["passes"].Items()) {
    const Result<const PassInfo*> pass = AllPasses().Find(info.passes.emplace_back(name.Text()));
    name.Require(pass.ok(), "names an " + pass.error().message);
  }
  info.placing = static_cast<Placing>(root["placing"].Choice({"greedy", "shortest-path"}, 0));
  // A shortest path counts the switches of the file's order.
  const Ordering usual =
      info.placing == Placing::kGreedy ? Ordering::kFewestSegments : Ordering::kFile;
  info.ordering = static_cast<Ordering>(
      root["ordering"].Choice({"file", "fewest-segments"}, static_cast<size_t>(usual)));
  const JsonKey transfer = root["transfer"];
  transfer.Allow({"ms", "gigabytes_per_second", "in_estimate"});
  info.transfer_ms = TimeAt(transfer["ms"]);
  info.transfer_gigabytes_per_second =
      RateAt(transfer["gigabytes_per_second"], info.transfer_gigabytes_per_second);
  info.estimates_transfers = transfer["in_estimate"].Flag(true);
}

Refusal ReadUnlisted(const JsonKey& key) {
  key.Allow({"rule", "message", "evidence", "source", "fix"});
  const std::vector<std::string> kinds = {"measured", "documented", "inferred", "unknown"};
  return {.rule = key["rule"].Text("not_listed"),
          .message = key["message"].Text("no rule of this target supports this op"),
          .evidence = static_cast<Evidence>(key["evidence"].Choice(kinds, 1)),
          .source = key["source"].Text(""),
          .fix = key["fix"].Text("")};
}

TargetInfo ReadTargetInfo(const JsonKey& root) {
  root["schema"].Require(root["schema"].Number(1) == 1,
                         "must be 1, which is all that this version of Seamline reads");
  root.Allow({"schema", "name", "title", "caveat", "dialects", "accelerator", "backends",
              "transfer", "compute_units", "passes", "placing", "ordering", "values", "rules",
              "unlisted", "estimate_label"});
  TargetInfo info{.name = root["name"].Text(), .host_runs_everything = true};
  info.title = root["title"].Text(info.name);
  info.caveat = root["caveat"].Text("");
  info.estimate_label = root["estimate_label"].Text("from the rates in the target's description");
  for (const char* key : {"name", "title", "caveat", "estimate_label"}) {
    root[key].Require(Printable(root[key].Text("")) == root[key].Text(""),
                      "must be plain text on one line");
  }
  root["name"].Require(!info.name.empty(), "must not be empty");
  const std::vector<Device> devices = ReadBackends(root, info);
  if (!devices.empty()) ReadUnitChoices(root["compute_units"], devices, info);
  ReadPolicies(root, info);
  info.unlisted = ReadUnlisted(root["unlisted"]);
  return info;
}

Attribute ReadChipValue(const JsonKey& key) {
  const nlohmann::json& value = key.value();
  const auto is_whole = [](const nlohmann::json& one) {
    return one.is_number_integer() &&
           (!one.is_number_unsigned() || one.get<uint64_t>() <= INT64_MAX);
  };
  const auto all = [&](auto holds) { return value.is_array() && llvm::all_of(value, holds); };
  if (value.is_boolean()) return value.get<bool>();
  if (is_whole(value)) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  if (value.is_string()) return value.get<std::string>();
  if (all(is_whole)) return value.get<std::vector<int64_t>>();
  if (all([](const auto& one) { return one.is_number(); })) return value.get<std::vector<double>>();
  if (all([](const auto& one) { return one.is_string(); }))
    return value.get<std::vector<std::string>>();
  key.Require(false,
              "must be a number, a string, true or false, or a list of numbers or of strings");
  return false;
}

// `family` is empty for a user's description.
Result<std::unique_ptr<Target>> LoadDescription(const std::string& path, std::string text,
                                                std::string_view family,
                                                const TargetOptions& options) {
  KeyedJson file(path, std::move(text));
  const JsonKey root = file.root();
  TargetInfo info = ReadTargetInfo(root);
  SL_TRY(file.status());
  info.family = family;
  if (!family.empty()) info.data = fmt::format("targets/{}/", family);
  SL_TRY(ChooseUnits(options.units, info));
  std::unique_ptr<Target> target = std::make_unique<DescribedTarget>(std::move(info));
  for (const auto& [name, value] : root["values"].Members()) {
    RequireWord(value, name);
    target->rules().SetChipValue(name, ReadChipValue(value));
  }
  for (const JsonKey& name : root["rules"].Items()) {
    const std::string rules = PathBeside(path, name.Text());
    SL_TRY(file.status());
    if (!family.empty()) {
      SL_TRY(target->rules().AddEmbedded(rules));
      continue;
    }
    const Result<std::string> source = ReadTextFile(rules);
    name.Require(source.ok(), "cannot be read: " + source.error().message);
    if (source.ok()) SL_TRY(target->rules().Add(*source, rules, RuleOrigin::kTarget));
  }
  for (const JsonKey& pass : root["passes"].Items()) {
    const std::string name(llvm::StringRef(pass.Text()).split('=').second);
    const auto is_it = [&](const RuleInfo& rule) { return rule.name == name; };
    pass.Require(name.empty() || llvm::any_of(target->rules().List(), is_it),
                 "names a rewrite that the target's rules do not have");
  }
  SL_TRY(file.status());
  return target;
}

}  // namespace

bool IsDescriptionPath(const std::string& target) {
  return Extension(target) == ".json" || target.find('/') != std::string::npos;
}

Result<std::unique_ptr<Target>> MakeDescribedTarget(const TargetOptions& options) {
  SL_ASSIGN(std::string text, ReadTextFile(options.name));
  return LoadDescription(options.name, std::move(text), "", options);
}

std::vector<std::string> FilesOfDescription(const std::string& path) {
  std::vector<std::string> files = {path};
  Result<std::string> text = ReadTextFile(path);
  if (!text.ok()) return files;
  KeyedJson file(path, *std::move(text));
  for (const JsonKey& name : file.root()["rules"].Items()) {
    if (!name.Text().empty()) files.push_back(PathBeside(path, name.Text()));
  }
  return files;
}

TargetFamily DescribedFamily(std::string_view name) {
  return {.name = name,
          .names = [name] { return std::vector{std::string(name)}; },
          .make =
              [name](const TargetOptions& options) {
                const std::string path = fmt::format("targets/{}/target.json", name);
                return LoadDescription(path, std::string(FindEmbeddedFile(path).value_or("")), name,
                                       options);
              }};
}

}  // namespace seamline
