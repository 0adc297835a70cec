#include "targets/ethos/what_if.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "targets/ethos/tensors.h"

namespace seamline::ethos {
namespace {

constexpr int kLargest = WeightProfile::kLargest;

int Magnitude(int16_t weight) { return std::min(std::abs(weight), kLargest); }

// Of the weights at the threshold, those that go are spread evenly.
void Prune(double sparsity, std::vector<int16_t>& weights) {
  std::array<int64_t, kLargest + 1> counts{};
  for (const int16_t weight : weights) ++counts[Magnitude(weight)];
  int64_t quota = std::llround(sparsity * static_cast<double>(weights.size()));
  int threshold = 0;
  for (; threshold < kLargest && quota >= counts[threshold]; ++threshold) {
    quota -= counts[threshold];
  }
  int64_t owed = 0;
  for (int16_t& weight : weights) {
    const bool on_the_edge = Magnitude(weight) == threshold;
    if (on_the_edge) owed += quota;
    if (on_the_edge && owed >= counts[threshold]) {
      owed -= counts[threshold];
      weight = 0;
    }
    if (Magnitude(weight) < threshold) weight = 0;
  }
}

void PruneTwoOfFour(int64_t depth, std::vector<int16_t>& weights) {
  for (int64_t row = 0; row + depth <= std::ssize(weights); row += depth) {
    for (int64_t start = 0; start < depth; start += 4) {
      const std::span group(&weights[row + start], std::min<int64_t>(4, depth - start));
      for (auto kept = std::ranges::count_if(group, Magnitude); kept > 2; --kept) {
        *std::ranges::min_element(
            group, {}, [](int16_t w) { return w == 0 ? kLargest + 1 : Magnitude(w); }) = 0;
      }
    }
  }
}

// k-means over the histogram, from evenly spaced centres.
void Cluster(int clusters, bool keep_zeros, std::vector<int16_t>& weights) {
  constexpr int kRounds = 30;
  WeightProfile profile = ProfileWeights(weights, 1);
  if (profile.distinct() <= clusters) return;
  if (keep_zeros) profile.count(0) = 0;
  const auto [least, most] = std::ranges::minmax(weights);
  std::vector<double> centres(clusters - keep_zeros);
  for (size_t i = 0; i < centres.size(); ++i) {
    centres[i] =
        least + (most - least) * static_cast<double>(i) / std::max(clusters - keep_zeros - 1, 1);
  }
  std::array<size_t, 2 * kLargest + 1> nearest{};
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> sums(centres.size());
    std::vector<double> members(centres.size());
    size_t centre = 0;
    for (int value = -kLargest; value <= kLargest; ++value) {
      while (centre + 1 < centres.size() && 2 * value > centres[centre] + centres[centre + 1]) {
        ++centre;
      }
      nearest[value + kLargest] = centre;
      sums[centre] += static_cast<double>(value) * profile.count(value);
      members[centre] += profile.count(value);
    }
    for (size_t i = 0; i < centres.size(); ++i) {
      if (members[i] > 0) centres[i] = sums[i] / members[i];
    }
  }
  for (int16_t& weight : weights) {
    if (keep_zeros && weight == 0) continue;
    weight = static_cast<int16_t>(
        std::lround(centres[nearest[std::clamp<int>(weight, -kLargest, kLargest) + kLargest]]));
  }
}

// The constant weight matrices and filters of an op.
std::vector<ValueId> WeightsOf(const Module& module, OpId op) {
  std::vector<ValueId> weights;
  for (const Operand& operand : module[op].operands) {
    const std::string_view name = operand.name.str();
    if ((name == "weight" || name.starts_with("w_") || name.starts_with("r_")) &&
        IsWeight(module, operand.value)) {
      weights.push_back(operand.value);
    }
  }
  return weights;
}

bool IsNamed(const Module& module, OpId op, const std::string& name) {
  if (module[op].origins.empty()) return false;
  const Layer& layer = module[module[op].origins[0]];
  if (const std::optional<int64_t> index = ParseInt(name)) return index == layer.index;
  return layer.type.base() == name || layer.output.str().find(name) != std::string::npos;
}

std::string WhyNoWeights(const Flow& flow) {
  const Module& module = flow.module();
  bool precompiled = false;
  for (size_t i = 0; i < module.num_ops(); ++i) {
    const OpView op(module, OpId(i));
    precompiled |= IsPrecompiled(op);
    if (flow.fate(op.id()) != Fate::kHost || !op.Has("weight")) continue;
    return IsFloat(op.InputType("x").dtype)
               ? "its layers with weights compute in floating point, and so run on the CPU; "
                 "quantise it to int8 first"
               : "its layers with weights all run on the CPU; `seamline plan` says why";
  }
  return precompiled ? "Vela has already compiled its weights; use the model from before that"
                     : "it has no layer with constant 8-bit weights";
}

}  // namespace

std::string WeightChange::Name() const {
  std::vector<std::string> parts;
  if (two_of_four) parts.emplace_back("prune 2:4");
  if (sparsity > 0) parts.push_back(fmt::format("prune {:.4g}%", 100 * sparsity));
  if (clusters > 0) parts.push_back(fmt::format("cluster {}", clusters));
  return parts.empty() ? "original" : Join(parts, " + ");
}

void ChangeWeights(const WeightChange& change, int64_t depth, std::vector<int16_t>& weights) {
  if (change.two_of_four) PruneTwoOfFour(depth, weights);
  if (change.sparsity > 0) Prune(change.sparsity, weights);
  if (change.clusters > 0) {
    Cluster(change.clusters, change.two_of_four || change.sparsity > 0, weights);
  }
}

Result<WhatIf> EstimateChanges(const Flow& flow, const Hardware& hardware,
                               const std::vector<WeightChange>& changes,
                               const std::vector<std::string>& layers) {
  const Module& module = flow.module();
  WhatIf what_if;
  for (size_t i = 0; i < module.num_ops(); ++i) {
    const auto is_readable = [&](ValueId value) {
      return CenteredWeights(module[value]).has_value();
    };
    if (flow.fate(OpId(i)) == Fate::kNpu && llvm::any_of(WeightsOf(module, OpId(i)), is_readable)) {
      what_if.layers.emplace_back(i);
    }
  }
  WeightProfiles original(module);
  what_if.outcomes.push_back({{}, EstimateModel(flow, hardware, original)});
  if (what_if.layers.empty()) {
    what_if.reason = WhyNoWeights(flow);
    return what_if;
  }
  for (const std::string& name : layers) {
    if (llvm::none_of(what_if.layers, [&](OpId op) { return IsNamed(module, op, name); })) {
      return Fail(
          "no layer with weights on the NPU is called {}; `seamline plan --ops` lists the layers",
          Quote(name));
    }
  }
  std::erase_if(what_if.layers, [&](OpId op) {
    return !layers.empty() && llvm::none_of(layers, [&](const std::string& name) {
      return IsNamed(module, op, name);
    });
  });
  for (const WeightChange& change : changes) {
    WeightProfiles profiles = original;
    IdMap<ValueId, bool> changed(module.num_values());
    for (const OpId op : what_if.layers) {
      for (const ValueId value : WeightsOf(module, op)) {
        std::optional<std::vector<int16_t>> weights =
            changed[value] ? std::nullopt : CenteredWeights(module[value]);
        if (!weights) continue;
        ChangeWeights(change, module[value].type.rank() > 0 ? module[value].type.dims.back() : 1,
                      *weights);
        profiles.Replace(value, *weights);
        changed[value] = true;
      }
    }
    what_if.outcomes.push_back({change, EstimateModel(flow, hardware, profiles)});
  }
  return what_if;
}

}  // namespace seamline::ethos
