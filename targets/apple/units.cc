#include "targets/apple/units.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <string>

namespace seamline::apple {

const std::vector<ComputeUnits>& UnitChoices() {
  static const std::vector<ComputeUnits> choices = {
      {"all", {Device::kCpu, Device::kGpu, kNeuralEngine}, kNeuralEngine},
      {"cpu-and-ne", {Device::kCpu, kNeuralEngine}, kNeuralEngine},
      {"cpu-and-gpu", {Device::kCpu, Device::kGpu}, Device::kGpu},
      {"cpu-only", {Device::kCpu}, kNeuralEngine}};
  return choices;
}

std::string_view UnitsName(Units units) { return UnitChoices()[static_cast<size_t>(units)].name; }

std::optional<Units> ParseUnits(std::string_view name) {
  std::string letters;
  for (const char c : name.substr(name.rfind('.') + 1)) {
    if (llvm::isAlnum(c)) letters += llvm::toLower(c);
  }
  llvm::StringRef word = letters;
  word.consume_front("mlcomputeunits");
  return llvm::StringSwitch<std::optional<Units>>(word)
      .Case("all", Units::kAll)
      .Case("cpuandne", Units::kCpuAndNe)
      .Case("cpuandneuralengine", Units::kCpuAndNe)
      .Case("cpuandane", Units::kCpuAndNe)
      .Case("cpuandgpu", Units::kCpuAndGpu)
      .Case("cpuonly", Units::kCpuOnly)
      .Default(std::nullopt);
}

bool Allows(Units units, Device device) {
  return llvm::is_contained(UnitChoices()[static_cast<size_t>(units)].devices, device);
}

Units UnitsFor(const DeviceSet& devices) {
  if (devices.contains(Device::kGpu)) {
    return devices.contains(kNeuralEngine) ? Units::kAll : Units::kCpuAndGpu;
  }
  return devices.contains(kNeuralEngine) ? Units::kCpuAndNe : Units::kCpuOnly;
}

}  // namespace seamline::apple
