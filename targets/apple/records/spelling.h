// The many ways in which tools spell Core ML's devices, backends, chips and ops.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/support/result.h"
#include "passes/target/device.h"
#include "passes/target/record.h"

namespace seamline::apple {

// "ANE", "neuralEngine", "<MLCPUComputeDevice: 0x6000>", or a backend such as "mps_graph". Null for
// the words that mean no device, as "unknown" does; any other word is an error.
Result<std::optional<Device>> ReadDevice(std::string_view word);

// "Apple M4 Pro" as "m4-pro", and "iPhone 15 Pro" as "iphone15-pro".
std::string ChipName(std::string_view written);

// Sets the chip and OS from a path in a Mac's Core ML cache, which names the OS build and the
// generation of the ANE: "com.apple.e5rt.e5bundlecache/23F79/.../H13G.bundle/".
void ReadCachePath(std::string_view path, Record& record);

// The entry of `op` for this backend, added if need be; null for a name that is no backend's.
RecordedBackend* BackendOf(RecordedOp& op, std::string_view name);

// Notes that this backend takes `op`.
void AddSupport(RecordedOp& op, std::string_view backend);

// Sets the backend that `op` ran on, and so its device.
Status SelectBackend(RecordedOp& op, std::string_view backend);

// What every reader does last. Drops constants and the ops that Core ML adds at a model's edges,
// restores the names that those changed, and makes costs shares.
void Tidy(Record& record);

}  // namespace seamline::apple
