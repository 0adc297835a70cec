#include "passes/target/target.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/ops/work.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr double kGigaPerSecondToPerMs = 1e6;

}  // namespace

Status ChooseUnits(std::string_view name, TargetInfo& info) {
  std::vector<std::string> names;
  for (const ComputeUnits& units : info.unit_choices) {
    if (name.empty() || Lowercase(name) == Lowercase(units.name)) {
      info.units = units.name;
      return {};
    }
    names.push_back(units.name);
  }
  if (names.empty()) return {};
  std::string list = Join(names, ", ");
  if (names.size() > 1) list.replace(list.rfind(", "), 2, " and ");
  return Fail("unknown compute units '{}'; there are {}", name, list);
}

Target::Estimates Target::Estimate(const OpView& op) const {
  Estimates estimates;
  for (BackendId backend = 0; backend < info_.backends.size(); ++backend) {
    estimates.push_back(Latency(op, backend));
  }
  return estimates;
}

std::optional<double> Target::Latency(const OpView& op, BackendId backend) const {
  const Work work = CountWork(op);
  if (!work.flops || !work.input_bytes || !work.weight_bytes || !work.output_bytes) {
    return std::nullopt;
  }
  const Roofline& roofline = info_.backends[backend].roofline;
  const double bytes = static_cast<double>(*work.input_bytes) +
                       static_cast<double>(*work.weight_bytes) +
                       static_cast<double>(*work.output_bytes);
  return std::max(*work.flops / roofline.gflops, bytes / roofline.gigabytes_per_second) /
         kGigaPerSecondToPerMs;
}

double Target::TransferLatency(int64_t bytes) const {
  return info_.transfer_ms +
         static_cast<double>(bytes) / info_.transfer_gigabytes_per_second / kGigaPerSecondToPerMs;
}

void Target::Init(TargetInfo info) {
  std::vector<std::string> places;
  for (const Backend& backend : info.backends) {
    info.all_devices.insert(backend.device);
    for (const std::string_view name :
         {std::string_view(backend.name), DeviceName(backend.device)}) {
      if (!llvm::is_contained(places, name)) places.emplace_back(name);
    }
  }
  rules_.SetPlaces(std::move(places));
  info.main_accelerator = info.accelerator;
  const auto units = std::ranges::find(info.unit_choices, info.units, &ComputeUnits::name);
  if (units != info.unit_choices.end()) {
    std::erase_if(info.backends, [&](const Backend& backend) {
      return !llvm::is_contained(units->devices, backend.device);
    });
    info.accelerator = units->accelerator;
  }
  info_ = std::move(info);
}

}  // namespace seamline
