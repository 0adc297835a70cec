#include "targets/executorch/executorch.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ir/formats/executorch/import.h"
#include "targets/executorch/program_target.h"
#include "targets/registry.h"

namespace seamline {
namespace executorch {
namespace {

const Delegate* FirstOf(const Setup& setup, std::string_view backend) {
  const auto found = std::ranges::find(setup.delegates, backend, &Delegate::backend);
  return found != setup.delegates.end() ? &*found : nullptr;
}

// One Apple target for each choice of compute units in the file, unless the user names others.
Status AddChips(TargetOptions options, Setup& setup) {
  std::set<std::string_view> fixed;
  for (const Delegate& delegate : setup.delegates) {
    if (delegate.backend == kCoreMlBackend) fixed.insert(FixedUnits(delegate));
  }
  const bool is_in_file = !fixed.empty();
  if (!is_in_file) fixed.insert(kAllUnits);
  const std::string asked = options.units;
  for (const std::string_view units : fixed) {
    options.units = units;
    SL_ASSIGN(std::unique_ptr<Target> chip, MakeTarget(options));
    const std::string own = chip->info().units;
    if (!asked.empty()) {
      options.units = asked;
      SL_ASSIGN(chip, MakeTarget(options));
    }
    if (is_in_file && own != chip->info().units) {
      setup.notes.push_back(fmt::format(
          "The file fixes the compute units at {}. This is the plan if it were exported with {}: "
          "see compute_unit in CoreMLBackend.generate_compile_specs.",
          own, chip->info().units));
    }
    setup.chips.emplace(units, std::move(chip));
  }
  if (fixed.size() > 1 && asked.empty())
    setup.notes.emplace_back(
        "The delegates differ in their compute units; each is planned under its own.");
  return {};
}

// The backend that the user's target stands for, or else the one that the program is mainly for.
Result<std::string> ChooseBackend(const std::string& name, const Setup& setup) {
  const Delegate* core_ml = FirstOf(setup, kCoreMlBackend);
  const Delegate* ethos = FirstOf(setup, kEthosUBackend);
  if (name == kFamilyName) {
    const auto other = llvm::find_if(
        setup.delegates, [](const Delegate& d) { return d.backend != kXnnpackBackend; });
    if (core_ml != nullptr || ethos != nullptr)
      return (core_ml != nullptr ? core_ml : ethos)->backend;
    return other != setup.delegates.end() ? other->backend : std::string(kXnnpackBackend);
  }
  SL_ASSIGN(const std::unique_ptr<Target> named, MakeTarget({.name = name}));
  const TargetInfo& info = named->info();
  if (ethos != nullptr && NormalisedName(ethos->Setting("target")) != info.name) {
    return Fail("the program was compiled for {}, so it does not run on {}; leave out --target",
                ethos->Setting("target"), info.name);
  }
  if (info.family == "apple") return std::string(kCoreMlBackend);
  if (info.family == "ethos-u" && core_ml == nullptr) return std::string(kEthosUBackend);
  return Fail("target '{}' does not run this ExecuTorch program; leave out --target", info.name);
}

Result<std::unique_ptr<Target>> MakeForProgram(TargetOptions options) {
  Setup setup{.name = std::string(kFamilyName)};
  if (const Module* module = std::exchange(options.model, nullptr)) {
    for (const FunctionId method : module->functions())
      llvm::append_range(setup.delegates, ListDelegates(*module, method));
  }
  SL_ASSIGN(setup.backend, ChooseBackend(options.name, setup));
  if (setup.backend == kCoreMlBackend) {
    if (options.name == kFamilyName) options.name = DefaultTargetName("mlprogram");
    SL_TRY(AddChips(std::move(options), setup));
    return MakeProgramTarget(std::move(setup));
  }

  std::string unused = options.settings.empty() ? "" : options.settings.begin()->first;
  if (!options.os.empty()) unused = "os";
  if (!options.units.empty() && options.units != kAllUnits) unused = "units";
  if (!options.profiles.empty()) unused = "profile";
  if (!unused.empty())
    return Fail("--{} does not apply: the program is compiled already, and has no Core ML delegate",
                unused);
  if (setup.backend == kEthosUBackend) {
    const Delegate* ethos = FirstOf(setup, kEthosUBackend);
    setup.name = NormalisedName(ethos != nullptr ? ethos->Setting("target") : options.name);
  }
  SL_ASSIGN(std::unique_ptr<Target> target, MakeProgramTarget(std::move(setup)));
  for (const std::string& path : options.rule_files) SL_TRY(target->rules().AddFile(path));
  return target;
}

}  // namespace
}  // namespace executorch

TargetFamily ExecuTorchFamily() {
  using executorch::kFamilyName;
  return {.name = kFamilyName,
          .names = [] { return std::vector{std::string(kFamilyName)}; },
          .make =
              [](const TargetOptions& /*options*/) {
                return executorch::MakeForProgram({.name = std::string(kFamilyName)});
              },
          .default_for = {{executorch::kFormat, kFamilyName}},
          .hosts = {{executorch::kFormat, executorch::MakeForProgram}}};
}

}  // namespace seamline
