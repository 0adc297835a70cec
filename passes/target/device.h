// Devices, and the backends that drive them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

// An interned name, with the way to show it. Devices of one name are equal.
class Device {
 public:
  // Which colour a device has in every report. The hues after kOther are further ones like it.
  using Hue = uint8_t;
  static constexpr Hue kHostHue = 0;
  static constexpr Hue kAcceleratorHue = 1;
  static constexpr Hue kOtherHue = 2;

  struct Entry {
    std::string_view name;   // for programs: "npu"
    std::string_view label;  // for people: "NPU"
    Hue hue;
  };
  // The names that the JSON documents fix. Reports list these first, in this order.
  static constexpr auto kStandard =
      std::to_array<Entry>({{"cpu", "CPU", kHostHue},
                            {"gpu", "GPU", kOtherHue},
                            {"ane", "ANE", kAcceleratorHue},
                            {"npu", "NPU", kAcceleratorHue},
                            {"bnns", "BNNS", kAcceleratorHue},
                            {"coreml", "Core ML EP", kAcceleratorHue}});
  static const Device kCpu;
  static const Device kGpu;
  static const Device kNpu;

  constexpr Device() = default;  // the CPU

  static constexpr std::optional<Device> Standard(std::string_view name) {
    for (size_t i = 0; i < kStandard.size(); ++i) {
      if (kStandard[i].name == name) return Device(static_cast<uint8_t>(i));
    }
    return std::nullopt;
  }
  // An empty label stands for the standard one, or else the name in capitals. Safe across threads.
  static Result<Device> Intern(Entry entry);

  const Entry& entry() const;
  bool is_standard() const { return id_ < kStandard.size(); }
  bool is_host() const { return entry().hue == kHostHue; }
  // For indexing a table of standard devices.
  constexpr size_t standard_position() const { return id_; }

  friend bool operator==(Device a, Device b) {
    return a.id_ == b.id_ ||
           (!(a.is_standard() && b.is_standard()) && a.entry().name == b.entry().name);
  }
  // The standard names first, and then by name: never by when they were interned.
  friend bool operator<(Device a, Device b);

 private:
  explicit constexpr Device(uint8_t id) : id_(id) {}

  uint8_t id_ = 0;
};

inline constexpr Device Device::kCpu = *Device::Standard("cpu");
inline constexpr Device Device::kGpu = *Device::Standard("gpu");
inline constexpr Device Device::kNpu = *Device::Standard("npu");

inline std::string_view DeviceName(Device device) { return device.entry().name; }
inline std::string_view DeviceLabel(Device device) { return device.entry().label; }

// A target has at most this many backends, and so at most as many devices.
inline constexpr size_t kMaxBackends = 8;

// Some of one target's devices, in the order in which reports list them.
class DeviceSet {
 public:
  const Device* begin() const { return devices_.data(); }
  const Device* end() const { return begin() + size_; }
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  // size() if it is not in the set.
  size_t position(Device device) const {
    size_t i = 0;
    while (i < size_ && devices_[i] != device) ++i;
    return i;
  }
  bool contains(Device device) const { return position(device) < size_; }

  // False if there is no room, which only devices that were read from a file can cause.
  bool insert(Device device);
  void erase(Device device);

  friend bool operator==(const DeviceSet& a, const DeviceSet& b);

 private:
  std::array<Device, kMaxBackends> devices_;
  uint8_t size_ = 0;
};

// A position in a target's list of backends.
using BackendId = uint8_t;
inline constexpr BackendId kNoBackend = 0xff;

class BackendSet {
 public:
  bool contains(BackendId backend) const { return (bits_ & Bit(backend)) != 0; }
  void insert(BackendId backend) { bits_ |= Bit(backend); }
  void erase(BackendId backend) { bits_ &= static_cast<uint8_t>(~Bit(backend)); }
  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }

  friend bool operator==(const BackendSet&, const BackendSet&) = default;

 private:
  static uint8_t Bit(BackendId backend) { return static_cast<uint8_t>(1U << backend); }

  uint8_t bits_ = 0;
};

}  // namespace seamline
