#include "targets/target.h"

#include <algorithm>
#include <utility>

#include "ir/ops/work.h"

namespace seamline {
namespace {

constexpr double kGigaPerSecondToPerMs = 1e6;

}  // namespace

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
    places.push_back(backend.name);
    places.emplace_back(DeviceName(backend.device));
  }
  rules_.SetPlaces(std::move(places));
  std::erase_if(info.backends, [&](const Backend& one) { return !Allows(info.units, one.device); });
  if (info.units == Units::kCpuAndGpu) info.accelerator = Device::kGpu;
  info_ = std::move(info);
}

}  // namespace seamline
