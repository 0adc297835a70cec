#include "targets/executorch/program_target.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <utility>

#include "ir/formats/executorch/import.h"
#include "ir/support/strings.h"
#include "targets/registry.h"

namespace seamline::executorch {
namespace {

constexpr BackendId kPortable = 0;
constexpr BackendId kAccelerator = 1;

// A portable kernel is a plain loop on one core. The figures are nominal: none was measured on a
// phone.
constexpr Roofline kPortableRates = {.gflops = 2, .gigabytes_per_second = 4};
// One rate for every backend makes a cost a share of the work.
constexpr Roofline kEqualRates = {.gflops = 10, .gigabytes_per_second = 10};

// How reports show a delegate that the file does not look into, or the lack of one.
Result<Backend> BackendFor(std::string_view backend, Device::Hue hue) {
  if (backend == kEthosUBackend) return Backend{"ethos-u", Device::kNpu, kEqualRates};
  const bool is_xnnpack = backend == kXnnpackBackend;
  SL_ASSIGN(const Device device,
            Device::Intern(is_xnnpack ? Device::Entry{"xnnpack", "XNNPACK", hue}
                                      : Device::Entry{"delegate", "delegate", hue}));
  return Backend{std::string(DeviceName(device)), device, kEqualRates};
}

std::string_view RulesFolder(std::string_view backend) {
  if (backend == kCoreMlBackend) return "coreml";
  if (backend == kEthosUBackend) return "ethos-u";
  return backend == kXnnpackBackend ? "xnnpack" : "";
}

TargetInfo DescribeAlone(const Setup& setup) {
  std::string title = "ExecuTorch";
  if (setup.backend == kEthosUBackend) {
    title = fmt::format("Ethos-{} under ExecuTorch",
                        llvm::StringRef(setup.name).split('-').second.upper());
  }
  return {.name = setup.name,
          .title = title,
          .family = std::string(kFamilyName),
          .backends = {{"portable", Device::kCpu, kEqualRates}},
          .estimate_label = "a share of the arithmetic and traffic, not of the time",
          .estimate_is_latency = false};
}

// The delegates' own devices come from `chip`; here one backend stands for all of them.
TargetInfo DescribeOn(const TargetInfo& chip) {
  return {.name = chip.name,
          .title = chip.title,
          .family = chip.family,
          .os = chip.os,
          .caveat = chip.caveat,
          .unit_choices = chip.unit_choices,
          .units = chip.units,
          .backends = {{"portable", Device::kCpu, kPortableRates}, {"coreml", chip.accelerator}},
          .accelerator = chip.main_accelerator,
          .estimate_label = chip.estimate_label,
          .estimate_is_latency = false};
}

class ProgramTarget : public Target {
 public:
  explicit ProgramTarget(Setup setup) : setup_(std::move(setup)) {}

  Status Prepare() {
    const Target* chip = MainChip();
    TargetInfo info = chip != nullptr ? DescribeOn(chip->info()) : DescribeAlone(setup_);
    if (chip != nullptr) {
      info.all_devices = chip->info().all_devices;
    } else {
      SL_ASSIGN(info.backends.emplace_back(), BackendFor(setup_.backend, Device::kAcceleratorHue));
      info.accelerator = info.backends.back().device;
    }
    backend_of_[setup_.backend] = kAccelerator;
    for (const Delegate& delegate : setup_.delegates) {
      if (backend_of_.contains(delegate.backend)) continue;
      SL_ASSIGN(Backend other, BackendFor(delegate.backend, Device::kOtherHue));
      if (chip != nullptr) other.roofline = chip->info().backends.front().roofline;
      other.roofline.launch_ms = 0;
      const auto same = std::ranges::find(info.backends, other.name, &Backend::name);
      backend_of_[delegate.backend] = static_cast<BackendId>(same - info.backends.begin());
      if (same == info.backends.end()) info.backends.push_back(std::move(other));
    }
    // The compute units confine only what is inside Core ML.
    for (ComputeUnits& units : info.unit_choices) {
      for (const Backend& backend : info.backends) units.devices.push_back(backend.device);
    }
    info.data = "targets/executorch/";
    info.dialects = {"et"};
    info.host_runs_everything = true;
    info.ordering = Ordering::kFile;
    info.unlisted = {
        .rule = "left_out",
        .message = "the partitioner left it out, and no known rule says why",
        .evidence = Evidence::kUnknown,
        .fix = "lower the model again with logging at INFO, and read the partitioner's reason"};
    Init(std::move(info));
    return AddRules();
  }

  const Target* ForDelegate(const Function& function) const override {
    if (setup_.chips.empty() || function.attributes.Find("opset") == nullptr) return nullptr;
    const auto found = setup_.chips.find(FixedUnits(DescribeDelegate(function)));
    return found != setup_.chips.end() ? found->second.get() : nullptr;
  }

  // The rules have only given reasons; the file says where each op is.
  Status AdjustSupport(const Graph& graph, SupportTable& support) const override {
    const std::vector<Delegate> delegates = ListDelegates(graph.module, graph.functions.front());
    for (const OpId op : graph.ops) {
      const Delegate* delegate = DelegateOf(graph.module[op], delegates);
      const BackendId own = delegate != nullptr ? BackendOf(*delegate) : kPortable;
      OpSupport& verdict = support[op];
      const auto* reason =
          std::ranges::find(verdict.rejections, kAccelerator, &OpSupport::Rejection::backend);
      OpSupport fact;
      fact.backends.insert(own);
      if (own != kAccelerator && reason != verdict.rejections.end()) {
        fact.rejections.push_back(*reason);
        fact.boundary = reason->refusal.rule == "delegate_boundary";
      }
      verdict = std::move(fact);
    }
    return {};
  }

  std::vector<Doubt> Doubts(const Graph& /*graph*/,
                            const SupportTable& /*support*/) const override {
    return {};
  }

  // Nothing here is a real time; passes/plan/delegation.h adds those that are.
  std::optional<double> Latency(const OpView& /*op*/, BackendId /*backend*/) const override {
    return std::nullopt;
  }

  Result<Review> Assess(const Graph& graph, const Placement& placement,
                        const std::vector<std::vector<OpId>>& /*segments*/) const override {
    const FunctionId method = graph.functions.front();
    const std::vector<Delegate> delegates = ListDelegates(graph.module, method);
    Review review{.notes = setup_.notes};
    const std::vector<FunctionId> functions = graph.module.functions();
    const auto methods =
        llvm::count_if(functions, [&](FunctionId id) { return HasDelegates(graph.module[id]); });
    if (methods > 1) {
      review.notes.push_back(
          fmt::format("This is the method '{}', one of {}; see --function and --all-functions.",
                      graph.module[method].name.str(), methods));
    }
    review.ms.resize(graph.module.num_ops());
    bool has_opaque = false;
    bool has_graph = false;
    for (const OpId id : graph.ops) {
      const OpView op(graph.module, id);
      const Delegate* delegate = DelegateOf(op.op(), delegates);
      if (delegate == nullptr || op.type().base() != delegate->backend) {
        review.ms[id] = Target::Latency(op, placement[id]);
      } else {
        (ForDelegate(graph.module[delegate->function]) != nullptr ? has_graph : has_opaque) = true;
      }
    }
    // Shares of the kernels alone would say that the delegates do nothing.
    if (has_opaque && !has_graph)
      review.ms = IdMap<OpId, std::optional<double>>(graph.module.num_ops());
    if (has_opaque) {
      review.notes.emplace_back(
          "A delegate whose graph is not read counts as one op, without its weights; --etrecord "
          "lists its ops, with their lines of PyTorch.");
    } else if (!has_graph) {
      review.notes.emplace_back(
          "Costs are shares of the arithmetic and traffic. No time is predicted, and an op takes "
          "far longer in a portable kernel than in a delegate.");
    } else if (std::ssize(graph.ops) > std::ssize(delegates)) {
      review.notes.emplace_back("The times of ops outside Core ML are from nominal rates.");
    }
    AddSizes(graph.module[method], delegates, review.totals);
    return review;
  }

 private:
  static const Delegate* DelegateOf(const Op& op, const std::vector<Delegate>& delegates) {
    const int64_t position = op.attributes.Int(kDelegateAttribute).value_or(-1);
    return position >= 0 && position < std::ssize(delegates) ? &delegates[position] : nullptr;
  }

  BackendId BackendOf(const Delegate& delegate) const {
    const auto found = backend_of_.find(delegate.backend);
    return found != backend_of_.end() ? found->second : kPortable;
  }

  // That of the first Core ML delegate, whose compute units the plan names.
  const Target* MainChip() const {
    if (setup_.chips.empty()) return nullptr;
    const auto first = std::ranges::find(setup_.delegates, kCoreMlBackend, &Delegate::backend);
    return (first != setup_.delegates.end() ? setup_.chips.find(FixedUnits(*first))
                                            : setup_.chips.begin())
        ->second.get();
  }

  Status AddRules() {
    const bool is_used =
        std::ranges::count(setup_.delegates, setup_.backend, &Delegate::backend) > 0;
    rules().SetChipValue("has_delegate", is_used);
    rules().SetChipValue("u55", setup_.name.starts_with("ethos-u55"));
    set_catalogue(AllPasses());
    SL_TRY(rules().AddEmbedded("targets/executorch/rules/common/"));
    const std::string_view folder = RulesFolder(setup_.backend);
    return folder.empty()
               ? Status()
               : rules().AddEmbedded(fmt::format("targets/executorch/rules/{}/", folder));
  }

  // The delegates run one after another, so they share their scratch memory.
  static void AddSizes(const Function& method, const std::vector<Delegate>& delegates,
                       std::vector<Figure>& figures) {
    const auto add = [&](std::string_view key, std::string_view label, double bytes) {
      if (bytes > 0) figures.push_back({Symbol(key), Symbol(label), Figure::Unit::kBytes, bytes});
    };
    double arenas = 0;
    if (const Attribute* sizes = method.attributes.Find(kArenasAttribute)) {
      for (const double bytes : AsDoubles(*sizes).value_or(std::vector<double>())) arenas += bytes;
    }
    double flash = 0;
    double scratch = 0;
    for (const Delegate& delegate : delegates) {
      for (const auto& [name, bytes] : delegate.bytes) {
        if (name == "command_bytes" || name == "weight_bytes") flash += static_cast<double>(bytes);
        if (name == "scratch_bytes") scratch = std::max(scratch, static_cast<double>(bytes));
      }
    }
    add("arena_bytes", "arenas", arenas);
    add("scratch_bytes", "NPU scratch", scratch);
    add("flash_bytes", "NPU weights and commands", flash);
  }

  Setup setup_;
  std::map<std::string, BackendId, std::less<>> backend_of_;
};

}  // namespace

std::string_view FixedUnits(const Delegate& delegate) {
  const std::string_view units = delegate.Setting("compute_units");
  return units.empty() ? kAllUnits : units;
}

Result<std::unique_ptr<Target>> MakeProgramTarget(Setup setup) {
  auto target = std::make_unique<ProgramTarget>(std::move(setup));
  SL_TRY(target->Prepare());
  return std::unique_ptr<Target>(std::move(target));
}

}  // namespace seamline::executorch
