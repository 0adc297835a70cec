#include "targets/apple/learn/rates.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "ir/support/strings.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

constexpr double kSameRate = 0.005;    // a known rate this close is kept, so that ties stay exact
constexpr double kSameTime = 0.02;     // an estimate this close to the traffic time is that time
constexpr double kSameStep = 0.06;     // rates this close share a step
constexpr double kMaxError = 0.01;     // a weight that was rounded more coarsely is no sample
constexpr double kBoundMargin = 1.25;  // how far above a bare lower bound a rate is put
constexpr int kMaxSplitDepth = 2;

struct Sample {
  double rate() const { return GigaPerSecond(features.work, ms); }

  CostFeatures features;
  double ms = 0;
  double error = 0;  // relative
};

// The most precise sample of each distinct op, in order of step.
using SampleSet = std::map<std::tuple<double, double, double>, Sample>;
using SampleSets = std::map<std::pair<Device, CostKind>, SampleSet>;

void Add(SampleSets& sets, Device device, const Sample& sample, const CostTable& known) {
  const CostFeatures& features = sample.features;
  const bool usable = features.work > 0 && sample.ms > 0 && std::isnormal(sample.rate());
  if (!usable || sample.error > kMaxError || !llvm::is_contained(kAppleDevices, device)) return;
  // An op that costs the floor says nothing of its rate.
  const std::optional<Rate>& floor = known.rate(device, CostKind::kFloor);
  if (floor && sample.ms < kBoundMargin * Milliseconds(1, floor->At(0))) return;
  const auto [at, added] = sets[{device, features.kind}].try_emplace(
      {features.step, features.work, features.bytes}, sample);
  if (!added && sample.error < at->second.error) at->second = sample;
}

bool AddEstimates(const Case& one, const CostTable& known, SampleSets& sets) {
  bool any = false;
  for (const Observation& op : one.ops) {
    for (const RecordedBackend& backend : op.recorded.backends) {
      if (!op.features || !backend.ms || backend.name == "classic_cpu") continue;
      Add(sets, backend.device, {*op.features, *backend.ms}, known);
      any = true;
    }
  }
  return any;
}

// Half the last decimal place that the record's weights were rounded to.
double RoundingOf(const Case& one) {
  constexpr int kMostPlaces = 8;
  double scale = 1;
  for (int places = 0; places <= kMostPlaces; ++places, scale *= 10) {
    const bool whole = llvm::all_of(one.ops, [&](const Observation& op) {
      const double scaled = op.recorded.cost.value_or(0) * scale;
      return std::abs(scaled - std::round(scaled)) < 1e-6;
    });
    if (whole) return 0.5 / scale;
  }
  return 1e-15;
}

// A weight is an estimate divided by the sum of all, so one op with a known estimate, the anchor,
// gives all the others. Returns whether the case has such an op of this kind on this device.
bool AddWeights(const Case& one, Device device, CostKind kind, const CostTable& known,
                SampleSets& sets) {
  const auto is_like_anchor = [&](const Observation& op) {
    return op.features && op.features->kind == kind && op.recorded.device == device;
  };
  const double rounding = RoundingOf(one);
  std::vector<std::pair<double, double>> anchors;  // total ms, and its error
  for (const Observation& op : one.ops) {
    const double weight = op.recorded.cost.value_or(0);
    if (!is_like_anchor(op) || weight * kMaxError < rounding) continue;
    anchors.emplace_back(known.EstimateMs(device, *op.features) / weight, rounding / weight);
  }
  if (anchors.empty()) return false;
  std::ranges::sort(anchors);
  const auto [total_ms, error] = anchors[anchors.size() / 2];
  for (const Observation& op : one.ops) {
    const double weight = op.recorded.cost.value_or(0);
    if (!op.features || weight <= 0 || is_like_anchor(op)) continue;
    Add(sets, *op.recorded.device, {*op.features, weight * total_ms, error + (rounding / weight)},
        known);
  }
  return true;
}

// Of the more precise half, if they differ in that.
double MedianRate(llvm::ArrayRef<Sample> samples) {
  std::vector<double> errors;
  errors.reserve(samples.size());
  for (const Sample& sample : samples) errors.push_back(sample.error);
  std::ranges::sort(errors);
  const double worst = errors.front() == 0 ? 0 : errors[errors.size() / 2];
  std::vector<double> rates;
  for (const Sample& sample : samples) {
    if (sample.error <= worst) rates.push_back(sample.rate());
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

// The position that best parts the logarithms of the rates, or null if they need no parting.
std::optional<size_t> BestSplit(llvm::ArrayRef<Sample> samples) {
  std::vector<double> sums = {0};
  for (const Sample& sample : samples) sums.push_back(sums.back() + std::log(sample.rate()));
  std::optional<size_t> best;
  double most = 0;
  for (size_t i = 1; i < samples.size(); ++i) {
    if (samples[i].features.step <= samples[i - 1].features.step * (1 + kSameRate)) continue;
    const auto below = static_cast<double>(i);
    const auto above = static_cast<double>(samples.size() - i);
    const double gap = (sums[i] / below) - ((sums.back() - sums[i]) / above);
    const double gain = gap * gap * below * above;
    if (gain <= most) continue;
    most = gain;
    best = i;
  }
  if (!best) return std::nullopt;
  const double ratio =
      MedianRate(samples.take_front(*best)) / MedianRate(samples.drop_front(*best));
  return std::abs(std::log(ratio)) > kSameStep ? best : std::nullopt;
}

void AddSteps(llvm::ArrayRef<Sample> samples, double from, int depth, Rate& rate) {
  const std::optional<size_t> split = depth < kMaxSplitDepth ? BestSplit(samples) : std::nullopt;
  if (!split) {
    rate.steps.push_back({from, Rounded(MedianRate(samples))});
    return;
  }
  const double between =
      std::sqrt(samples[*split - 1].features.step * samples[*split].features.step);
  AddSteps(samples.take_front(*split), from, depth + 1, rate);
  AddSteps(samples.drop_front(*split), Rounded(between), depth + 1, rate);
}

// Keeps the steps of `known` that lie wholly below or above the samples.
void Splice(const Rate& known, double lowest, double highest, Rate& rate) {
  std::vector<Rate::Step> steps;
  for (size_t i = 1; i < known.steps.size() && known.steps[i].from <= lowest; ++i) {
    steps.push_back(known.steps[i - 1]);
    rate.steps.front().from = known.steps[i].from;
  }
  llvm::append_range(steps, rate.steps);
  for (const Rate::Step& step : known.steps) {
    if (step.from > highest) steps.push_back(step);
  }
  for (Rate::Step& step : steps) {
    const double old = known.At(step.from);
    if (std::abs((step.giga_per_second / old) - 1) < kSameRate) step.giga_per_second = old;
  }
  rate.steps = std::move(steps);
}

Rate FitRate(Device device, CostKind kind, const SampleSet& set, const CostTable& known) {
  Rate rate{.form = Rate::Form::kWork,
            .basis = Rate::Basis::kEstimates,
            .samples = static_cast<int64_t>(set.size())};
  std::vector<Sample> all;
  std::vector<Sample> slower;  // than their traffic
  bool any_faster = false;
  double fastest = 0;
  for (const auto& [key, sample] : set) {
    const double ratio = sample.ms / known.TrafficMs(device, sample.features.bytes);
    all.push_back(sample);
    if (ratio > 1 + kSameTime) slower.push_back(sample);
    any_faster |= ratio < 1 - kSameTime;
    fastest = std::max(fastest, sample.rate());
  }
  const std::optional<Rate>& old = known.rate(device, kind);
  const bool has_old_steps = old && !old->steps.empty();
  if (!any_faster && (kind == CostKind::kMatmul || kind == CostKind::kPool)) {
    // Where traffic sets the time, a sample only shows that the arithmetic is no slower.
    rate.form = Rate::Form::kRoofline;
    const bool old_fits = has_old_steps && old->At(0) > fastest;
    const double bound = old_fits ? old->At(0) : Rounded(fastest * kBoundMargin);
    rate.steps = {{0, slower.empty() ? bound : Rounded(MedianRate(slower))}};
  } else if (!any_faster && slower.empty() && kind != CostKind::kBytes) {
    rate.form = Rate::Form::kBytes;
  } else {
    AddSteps(all, 0, 0, rate);
    if (has_old_steps) Splice(*old, all.front().features.step, all.back().features.step, rate);
  }
  return rate;
}

bool HasSampleIn(const SampleSet* set, double from, double to) {
  if (set == nullptr) return false;
  const auto first = set->lower_bound({from, 0, 0});
  return first != set->end() && first->second.features.step < to;
}

// Plans show only the chosen device's estimates, so the others' rates often come from smaller ops
// or another chip. Where such a rate would outrun the ANE's measured one, it is put just below it,
// unless it was assumed to be the faster all along. Null if nothing changes.
std::optional<Rate> KeepBelowAne(const Rate& rate, const SampleSet* samples, const Rate& ane,
                                 const std::optional<Rate>& old,
                                 const std::optional<Rate>& old_ane) {
  std::vector<double> edges;
  for (const Rate* one : {&rate, &ane}) {
    for (const Rate::Step& step : one->steps) edges.push_back(step.from);
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  Rate result{
      .form = rate.form, .basis = rate.basis, .samples = samples != nullptr ? rate.samples : 0};
  bool changed = false;
  for (size_t i = 0; i < edges.size(); ++i) {
    double value = rate.At(edges[i]);
    const bool meant = old && old->basis == Rate::Basis::kAssumed && !old->steps.empty() &&
                       old_ane && !old_ane->steps.empty() &&
                       old->At(edges[i]) > old_ane->At(edges[i]) * kBoundMargin;
    const double to = i + 1 < edges.size() ? edges[i + 1] : HUGE_VAL;
    if (value > ane.At(edges[i]) && !meant && !HasSampleIn(samples, edges[i], to)) {
      value = Rounded(ane.At(edges[i]) / kBoundMargin);
      changed = true;
    }
    if (i == 0 || value != result.steps.back().giga_per_second) {
      result.steps.push_back({edges[i], value});
    }
  }
  if (samples == nullptr) result.basis = Rate::Basis::kAssumed;
  return changed ? std::optional(result) : std::nullopt;
}

// The order of the sets puts each device's bandwidth first, and the others are judged against it.
CostTable FitAll(const SampleSets& sets, const CostTable& before) {
  CostTable known = before;
  CostTable learnt;
  for (const auto& [key, set] : sets) {
    const Rate rate = FitRate(key.first, key.second, set, known);
    known.Set(key.first, key.second, rate);
    learnt.Set(key.first, key.second, rate);
  }
  for (const auto& [key, set] : sets) {
    const CostKind kind = key.second;
    const Rate& ane = *known.rate(key.first, kind);
    if (key.first != kNeuralEngine || kind == CostKind::kBytes || ane.form != Rate::Form::kWork) {
      continue;
    }
    for (Device device : {Device::kCpu, Device::kGpu}) {
      const std::optional<Rate>& rate = known.rate(device, kind);
      if (!rate || rate->form != Rate::Form::kWork) continue;
      const auto samples = sets.find({device, kind});
      const std::optional<Rate> lower =
          KeepBelowAne(*rate, samples != sets.end() ? &samples->second : nullptr, ane,
                       before.rate(device, kind), before.rate(kNeuralEngine, kind));
      if (lower) learnt.Set(device, kind, *lower);
    }
  }
  return learnt;
}

}  // namespace

double Rounded(double value) { return ParseDouble(fmt::format("{:.5g}", value)).value_or(value); }

CostTable LearnRates(const std::vector<Case>& cases, const CostTable& known) {
  SampleSets sets;
  std::vector<const Case*> unanchored;
  for (const Case& one : cases) {
    if (!AddEstimates(one, known, sets) &&
        !AddWeights(one, kNeuralEngine, CostKind::kBytes, known, sets)) {
      unanchored.push_back(&one);
    }
  }
  // The ANE's bandwidth is the unit; any other anchor is only as good as what has been learnt.
  CostTable so_far = known;
  so_far.Overlay(FitAll(sets, known));
  constexpr std::pair<Device, CostKind> kAnchors[] = {{Device::kCpu, CostKind::kBytes},
                                                      {Device::kGpu, CostKind::kBytes},
                                                      {kNeuralEngine, CostKind::kRelu},
                                                      {Device::kCpu, CostKind::kRelu}};
  for (const Case* one : unanchored) {
    for (const auto& [device, kind] : kAnchors) {
      if (AddWeights(*one, device, kind, so_far, sets)) break;
    }
  }
  return FitAll(sets, known);
}

}  // namespace seamline::apple
