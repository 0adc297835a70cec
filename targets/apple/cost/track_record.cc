#include "targets/apple/cost/track_record.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "ir/support/embedded.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::apple {

Result<TrackRecord> TrackRecord::Load(const std::string& fitted_folder) {
  const std::string path = fmt::format("{}/{}", fitted_folder, kFile);
  std::error_code ignored;
  nlohmann::json json;
  if (!fitted_folder.empty() && std::filesystem::exists(path, ignored)) {
    SL_ASSIGN(json, ReadJsonFile(path));
    if (const Status known = CheckSchema(json); !known.ok()) return known.error().In(path);
  } else {
    json = nlohmann::json::parse(
        FindEmbeddedFile(fmt::format("targets/apple/data/fitted/{}", kFile)).value_or("{}"));
  }
  TrackRecord record;
  for (const Device device : kAppleDevices) {
    const auto spread = [&](std::string_view origin) {
      const nlohmann::json& figure =
          Member(Member(Member(json, "spreads"), origin), DeviceName(device));
      return std::clamp(NumberOf(figure).value_or(1), 0.0, 10.0);
    };
    record.measured_[device.standard_position()] = spread("measured");
    record.inherited_[device.standard_position()] = spread("inherited");
    record.assumed_[device.standard_position()] = spread("assumed");
  }
  for (const auto& entry : Member(json, "verdicts").items()) {
    for (const nlohmann::json& row : entry.value()) {
      if (!row.is_array() || row.size() != 3) {
        return Fail("{}: a verdict's tally must be [generation, seen, wrong]", path);
      }
      const auto count = [&](size_t i) { return CountOf(row[i]).value_or(0); };
      record.tallies_[entry.key()].push_back({count(0), count(1), count(2)});
    }
  }
  return record;
}

double TrackRecord::SpreadOf(const Rate& rate, CostKind kind, Device device,
                             std::string_view chip) const {
  const size_t i = device.standard_position();
  const bool is_assumed = rate.basis == Rate::Basis::kAssumed;
  // These have been the same to five digits on every chip that shares a cost model.
  const bool is_constant = kind == CostKind::kBytes || kind == CostKind::kRelu;
  if (is_constant && rate.basis == Rate::Basis::kEstimates) return 0;
  if (is_assumed) return rate.spread.value_or(assumed_[i]);
  const double own = rate.spread.value_or(measured_[i]);
  return rate.chip == chip ? own : std::max(own, inherited_[i]);
}

double TrackRecord::ChanceWrong(Device device, std::string_view subject, Evidence evidence,
                                int64_t generation) const {
  // By Evidence, with the weight of one observation.
  constexpr std::array kPriors = {0.02, 0.05, 0.15, 0.5};
  constexpr double kOwnWeight = 6;
  constexpr double kOtherWeight = 2;
  double wrong = kPriors[static_cast<size_t>(evidence)];
  double seen = 1;
  const auto found = tallies_.find(fmt::format("{} {}", DeviceName(device), subject));
  if (found == tallies_.end()) return wrong;
  for (const Tally& tally : found->second) {
    const double weight = tally.generation == generation ? kOwnWeight : kOtherWeight;
    wrong += weight * static_cast<double>(tally.wrong);
    seen += weight * static_cast<double>(tally.seen);
  }
  return std::min(wrong / seen, 0.5);
}

}  // namespace seamline::apple
