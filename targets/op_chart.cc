#include "targets/op_chart.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "ir/ops/op_info.h"
#include "patterns/describe.h"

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

bool NamesMostOps(const RuleInfo& rule) {
  return rule.op_types.empty() || rule.op_types.size() > kMostTypesOfOwnLimit;
}

bool IsGeneral(const RuleInfo& rule) {
  return rule.kind != RuleKind::kSupport && rule.conditional && NamesMostOps(rule);
}

// A message is about one op, and gives the values found in it. This says it of any:
// "kernel width {} is above 15" becomes "kernel width is above 15".
std::string WithoutValues(std::string text) {
  static const std::vector<std::pair<std::regex, const char*>> kRewordings = {
      {std::regex(R"([,;] (and |not |this |the least )[^,;{]*\{\}[^,;{]*$)"), ""},
      {std::regex(R"( (has|reaches over) \{\} (\w+), above (\d+))"), " $1 more than $3 $2"},
      {std::regex(R"( has (an? )?([\w ]+?)( of)? \{\}, above )"), " has a $2 above "},
      {std::regex(R"( has rank \{\}, not )"), " has a rank other than "},
      {std::regex(R"( (is|are|sum) (to )?\{\}, (above|below|not) )"), " $1 $3 "},
      {std::regex(R"(^\{\} (\w+) are more than (\d+))"), "there are more than $2 $1"},
      {std::regex(R"(\b(?!and |to )(\w+)( of)? \{\} (is|are|differ|does|has|may) )"), "$1 $3 "},
      {std::regex(R"( no \{\} )"), " no such "},
      {std::regex(R"((above|below|more than) \{limit\})"), "$1 the limit"},
      {std::regex(R"(\{[^}]*\})"), "…"},
      {std::regex(R"(\[([a-z][\w, ]*)\])"), "$1"}};
  for (const auto& [pattern, words] : kRewordings) text = std::regex_replace(text, pattern, words);
  return text;
}

std::vector<OpChart::Limit> LimitsOf(const RuleDescription& rule) {
  const RuleInfo& info = *rule.info;
  std::vector<OpChart::Limit> limits;
  limits.reserve(rule.objections.size());
  for (const auto& [message, limit] : rule.objections) {
    std::string text = message;
    for (size_t at = 0; (at = text.find("{op.type}")) != std::string::npos;) {
      text.replace(at, 9, info.op_types.size() == 1 ? info.op_types[0].base() : "the op");
    }
    // The types that are allowed are the limit itself, which a message may leave out.
    const bool lists_types = limit.starts_with("[int") || limit.starts_with("[fp");
    if (lists_types && text.find(limit.substr(1, 4)) == std::string::npos)
      text += "; it takes " + limit;
    if (info.kind == RuleKind::kSupport)
      text = "it lacks the form that the rule " + info.name + " asks for";
    limits.push_back({WithoutValues(std::move(text)), info.evidence, info.source, Device::kCpu,
                      info.name, rule.source_text, WithoutValues(info.fix)});
  }
  return limits;
}

// A rule, and what it objects to on no device in particular.
struct ChartRule {
  void AddLimits(std::vector<OpChart::Limit>& to, Device device) const {
    for (const OpChart::Limit& limit : limits) to.emplace_back(limit).device = device;
  }

  const RuleInfo& info;
  std::vector<OpChart::Limit> limits;
};

OpChart::Cell CellOn(const Backend& backend, Symbol type, const std::vector<ChartRule>& rules) {
  OpChart::Cell cell;
  std::vector<OpChart::Limit> forms;  // none once a rule accepts every form
  for (const ChartRule& entry : rules) {
    const RuleInfo& rule = entry.info;
    if (!IsOn(rule, backend) || !Names(rule, type) || IsGeneral(rule)) continue;
    if (rule.kind == RuleKind::kSupport) {
      if (cell.support == OpChart::Support::kYes && forms.empty()) continue;
      cell = {OpChart::Support::kYes, rule.evidence, rule.source, std::move(cell.limits)};
      if (rule.conditional) {
        entry.AddLimits(forms, backend.device);
      } else {
        forms.clear();
      }
    } else if (rule.conditional) {
      entry.AddLimits(cell.limits, backend.device);
    } else {
      return {OpChart::Support::kNo, rule.evidence, rule.source};
    }
  }
  if (cell.support == OpChart::Support::kUnknown) return {};
  llvm::append_range(cell.limits, forms);
  if (!cell.limits.empty()) cell.support = OpChart::Support::kLimited;
  return cell;
}

void AddHazards(const ChartRule& rule, OpChart& chart) {
  const std::vector<Backend>& backends = chart.info.backends;
  const auto backend =
      llvm::find_if(backends, [&](const Backend& b) { return IsOn(rule.info, b); });
  if (backend == backends.end()) return;
  for (OpChart::Limit limit : rule.limits) {
    limit.device = rule.info.places.empty() ? chart.info.accelerator : backend->device;
    if (rule.info.certainty != Certainty::kUnstated)
      limit.gravity = CertaintyName(rule.info.certainty);
    std::ranges::replace(limit.gravity, '_', ' ');
    if (rule.info.kind == RuleKind::kBlocker) limit.gravity = "blocks the model";
    chart.hazards.push_back(
        {std::move(limit), NamesMostOps(rule.info) ? std::vector<Symbol>() : rule.info.op_types});
  }
}

// The best that any of the device's backends does.
OpChart::Cell CellOf(const TargetInfo& info, Device device, Symbol type,
                     const std::vector<ChartRule>& rules) {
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
    std::ranges::sort(types.begin() + first, types.end(), {},
                      [](Symbol type) { return type.str(); });
  }
  return types;
}

}  // namespace

OpChart MakeOpChart(const Target& target, std::string_view ignored_prefix) {
  OpChart chart{.info = target.info()};
  std::vector<ChartRule> rules;
  for (const RuleDescription& description : DescribeRules(target.rules())) {
    if (!ignored_prefix.empty() && description.info->name.starts_with(ignored_prefix)) continue;
    ChartRule rule = {*description.info, LimitsOf(description)};
    if (rule.info.kind > RuleKind::kRefuse) {
      AddHazards(rule, chart);
    } else {
      rules.push_back(std::move(rule));
    }
  }
  for (const Backend& backend : chart.info.backends) {
    if (llvm::is_contained(chart.devices, backend.device)) continue;
    chart.devices.push_back(backend.device);
    for (const ChartRule& rule : rules) {
      if (IsOn(rule.info, backend) && IsGeneral(rule.info))
        rule.AddLimits(chart.general, backend.device);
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
