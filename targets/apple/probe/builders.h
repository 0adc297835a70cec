// The parts of a probe, for probe.cc.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/support/files.h"
#include "ir/support/result.h"
#include "targets/apple/probe/probe.h"

namespace seamline {

// In every probe, the first result of the first copy of the op.
inline constexpr std::string_view kSubject = "subject";

// The known ANE work is a 3x3 conv that keeps this shape.
inline constexpr int64_t kContextChannels = 64;
inline constexpr int64_t kContextSize = 32;
inline constexpr int64_t kContextKernel = 3;

// Whether an operand is a constant in the probe. A computed shape or index whose value is known
// becomes one, unless the op would then have no input.
bool IsFixed(const OpView& op, const Operand& operand);
// Whether a constant is data, whose values do not bear on where the op runs.
bool IsData(const OpView& op, const Operand& operand);
// Values to use in place of weights: never zero, and the same on every run.
Tensor StandIn(const Type& type);

// Whether the result of `op` can feed another copy of it.
bool CanRepeat(const OpView& op);

// An ML Program around a MIL op. The error says why the op cannot stand alone.
Result<Module> BuildProgramProbe(const OpView& op, std::string_view opset, Padding padding);
// One conv of the known ANE work.
Module ContextConv();

// The layers of the NeuralNetworks in a model file, which probes copy.
class NetworkLayers {
 public:
  static Result<NetworkLayers> Read(const std::string& path);
  // The bytes of a model around an op of the `nn` dialect. The error says why it cannot stand
  // alone.
  Result<std::string> BuildProbe(const OpView& op, Padding padding) const;

 private:
  Status Collect(std::string_view model, Symbol path, int depth);

  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, std::vector<std::string_view>, std::less<>> layers_;  // by Layer::path
  int64_t version_ = 0;
};

}  // namespace seamline
