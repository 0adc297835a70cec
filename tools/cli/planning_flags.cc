#include "tools/cli/planning_flags.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/strings.h"
#include "passes/source_map.h"

namespace seamline {
namespace {

Result<Strategy> ReadStrategy(const std::string& name) {
  for (const Strategy strategy : {Strategy::kRuntime, Strategy::kGreedy, Strategy::kFastest}) {
    if (name.empty() || name == StrategyName(strategy)) return strategy;
  }
  return Fail("unknown strategy '{}'; there are runtime, greedy and fastest", name);
}

Result<Dims> ReadShape(const std::string& name, const std::string& text) {
  std::string sizes = Lowercase(text);
  std::ranges::replace(sizes, ',', 'x');
  const std::vector<std::string> parts = Split(sizes, 'x');
  Dims dims;
  for (const std::string& part : parts) dims.push_back(ParseInt(part).value_or(kUnknownDim));
  if (std::cmp_not_equal(parts.size(), std::ranges::count(sizes, 'x') + 1) || Product(dims) < 0) {
    return Fail("--shape {}={}: expected sizes such as 1x3x224x224", name, text);
  }
  return dims;
}

}  // namespace

void AddPlanningFlags(Command& command, PlanningFlags& flags) {
  command.Group("Target");
  command.Option("-t,--target", "T", flags.targets,
                 "A chip, phone or runtime, as in m4-pro, iphone15-pro, bnns, ort-coreml, "
                 "ethos-u55-128 or bare. Default: m4, or ethos-u55-128 for TFLite");
  command.Option("--os", "OS", flags.os, "As in ios17 or macos14. Default: the newest");
  command.Option("-u,--units", "U", flags.units,
                 "all (default), cpu-and-ne, cpu-and-gpu or cpu-only");
  command.Option("--allow", "OPS", flags.allow,
                 "Op types to treat as supported by the accelerator");
  command.Option("--deny", "OPS", flags.deny, "Op types to treat as refused by the accelerator");
  command.Option("--rules", "FILE", flags.rules, "Add a rule file");
  command.Option("--profile", "FILE", flags.profiles, "Add a profile made by `seamline learn`");
  for (const TargetFamily& family : TargetFamilies()) {
    for (const TargetSetting& setting : family.settings) {
      const std::string name(setting.name);
      command.Option("--" + name, "VALUE", flags.settings[name], std::string(setting.help));
    }
  }
  command.Group("Planning");
  command.Option("--strategy", "S", flags.strategy,
                 "runtime (default): what the target's runtime will do; greedy: offload all that "
                 "is supported; fastest: least rough time, transfers included");
  command.Flag("--merge-regions", flags.merge_regions, "Join each segment into one region");
  command.Option("--function", "NAME", flags.function, "The function to plan");
  command.Option("--shape", "NAME=DIMS", flags.shapes,
                 "Bind a flexible input, as in x=1x3x224x224");
  command.Option("--param", "NAME=FILE", flags.params,
                 "Make an input a constant, from a .npy file");
  command.Option("--source-map", "FILE", flags.source_map,
                 "The module that each op came from, as source_map.py saves it. Default: a guess");
}

Result<std::vector<TargetOptions>> ReadTargetOptions(const PlanningFlags& flags,
                                                     std::string_view format) {
  TargetOptions base{.os = flags.os, .rule_files = flags.rules, .profiles = flags.profiles};
  for (const auto& [name, value] : flags.settings) {
    if (!value.empty()) base.settings[name] = value;
  }
  std::vector<std::string> names = SplitCommas(flags.targets);
  if (names.empty()) names.emplace_back(DefaultTargetName(format));
  std::vector<std::string> all_units = SplitCommas(flags.units);
  if (all_units.empty()) all_units.emplace_back("all");

  std::vector<TargetOptions> all;
  for (const std::string& name : names) {
    for (const std::string& text : all_units) {
      const std::optional<Units> units = ParseUnits(text);
      if (!units) {
        return Fail(
            "unknown compute units '{}'; there are all, cpu-and-ne, cpu-and-gpu and cpu-only",
            text);
      }
      base.name = name;
      base.units = *units;
      all.push_back(base);
    }
  }
  return all;
}

Result<std::unique_ptr<Target>> MakeOneTarget(const PlanningFlags& flags, std::string_view format) {
  SL_ASSIGN(const std::vector<TargetOptions> all, ReadTargetOptions(flags, format));
  if (all.size() > 1) return Fail("this command takes one --target and one --units");
  return MakeTarget(all.front());
}

Result<PlanOptions> ReadPlanOptions(const PlanningFlags& flags, const std::string& model) {
  PlanOptions options{.model = model,
                      .function = flags.function,
                      .allow = SplitCommas(flags.allow),
                      .deny = SplitCommas(flags.deny),
                      .merge_regions = flags.merge_regions};
  SL_ASSIGN(options.strategy, ReadStrategy(flags.strategy));
  if (!flags.source_map.empty()) {
    SL_ASSIGN(options.source_map, SourceMap::Read(flags.source_map));
  }
  SL_ASSIGN(options.params, ReadPairs(flags.params, "--param"));
  SL_ASSIGN(const auto shapes, ReadPairs(flags.shapes, "--shape"));
  for (const auto& [name, text] : shapes) {
    SL_ASSIGN(options.shapes[name], ReadShape(name, text));
  }
  return options;
}

void AdoptTarget(const Plan& saved, PlanningFlags& flags) {
  // A capture's chip may be none that we know.
  if (flags.targets.empty() &&
      (!saved.tensors.empty() || MakeTarget({.name = saved.target}).ok())) {
    flags.targets = {saved.target};
  }
  if (flags.units.empty()) flags.units = {std::string(UnitsName(saved.units))};
  const auto takes_os = [&](const std::string& name) {
    return MakeTarget({.name = name, .os = saved.os}).ok();
  };
  if (flags.os.empty() && !saved.os.empty() &&
      std::ranges::all_of(SplitCommas(flags.targets), takes_os)) {
    flags.os = saved.os;
  }
}

std::vector<std::string> InputFiles(const PlanningFlags& flags, const std::string& model) {
  std::vector<std::string> files = flags.rules;
  files.insert(files.end(), flags.profiles.begin(), flags.profiles.end());
  if (!flags.source_map.empty()) files.push_back(flags.source_map);
  for (const std::string& param : flags.params) files.push_back(param.substr(param.find('=') + 1));
  for (const auto& [name, value] : flags.settings) {
    if (std::error_code error; std::filesystem::exists(value, error)) files.push_back(value);
  }
  files.push_back(model);
  return files;
}

std::vector<std::string> SplitCommas(const std::vector<std::string>& values) {
  return Split(Join(values, ","), ',');
}

Result<std::map<std::string, std::string>> ReadPairs(const std::vector<std::string>& values,
                                                     std::string_view flag) {
  std::map<std::string, std::string> pairs;
  for (const std::string& text : values) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return Fail("{} {}: expected NAME=VALUE", flag, text);
    }
    if (!pairs.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      return Fail("{} {}: this name is given twice", flag, text);
    }
  }
  return pairs;
}

}  // namespace seamline
