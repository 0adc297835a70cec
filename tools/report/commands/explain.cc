#include "tools/report/commands/explain.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/delegates.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/plan/delegation.h"
#include "passes/plan/plan_json.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kMaxReadersShown = 6;

std::vector<int32_t> ReadersOf(const Plan& plan, int32_t tensor) {
  std::vector<int32_t> readers;
  for (size_t i = 0; i < plan.ops.size(); ++i) {
    if (llvm::is_contained(plan.ops[i].inputs, tensor)) readers.push_back(static_cast<int32_t>(i));
  }
  return readers;
}

const Refusal* FindFor(llvm::ArrayRef<Reason> reasons, Device device) {
  const auto* found = std::ranges::find(reasons, device, &Reason::device);
  return found != reasons.end() ? &found->refusal : nullptr;
}

class Writer {
 public:
  Writer(const Explanation& explanation, const Style& style)
      : about_(explanation),
        plan_(explanation.plan),
        op_(plan_.ops[explanation.op]),
        style_(style) {}

  std::string Write() {
    Heading();
    for (const DeviceTotal& total : plan_.totals.devices) DeviceVerdict(total.device);
    Section("Cost");
    Cost();
    Section("Neighbours");
    Neighbours();
    for (const PlanFinding& finding : plan_.findings) {
      if (!llvm::is_contained(finding.ops, about_.op)) continue;
      constexpr std::array kKinds = {"Blocker", "Hazard", "Advice"};
      Section(kKinds[static_cast<size_t>(finding.kind)]);
      Line("", RefusalText(finding.about));
      Citation(finding.about);
    }
    for (const auto& [name, match] : about_.patterns) {
      Section(fmt::format("Pattern {} {}", Printable(name),
                          match.matched ? "matches" : "does not match"));
      for (const std::string& line : Split(match.text, '\n')) Line("", line);
    }
    return std::move(text_);
  }

 private:
  void Section(const std::string& title) {
    text_ += "\n" + style_.Paint(Tone::kBold, title) + "\n";
  }

  void Line(std::string_view label, const std::string& body) {
    if (body.empty()) return;
    text_ +=
        Wrap(Printable(body), style_.width, label.empty() ? "  " : fmt::format("  {:<12}", label));
  }

  static std::string Mention(const PlanOp& op) {
    return fmt::format("{} {} on the {}", op.layer.type.base(), DisplayName(op),
                       op.device ? DeviceLabel(*op.device) : "(folded)");
  }

  void Heading() {
    text_ = style_.Paint(Tone::kBold,
                         Printable(fmt::format("{} {}", op_.layer.type.base(), DisplayName(op_))));
    if (op_.device) {
      text_ += " runs on the " + style_.Paint(*op_.device, DeviceLabel(*op_.device)) + "\n";
    } else {
      text_ += " is folded away, and runs nowhere\n";
    }
    Line("why", WhyText(plan_, op_));
    Line("confidence", OpConfidenceText(plan_, op_));
    if (op_.rival != kNoIndex) Line("to settle", plan_.rivals[op_.rival].settle);
    Line("target", TargetText(plan_) + (plan_.caveat.empty() ? "" : "; " + plan_.caveat));
    const std::string_view path = op_.layer.path.str();
    Line("position", fmt::format("index {} in {}{}{}", op_.layer.index, op_.layer.function.str(),
                                 path.empty()      ? ""
                                 : plan_.delegates ? ", instruction "
                                                   : ", block ",
                                 path));
    if (const Delegate* delegate = DelegateOf(plan_, op_)) {
      Line("delegate", fmt::format("{}, {}, as the file says",
                                   plan_.segments[op_.segment].partition, delegate->backend));
    }
    Line("module", SourceText(plan_, about_.op));
    Line("line", std::string(op_.source_location.str()));
    std::vector<std::string> parts;
    parts.reserve(about_.parameters.size());
    for (const auto& [name, value] : about_.parameters) {
      parts.push_back(fmt::format("{}={}", name, value));
    }
    Line("parameters", Join(parts, "  "));
    if (op_.composite != kNoIndex) {
      const Composite& composite = plan_.composites[op_.composite];
      Line("composite",
           composite.name + ": " + OpNamesText(plan_, composite.ops, kMaxReadersShown));
    }
    if (op_.fused_into != kNoIndex) Line("fused into", Mention(plan_.ops[op_.fused_into]));
    parts.clear();
    for (const Part& part : op_.parts)
      parts.push_back(fmt::format("{} ({})", part.type.base(), DeviceLabel(part.device)));
    Line("lowered to", Join(parts, ", "));
  }

  void Citation(const Refusal& refusal) {
    if (refusal.rule.empty()) return;
    Line("rule",
         fmt::format("{} ({})", refusal.rule,
                     refusal.evidence == Evidence::kUnknown ? "no evidence"
                                                            : EvidenceName(refusal.evidence)));
    Line("source", refusal.source);
    Line("fix", refusal.fix);
    Line("recipe", refusal.recipe);
  }

  void DeviceVerdict(Device device) {
    if (!op_.device) return;
    const Refusal* refusal = FindFor(op_.reasons, device);
    if (refusal == nullptr && plan_.delegates && !op_.supported.contains(device)) return;
    const bool unknown = refusal != nullptr && refusal->evidence == Evidence::kUnknown;
    const float ms = op_.EstimateOn(device);
    text_ += "\n" + style_.Paint(device, DeviceLabel(device)) + ": ";
    if (refusal != nullptr) {
      text_ +=
          style_.Paint(unknown ? Tone::kWarning : Tone::kBad, unknown ? "unknown" : "refused") +
          "\n";
      Line("reason", RefusalText(*refusal));
      Citation(*refusal);
      return;
    }
    text_ += style_.Paint(Tone::kGood, "supported");
    if (ms >= 0) text_ += ", estimate " + FormatMs(ms);
    text_ += device == op_.device ? ", chosen\n" : "\n";
    if (op_.undecided && device == plan_.accelerator)
      Line("caution", "a size is unknown, so a limit could not be checked");
    if (const Refusal* acceptance = FindFor(about_.acceptances, device)) Citation(*acceptance);
  }

  void Cost() {
    const auto bytes = [](std::optional<int64_t> size) { return size ? FormatBytes(*size) : "?"; };
    Line("time", op_.latency_ms ? fmt::format("{}, in a call of {}", FormatMs(*op_.latency_ms),
                                              LatencyText(plan_))
                                : "unknown");
    if (op_.ms)
      Line("cost", fmt::format("{} of all ops' estimates ({})", FormatShare(op_.cost),
                               plan_.estimate_label));
    Line("work", fmt::format("{} FLOPs; reads {} and {} of weights, writes {}",
                             op_.work->flops ? FormatLarge(*op_.work->flops) : "?",
                             bytes(op_.work->input_bytes.optional()),
                             bytes(op_.work->weight_bytes.optional()),
                             bytes(op_.work->output_bytes.optional())));
    std::vector<std::string> figures;
    for (const Figure& figure : op_.figures)
      figures.push_back(fmt::format("{} {}", figure.label.str(), FormatFigure(figure)));
    Line("figures", Join(figures, ", "));
    if (op_.cause == kNoIndex) return;
    const Cause& cause = plan_.causes[op_.cause];
    if (!cause.gain_ms) return;
    Line("if fixed",
         fmt::format("{} refused and {} stranded by this cause; supporting them would save {}",
                     Plural(static_cast<int64_t>(cause.ops.size()), "op"), cause.stranded.size(),
                     FormatMs(cause.gain_ms)));
  }

  std::string Origin(const PlanTensor& tensor) const {
    if (tensor.producer != kNoIndex) return "from " + Mention(plan_.ops[tensor.producer]);
    if (tensor.is_weight) return "weight";
    return tensor.is_input ? "model input" : "block argument";
  }

  void Neighbours() {
    if (op_.inputs.empty() && op_.outputs.empty()) {
      Line("",
           op_.fused_into != kNoIndex ? "those of " + Mention(plan_.ops[op_.fused_into]) : "none");
    }
    Table table({{""}, {"", Align::kLeft, 36}, {""}, {""}});
    for (const int32_t input : op_.inputs) {
      const PlanTensor& tensor = plan_.tensors[input];
      table.Add({"reads", tensor.name.str(), FormatType(tensor.type), Origin(tensor)});
    }
    for (const int32_t output : op_.outputs) {
      const PlanTensor& tensor = plan_.tensors[output];
      std::vector<std::string> uses;
      if (tensor.is_output) uses.emplace_back("model output");
      const std::vector<int32_t> readers = ReadersOf(plan_, output);
      for (const int32_t reader : llvm::ArrayRef<int32_t>(readers).take_front(kMaxReadersShown)) {
        uses.push_back("to " + Mention(plan_.ops[reader]));
      }
      if (readers.size() > kMaxReadersShown)
        uses.push_back(fmt::format("and {} more", readers.size() - kMaxReadersShown));
      table.Add(
          {"writes", tensor.name.str(), FormatType(tensor.type), uses.empty() ? "" : uses.front()});
      for (size_t i = 1; i < uses.size(); ++i) table.Add({"", "", "", uses[i]});
    }
    text_ += table.Text(style_, 2);
  }

  const Explanation& about_;
  const Plan& plan_;
  const PlanOp& op_;
  const Style& style_;
  std::string text_;
};

Json MentionJson(const PlanOp& op) {
  return {{"op", op.layer.type.base()},
          {"output", DisplayName(op)},
          {"device", op.device ? Json(DeviceName(*op.device)) : Json()}};
}

}  // namespace

std::string ExplanationText(const Explanation& explanation, const Style& style) {
  return Writer(explanation, style).Write();
}

std::string ExplanationJson(const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const PlanOp& op = plan.ops[explanation.op];
  Json document = {{"model", plan.model},
                   {"target", plan.target},
                   {"compute_units", plan.units_name()},
                   {"op", PlanOpJson(plan, op)},
                   {"parameters", Json::object()},
                   {"blame", op.blame != kNoIndex ? MentionJson(plan.ops[op.blame]) : Json()}};
  for (const char* list : {"accepted_by", "inputs", "outputs", "patterns"})
    document[list] = Json::array();
  for (const auto& [name, value] : explanation.parameters) document["parameters"][name] = value;
  for (const Reason& acceptance : explanation.acceptances) {
    document["accepted_by"].push_back({{"device", DeviceName(acceptance.device)}});
    document["accepted_by"].back().update(RefusalJson(acceptance.refusal));
  }
  for (const int32_t input : op.inputs) {
    const PlanTensor& tensor = plan.tensors[input];
    document["inputs"].push_back(
        {{"name", tensor.name},
         {"type", tensor.type.ToString()},
         {"from", tensor.producer != kNoIndex ? MentionJson(plan.ops[tensor.producer]) : Json()}});
  }
  for (const int32_t output : op.outputs) {
    Json readers = Json::array();
    for (const int32_t reader : ReadersOf(plan, output))
      readers.push_back(MentionJson(plan.ops[reader]));
    document["outputs"].push_back({{"name", plan.tensors[output].name},
                                   {"type", plan.tensors[output].type.ToString()},
                                   {"to", std::move(readers)}});
  }
  for (const auto& [name, match] : explanation.patterns) {
    document["patterns"].push_back(
        {{"name", name}, {"matched", match.matched}, {"text", match.text}});
  }
  return DumpJson(document);
}

}  // namespace seamline
