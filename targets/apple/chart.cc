#include "targets/apple/chart.h"

#include <algorithm>

#include "ir/support/embedded.h"
#include "targets/apple/chips.h"
#include "targets/apple/profile_rules.h"

namespace seamline::apple {
namespace {

using Support = OpChart::Support;

OpChart::Limit DescribeLimit(const Limit& limit, Device device, const std::string& source) {
  std::string trait(TraitName(limit.trait));
  std::ranges::replace(trait, '_', ' ');
  return {fmt::format("{} is {} or more ({} passed)", trait, limit.refused, limit.accepted),
          Evidence::kMeasured, source, device};
}

// The planner's message gives the width that it counted in one op. The chart must say how it
// counts.
void ExplainKernelLimits(OpChart& chart) {
  for (OpChart::Row& row : chart.rows) {
    for (OpChart::Cell& cell : row.cells) {
      for (OpChart::Limit& limit : cell.limits) {
        if (!limit.rule.starts_with("conv_kernel_")) continue;
        limit.text += ", after dividing it by the stride if that is a product of 2s and 3s";
      }
    }
  }
}

// The built-in records only confirm rules that were written from them; a user's profile overrules.
void AddFacts(const OpFacts& facts, const Profile& profile, bool overrules, OpChart::Cell& cell) {
  cell.accepted_samples += facts.accepted_samples;
  cell.refused_samples += facts.refused_samples;
  const bool passed = !facts.accepted.empty();
  const bool never = !passed && !facts.refused.empty();
  const bool agrees = passed ? cell.support >= Support::kLimited : cell.support == Support::kNo;
  if (agrees) cell.evidence = Evidence::kMeasured;
  if (!overrules || !(passed || never)) return;
  if (!agrees) cell.support = passed ? Support::kYes : Support::kNo;
  if (never) cell.limits.clear();
  cell.evidence = Evidence::kMeasured;
  cell.source = profile.Citation();
}

void AddProfile(const Profile& profile, bool overrules, OpChart& chart) {
  for (size_t column = 0; column < chart.devices.size(); ++column) {
    const Device device = chart.devices[column];
    const auto support = profile.support.find(device);
    if (support == profile.support.end()) continue;
    const DeviceFacts& facts = support->second;
    for (OpChart::Row& row : chart.rows) {
      OpChart::Cell& cell = row.cells[column];
      const auto op = facts.ops.find(row.type.str());
      if (op != facts.ops.end()) AddFacts(op->second, profile, overrules, cell);
      for (const Limit& limit : facts.limits) {
        if (!overrules || row.type != limit.op) continue;
        cell.limits.push_back(DescribeLimit(limit, device, profile.Citation()));
        cell.support = std::min(cell.support, Support::kLimited);
      }
    }
    if (!overrules) continue;
    for (const Limit& limit : facts.limits) {
      if (limit.op.empty())
        chart.general.push_back(DescribeLimit(limit, device, profile.Citation()));
    }
    for (DType dtype : facts.refused_dtypes) {
      chart.general.push_back({fmt::format("an operand or result is {}", DTypeName(dtype)),
                               Evidence::kMeasured, profile.Citation(), device});
    }
  }
}

}  // namespace

Result<OpChart> MakeAppleChart(const Target& target, const std::vector<std::string>& profiles) {
  OpChart chart = MakeOpChart(target, kProfileRulePrefix);
  ExplainKernelLimits(chart);
  SL_ASSIGN(const Chip chip, FindChip(target.info().name));
  if (const auto text = FindEmbeddedFile(FittedProfilePath(chip.name))) {
    SL_ASSIGN(const Profile built_in, Profile::Parse(*text));
    AddProfile(built_in, /*overrules=*/false, chart);
  }
  for (const std::string& path : profiles) {
    SL_ASSIGN(const Profile profile, Profile::Load(path));
    AddProfile(profile, /*overrules=*/true, chart);
  }
  return chart;
}

}  // namespace seamline::apple
