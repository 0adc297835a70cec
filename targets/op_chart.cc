#include "targets/op_chart.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "ir/ops/op_info.h"

namespace seamline {
namespace {

// A limit on more op types than this is a general one.
constexpr size_t kMostTypesOfOwnLimit = 20;

bool Names(const RuleInfo& rule, Symbol type) {
  return rule.op_types.empty() || llvm::is_contained(rule.op_types, type);
}

bool IsOn(const RuleInfo& rule, const Backend& backend) {
  return rule.places.empty() || llvm::is_contained(rule.places, backend.name) ||
         llvm::is_contained(rule.places, DeviceName(backend.device));
}

bool IsGeneral(const RuleInfo& rule) {
  return rule.kind != RuleKind::kSupport && rule.conditional &&
         (rule.op_types.empty() || rule.op_types.size() > kMostTypesOfOwnLimit);
}

// A rule's message, with a word in place of each part that depends on the op.
OpChart::Limit LimitOf(const RuleInfo& rule, std::string_view op, Device device) {
  std::string text = rule.say.empty() ? rule.name : rule.say;
  for (size_t open = text.find('{'); open != std::string::npos; open = text.find('{', open + 1)) {
    const size_t length = std::min(text.find('}', open), text.size()) - open + 1;
    const std::string part = text.substr(open, length);
    text.replace(open, length, part == "{op.type}" ? op : part == "{limit}" ? "the limit" : "N");
  }
  return {std::move(text), rule.evidence, rule.source, device};
}

OpChart::Cell CellOn(const Backend& backend, Symbol type, const std::vector<RuleInfo>& rules) {
  OpChart::Cell cell;
  bool conditional = false;
  for (const RuleInfo& rule : rules) {
    if (!IsOn(rule, backend) || !Names(rule, type) || IsGeneral(rule)) continue;
    if (rule.kind == RuleKind::kSupport) {
      if (cell.support == OpChart::Support::kYes && !conditional) continue;
      cell = {OpChart::Support::kYes, rule.evidence, rule.source, std::move(cell.limits)};
      conditional = rule.conditional;
    } else if (rule.conditional) {
      cell.limits.push_back(LimitOf(rule, type.base(), backend.device));
    } else {
      return {OpChart::Support::kNo, rule.evidence, rule.source};
    }
  }
  if (cell.support == OpChart::Support::kUnknown) return {};
  if (conditional || !cell.limits.empty()) cell.support = OpChart::Support::kLimited;
  return cell;
}

// The best that any of the device's backends does.
OpChart::Cell CellOf(const TargetInfo& info, Device device, Symbol type,
                     const std::vector<RuleInfo>& rules) {
  if (info.host_runs_everything && device == info.backends.front().device) {
    return {OpChart::Support::kYes, Evidence::kDocumented};
  }
  OpChart::Cell best;
  for (const Backend& backend : info.backends) {
    if (backend.device != device) continue;
    OpChart::Cell cell = CellOn(backend, type, rules);
    if (cell.support > best.support) best = std::move(cell);
  }
  if (best.support == OpChart::Support::kUnknown && info.unlisted) {
    return {OpChart::Support::kNo, info.unlisted->evidence, info.unlisted->source};
  }
  return best;
}

std::vector<Symbol> OpTypes(const TargetInfo& info) {
  std::vector<Symbol> types;
  for (const std::string& dialect : info.dialects) {
    const auto first = static_cast<std::ptrdiff_t>(types.size());
    for (const OpInfo& op : DialectOps(dialect)) {
      if (op.kind != OpKind::kWeight) types.push_back(op.type);
    }
    std::ranges::sort(types.begin() + first, types.end(), {}, &Symbol::str);
  }
  return types;
}

}  // namespace

OpChart MakeOpChart(const Target& target, std::string_view ignored_prefix) {
  OpChart chart{.info = target.info()};
  std::vector<RuleInfo> rules = target.rules().List();
  std::erase_if(rules, [&](const RuleInfo& rule) {
    const bool ignored = !ignored_prefix.empty() && rule.name.starts_with(ignored_prefix);
    return ignored || rule.inactive || rule.kind > RuleKind::kRefuse;
  });
  for (const Backend& backend : chart.info.backends) {
    if (llvm::is_contained(chart.devices, backend.device)) continue;
    chart.devices.push_back(backend.device);
    for (const RuleInfo& rule : rules) {
      if (!IsOn(rule, backend) || !IsGeneral(rule)) continue;
      chart.general.push_back(LimitOf(rule, "the op", backend.device));
    }
  }
  for (const Symbol type : OpTypes(chart.info)) {
    OpChart::Row& row = chart.rows.emplace_back(OpChart::Row{type, {}});
    for (Device device : chart.devices)
      row.cells.push_back(CellOf(chart.info, device, type, rules));
  }
  return chart;
}

}  // namespace seamline
