#include "passes/plan_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace seamline {
namespace {

// In the table of estimates, where real ones are never negative.
constexpr double kNotAsked = -1;
constexpr double kNoEstimate = -2;

}  // namespace

PlanState::PlanState(const Module& source, const Target& target, const PlanOptions& options,
                     std::vector<FunctionId> functions)
    : source_(source), target_(target), options_(options), functions_(std::move(functions)) {}

PlanState::PlanState(InPlace source, const Target& target, const PlanOptions& options,
                     std::vector<FunctionId> functions)
    : PlanState(source.module, target, options, std::move(functions)) {
  writable_ = &source.module;
}

Module& PlanState::MutableModule() {
  if (writable_ == nullptr) writable_ = &copy_.emplace(source_);
  stage = Stage::kModel;
  composites.clear();
  graph_.reset();
  estimates_.clear();
  stated_.clear();
  return *writable_;
}

const Graph& PlanState::graph() {
  if (!graph_) {
    ops_.clear();
    for (const FunctionId function : functions_) {
      for (const OpId op : module().Walk(module()[function].body)) {
        const OpKind kind = OpView(module(), op).kind();
        if (kind != OpKind::kWeight && kind != OpKind::kStage) ops_.push_back(op);
      }
    }
    graph_.emplace(Graph{module(), uses_.emplace(module()), functions_, ops_, &composites});
  }
  return *graph_;
}

BackendId PlanState::BackendOn(Device device, BackendSet allowed) const {
  for (size_t i = 0; i < info().backends.size(); ++i) {
    const auto backend = static_cast<BackendId>(i);
    if (allowed.contains(backend) && DeviceOf(backend) == device) return backend;
  }
  return kNoBackend;
}

BackendSet PlanState::all_backends() const {
  BackendSet all;
  for (size_t i = 0; i < info().backends.size(); ++i) all.insert(static_cast<BackendId>(i));
  return all;
}

int32_t PlanState::PartitionOf(OpId op) const {
  if (outer.empty()) return kNoIndex;
  if (const auto part = outer_parts.find(op); part != outer_parts.end()) {
    return part->second.partition;
  }
  const auto& origins = module()[op].origins;
  return !origins.empty() && outer.covers(origins[0]) ? outer[origins[0]].partition : kNoIndex;
}

void PlanState::StateTime(OpId op, BackendId backend, std::optional<double> ms) {
  const size_t backends = info().backends.size();
  if (stated_.empty()) stated_.assign(module().num_ops() * backends, kNotAsked);
  stated_[(op.index * backends) + backend] = ms.value_or(kNoEstimate);
}

std::optional<double> PlanState::Latency(OpId op, BackendId backend) const {
  const double stated =
      stated_.empty() ? kNotAsked : stated_[(op.index * info().backends.size()) + backend];
  if (stated == kNotAsked) return target_.Latency(OpView(module(), op), backend);
  return stated == kNoEstimate ? std::nullopt : std::optional(stated);
}

std::optional<double> PlanState::Estimate(OpId op, BackendId backend) {
  if (has_stated_times() && info().estimate_is_latency) return Latency(op, backend);
  const size_t backends = info().backends.size();
  if (estimates_.empty()) estimates_.assign(module().num_ops() * backends, kNotAsked);
  double* row = &estimates_[op.index * backends];
  if (row[0] == kNotAsked) {
    std::ranges::transform(target_.Estimate(OpView(module(), op)), row,
                           [](std::optional<double> ms) {
                             return ms && std::isfinite(*ms) && *ms >= 0 ? *ms : kNoEstimate;
                           });
  }
  const double estimate = row[backend];
  return estimate == kNoEstimate ? std::nullopt : std::optional(estimate);
}

}  // namespace seamline
