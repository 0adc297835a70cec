#include "tools/jobs/common/planning_flags.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/formats/executorch/import.h"
#include "ir/support/strings.h"
#include "passes/plan/source_map.h"
#include "targets/description.h"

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

// At commas, but for those of "iPhone16,1" and "MacBook Pro (14-inch, M3)".
std::vector<std::string> SplitNames(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& piece : Split(text, ',')) {
    if (!names.empty() &&
        (ParseInt(piece) || llvm::count(names.back(), '(') > llvm::count(names.back(), ')'))) {
      names.back() += "," + piece;
    } else {
      names.push_back(piece);
    }
  }
  return names;
}

}  // namespace

Result<std::vector<TargetOptions>> ReadTargetOptions(const PlanningFlags& flags,
                                                     TargetSubject subject) {
  TargetOptions base{.os = flags.os,
                     .rule_files = flags.rules,
                     .profiles = flags.profiles,
                     .model = subject.model};
  for (const auto& [name, value] : flags.settings) {
    if (value.empty()) continue;
    const std::string_view format = subject.format;
    if (name.starts_with("ort-") && !format.empty() && format != "onnx" && !flags.is_shared) {
      return Fail("--{} is for ONNX models, and this one's format is {}", name, format);
    }
    base.settings[name] = value;
  }
  std::vector<std::string> names = TargetNames(flags);
  if (names.empty()) names.emplace_back(DefaultTargetName(subject.format));
  std::vector<std::string> all_units = SplitCommas(flags.units);
  if (all_units.empty()) all_units.emplace_back();

  std::vector<TargetOptions> all;
  for (const std::string& name : names) {
    for (const std::string& text : all_units) {
      base.name = name;
      base.units = text;
      all.push_back(base);
    }
  }
  return all;
}

Result<std::unique_ptr<Target>> MakeOneTarget(const PlanningFlags& flags, TargetSubject subject) {
  SL_ASSIGN(const std::vector<TargetOptions> all, ReadTargetOptions(flags, subject));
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
  // Compute units that a file fixes are part of the model, so a change in them has to show.
  if (flags.units.empty() && !saved.units.empty() && saved.format != executorch::kFormat)
    flags.units = {saved.units};
  const auto takes_os = [&](const std::string& name) {
    return MakeTarget({.name = name, .os = saved.os}).ok();
  };
  if (flags.os.empty() && !saved.os.empty() && std::ranges::all_of(TargetNames(flags), takes_os)) {
    flags.os = saved.os;
  }
}

std::vector<std::string> InputFiles(const PlanningFlags& flags, const std::string& model) {
  std::vector<std::string> files = flags.rules;
  files.insert(files.end(), flags.profiles.begin(), flags.profiles.end());
  if (!flags.etrecord.empty()) files.push_back(flags.etrecord);
  if (!flags.source_map.empty()) files.push_back(flags.source_map);
  for (const std::string& param : flags.params) files.push_back(param.substr(param.find('=') + 1));
  for (const auto& [name, value] : flags.settings) {
    if (std::error_code error; std::filesystem::exists(value, error)) files.push_back(value);
  }
  for (const std::string& target : TargetNames(flags)) {
    if (IsDescriptionPath(target)) llvm::append_range(files, FilesOfDescription(target));
  }
  files.push_back(model);
  return files;
}

std::vector<std::string> TargetNames(const PlanningFlags& flags) {
  std::vector<std::string> names;
  for (const std::string& value : flags.targets) {
    std::error_code error;
    const bool is_file = IsDescriptionPath(value) && std::filesystem::exists(value, error);
    llvm::append_range(names, is_file ? std::vector{value} : SplitNames(value));
  }
  return names;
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
