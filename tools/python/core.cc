// seamline._core: the native half of the Python package. seamline/_core.pyi states its types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/npy/npy.h"
#include "tools/cli/commands.h"
#include "tools/jobs/diff.h"
#include "tools/jobs/fix.h"
#include "tools/jobs/plan.h"
#include "tools/jobs/running/verify.h"
#include "tools/report/commands/run.h"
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
         const Names& without, const Names& settings, bool verify) {
        return Run(FixRequest{.model = model,
                              .no_verify = !verify,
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

// Arrays cross as the bytes of .npy files, so the module needs no NumPy to build or to load.
using Arrays = std::vector<std::pair<std::string, nb::bytes>>;

Arrays ArraysOf(const std::vector<ComputedTensor>& tensors) {
  Arrays arrays;
  arrays.reserve(tensors.size());
  for (const ComputedTensor& computed : tensors) {
    const std::string bytes = OrThrow(FormatNpy(computed.tensor));
    arrays.emplace_back(computed.name, nb::bytes(bytes.data(), bytes.size()));
  }
  return arrays;
}

// Lets Ctrl-C end a long run.
RunFlags Interruptible(RunFlags flags) {
  using Clock = std::chrono::steady_clock;
  flags.progress = [next = Clock::now()](double) mutable {
    if (Clock::now() < next) return Status();
    next = Clock::now() + std::chrono::milliseconds(100);
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    return Status();
  };
  return flags;
}

void BindRuns(nb::module_& core) {
  nb::class_<RunFlags>(core, "RunFlags")
      .def(nb::init<>())
      .def_rw("shape", &RunFlags::shapes)
      .def_rw("function", &RunFlags::function)
      .def_rw("precision", &RunFlags::precision)
      .def("count",
           [](RunFlags& flags, int64_t calls, int64_t seed) {
             if (calls != 0) flags.calls = calls;
             flags.seed = seed;
           })
      .def("add_input", [](RunFlags& flags, const std::string& name, const nb::bytes& npy) {
        Result<Tensor> tensor = ParseNpy({npy.c_str(), npy.size()});
        if (!tensor.ok()) throw InputError(tensor.error().In("the input '" + name + "'"));
        flags.tensors.emplace_back(name, std::make_shared<const Tensor>(*std::move(tensor)));
      });
  core.def("run", [](const Path& model, const RunFlags& flags) {
    const ModelRun run = [&] {
      const nb::gil_scoped_release unlocked;
      return OrThrow(RunModel({.model = model, .run = Interruptible(flags)}));
    }();
    std::vector<Arrays> calls;
    calls.reserve(run.calls.size());
    for (const auto& outputs : run.calls) calls.push_back(ArraysOf(outputs));
    return std::pair(std::move(calls), ArraysOf(run.states));
  });
  core.def(
      "verify",
      [](const Path& model, const std::string& other, const RunFlags& flags,
         std::optional<double> tolerance, const std::string& source_map) {
        return Run(VerifyRequest{.model = model,
                                 .other = other,
                                 .run = Interruptible(flags),
                                 .tolerance = tolerance,
                                 .source_map = source_map});
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), Unlocked());
}

void Bind(nb::module_& core) {
  core.attr("VERSION") = std::string(kVersion);
  const nb::exception<InputError> error(core, "Error");
  error.attr("__module__") = "seamline";
  error.attr("__doc__") = "Bad input. The message names the file, the place and the cause.";
  BindFlags(core);
  BindReport(core);
  BindJobs(core);
  BindRuns(core);
}

}  // namespace
}  // namespace seamline::python

NB_MODULE(_core, core) { seamline::python::Bind(core); }
