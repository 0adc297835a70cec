// seamline._core: the native half of the Python package. seamline/_core.pyi states its types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/jobs/diff.h"
#include "tools/jobs/fix.h"
#include "tools/jobs/plan.h"
#include "tools/version.h"

namespace seamline::python {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using Names = std::vector<std::string>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

class InputError : public std::runtime_error {
 public:
  explicit InputError(const Error& error) : std::runtime_error(PrintableLines(error.message)) {}
};

template <typename T>
T OrThrow(Result<T> result) {
  if (!result.ok()) throw InputError(result.error());
  return *std::move(result);
}

template <typename Request>
Report Run(const Request& request) {
  Report report = OrThrow(RunJob(request));
  report.leftovers.reset();
  return report;
}

void BindFlags(nb::module_& core) {
  nb::class_<PlanningFlags>(core, "PlanningFlags")
      .def(nb::init<>())
      .def_rw("target", &PlanningFlags::targets)
      .def_rw("units", &PlanningFlags::units)
      .def_rw("os", &PlanningFlags::os)
      .def_rw("strategy", &PlanningFlags::strategy)
      .def_rw("merge_regions", &PlanningFlags::merge_regions)
      .def_rw("allow", &PlanningFlags::allow)
      .def_rw("deny", &PlanningFlags::deny)
      .def_rw("rules", &PlanningFlags::rules)
      .def_rw("profile", &PlanningFlags::profiles)
      .def_rw("function", &PlanningFlags::function)
      .def_rw("source_map", &PlanningFlags::source_map)
      .def_rw("shape", &PlanningFlags::shapes)
      .def_rw("param", &PlanningFlags::params)
      .def_rw("settings", &PlanningFlags::settings);
}

void BindReport(nb::module_& core) {
  nb::class_<Report>(core, "Report")
      .def_ro("plans", &Report::plans, nb::rv_policy::copy)
      .def(
          "text", [](const Report& report, bool all_ops) { return report.text(Style(), all_ops); },
          Unlocked())
      .def(
          "render",
          [](const Report& report, const std::string& extension, const std::string& view,
             const std::string& around) {
            return OrThrow(
                RenderToString(report, extension, OrThrow(ReadViewOptions(view, around))));
          },
          Unlocked())
      .def(
          "save",
          [](const Report& report, const Path& file, const std::string& view,
             const std::string& around) {
            return OrThrow(SaveReport(report, {file}, OrThrow(ReadViewOptions(view, around))));
          },
          Unlocked());
}

void BindJobs(nb::module_& core) {
  core.def(
      "plan",
      [](const Path& model, const std::optional<Path>& record, const PlanningFlags& flags) {
        return Run(
            PlanRequest{.models = {model}, .recorded = record.value_or(""), .planning = flags});
      },
      nb::arg(), nb::arg().none(), nb::arg(), Unlocked());
  core.def(
      "diff",
      [](const Path& model, const Path& record, const PlanningFlags& flags) {
        return Run(DiffRequest{.model = model, .recorded = record, .planning = flags});
      },
      Unlocked());
  core.def(
      "fix",
      [](const Path& model, const PlanningFlags& flags, const Names& with, const Names& only,
         const Names& without, const Names& settings) {
        return Run(FixRequest{.model = model,
                              .with = with,
                              .only = only,
                              .without = without,
                              .settings = settings,
                              .planning = flags});
      },
      Unlocked());
  core.def("main", [](const std::vector<nb::bytes>& arguments) {
    std::vector<const char*> argv = {"seamline"};
    for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
    return RunSeamline(static_cast<int>(argv.size()), argv.data());
  });
}

void Bind(nb::module_& core) {
  core.attr("VERSION") = std::string(kVersion);
  const nb::exception<InputError> error(core, "Error");
  error.attr("__module__") = "seamline";
  error.attr("__doc__") = "Bad input. The message names the file, the place and the cause.";
  BindFlags(core);
  BindReport(core);
  BindJobs(core);
}

}  // namespace
}  // namespace seamline::python

NB_MODULE(_core, core) { seamline::python::Bind(core); }
