#include "targets/apple/latency/latency.h"

namespace seamline::apple {

struct LatencyModel::Impl {
  const Target& target;
};

LatencyModel::LatencyModel(const Target& target, const Chip& /*chip*/,
                           const LatencyScale& /*scale*/)
    : impl_(std::make_unique<Impl>(Impl{target})) {}
LatencyModel::~LatencyModel() = default;

std::optional<double> LatencyModel::Latency(const OpView& op, BackendId backend) const {
  return impl_->target.Target::Latency(op, backend);
}

std::optional<Timeline> LatencyModel::Time(const Graph& /*graph*/,
                                           llvm::ArrayRef<TimedSegment> /*segments*/) const {
  return std::nullopt;
}

LatencyScale LearnLatencyScale(const std::vector<TimedCall>& /*calls*/) { return {}; }

}  // namespace seamline::apple
