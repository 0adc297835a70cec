#include "targets/apple/cost/cost_table.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::apple {
namespace {

constexpr std::array<std::string_view, 3> kFormNames = {"bytes", "work", "roofline"};
constexpr std::array<std::string_view, 3> kBasisNames = {"assumed", "placements", "estimates"};

// Every recorded arithmetic rate of `bnns` is this multiple of `classic_cpu`'s, but for relu.
constexpr double kClassicCpuSlowdown = 1.15022;

Result<std::vector<Rate::Step>> ParseSteps(const nlohmann::json& json) {
  std::vector<Rate::Step> steps;
  for (const nlohmann::json& step : Member(json, "steps")) {
    if (!step.is_array() || step.size() != 2 || !step[0].is_number() || !step[1].is_number()) {
      return Fail("each step must be [from, rate]");
    }
    const Rate::Step next{step[0].get<double>(), step[1].get<double>()};
    if (next.giga_per_second < 1e-12) return Fail("a rate must be positive");
    if (steps.empty() ? next.from != 0 : next.from <= steps.back().from) {
      return Fail("steps must start from 0 and ascend");
    }
    steps.push_back(next);
  }
  return steps;
}

Result<Rate> ParseRate(const nlohmann::json& json, CostKind kind) {
  const auto* form = std::ranges::find(kFormNames, TextOf(Member(json, "form"), "work"));
  if (form == kFormNames.end()) return Fail("\"form\" must be bytes, work or roofline");
  const auto* basis = std::ranges::find(kBasisNames, TextOf(Member(json, "basis"), "assumed"));
  if (basis == kBasisNames.end()) return Fail("\"basis\" must be assumed, placements or estimates");
  Rate rate{.form = static_cast<Rate::Form>(form - kFormNames.begin()),
            .basis = static_cast<Rate::Basis>(basis - kBasisNames.begin()),
            .samples = CountOf(Member(json, "samples")).value_or(0)};
  SL_ASSIGN(rate.steps, ParseSteps(json));
  if (const nlohmann::json& spread = Member(json, "spread"); !spread.is_null()) {
    if (!spread.is_number() || spread < 0 || spread > 10) return Fail("\"spread\" must be 0 to 10");
    rate.spread = spread.get<double>();
  }
  const bool needs_steps =
      rate.form != Rate::Form::kBytes || kind == CostKind::kBytes || kind == CostKind::kFloor;
  if (needs_steps && rate.steps.empty()) return Fail("\"steps\" is missing");
  return rate;
}

}  // namespace

double Rate::At(double step) const {
  const auto after = std::ranges::upper_bound(steps, step, {}, &Step::from);
  return (after == steps.begin() ? after : after - 1)->giga_per_second;
}

std::string_view BasisName(Rate::Basis basis) { return kBasisNames[static_cast<size_t>(basis)]; }

Result<CostTable> CostTable::FromJson(const nlohmann::json& json) {
  CostTable table;
  if (!json.is_object() && !json.is_null()) return Fail("costs must be an object");
  for (const auto& entry : json.items()) {
    const std::optional<Device> device = Device::Standard(entry.key());
    if (!device || !llvm::is_contained(kAppleDevices, *device) || !entry.value().is_object()) {
      return Fail("costs.{}: expected cpu, gpu or ane, with an object", Printable(entry.key()));
    }
    for (const auto& item : entry.value().items()) {
      const std::string place = "costs." + entry.key() + "." + Printable(item.key());
      const std::optional<CostKind> kind = ParseCostKind(item.key());
      if (!kind) return Fail("{}: no such kind of cost", place);
      Result<Rate> rate = ParseRate(item.value(), *kind);
      if (!rate.ok()) return rate.error().In(place);
      table.Set(*device, *kind, *std::move(rate));
    }
  }
  return table;
}

nlohmann::ordered_json CostTable::ToJson() const {
  auto json = nlohmann::ordered_json::object();
  for (Device device : kAppleDevices) {
    for (size_t i = 0; i < kNumCostKinds; ++i) {
      const auto kind = static_cast<CostKind>(i);
      const std::optional<Rate>& one = rate(device, kind);
      if (!one) continue;
      auto& entry = json[std::string(DeviceName(device))][std::string(CostKindName(kind))];
      entry["form"] = kFormNames[static_cast<size_t>(one->form)];
      for (const Rate::Step& step : one->steps) {
        entry["steps"].push_back({step.from, step.giga_per_second});
      }
      entry["basis"] = BasisName(one->basis);
      entry["samples"] = one->samples;
      if (one->spread) entry["spread"] = *one->spread;
    }
  }
  return json;
}

void CostTable::Set(Device device, CostKind kind, Rate rate) {
  rates_[device.standard_position()][static_cast<size_t>(kind)] = std::move(rate);
}

void CostTable::Overlay(const CostTable& other, std::string_view chip) {
  for (Device device : kAppleDevices) Overlay(other, device, chip);
}

void CostTable::Overlay(const CostTable& other, Device device, std::string_view chip) {
  const size_t row = device.standard_position();
  for (size_t kind = 0; kind < kNumCostKinds; ++kind) {
    if (!other.rates_[row][kind]) continue;
    Rate& rate = rates_[row][kind].emplace(*other.rates_[row][kind]);
    if (!chip.empty()) rate.chip = chip;
  }
}

void CostTable::ScaleGpu(double factor) {
  using enum CostKind;
  for (CostKind kind : {kAdd, kMul, kUpsampleBilinear, kConv, kConvTranspose, kConvTranspose1d,
                        kLinear, kMatmul, kPool}) {
    std::optional<Rate>& rate = rates_[Device::kGpu.standard_position()][static_cast<size_t>(kind)];
    if (!rate) continue;
    for (Rate::Step& step : rate->steps) step.giga_per_second *= factor;
  }
}

double CostTable::TrafficMs(Device device, double bytes) const {
  return Milliseconds(bytes, rate(device, CostKind::kBytes)->At(0));
}

double CostTable::EstimateMs(Device device, const CostFeatures& features) const {
  return Estimate(device, features, 1).first;
}

double CostTable::ClassicCpuMs(const CostFeatures& features) const {
  const bool same = features.kind == CostKind::kBytes || features.kind == CostKind::kRelu;
  return Estimate(Device::kCpu, features, same ? 1 : kClassicCpuSlowdown).first;
}

CostKind CostTable::Bottleneck(Device device, const CostFeatures& features) const {
  return Estimate(device, features, 1).second;
}

std::pair<double, CostKind> CostTable::Estimate(Device device, const CostFeatures& features,
                                                double slowdown) const {
  std::pair longest(TrafficMs(device, features.bytes), CostKind::kBytes);
  const std::optional<Rate>& one = rate(device, features.kind);
  if (one && one->form != Rate::Form::kBytes) {
    const std::pair work(slowdown * Milliseconds(features.work, one->At(features.step)),
                         features.kind);
    longest = one->form == Rate::Form::kRoofline ? std::max(work, longest) : work;
  }
  const std::optional<Rate>& floor = rate(device, CostKind::kFloor);
  if (!floor) return longest;
  return std::max(longest, std::pair(Milliseconds(1, floor->At(0)), CostKind::kFloor));
}

}  // namespace seamline::apple
