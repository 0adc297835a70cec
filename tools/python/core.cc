// seamline._core: the native half of the Python package. seamline/_core.pyi states its types.
//
// It knows no command. Python spells a call as a command line, and takes the report unprinted.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/npy/npy.h"
#include "tools/cli/commands.h"
#include "tools/jobs/common/report.h"
#include "tools/jobs/running/run.h"
#include "tools/report/commands/run.h"
#include "tools/version.h"

namespace seamline::python {
namespace {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
// Arrays cross as the bytes of .npy files, so the module needs no NumPy to build or to load.
using Arrays = std::vector<std::pair<std::string, nb::bytes>>;

class InputError : public std::runtime_error {
 public:
  explicit InputError(const Error& error) : std::runtime_error(PrintableLines(error.message)) {}
};

template <typename T>
T OrThrow(Result<T> result) {
  if (!result.ok()) throw InputError(result.error());
  return *std::move(result);
}

std::vector<const char*> Argv(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> argv = {"seamline"};
  for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
  return argv;
}

std::vector<std::string> PrintableWarnings(std::vector<std::string> warnings) {
  for (std::string& warning : warnings) warning = PrintableLines(warning);
  return warnings;
}

// So that a report still protects its inputs after a change of folder.
void PinInputs(Report& report) {
  for (std::string& input : report.files.inputs) {
    if (!input.empty()) input = std::filesystem::absolute(input).string();
  }
  for (Report& part : report.plans) PinInputs(part);
}

// Its functions are called without the interpreter lock.
class Interpreter final : public Host {
 public:
  explicit Interpreter(const Arrays& inputs) {
    for (const auto& [name, npy] : inputs) {
      Result<Tensor> tensor = ParseNpy({npy.c_str(), npy.size()});
      if (!tensor.ok()) throw InputError(tensor.error().In("the input '" + name + "'"));
      inputs_.emplace_back(name, std::make_shared<const Tensor>(*std::move(tensor)));
    }
  }

  Status Print(std::string_view text) override {
    const nb::gil_scoped_acquire locked;
    nb::print(nb::str(text.data(), text.size()), nb::str(""));
    return {};
  }

  bool IsInteractive() const override { return false; }

  void Prepare(RunFlags& flags) override {
    using Clock = std::chrono::steady_clock;
    flags.tensors = inputs_;
    // Lets Ctrl-C end a long run.
    flags.progress = [next = Clock::now()](double) mutable {
      if (Clock::now() < next) return Status();
      next = Clock::now() + std::chrono::milliseconds(100);
      const nb::gil_scoped_acquire locked;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return Status();
    };
  }

  Result<Exit> Take(Report report, const OutputFlags& /*flags*/,
                    const std::vector<std::string>& warnings) override {
    report.leftovers.reset();
    PinInputs(report);
    taken = {std::move(report), warnings};
    if (const auto& error = taken.first.error) taken.second.push_back(error->message);
    taken.second = PrintableWarnings(std::move(taken.second));
    return Exit::kSuccess;
  }

  std::pair<Report, std::vector<std::string>> taken;  // with its warnings

 private:
  decltype(RunFlags::tensors) inputs_;
};

std::pair<Report, std::vector<std::string>> Call(const std::vector<nb::bytes>& arguments,
                                                 const Arrays& inputs) {
  const std::vector<const char*> argv = Argv(arguments);
  Interpreter host(inputs);
  const nb::gil_scoped_release unlocked;
  OrThrow(RunCommand(static_cast<int>(argv.size()), argv.data(), DeclarationOf(argv.at(1)), host));
  return std::move(host.taken);
}

std::map<std::string, std::map<std::string, std::string>> FlagsByCommand() {
  std::map<std::string, std::map<std::string, std::string>> flags;
  for (const CommandSummary& command : Summarise(DeclarationOf(""))) {
    for (size_t i = 0; i < command.flags.size(); ++i)
      flags[command.name][command.flags[i]] = command.values[i];
  }
  return flags;
}

Arrays ArraysOf(const std::vector<ComputedTensor>& tensors) {
  Arrays arrays;
  arrays.reserve(tensors.size());
  for (const ComputedTensor& computed : tensors) {
    const std::string bytes = OrThrow(FormatNpy(computed.tensor));
    arrays.emplace_back(computed.name, nb::bytes(bytes.data(), bytes.size()));
  }
  return arrays;
}

std::pair<std::vector<Arrays>, Arrays> CallsAndStates(const Report& report) {
  if (report.run == nullptr) return {};
  std::vector<Arrays> calls;
  calls.reserve(report.run->calls.size());
  for (const auto& outputs : report.run->calls) calls.push_back(ArraysOf(outputs));
  return {std::move(calls), ArraysOf(report.run->states)};
}

nb::bytes Render(const Report& report, const std::string& extension, const std::string& view,
                 const std::string& around) {
  const std::string bytes = [&] {
    const nb::gil_scoped_release unlocked;
    return OrThrow(RenderToString(report, extension, OrThrow(ReadViewOptions(view, around))));
  }();
  return nb::bytes(bytes.data(), bytes.size());
}

std::vector<std::string> Save(const Report& report, const nb::bytes& file, const std::string& view,
                              const std::string& around) {
  const std::string name(file.c_str(), file.size());
  const nb::gil_scoped_release unlocked;
  return PrintableWarnings(
      OrThrow(SaveReport(report, {name}, OrThrow(ReadViewOptions(view, around)))));
}

void Bind(nb::module_& core) {
  core.attr("VERSION") = std::string(kVersion);
  const nb::exception<InputError> error(core, "Error");
  error.attr("__module__") = "seamline";
  error.attr("__doc__") = "Bad input. The message names the file, the place and the cause.";
  nb::class_<Report>(core, "Report")
      .def_ro("plans", &Report::plans, nb::rv_policy::copy)
      .def(
          "text", [](const Report& report, bool all_ops) { return report.text(Style(), all_ops); },
          Unlocked())
      .def(
          "json",
          [](const Report& report) {
            return report.json ? report.json() : OrThrow(RenderToString(report, ".json", {}));
          },
          Unlocked())
      .def("render", Render)
      .def("save", Save)
      .def("arrays", CallsAndStates);
  core.def("flags", FlagsByCommand);
  core.def("call", Call);
  core.def("main", [](const std::vector<nb::bytes>& arguments) {
    const std::vector<const char*> argv = Argv(arguments);
    return RunSeamline(static_cast<int>(argv.size()), argv.data());
  });
}

}  // namespace
}  // namespace seamline::python

NB_MODULE(_core, core) { seamline::python::Bind(core); }
