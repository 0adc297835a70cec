#include "targets/apple/probe/probe.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <system_error>
#include <utility>

#include "ir/formats/coreml/compiled.h"
#include "ir/formats/coreml/package_writer.h"
#include "ir/formats/load.h"
#include "ir/ops/work.h"
#include "ir/support/output.h"
#include "ir/support/strings.h"
#include "ir/uses.h"
#include "passes/planner.h"
#include "passes/transforms/canonicalise.h"
#include "targets/apple/probe/builders.h"

namespace seamline {
namespace {

// A probe should still be offloaded on a chip whose estimates are off by this factor.
constexpr double kMargin = 2;
constexpr int kFewestCopies = 3;
constexpr int kMostCopies = 32;
constexpr int64_t kMostWeightBytes = int64_t{64} << 20;
constexpr int64_t kMostWeightBytesEver = int64_t{2} << 30;

std::string OperandText(const OpView& op, const Operand& operand) {
  const Value& value = op.module()[operand.value];
  std::string type = value.type.ToString();
  if (!IsFixed(op, operand)) return type;
  if (const Tensor* contents = op.Contents(operand.value)) {
    const auto known = IsData(op, operand) ? std::nullopt : ToAttribute(*contents);
    return known ? FormatAttribute(*known) : "const " + type;
  }
  std::vector<std::string> parts;
  for (const Operand& part : op.module()[value.producer].operands) {
    parts.push_back(op.TypeOf(part.value).ToString());
  }
  return fmt::format("{}({}) {}", op.module()[value.producer].type.base(), Join(parts, ", "), type);
}

std::string SignatureOf(const OpView& op) {
  std::vector<std::string> parts;
  for (const Operand& operand : op.op().operands) {
    parts.push_back(fmt::format("{}: {}", operand.name.str(), OperandText(op, operand)));
  }
  for (const auto& [name, value] : op.op().attributes) {
    parts.push_back(fmt::format("{}: {}", name.str(), FormatAttribute(value)));
  }
  return fmt::format("{}({})", op.type().base(), Join(parts, ", "));
}

// How many times `op` must run on the accelerator to win back a segment there. Null if it never
// does.
std::optional<int> TimesToPay(const Target& target, const OpView& op) {
  const TargetInfo& info = target.info();
  const auto backend = std::ranges::find(info.backends, info.accelerator, &Backend::device);
  const Target::Estimates estimates = target.Estimate(op);
  const auto host = estimates.front();
  const auto offloaded = estimates[backend - info.backends.begin()];
  if (!host || !offloaded || *host <= *offloaded) return std::nullopt;
  const double toll = backend->estimated_launch_ms + 2 * info.estimated_change_ms;
  const double times = std::ceil(kMargin * toll / (*host - *offloaded));
  return times <= kMostCopies ? std::optional(static_cast<int>(times)) : std::nullopt;
}

int ConvsToPay(const Target& target) {
  const Module conv = ContextConv();
  const std::vector<OpId> ops = conv.Walk(conv[conv.default_function].body);
  return TimesToPay(target, OpView(conv, ops[0])).value_or(kMostCopies);
}

std::string FileStem(size_t number, std::string name) {
  constexpr size_t kLongest = 48;
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return fmt::format("{:03}_{}", number, name.substr(0, kLongest));
}

class Prober {
 public:
  Prober(const Graph& graph, const KnownValues& known, const Target& target,
         const ProbeOptions& options, const std::string& folder)
      : graph_(graph),
        known_(known),
        target_(target),
        options_(options),
        folder_(folder),
        convs_(ConvsToPay(target)) {}

  Result<std::vector<Probe>> Run() {
    std::vector<Probe> probes = Distinct();
    for (Probe& probe : probes) {
      if (const Status status = Write(probe); !status.ok()) {
        return status.error().In("the probe of " + graph_.module.Describe(probe.op));
      }
    }
    return probes;
  }

 private:
  OpView View(OpId op) const { return {graph_.module, op, &known_}; }

  std::vector<Probe> Distinct() const {
    std::vector<Probe> probes;
    llvm::StringMap<size_t> positions;
    for (const OpId id : graph_.ops) {
      const OpView op = View(id);
      std::string signature = SignatureOf(op);
      const auto [found, is_new] = positions.try_emplace(signature, probes.size());
      if (is_new) {
        const auto& results = op.op().results;
        probes.push_back({id, op.type(), results.empty() ? "" : graph_.module[results[0]].name,
                          std::move(signature)});
      }
      ++probes[found->second].count;
    }
    return probes;
  }

  Padding PaddingFor(const OpView& op) const {
    const auto times = CanRepeat(op) ? TimesToPay(target_, op) : std::nullopt;
    return times ? Padding{.copies = std::max(*times, kFewestCopies)} : Padding{.convs = convs_};
  }

  // That of the function, or of the pipeline's stage.
  std::string OpsetOf(OpId op) const {
    const Module& module = graph_.module;
    for (; op.valid(); op = module[module[op].block].parent) {
      if (const auto opset = module[op].attributes.String("opset")) return *opset;
    }
    return module[graph_.functions[0]].attributes.String("opset").value_or("ios18");
  }

  // Fails only if writing does. An op that can have no probe is marked as skipped.
  Status Write(Probe& probe) {
    const OpView op = View(probe.op);
    const int64_t weights = CountWork(op).weight_bytes.value_or(INT64_MAX);
    if (weights > (options_.is_daring ? kMostWeightBytesEver : kMostWeightBytes)) {
      probe.skipped = fmt::format("its weights take {}{}", FormatBytes(weights),
                                  options_.is_daring ? "" : " (--all writes it)");
      return {};
    }
    probe.padding = PaddingFor(op);
    const bool is_sweep = options_.plan.model.empty();
    const bool is_layer = op.type().dialect() == "nn";
    const std::string file =
        FileStem(written_ + 1, is_sweep && !probe.example.empty() ? probe.example
                                                                  : std::string(op.type().base())) +
        (is_layer ? ".mlmodel" : ".mlpackage");
    const std::string path = folder_ + "/" + file;
    SL_ASSIGN(probe.skipped, is_layer ? WriteLayer(op, probe.padding, path)
                                      : WriteProgram(op, probe.padding, path));
    if (probe.skipped.empty()) SL_TRY(Predict(probe, path));
    if (!probe.skipped.empty()) {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
      return {};
    }
    probe.file = file;
    ++written_;
    return {};
  }

  // These two return why the op is skipped, or nothing.
  Result<std::string> WriteProgram(const OpView& op, Padding padding, const std::string& path) {
    if (op.type().dialect() != "mil") return "it is not an op of a neural network";
    const Result<Module> module = BuildProgramProbe(op, OpsetOf(op.id()), padding);
    if (!module.ok()) return module.error().message;
    SL_TRY(coreml::WritePart(*module, "", path));
    return "";
  }

  Result<std::string> WriteLayer(const OpView& op, Padding padding, const std::string& path) {
    const std::string& model = options_.plan.model;
    if (coreml::IsCompiledModel(model) || Extension(model) == ".slir") {
      return "a layer can be copied only from a .mlmodel or a .mlpackage";
    }
    if (!layers_) {
      SL_ASSIGN(layers_, NetworkLayers::Read(model));
    }
    const Result<std::string> bytes = layers_->BuildProbe(op, padding);
    if (!bytes.ok()) return bytes.error().message;
    SL_TRY(PutFile(path, *bytes));
    return "";
  }

  // Plans the probe as it was written. A hazard named *_compile is a known blow-up.
  Status Predict(Probe& probe, const std::string& path) const {
    SL_ASSIGN(const Module module, LoadModel(path));
    SL_ASSIGN(const Plan plan, MakePlan(module, target_, {}));
    for (const PlanFinding& finding : plan.findings) {
      if (options_.is_daring || !finding.about.rule.ends_with("_compile")) continue;
      probe.skipped = finding.about.message + " (--all writes it)";
    }
    for (const PlanOp& op : plan.ops) {
      const bool is_write = op.layer.output.empty() && op.layer.type == probe.type;
      if (op.layer.output != kSubject && !is_write) continue;
      probe.device = op.device;
      for (const Reason& reason : op.reasons) {
        if (reason.device == plan.accelerator) probe.refusal = reason.refusal.rule;
      }
    }
    return {};
  }

  const Graph& graph_;
  const KnownValues& known_;
  const Target& target_;
  const ProbeOptions& options_;
  const std::string& folder_;
  int convs_;
  size_t written_ = 0;
  std::optional<NetworkLayers> layers_;
};

}  // namespace

Result<std::vector<Probe>> WriteProbes(Module module, const Target& target,
                                       const ProbeOptions& options, const std::string& folder) {
  SL_ASSIGN(const std::vector<FunctionId> functions, SelectFunctions(module, options.plan));
  SL_TRY(BindShapes(module, functions[0], options.plan));
  const Inference inference = Infer(module, functions[0]);
  std::vector<OpId> ops = module.Walk(module[functions[0]].body);
  llvm::erase_if(ops, [&](OpId op) {
    const OpKind kind = OpView(module, op).kind();
    return kind == OpKind::kWeight || kind == OpKind::kStage;
  });
  const Uses uses(module);
  const AlikeOps alike(module);
  const Graph graph = {module, uses, functions, ops, alike};
  return Prober(graph, inference.values, target, options, folder).Run();
}

}  // namespace seamline
