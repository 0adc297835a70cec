#include "tools/report/text/wording.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/plan/unknown_sizes.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/style.h"

namespace seamline {
namespace {

constexpr int kNameWidth = 40;

std::string ThreeDigits(double value) {
  return std::abs(value) >= 999.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string AndMore(const std::vector<std::string>& shown, size_t more) {
  std::string text = Join(shown, ", ");
  if (more > 0) text += fmt::format(" and {} more", FormatCount(static_cast<int64_t>(more)));
  return text;
}

// The whole parts of a dotted name that `a` and `b` start with.
std::string_view CommonScope(std::string_view a, std::string_view b) {
  const size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto ends = [&](std::string_view name) { return same == name.size() || name[same] == '.'; };
  if (ends(a) && ends(b)) return a.substr(0, same);
  const size_t dot = a.substr(0, same).rfind('.');
  return a.substr(0, dot == std::string_view::npos ? 0 : dot);
}

// Of "[int8, int16]", the two types. Empty for any other value, such as a shape.
std::vector<std::string> ListedWords(llvm::StringRef value) {
  std::vector<std::string> words;
  if (!value.consume_front("[") || !value.consume_back("]")) return words;
  for (const llvm::StringRef word : llvm::split(value, ", ")) {
    if (word.empty() || !llvm::isAlpha(word.front())) return {};
    words.push_back(word.str());
  }
  return words;
}

std::optional<std::string> CompareEstimates(const Plan& plan, llvm::ArrayRef<const PlanOp*> ops) {
  double here = 0;
  double there = 0;
  for (const PlanOp* op : ops) {
    const float own = op->EstimateOn(op->device.value_or(Device::kCpu));
    const float other = op->EstimateOn(plan.accelerator);
    if (own < 0 || other < 0) return std::nullopt;
    here += own;
    there += other;
  }
  // A record says where the runtime put an op, not why.
  const char* dearer =
      plan.recorded ? "the runtime's choice, though estimated no cheaper" : "not worth a switch";
  return fmt::format("{}: {} here, {} on the {}", here < there ? "estimated cheaper" : dearer,
                     FormatMs(here), FormatMs(there), DeviceLabel(plan.accelerator));
}

std::string OffAcceleratorText(const Plan& plan, const PlanOp& op) {
  if (IsExcluded(plan)) return std::string(kExcludedText);
  if (op.why == Why::kStranded && op.blame != kNoIndex) {
    const PlanOp& blamed = plan.ops[op.blame];
    return fmt::format("stranded by {} ({})", DisplayName(blamed), blamed.layer.type.base());
  }
  if (op.why == Why::kStranded) return "stranded by an unsupported neighbour";
  if (op.why == Why::kUnsupported || op.why == Why::kBoundary) {
    for (const Reason& reason : op.reasons) {
      if (reason.device == plan.accelerator) return RefusalText(reason.refusal);
    }
    return op.cause != kNoIndex ? RefusalText(plan.causes[op.cause].refusal) : "unsupported";
  }
  return CompareEstimates(plan, {&op})
      .value_or(op.cause != kNoIndex ? RefusalText(plan.causes[op.cause].refusal)
                                     : "cheaper elsewhere");
}

}  // namespace

std::string FormatShare(std::optional<double> share) {
  constexpr double kRoundingError = 1e-9;
  if (!share) return "?";
  if (*share <= 0) return "0%";
  if (std::abs(*share - 1) < kRoundingError) return "100%";
  if (*share < 0.0005) return "<0.1%";
  if (*share >= 0.9995 && *share < 1) return ">99.9%";
  return fmt::format("{:.1f}%", *share * 100);
}

std::string FormatMs(std::optional<double> ms) {
  if (!ms) return "?";
  const double size = std::abs(*ms);
  if (size == 0) return "0 ms";
  if (size < 1e-5) return "<0.01 µs";
  if (size < 0.1) return ThreeDigits(*ms * 1000) + " µs";
  return size < 999.5 ? ThreeDigits(*ms) + " ms" : ThreeDigits(*ms / 1000) + " s";
}

std::string FormatLarge(double value) {
  std::string_view suffix;
  for (const std::string_view next : {" k", " M", " G", " T"}) {
    if (std::abs(value) < 999.5) break;
    value /= 1000;
    suffix = next;
  }
  return ThreeDigits(value) + std::string(suffix);
}

std::string FormatFigure(const Figure& figure) {
  if (figure.unit == Figure::Unit::kMilliseconds) return FormatMs(figure.value);
  if (figure.unit == Figure::Unit::kShare) return FormatShare(figure.value);
  if (!(std::abs(figure.value) < 1e18)) return FormatLarge(figure.value);
  const int64_t whole = std::llround(figure.value);
  return figure.unit == Figure::Unit::kBytes ? FormatBytes(whole) : FormatCount(whole);
}

std::string FormatType(const Type& type) {
  if (type.kind != TypeKind::kTensor || !type.ranked) return type.ToString();
  std::string text(DTypeName(type.dtype));
  for (size_t i = 0; i < type.dims.size(); ++i) {
    text += i == 0 ? " " : "×";
    text += type.dims[i] < 0 ? "?" : std::to_string(type.dims[i]);
  }
  return text;
}

std::string TargetText(const Plan& plan) {
  std::vector<std::string> parts = {plan.target_title.empty() ? plan.target : plan.target_title};
  if (!plan.os.empty()) parts.push_back(plan.os);
  if (!plan.units.empty()) parts.push_back(fmt::format("compute units {}", plan.units_name()));
  if (plan.strategy != Strategy::kRuntime) {
    parts.push_back(fmt::format("{} strategy", StrategyName(plan.strategy)));
  }
  if (plan.merged) parts.emplace_back("regions merged");
  if (plan.recorded) parts.emplace_back("as recorded");
  return Join(parts, ", ");
}

std::optional<double> DeviceCost(const Plan& plan, const DeviceTotal& total) {
  const bool costed = llvm::any_of(plan.ops, [&](const PlanOp& op) {
    return op.cost && (total.ops == 0 || op.device == total.device);
  });
  return costed ? std::optional(total.cost) : std::nullopt;
}

bool CostsCompare(const Plan& plan) {
  return !MostSizesAreUnknown(plan) &&
         llvm::all_of(plan.totals.devices, [&](const DeviceTotal& total) {
           return DeviceCost(plan, total).has_value();
         });
}

bool IsExcluded(const Plan& plan) {
  const std::vector<DeviceTotal>& devices = plan.totals.devices;
  return !plan.units.empty() &&
         std::ranges::find(devices, plan.accelerator, &DeviceTotal::device) == devices.end();
}

bool HasOpaqueDelegates(const Plan& plan) {
  return plan.delegates && !plan.delegates->empty() &&
         plan.totals.uncosted_ops == std::ssize(plan.ops);
}

std::string PlacementText(const Plan& plan) {
  int64_t all = 0;
  int64_t offloaded = 0;
  for (const DeviceTotal& total : plan.totals.devices) {
    all += total.ops;
    if (total.device == plan.accelerator) offloaded = total.ops;
  }
  if (all == 0) return "No op runs on a device";
  if (IsExcluded(plan)) {
    return fmt::format("{} on the {}, as the compute units exclude the {}", Plural(all, "op"),
                       DeviceLabel(plan.totals.devices[0].device), DeviceLabel(plan.accelerator));
  }
  const std::string switches =
      plan.switches.empty() ? "no device switch"
                            : Plural(std::ssize(plan.switches), "device switch", "device switches");
  std::string text = fmt::format("{} of {}", FormatCount(offloaded), Plural(all, "op"));
  if (HasOpaqueDelegates(plan)) {
    const auto refused = std::ranges::count(plan.ops, Why::kUnsupported, &PlanOp::why);
    return fmt::format("{} on the {} and {} outside, {}", Plural(offloaded, "delegate"),
                       DeviceLabel(plan.accelerator),
                       refused > 0 ? Plural(refused, "fallback") : "no fallback", switches);
  }
  if (CostsCompare(plan) && offloaded > 0 && offloaded < all) {
    text += fmt::format(" and {} of the {}cost", FormatShare(plan.OffloadedCost()),
                        plan.totals.uncosted_ops > 0 ? "known " : "");
  }
  return fmt::format("{} on the {}, {}", text, DeviceLabel(plan.accelerator), switches);
}

std::string Headline(const Plan& plan) {
  const std::string_view confidence = PlanConfidence(plan);
  const bool has_confidence = !confidence.empty() && !plan.segments.empty();
  return PlacementText(plan) + (has_confidence ? fmt::format(": {}", confidence) : "");
}

std::string GainText(const Cause& cause) {
  constexpr double kNothingMs = 1e-5;
  std::vector<std::string> gains;
  if (cause.gain_ms.value_or(0) >= kNothingMs) gains.push_back(FormatMs(cause.gain_ms));
  if (cause.joint_gain_ms) {
    const size_t others = cause.companions.size();
    gains.push_back(FormatMs(cause.joint_gain_ms) +
                    (others == 1 ? fmt::format(" with cause {}", cause.companions[0] + 1)
                                 : fmt::format(" with {} others", others)));
  }
  return gains.empty() ? "" : "a fix wins " + Join(gains, ", or ");
}

std::string OpTypesText(const Plan& plan, llvm::ArrayRef<int32_t> ops, size_t limit) {
  llvm::MapVector<uint32_t, std::pair<Symbol, size_t>> counts;
  for (const int32_t op : ops) {
    auto& [type, count] = counts[plan.ops[op].layer.type.id()];
    type = plan.ops[op].layer.type;
    ++count;
  }
  auto ranked = counts.takeVector();
  llvm::stable_sort(ranked, [](auto& a, auto& b) { return a.second.second > b.second.second; });
  std::vector<std::string> shown;
  size_t rest = ops.size();
  if (limit > 1 && ranked.size() == limit + 1) ++limit;  // its name is no longer than "and 1 more"
  for (size_t i = 0; i < std::min(limit, ranked.size()); ++i) {
    const auto [type, count] = ranked[i].second;
    const std::string name = Shorten(type.base(), kNameWidth);
    shown.push_back(count == 1 ? name : FormatCount(static_cast<int64_t>(count)) + " " + name);
    rest -= count;
  }
  return AndMore(shown, rest);
}

std::string OpNamesText(const Plan& plan, llvm::ArrayRef<int32_t> ops, size_t limit) {
  std::vector<std::string> shown;
  for (const int32_t op : ops.take_front(limit)) {
    shown.push_back(Shorten(DisplayName(plan.ops[op]), kNameWidth));
  }
  return AndMore(shown, ops.size() - shown.size());
}

std::string WithoutPositions(std::string_view name) {
  std::string out;
  for (size_t at = 0; at < name.size();) {
    size_t end = at;
    while (end < name.size() && llvm::isAlnum(name[end])) ++end;
    const std::string_view word = name.substr(at, std::max<size_t>(end - at, 1));
    out += llvm::all_of(word, llvm::isDigit) ? "*" : word;
    at += word.size();
  }
  return out;
}

std::string SourceText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  std::set<std::string_view> modules;
  bool guess = false;
  for (const int32_t index : ops) {
    const PlanOp& op = plan.ops[index];
    if (op.source.empty()) continue;
    modules.insert(op.source.str());
    guess |= op.source_is_guess;
  }
  if (modules.empty()) return "";
  std::map<std::string, std::vector<std::string_view>> families;
  for (const std::string_view module : modules)
    families[WithoutPositions(module)].push_back(module);
  const std::string_view suffix = guess ? " (guess)" : "";
  std::string_view scope = families.begin()->first;
  for (const auto& family : families) scope = CommonScope(scope, family.first);
  if (families.size() > 1 && scope.find('*') != std::string_view::npos) {
    return Shorten(scope, 48).append(suffix);
  }
  const auto& [pattern, members] = *std::ranges::max_element(
      families, {}, [](const auto& family) { return family.second.size(); });
  const std::string name = Shorten(members.size() == 1 ? members[0] : pattern, 48);
  return AndMore({name}, modules.size() - members.size()).append(suffix);
}

std::string RefusalText(const Refusal& refusal) {
  const auto is_said = [&](const std::string& value) {
    return refusal.message.find(value) != std::string::npos;
  };
  std::vector<std::string> values;
  // A limit of 0 or 1 on a count is a yes or a no, which the message gives in words.
  if ((refusal.limit == "0" || refusal.limit == "1") && ParseInt(refusal.found)) {
    return refusal.message;
  }
  if (!is_said(refusal.found)) values.push_back("found " + refusal.found);
  if (const std::vector<std::string> words = ListedWords(refusal.limit); !words.empty()) {
    if (!llvm::all_of(words, is_said)) values.push_back("allowed: " + Join(words, ", "));
  } else if (!is_said(refusal.limit)) {
    values.push_back("limit " + refusal.limit);
  }
  if (values.empty()) return refusal.message;
  return fmt::format("{} ({})", refusal.message, Join(values, ", "));
}

std::string WithoutSubject(std::string text, const PlanOp& op) {
  const std::string type = fmt::format("{}: ", op.layer.type.base());
  if (text.starts_with(type)) text.erase(0, type.size());
  return text;
}

std::string HazardGrounds(const Refusal& hazard) {
  if (hazard.certainty == Certainty::kReportedOnce) return "reported once";
  if (hazard.certainty == Certainty::kUnstated) return std::string(EvidenceName(hazard.evidence));
  return fmt::format("{}; {}", CertaintyName(hazard.certainty), EvidenceName(hazard.evidence));
}

std::string CauseKind(const Plan& plan, const Cause& cause) {
  if (cause.why != Why::kUnsupported) return "cheaper elsewhere";
  if (IsExcluded(plan)) return "excluded";
  return !cause.ops.empty() && plan.ops[cause.ops[0]].unknown ? "unknown" : "unsupported";
}

std::vector<std::string> CauseFigures(const Cause& cause) {
  std::vector<std::string> figures;
  if (cause.cost > 0) figures.push_back(FormatShare(cause.cost) + " of cost");
  if (!cause.stranded.empty())
    figures.push_back("strands " + Plural(std::ssize(cause.stranded), "op"));
  if (std::string gain = GainText(cause); !gain.empty()) figures.push_back(std::move(gain));
  return figures;
}

std::optional<std::string> EstimatesText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  std::vector<const PlanOp*> chosen;
  for (const int32_t op : ops) chosen.push_back(&plan.ops[op]);
  return CompareEstimates(plan, chosen);
}

std::string WhyText(const Plan& plan, const PlanOp& op) {
  if (!op.device) return "folded away";
  std::vector<std::string> parts;
  if (op.why != Why::kOffloaded) parts.push_back(OffAcceleratorText(plan, op));
  if (op.margin != Margin::kClear) {
    parts.emplace_back(op.margin == Margin::kTie ? "a tie" : "a close call");
    if (op.runner_up) parts.back() += fmt::format(" with the {}", DeviceLabel(*op.runner_up));
  }
  if (op.undecided) parts.emplace_back("a limit is unchecked, as a size is unknown");
  if (op.fused_into != kNoIndex) {
    parts.push_back("fused into " + DisplayName(plan.ops[op.fused_into]));
  }
  return Join(parts, "; ");
}

std::string SupportedText(const Plan& plan, const PlanOp& op, std::string_view (*name)(Device)) {
  std::string text;
  for (const DeviceTotal& total : plan.totals.devices) {
    if (!op.supported.contains(total.device)) continue;
    if (!text.empty()) text += ' ';
    text += name(total.device);
  }
  return text;
}

}  // namespace seamline
