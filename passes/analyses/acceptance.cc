#include "passes/analyses/acceptance.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <tuple>

#include "passes/analyses/compare.h"
#include "passes/analyses/record_join.h"

namespace seamline {
namespace {

// Whether `module` is, or lies inside, one that `pattern` names. A guess cannot tell a dot from an
// underscore, so they count as the same.
bool ModuleMatches(std::string pattern, std::string module) {
  std::ranges::replace(pattern, '_', '.');
  std::ranges::replace(module, '_', '.');
  pattern += '.';
  module += '.';
  auto [piece, rest] = llvm::StringRef(pattern).split('*');
  llvm::StringRef text = module;
  if (!text.consume_front(piece)) return false;
  while (!rest.empty()) {
    std::tie(piece, rest) = rest.split('*');
    const size_t at = text.find(piece);
    if (at == llvm::StringRef::npos) return false;
    text = text.substr(at + piece.size());
  }
  return true;
}

bool AcceptanceFitsOp(const Acceptance& entry, const PlanOp& op) {
  return (entry.op.empty() || PlainOpType(entry.op) == PlainOpType(op.layer.type.str())) &&
         (entry.module.empty() || ModuleMatches(entry.module, std::string(op.source.str())));
}

int32_t FirstAcceptance(const std::vector<Acceptance>& entries, const Plan& plan, auto fits) {
  const auto found = llvm::find_if(entries, [&](const Acceptance& entry) {
    return (entry.target.empty() || entry.target == plan.target) && fits(entry);
  });
  return found == entries.end() ? kNoIndex : static_cast<int32_t>(found - entries.begin());
}

int32_t AcceptanceOf(const std::vector<Acceptance>& entries, const Plan& plan, const PlanOp& op) {
  if (!FallsBack(plan, op)) return kNoIndex;
  return FirstAcceptance(entries, plan, [&](const Acceptance& entry) {
    return AcceptanceFitsOp(entry, op) &&
           (entry.rule.empty() ||
            (op.cause != kNoIndex && plan.causes[op.cause].refusal.rule == entry.rule));
  });
}

}  // namespace

std::vector<int32_t> AcceptedFallbacks(const std::vector<Acceptance>& entries, const Plan& plan) {
  std::vector<int32_t> accepted;
  accepted.reserve(plan.ops.size());
  for (const PlanOp& op : plan.ops) {
    accepted.push_back(AcceptanceOf(entries, plan, op));
    if (accepted.back() == kNoIndex && op.blame != kNoIndex) {
      accepted.back() = AcceptanceOf(entries, plan, plan.ops[op.blame]);
    }
  }
  return accepted;
}

int32_t AcceptedHazard(const std::vector<Acceptance>& entries, const Plan& plan,
                       const PlanFinding& hazard) {
  return FirstAcceptance(entries, plan, [&](const Acceptance& entry) {
    return entry.rule == hazard.about.rule && llvm::all_of(hazard.ops, [&](int32_t op) {
             return AcceptanceFitsOp(entry, plan.ops[op]);
           });
  });
}

}  // namespace seamline
