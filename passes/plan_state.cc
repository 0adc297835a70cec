#include "passes/plan_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/delegates.h"
#include "ir/support/memory.h"

namespace seamline {
namespace {

// In the tables of times, where real ones are never negative.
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
  ForgetStatedTimes();
  return *writable_;
}

const Graph& PlanState::MakeGraph() {
  ops_.clear();
  for (const FunctionId function : functions_) {
    llvm::append_range(ops_, module().Walk(module()[function].body));
  }
  std::erase_if(ops_, [&](OpId op) {
    const OpKind kind = OpView(module(), op).kind();
    return kind == OpKind::kWeight || kind == OpKind::kStage;
  });
  return graph_.emplace(Graph{module(), uses_.emplace(module()), functions_, ops_,
                              alike_.emplace(module()), &composites});
}

bool PlanState::has_delegates() const { return HasDelegates(module()[functions_.front()]); }

void PlanState::ReleaseErasedOps() {
  constexpr size_t kWorthIt = 4096;
  if (!is_last_use_ || writable_ == nullptr || stage != Stage::kModel || !composites.empty())
    return;
  size_t live = 0;
  for (size_t i = 0; i < writable_->num_blocks(); ++i) live += (*writable_)[BlockId(i)].ops.size();
  if (writable_->num_ops() < live + std::max(live / 8, kWorthIt)) return;
  support = {};
  memo.reset();
  const IdMap<OpId, OpId> ids = MutableModule().Compact();
  for (auto& [op, decision] : std::exchange(outer_parts, {})) {
    if (ids[op].valid()) outer_parts[ids[op]] = std::move(decision);
  }
  ReleaseFreedMemory();
}

void PlanState::ReleaseLayers(LayerId end) {
  if (is_last_use_ && writable_ != nullptr) writable_->DropLayers(end);
}

void PlanState::ReleaseCosts() {
  if (!is_last_use_) return;
  ForgetStatedTimes();
  graph().timing_memo.reset();
  support = {};
  memo.reset();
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
  if (!row_of_.empty()) ForgetEstimates();
}

void PlanState::ForgetStatedTimes() {
  stated_ = std::vector<double>();
  ForgetEstimates();
}

void PlanState::ForgetEstimates() {
  estimates_ = std::vector<double>();
  row_of_ = {};
  shared_rows_.reset();
  memo.reset();
}

std::optional<double> PlanState::Latency(OpId op, BackendId backend) const {
  const double stated =
      stated_.empty() ? kNotAsked : stated_[(op.index * info().backends.size()) + backend];
  if (stated == kNotAsked) return target_.Latency(OpView(module(), op), backend);
  return stated == kNoEstimate ? std::nullopt : std::optional(stated);
}

uint32_t PlanState::AddEstimateRow(OpId op) {
  const auto add = [&] {
    const auto row = static_cast<uint32_t>(estimates_.size());
    estimates_.resize(row + info().backends.size(), kNoEstimate);
    return row;
  };
  const auto ask = [&] {
    const uint32_t row = add();
    std::ranges::transform(target_.Estimate(OpView(module(), op)), &estimates_[row],
                           [](std::optional<double> ms) {
                             return ms && std::isfinite(*ms) && *ms >= 0 ? *ms : kNoEstimate;
                           });
    return row;
  };
  if (row_of_.empty()) row_of_.resize(module().num_ops(), kNoRow);
  if (has_stated_times() && info().estimate_is_latency) {
    const uint32_t row = add();
    for (BackendId backend = 0; backend < info().backends.size(); ++backend) {
      estimates_[row + backend] = Latency(op, backend).value_or(kNoEstimate);
    }
    return row_of_[op] = row;
  }
  if (!info().estimates_alike) return row_of_[op] = ask();
  if (!shared_rows_) shared_rows_.emplace(graph().alike);
  return row_of_[op] = shared_rows_->Get(op, ask);
}

}  // namespace seamline
