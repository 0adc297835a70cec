#include "passes/plan/build_plan.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <string>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "ir/weights.h"
#include "passes/partition/partition.h"
#include "passes/partition/shortest_path.h"

namespace seamline {
namespace {

constexpr size_t kManyOps = 65536;

Work Together(Work sum, const Work& part) {
  sum.flops = sum.flops && part.flops ? *sum.flops + *part.flops : Amount<double>();
  for (const auto bytes : {&Work::input_bytes, &Work::weight_bytes, &Work::output_bytes}) {
    sum.*bytes = AddDims((sum.*bytes).value_or(kUnknownDim), (part.*bytes).value_or(kUnknownDim));
  }
  return sum;
}

bool IsConstantLayer(const Layer& layer) {
  const OpInfo* info = FindOpInfo(layer.type);
  return info != nullptr && info->kind == OpKind::kWeight;
}

DeviceTotal& TotalOf(Device device, Totals& totals) {
  const auto found = std::ranges::find(totals.devices, device, &DeviceTotal::device);
  return found != totals.devices.end() ? *found : totals.devices.emplace_back(DeviceTotal{device});
}

class PlanBuilder {
 public:
  explicit PlanBuilder(PlanState& state)
      : state_(state),
        module_(state.module()),
        info_(state.info()),
        work_(state.graph().alike),
        shares_(state.graph().alike) {
    for (const Backend& backend : info_.backends) backend_names_.emplace_back(backend.name);
  }

  Result<Plan> Build() {
    SL_ASSIGN(review_, Assess());
    SL_ASSIGN(std::vector<Finding> findings, GatherFindings());
    std::optional<Uncertainty> uncertainty = WeighDoubts(state_);
    Timing timing = TimePlacements(state_, review_.ms);
    AddHeading();
    if (module_.num_ops() > kManyOps) ReleaseFreedMemory();
    ListLayers();
    state_.ReleaseLayers(LayerId(module_.num_layers()));
    AddSegments();
    AddFusedLayers();
    AddComposites();
    AddTotals();
    if (uncertainty) AddConfidence(state_, index_, *uncertainty, plan_);
    uncertainty.reset();
    const std::vector<double> entry_ms =
        AddLatency(state_, index_, review_.ms, std::move(timing), plan_);
    AddCauses(state_, index_, plan_);
    state_.ReleaseCosts();
    AddFlow(state_, index_, plan_);
    for (Switch& change : plan_.switches) {
      if (!entry_ms.empty()) change.latency_ms = entry_ms[change.segment];
    }
    AddRegions();
    plan_.findings.reserve(findings.size());
    for (Finding& finding : findings) {
      plan_.findings.push_back({finding.kind, std::move(finding.about), LayersOf(finding.ops)});
    }
    return std::move(plan_);
  }

 private:
  // What a layer of one op gets from these backends and this row of estimates.
  struct SharedSupport {
    BackendSet backends;
    uint32_t row = 0;
    DeviceSet devices;
    decltype(PlanOp::estimates) estimates;
  };

  Result<Review> Assess() {
    std::vector<std::vector<OpId>> runs;
    runs.reserve(state_.segments.size());
    for (const Run& run : state_.segments) runs.push_back(run.ops);
    return state_.target().Assess(state_.graph(), state_.placement, runs);
  }

  void AddHeading() {
    plan_.model = FileName(state_.options().model);
    plan_.format = module_.format;
    plan_.target = info_.name;
    plan_.target_title = info_.title;
    plan_.caveat = state_.caveat.empty() ? info_.caveat : state_.caveat;
    plan_.os = info_.os;
    plan_.units = info_.units;
    plan_.strategy = state_.options().strategy;
    plan_.merged = state_.merged;
    plan_.recorded = !state_.options().recorded.empty();
    plan_.accelerator = info_.accelerator;
    plan_.main_accelerator = info_.main_accelerator;
    plan_.estimate_label = info_.estimate_label;
    plan_.estimate_is_latency = info_.estimate_is_latency || !review_.ms.empty();
    plan_.interface = state_.interface;
    for (const FunctionId id : state_.functions())
      plan_.functions.emplace_back(module_[id].name.str());
    for (const auto* notes :
         {&module_.notes, &std::as_const(state_.notes), &std::as_const(review_.notes)}) {
      for (const std::string& note : *notes) {
        if (!llvm::is_contained(plan_.notes, note)) plan_.notes.push_back(note);
      }
    }
  }

  void AddRegions() {
    plan_.regions.reserve(state_.regions.size() + review_.extra_regions.size());
    llvm::append_range(plan_.regions, state_.regions);
    for (const OpId op : review_.extra_regions) {
      plan_.regions.push_back({info_.accelerator, state_.regions[state_.region_of[op]].segment});
    }
  }

  void ListLayers() {
    llvm::DenseMap<uint32_t, int32_t> subgraphs;  // by the name of each function being planned
    for (const FunctionId id : state_.functions()) {
      subgraphs[module_[id].name.id()] =
          static_cast<int32_t>(module_[id].attributes.Int("subgraph").value_or(kNoIndex));
    }
    IdMap<LayerId, bool> charged(module_.num_layers());
    for (const OpId op : state_.graph().ops) charged[module_[op].origins.front()] = true;
    // The layers of a delegate's graph go by its caller's name.
    if (IsDelegate(module_[state_.functions().front()])) {
      for (const OpId op : state_.graph().ops) {
        for (const LayerId layer : module_[op].origins) {
          if (!IsConstantLayer(module_[layer])) charged[layer] = true;
        }
      }
    }
    index_.position = IdMap<LayerId, int32_t>(module_.num_layers(), kNoIndex);
    int32_t count = 0;
    for (size_t i = 0; i < module_.num_layers(); ++i) {
      const Layer& layer = module_[LayerId(i)];
      if (charged[LayerId(i)] ||
          (subgraphs.count(layer.function.id()) > 0 && !IsConstantLayer(layer))) {
        index_.position[LayerId(i)] = count++;
      }
    }
    plan_.ops.reserve(count);
    const SharedValue<Work> none(Work{0.0, 0, 0, 0});
    for (size_t i = 0; i < module_.num_layers(); ++i) {
      if (i % kManyOps == 0) state_.ReleaseLayers(LayerId(i));
      if (index_.position[LayerId(i)] == kNoIndex) continue;
      PlanOp& op = plan_.ops.emplace_back();
      op.layer = module_[LayerId(i)];
      op.layer_id = LayerId(i);
      const auto function = subgraphs.find(op.layer.function.id());
      op.subgraph = function != subgraphs.end() ? function->second : kNoIndex;
      op.latency_ms = 0.0F;
      op.ms = 0;
      op.work = none;
    }
    index_.speaker.resize(plan_.ops.size());
  }

  std::optional<double> TimeOf(OpId op) {
    return review_.ms.empty() ? state_.Estimate(op, state_.placement[op]) : review_.ms[op];
  }

  void AddSegments() {
    std::vector<int32_t> listed_in(plan_.ops.size(), kNoIndex);
    plan_.segments.reserve(state_.segments.size());
    for (const Run& run : state_.segments) {
      const auto id = static_cast<int32_t>(plan_.segments.size());
      Segment segment{.function = module_[run.function].name,
                      .path = plan_.ops[index_.Of(module_, run.ops.front())].layer.path,
                      .device = state_.DeviceOf(run.backend),
                      .backend = backend_names_[run.backend],
                      .partition = run.partition};
      segment.ops.reserve(run.ops.size());
      for (const OpId op : run.ops) {
        const std::optional<double> ms = TimeOf(op);
        Charge(op, ms);
        segment.ms += ms.value_or(0);
        segment.uncosted |= !ms;
        for (const LayerId layer : module_[op].origins) {
          const int32_t position = index_.position[layer];
          if (position != kNoIndex && std::exchange(listed_in[position], id) != id) {
            segment.ops.push_back(position);
          }
        }
      }
      plan_.segments.push_back(std::move(segment));
    }
  }

  // Adds `id` to the layer that it is charged to, which may have several such parts.
  void Charge(OpId id, std::optional<double> ms) {
    const int32_t position = index_.Of(module_, id);
    PlanOp& op = plan_.ops[position];
    OpId& speaker = index_.speaker[position];
    const bool first = !speaker.valid();
    const auto as_part = [&](OpId part) {
      return Part{module_[part].type, state_.DeviceOf(state_.placement[part]), TimeOf(part)};
    };
    if (!first && op.parts.empty()) op.parts.push_back(as_part(speaker));
    if (!first) op.parts.push_back(as_part(id));
    if (first || ms > TimeOf(speaker)) {
      speaker = id;
      Locate(op, id);
    }
    AddSupport(op, id, first);

    op.ms = op.ms && ms ? *op.ms + *ms : Amount<double>();
    const SharedValue<Work>& work = work_.Get(id, [&] { return CountWork(OpView(module_, id)); });
    op.work = first ? work : Together(*op.work, *work);
    if (review_.figures.covers(id))
      op.figures.append(review_.figures[id].begin(), review_.figures[id].end());
  }

  void Locate(PlanOp& op, OpId id) {
    const BackendId backend = state_.placement[id];
    op.device = state_.DeviceOf(backend);
    op.backend = backend_names_[backend];
    op.region = state_.region_of[id];
    op.segment = state_.regions[op.region].segment;
    const Contest contest = state_.contests.covers(id) ? state_.contests[id] : Contest();
    op.margin = contest.margin;
    op.runner_up.reset();
    if (contest.margin != Margin::kClear) op.runner_up = state_.DeviceOf(contest.runner_up);
  }

  // A layer is supported where all its parts are.
  void AddEstimates(PlanOp& op, OpId id, bool first) {
    const OpSupport& support = state_.support[id];
    DeviceSet devices;
    for (BackendId backend = 0; backend < info_.backends.size(); ++backend) {
      const Device device = state_.DeviceOf(backend);
      if (support.backends.contains(backend) && (first || op.supported.contains(device))) {
        devices.insert(device);
      }
    }
    decltype(op.estimates) times;
    times.resize(devices.size(), -1);
    for (BackendId backend = 0; backend < info_.backends.size(); ++backend) {
      const Device device = state_.DeviceOf(backend);
      if (!support.backends.contains(backend) || !devices.contains(device)) continue;
      const std::optional<double> ms =
          backend == state_.placement[id] ? TimeOf(id) : state_.Estimate(id, backend);
      float& best = times[devices.position(device)];
      if (ms && (best < 0 || *ms < best)) best = static_cast<float>(*ms);
    }
    for (size_t i = 0; !first && i < devices.size(); ++i) {
      const float so_far = op.EstimateOn(devices.begin()[i]);
      times[i] = times[i] < 0 || so_far < 0 ? -1 : times[i] + so_far;
    }
    op.supported = devices;
    op.estimates = std::move(times);
  }

  void AddSupport(PlanOp& op, OpId id, bool first) {
    const OpSupport& support = state_.support[id];
    std::optional<SharedSupport>& known = shares_[id];
    const bool may_share = first && review_.ms.empty();
    if (may_share && known && known->backends == support.backends &&
        known->row == state_.EstimateRow(id)) {
      op.supported = known->devices;
      op.estimates = known->estimates;
    } else {
      AddEstimates(op, id, first);
      if (may_share) known = {support.backends, state_.EstimateRow(id), op.supported, op.estimates};
    }
    op.unknown |= support.unknown;
    op.undecided |= support.undecided;
    if (support.rejections.empty()) return;
    // Ops with the same rejections share them, and so their layers can share their reasons.
    SharedList<Reason>& merged = merged_reasons_[{op.reasons.begin(), support.rejections.begin()}];
    if (merged.empty()) merged = Merged(op.reasons, support.rejections);
    op.reasons = merged;
  }

  SharedList<Reason> Merged(SharedList<Reason> list,
                            llvm::ArrayRef<OpSupport::Rejection> rejections) const {
    llvm::SmallVectorImpl<Reason>& reasons = list.Edit();
    for (const OpSupport::Rejection& rejection : rejections) {
      const Device device = state_.DeviceOf(rejection.backend);
      auto* const old = std::ranges::find(reasons, device, &Reason::device);
      if (old == reasons.end()) {
        reasons.push_back({device, rejection.refusal});
      } else if (old->refusal.evidence == Evidence::kUnknown) {
        old->refusal = rejection.refusal;
      }
    }
    return list;
  }

  // A layer that was folded into another op runs where that op does, at no cost of its own.
  void AddFusedLayers() {
    for (const OpId id : state_.graph().ops) {
      if (state_.placement[id] == kNoBackend || module_[id].origins.size() == 1) continue;
      for (const LayerId layer : llvm::drop_begin(module_[id].origins)) {
        const int32_t position = index_.position[layer];
        if (position == kNoIndex || index_.speaker[position].valid()) continue;
        PlanOp& op = plan_.ops[position];
        index_.speaker[position] = id;
        op.fused_into = index_.Of(module_, id);
        Locate(op, id);
        AddSupport(op, id, true);
        op.estimates.clear();
      }
    }
  }

  // The plan's ops for all the layers that `ops` come from, in source order.
  std::vector<int32_t> LayersOf(llvm::ArrayRef<OpId> ops) const {
    std::vector<int32_t> layers;
    for (const OpId op : ops) {
      for (const LayerId layer : module_[op].origins) layers.push_back(index_.position[layer]);
    }
    std::erase(layers, kNoIndex);
    std::ranges::sort(layers);
    layers.erase(std::unique(layers.begin(), layers.end()), layers.end());
    return layers;
  }

  void AddComposites() {
    for (const CompositeMatch& match : state_.composites) {
      Composite composite{match.name, LayersOf(match.ops)};
      for (const int32_t op : composite.ops) {
        plan_.ops[op].composite = static_cast<int32_t>(plan_.composites.size());
      }
      plan_.composites.push_back(std::move(composite));
    }
  }

  // As the shortest path counts them, but across blocks too.
  double OverheadMs() const {
    const BackendId once = LaunchedOnce(info_);
    bool is_launched = false;
    double ms = 0;
    for (size_t i = 0; i < state_.segments.size(); ++i) {
      const Run& run = state_.segments[i];
      const auto continues = [&](size_t other) {
        return other < state_.segments.size() && state_.segments[other].function == run.function &&
               state_.segments[other].partition == run.partition;
      };
      const bool changes = continues(i - 1) && state_.segments[i - 1].backend != run.backend;
      ms += changes ? info_.EstimatedEntryMs(run.backend)
                    : info_.backends[run.backend].estimated_launch_ms;
      if (changes && run.backend == once && !is_launched)
        ms += info_.backends[once].estimated_launch_ms;
      is_launched = run.backend == once || (is_launched && continues(i - 1));
      if (!continues(i + 1)) ms += info_.backends[run.backend].estimated_finish_ms;
    }
    return ms;
  }

  void AddTotals() {
    Totals& totals = plan_.totals;
    if (state_.BackendOn(info_.accelerator, state_.all_backends()) != kNoBackend)
      TotalOf(info_.accelerator, totals);
    for (const Backend& backend : llvm::reverse(info_.backends)) TotalOf(backend.device, totals);
    totals.overhead_ms = OverheadMs();
    SumTotals(plan_);
    totals.weight_bytes = StoredWeightBytes(module_, state_.functions());
    totals.figures = std::move(review_.totals);
  }

  // A hazard of devices that the compute units leave out is none.
  void DropExcludedHazards(std::vector<Finding>& findings) const {
    const auto is_hazard = [](const Finding& found) { return found.kind == FindingKind::kHazard; };
    if (llvm::none_of(findings, is_hazard)) return;
    for (const RuleInfo& rule : state_.target().rules().Hazards()) {
      const auto is_named = [&](const Backend& backend) {
        return llvm::is_contained(rule.places, backend.name) ||
               llvm::is_contained(rule.places, DeviceName(backend.device));
      };
      if (rule.places.empty() || llvm::any_of(info_.backends, is_named)) continue;
      std::erase_if(findings, [&](const Finding& found) {
        return is_hazard(found) && found.about.rule == rule.name;
      });
    }
  }

  Result<std::vector<Finding>> GatherFindings() {
    const Graph& graph = state_.graph();
    SL_ASSIGN(std::vector<Finding> findings,
              FindFindings(state_.target().rules(), module_, graph.uses, graph.ops, &graph.alike));
    DropExcludedHazards(findings);
    findings.insert(findings.end(), review_.findings.begin(), review_.findings.end());
    std::ranges::stable_sort(findings, {}, &Finding::kind);
    return findings;
  }

  PlanState& state_;
  const Module& module_;
  const TargetInfo& info_;
  std::vector<Symbol> backend_names_;
  llvm::DenseMap<std::pair<const Reason*, const OpSupport::Rejection*>, SharedList<Reason>>
      merged_reasons_;
  AlikeMemo<SharedValue<Work>> work_;
  AlikeMemo<SharedSupport> shares_;
  Review review_;
  LayerIndex index_;
  Plan plan_;
};

}  // namespace

void SumTotals(Plan& plan) {
  Totals& totals = plan.totals;
  for (DeviceTotal& total : totals.devices) total = {total.device};
  totals.folded_ops = totals.uncosted_ops = totals.unknown_ops = 0;
  double ops_ms = 0;
  for (const Segment& segment : plan.segments) ops_ms += segment.ms;
  const auto share = [&](double ms) { return ops_ms > 0 ? ms / ops_ms : 0; };
  for (Segment& segment : plan.segments) {
    segment.cost = share(segment.ms);
    DeviceTotal& total = TotalOf(segment.device, totals);
    ++total.segments;
    total.ms += segment.ms;
    total.cost += segment.cost;
  }
  bool costed = false;
  for (PlanOp& op : plan.ops) {
    if (op.ms) op.cost = share(*op.ms);
    if (op.device) ++TotalOf(*op.device, totals).ops;
    costed |= op.device && op.ms;
    totals.folded_ops += op.device ? 0 : 1;
    totals.uncosted_ops += op.ms ? 0 : 1;
    totals.unknown_ops += op.unknown ? 1 : 0;
  }
  if (costed) totals.ms = ops_ms + totals.overhead_ms;
}

Result<Plan> BuildPlan(PlanState& state) { return PlanBuilder(state).Build(); }

}  // namespace seamline
