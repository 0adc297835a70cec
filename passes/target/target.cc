#include "passes/target/target.h"

#include <llvm/ADT/Hashing.h>

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "ir/ops/work.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

constexpr double kGigaPerSecondToPerMs = 1e6;

}  // namespace

Status ChooseUnits(std::string_view name, TargetInfo& info) {
  std::vector<std::string> names;
  for (const ComputeUnits& units : info.unit_choices) {
    if (name.empty() || Lowercase(name) == Lowercase(units.name)) {
      info.units = units.name;
      return {};
    }
    names.push_back(units.name);
  }
  if (names.empty()) return {};
  std::string list = Join(names, ", ");
  if (names.size() > 1) list.replace(list.rfind(", "), 2, " and ");
  return Fail("unknown compute units '{}'; there are {}", name, list);
}

Target::Estimates Target::Estimate(const OpView& op) const {
  Estimates estimates;
  for (BackendId backend = 0; backend < info_.backends.size(); ++backend) {
    estimates.push_back(Latency(op, backend));
  }
  return estimates;
}

void SupportTable::SetRules(OpId op, const Deciders& deciders) {
  const auto [entry, added] = numbers_.try_emplace(deciders, deciders_.size());
  if (added) deciders_.push_back(deciders);
  (*this)[op].deciders = entry->second;
}

void SupportTable::ForgetRule(OpId op, BackendId backend) {
  Deciders deciders = deciders_[(*this)[op].deciders];
  if (std::exchange(deciders[backend], nullptr) != nullptr) SetRules(op, deciders);
}

void SupportTable::Refuse(OpId op, BackendId backend, Refusal refusal) {
  (*this)[op].Refuse(backend, std::move(refusal));
  ShareRejections(op);
}

void SupportTable::ShareRejections(OpId op) {
  SharedList<OpSupport::Rejection>& own = (*this)[op].rejections;
  if (own.empty()) return;
  llvm::hash_code hash = 0;
  for (const auto& [backend, refusal] : own) {
    hash = llvm::hash_combine(hash, backend, refusal.message, refusal.found);
  }
  const auto& first = rejections_.try_emplace(hash, own).first->second;
  if (std::ranges::equal(first, own)) own = first;
}

std::vector<Doubt> Target::Doubts(const Graph& graph, const SupportTable& support) const {
  // By Evidence. Nothing calibrates these: they say that what is inferred is no more than likely,
  // and that what is unknown is a toss-up.
  constexpr std::array kChances = {0.0, 0.0, 0.15, 0.5};
  std::vector<Doubt> doubts;
  std::map<std::tuple<BackendId, const RuleInfo*, uint32_t>, size_t> positions;
  for (const OpId op : graph.ops) {
    for (BackendId backend = 1; backend < info_.backends.size(); ++backend) {
      const RuleInfo* rule = support.RuleOf(op, backend);
      // A description states what its target does, unless a rule says that it is unsure.
      const bool is_stated = rule == nullptr || !rule->states_evidence;
      const Evidence evidence = support[op].unknown ? Evidence::kUnknown
                                : is_stated         ? Evidence::kDocumented
                                                    : rule->evidence;
      const double chance = kChances[static_cast<size_t>(evidence)];
      if (chance == 0) continue;
      const Symbol type = rule != nullptr ? Symbol() : graph.module[op].type;
      const auto [entry, added] = positions.try_emplace({backend, rule, type.id()}, doubts.size());
      if (added) {
        doubts.push_back({.kind = Doubt::Kind::kVerdict,
                          .backend = backend,
                          .size = chance,
                          .about = rule != nullptr ? fmt::format("the rule {} is {}", rule->name,
                                                                 EvidenceName(evidence))
                                                   : fmt::format("no rule knows {}", type.base())});
      }
      doubts[entry->second].ops.push_back(op);
    }
  }
  return doubts;
}

std::optional<double> Target::Latency(const OpView& op, BackendId backend) const {
  const Work work = CountWork(op);
  if (!work.flops || !work.input_bytes || !work.weight_bytes || !work.output_bytes) {
    return std::nullopt;
  }
  const Roofline& roofline = info_.backends[backend].roofline;
  const double bytes = static_cast<double>(*work.input_bytes) +
                       static_cast<double>(*work.weight_bytes) +
                       static_cast<double>(*work.output_bytes);
  return std::max(*work.flops / roofline.gflops, bytes / roofline.gigabytes_per_second) /
         kGigaPerSecondToPerMs;
}

double Target::TransferLatency(int64_t bytes) const {
  return info_.transfer_ms +
         static_cast<double>(bytes) / info_.transfer_gigabytes_per_second / kGigaPerSecondToPerMs;
}

void Target::Init(TargetInfo info) {
  std::vector<std::string> places;
  for (const Backend& backend : info.backends) {
    info.all_devices.insert(backend.device);
    for (const std::string_view name :
         {std::string_view(backend.name), DeviceName(backend.device)}) {
      if (!llvm::is_contained(places, name)) places.emplace_back(name);
    }
  }
  rules_.SetPlaces(std::move(places));
  info.main_accelerator = info.accelerator;
  const auto units = std::ranges::find(info.unit_choices, info.units, &ComputeUnits::name);
  if (units != info.unit_choices.end()) {
    std::erase_if(info.backends, [&](const Backend& backend) {
      return !llvm::is_contained(units->devices, backend.device);
    });
    info.accelerator = units->accelerator;
  }
  info_ = std::move(info);
}

}  // namespace seamline
