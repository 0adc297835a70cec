#include "passes/target/device.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "ir/support/symbol.h"

namespace seamline {
namespace {

// An entry never changes once its id is out, so reading takes no lock.
constinit std::array<Device::Entry, 256> entries = [] {
  std::array<Device::Entry, 256> all{};
  std::ranges::copy(Device::kStandard, all.begin());
  return all;
}();

}  // namespace

Result<Device> Device::Intern(Entry entry) {
  if (entry.name.empty()) return Fail("a device needs a name");
  const std::optional<Device> standard = Standard(entry.name);
  const std::string capitals = llvm::StringRef(entry.name).upper();
  if (entry.label.empty()) entry.label = standard ? DeviceLabel(*standard) : capitals;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  for (size_t id = 0; id < entries.size(); ++id) {
    Entry& old = entries[id];
    if (old.name.empty()) old = {Symbol(entry.name).str(), Symbol(entry.label).str(), entry.hue};
    if (old.name == entry.name && old.label == entry.label && old.hue == entry.hue) {
      return Device(static_cast<uint8_t>(id));
    }
  }
  return Fail("one process can know {} different devices, and this is one more", entries.size());
}

const Device::Entry& Device::entry() const { return entries[id_]; }

bool operator<(Device a, Device b) {
  if (a.is_standard() && b.is_standard()) return a.id_ < b.id_;
  const auto rank = [](Device device) {
    const std::optional<Device> standard = Device::Standard(DeviceName(device));
    return std::pair(standard ? standard->id_ : Device::kStandard.size(), DeviceName(device));
  };
  return rank(a) < rank(b);
}

bool DeviceSet::insert(Device device) {
  if (contains(device)) return true;
  if (size_ == devices_.size()) return false;
  size_t at = size_++;
  for (; at > 0 && device < devices_[at - 1]; --at) devices_[at] = devices_[at - 1];
  devices_[at] = device;
  return true;
}

void DeviceSet::erase(Device device) {
  size_ = static_cast<uint8_t>(std::remove(devices_.data(), devices_.data() + size_, device) -
                               devices_.data());
}

bool operator==(const DeviceSet& a, const DeviceSet& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

}  // namespace seamline
