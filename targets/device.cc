#include "targets/device.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <array>
#include <string>

namespace seamline {

std::string_view DeviceName(Device device) {
  static constexpr std::array kNames = {"cpu", "gpu", "ane", "npu", "bnns", "coreml"};
  return kNames[static_cast<size_t>(device)];
}

std::string_view DeviceLabel(Device device) {
  static constexpr std::array kLabels = {"CPU", "GPU", "ANE", "NPU", "BNNS", "Core ML EP"};
  return kLabels[static_cast<size_t>(device)];
}

std::optional<Device> ParseDevice(std::string_view name) {
  for (const Device device : kAllDevices) {
    if (DeviceName(device) == name) return device;
  }
  return std::nullopt;
}

std::string_view UnitsName(Units units) {
  static constexpr std::array kNames = {"all", "cpu-and-ne", "cpu-and-gpu", "cpu-only"};
  return kNames[static_cast<size_t>(units)];
}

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
  if (device == Device::kCpu || units == Units::kAll) return true;
  if (units == Units::kCpuOnly) return false;
  return device == Device::kGpu ? units == Units::kCpuAndGpu
                                : device != Device::kAne || units == Units::kCpuAndNe;
}

}  // namespace seamline
