#include "targets/apple/records/spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>
#include <vector>

#include "ir/support/strings.h"
#include "targets/apple/products.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

// On the value inside a bridge op; it is "MEM_OPT" in hexadecimal.
constexpr std::string_view kBridgeSuffix = "_4D454D5F4F5054";

bool IsOfNoInterest(const RecordedOp& op) {
  const std::string_view type = std::string_view(op.type).substr(op.type.rfind('.') + 1);
  return type == "const" || type.starts_with("constexpr_") || type == "tensor_buffer_to_tensor" ||
         type == "tensor_to_tensor_buffer";
}

std::optional<double> ChosenEstimate(const RecordedOp& op) {
  for (const RecordedBackend& backend : op.backends) {
    if (backend.name == op.backend) return backend.ms;
  }
  return std::nullopt;
}

// MLComputePlan's weight is the chosen backend's estimate over the sum for the function. Tools
// write it as a share or a percentage, or leave the estimates.
void MakeCostsShares(std::vector<RecordedOp>& ops) {
  const bool estimated = llvm::none_of(ops, [](const RecordedOp& op) { return op.cost; });
  std::map<std::string, double> sums;
  for (RecordedOp& op : ops) {
    if (estimated) op.cost = ChosenEstimate(op);
    sums[op.function] += op.cost.value_or(0);
  }
  for (RecordedOp& op : ops) {
    const double sum = sums[op.function];
    if (sum <= 0) op.cost.reset();
    if (op.cost && (estimated || sum > 1.5)) *op.cost /= sum;
  }
}

}  // namespace

Result<std::optional<Device>> ReadDevice(std::string_view word) {
  std::string letters;
  for (const char c : word) {
    if (llvm::isAlnum(c) || !llvm::isASCII(c)) letters += llvm::toLower(c);
  }
  const llvm::StringRef plain = letters;
  if (plain.contains("neuralengine") || plain == "ane" || plain == "ne") return kNeuralEngine;
  if (plain.contains("gpucomputedevice") || plain == "gpu" || plain == "mpsgraph") {
    return Device::kGpu;
  }
  if (plain.contains("cpucomputedevice") || std::string_view(plain).ends_with("cpu") ||
      plain == "bnns" || plain == "jitcall") {
    return Device::kCpu;
  }
  if (plain == "npu") return kNeuralEngine;
  for (const char* none : {"", "unknown", "none", "null", "na", "other", "unsupported", "const"}) {
    if (plain == none) return std::nullopt;
  }
  return Fail("{} is not a device; expected cpu, gpu or ane", Quote(word.substr(0, 40)));
}

std::string ChipName(std::string_view written) {
  if (std::string known = TargetNamed(written); !known.empty()) return known;
  const std::string name = Join(Split(Lowercase(written.substr(0, written.find('('))), ' '), "-");
  return name == "unknown" ? "" : name;
}

void ReadCachePath(std::string_view path, Record& record) {
  // A build starts with Darwin's version: 23 is macOS 14, and 25 is macOS 26.
  const llvm::StringRef build = llvm::StringRef(path).split("e5bundlecache/").second;
  const int64_t darwin = ParseInt(build.take_while(llvm::isDigit)).value_or(0);
  if (darwin >= 21 && darwin < 99 && path.find("/Users/") != std::string_view::npos) {
    record.os = fmt::format("macOS {}", darwin < 25 ? darwin - 9 : darwin + 1);
  }
  for (int generation = 13; generation <= 16; ++generation) {
    const std::string bundle = fmt::format("H{}G.bundle", generation);
    if (!record.chip.empty() || path.find(bundle) == std::string_view::npos) continue;
    record.chip = fmt::format("m{}", generation - 12);
    record.notes.push_back(fmt::format("The record's chip is inferred from its {}.", bundle));
  }
}

RecordedBackend* BackendOf(RecordedOp& op, std::string_view name) {
  const auto known = std::ranges::find(op.backends, name, &RecordedBackend::name);
  if (known != op.backends.end()) return &*known;
  const Result<std::optional<Device>> device = ReadDevice(name);
  if (!device.ok() || !*device) return nullptr;
  return &op.backends.emplace_back(RecordedBackend{.name = std::string(name), .device = **device});
}

void AddSupport(RecordedOp& op, std::string_view backend) {
  const RecordedBackend* entry = BackendOf(op, backend);
  if (entry == nullptr) return;
  if (!op.supported) op.supported.emplace();
  op.supported->insert(entry->device);
}

Status SelectBackend(RecordedOp& op, std::string_view backend) {
  op.backend = llvm::StringRef(backend).trim("\" ").str();
  SL_ASSIGN(op.device, ReadDevice(op.backend));
  return {};
}

void Tidy(Record& record) {
  std::erase_if(record.ops, IsOfNoInterest);
  for (RecordedOp& op : record.ops) {
    if (op.output.ends_with(kBridgeSuffix)) {
      op.output.resize(op.output.size() - kBridgeSuffix.size());
    }
    if (op.supported && op.supported->empty()) op.supported.reset();
  }
  MakeCostsShares(record.ops);
}

}  // namespace seamline::apple
