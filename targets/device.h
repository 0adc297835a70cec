// Devices, the backends that drive them, and which of them a user allows.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace seamline {

enum class Device : uint8_t { kCpu, kGpu, kAne, kNpu, kBnns, kCoreMl };
inline constexpr Device kAllDevices[] = {Device::kCpu, Device::kGpu,  Device::kAne,
                                         Device::kNpu, Device::kBnns, Device::kCoreMl};

std::string_view DeviceName(Device device);   // for programs: "ane"
std::string_view DeviceLabel(Device device);  // for people: "ANE"
std::optional<Device> ParseDevice(std::string_view name);

// A position in a target's list of backends, of which there are at most eight.
using BackendId = uint8_t;
inline constexpr BackendId kNoBackend = 0xff;

template <typename Member>
class SmallSet {
 public:
  bool contains(Member member) const { return (bits_ & Bit(member)) != 0; }
  void insert(Member member) { bits_ |= Bit(member); }
  void erase(Member member) { bits_ &= static_cast<uint8_t>(~Bit(member)); }
  void intersect(SmallSet other) { bits_ &= other.bits_; }
  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }

  friend bool operator==(const SmallSet&, const SmallSet&) = default;

 private:
  static uint8_t Bit(Member member) { return static_cast<uint8_t>(1U << static_cast<int>(member)); }

  uint8_t bits_ = 0;
};

using DeviceSet = SmallSet<Device>;
using BackendSet = SmallSet<BackendId>;

// Core ML's compute units.
enum class Units : uint8_t { kAll, kCpuAndNe, kCpuAndGpu, kCpuOnly };
inline constexpr Units kAllUnits[] = {Units::kAll, Units::kCpuAndNe, Units::kCpuAndGpu,
                                      Units::kCpuOnly};

std::string_view UnitsName(Units units);  // "cpu-and-ne"
// Also as coremltools, Swift and Objective-C spell them: "CPU_AND_NE", ".cpuAndNeuralEngine".
std::optional<Units> ParseUnits(std::string_view name);
bool Allows(Units units, Device device);

}  // namespace seamline
