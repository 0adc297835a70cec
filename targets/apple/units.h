// Apple's devices, and Core ML's compute units: which of those devices a model may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "passes/target/target.h"

namespace seamline::apple {

inline constexpr Device kNeuralEngine = *Device::Standard("ane");
// Each stands at its Device::standard_position.
inline constexpr Device kAppleDevices[] = {Device::kCpu, Device::kGpu, kNeuralEngine};

enum class Units : uint8_t { kAll, kCpuAndNe, kCpuAndGpu, kCpuOnly };

std::string_view UnitsName(Units units);  // "cpu-and-ne"
// Also as coremltools, Swift and Objective-C spell them: "CPU_AND_NE", ".cpuAndNeuralEngine".
std::optional<Units> ParseUnits(std::string_view name);
bool Allows(Units units, Device device);
// The least that allows these devices.
Units UnitsFor(const DeviceSet& devices);

// By Units.
const std::vector<ComputeUnits>& UnitChoices();

}  // namespace seamline::apple
