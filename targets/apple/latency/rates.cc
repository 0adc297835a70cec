#include "targets/apple/latency/rates.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "ir/support/embedded.h"
#include "ir/support/json.h"
#include "targets/apple/chips.h"

namespace seamline::apple {
namespace {

constexpr double kGigaPerSecond = 1e6;  // in units per millisecond
constexpr double kMega = 1e6;
// The sizes of device for which the constants that depend on size are stated.
constexpr double kReferenceGflops = 8000;
constexpr double kReferenceCpuGflops = 4000;

// In the order of the file's columns.
struct Specification {
  double memory_gbps;
  double cpu_gflops;
  double gpu_gflops;
  double gpu_matrix_gain;
  double ane_gflops;
  double ane_gbps;
};

nlohmann::json ReadLatencyData(const std::string& name) {
  return nlohmann::json::parse(FindEmbeddedFile("targets/apple/latency/" + name).value_or("{}"));
}

Specification SpecificationOf(std::string_view chip) {
  static const nlohmann::json file = ReadLatencyData("specifications.json");
  const nlohmann::json& chips = file.at("chips");
  std::string nearest = "m4";
  for (const std::string& name : Ancestry(chip)) {
    if (chips.contains(name)) nearest = name;
  }
  const nlohmann::json& row = chips.at(nearest);
  return {row.at(0), row.at(1), row.at(2), row.at(3), row.at(4), row.at(5)};
}

}  // namespace

ChipRates RatesOf(std::string_view chip) {
  static const nlohmann::json fitted = ReadLatencyData("fitted.json");
  const auto constant = [&](const char* name) -> double { return fitted.at("constants").at(name); };
  const Specification spec = SpecificationOf(chip);
  const double memory = spec.memory_gbps * constant("memory_share") * kGigaPerSecond;

  const double cpu_flops = spec.cpu_gflops * constant("cpu_share") * kGigaPerSecond;
  const double cpu_size = spec.cpu_gflops / kReferenceCpuGflops;
  const DeviceRates cpu{
      .flops = cpu_flops,
      .product_flops = cpu_flops,
      .memory_bytes = std::min(memory, constant("cpu_memory_gbps") * cpu_size * kGigaPerSecond),
      .activation_bytes = constant("cpu_activation_gbps") * std::sqrt(cpu_size) * kGigaPerSecond,
      .kernel_ms = constant("cpu_kernel_ms")};

  // One call keeps less of a large GPU busy than of a small one.
  const double busy = std::pow(spec.gpu_gflops / kReferenceGflops, -constant("gpu_size_loss"));
  const double gpu_flops =
      spec.gpu_gflops * spec.gpu_matrix_gain * constant("gpu_share") * busy * kGigaPerSecond;
  const DeviceRates gpu{.flops = gpu_flops,
                        .product_flops = gpu_flops,
                        .memory_bytes = memory,
                        .activation_bytes = memory * constant("gpu_activation_gain") * busy,
                        .kernel_ms = constant("gpu_kernel_ms"),
                        .launch_ms = constant("gpu_launch_ms")};

  const double port = spec.ane_gbps * kGigaPerSecond;
  const double ane_memory = std::min(memory, port * constant("ane_memory_share"));
  // An array of multipliers is fed along its edge, which grows as the root of its size.
  const double edge = std::sqrt(spec.ane_gflops / kReferenceGflops);
  const DeviceRates ane{
      .flops = spec.ane_gflops * constant("ane_share") * kGigaPerSecond,
      .product_flops = spec.ane_gflops * constant("ane_product_share") * kGigaPerSecond,
      .memory_bytes = ane_memory,
      .expanded_bytes = port * constant("ane_memory_share") * (1 + constant("ane_expansion_gain")),
      .activation_bytes = constant("ane_activation_gbps") * edge * kGigaPerSecond,
      .on_chip_bytes = constant("ane_on_chip_mb") * kMega,
      .spill_bytes = ane_memory * constant("ane_spill_share"),
      .kernel_ms = constant("ane_kernel_ms"),
      .launch_ms = constant("ane_launch_ms")};

  const nlohmann::json& spread = fitted.at("spread");
  const bool is_timed = llvm::any_of(
      fitted.at("timed_chips"), [&](const nlohmann::json& name) { return TextOf(name) == chip; });
  return {.devices = {cpu, gpu, ane},
          .copy_bytes = constant("copy_gbps") * kGigaPerSecond,
          .handover_ms = constant("handover_ms"),
          .call_ms = constant("call_ms"),
          .timed_spread = spread.at("timed"),
          .spread = spread.at(is_timed ? "timed" : "untimed")};
}

}  // namespace seamline::apple
