#include "tools/report/page/op_columns.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <optional>
#include <vector>

#include "ir/support/fmt.h"
#include "passes/analyses/diff.h"
#include "passes/plan/plan_json.h"
#include "tools/report/plan/plan_tables.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// Makes columns of a value for each op, and returns their places in the pool.
class Columns {
 public:
  Columns(JsonPool& pool, const Plan& plan) : pool_(pool), plan_(plan) {}

  size_t Raw(llvm::function_ref<std::string(const PlanOp&)> json) {
    std::string column;
    for (const PlanOp& op : plan_.ops) column.append(column.empty() ? "" : ",").append(json(op));
    return pool_.Add('[' + column + ']');
  }
  template <typename Get>
  size_t Text(Get get) {
    return Raw([&](const PlanOp& op) { return std::to_string(pool_.AddText(get(op))); });
  }
  template <typename Get>
  size_t Number(Get get) {
    return Raw([&](const PlanOp& op) {
      const std::optional<double> value = get(op);
      if (!value || !std::isfinite(*value)) return std::string("null");
      return std::abs(*value) < 1e3 ? fmt::format("{:.6g}", *value)
                                    : fmt::format("{:.15g}", *value);
    });
  }

 private:
  JsonPool& pool_;
  const Plan& plan_;
};

std::string TypesText(const Plan& plan, llvm::ArrayRef<int32_t> tensors) {
  std::vector<std::string> types;
  for (const int32_t index : tensors.take_front(8)) {
    const PlanTensor& tensor = plan.tensors[index];
    types.push_back(FormatType(tensor.type) + (tensor.is_weight ? " (constant)" : ""));
  }
  if (tensors.size() > types.size()) types.emplace_back("…");
  return Join(types, ", ");
}

// What each device makes of the op, one after another: its estimate, or its refusal.
std::string VerdictsText(const Plan& plan, const PlanOp& op) {
  std::vector<std::string> verdicts;
  for (const DeviceTotal& total : plan.totals.devices) {
    const float ms = op.EstimateOn(total.device);
    if (ms >= 0)
      verdicts.push_back(fmt::format("{} estimate {}", DeviceLabel(total.device), FormatMs(ms)));
  }
  for (const Reason& reason : op.reasons) {
    verdicts.push_back(fmt::format("{} refuses it: {} [rule {}, {}]", DeviceLabel(reason.device),
                                   RefusalText(reason.refusal), reason.refusal.rule,
                                   EvidenceName(reason.refusal.evidence)));
  }
  return Join(verdicts, "; ");
}

// The composite that the op is in, or the ops that it is lowered to.
std::string PartsText(const Plan& plan, const PlanOp& op) {
  std::vector<std::string> parts;
  if (op.composite != kNoIndex) {
    const Composite& composite = plan.composites[op.composite];
    parts.push_back(fmt::format("in {} ({})", composite.name, OpTypesText(plan, composite.ops, 6)));
  }
  for (const Part& part : op.parts) {
    parts.push_back(fmt::format("{} on the {}", part.type.base(), DeviceLabel(part.device)));
  }
  return Join(parts, ", ");
}

std::string Producers(const Plan& plan, const PlanOp& op) {
  std::vector<std::string> producers;
  for (const int32_t tensor : op.inputs) {
    const int32_t producer = plan.tensors[tensor].producer;
    if (producer != kNoIndex) producers.push_back(std::to_string(producer));
  }
  return '[' + Join(producers, ",") + ']';
}

std::string_view Label(std::optional<Device> device) { return device ? DeviceLabel(*device) : ""; }

Json TextColumns(Columns& columns, const Plan& plan, const Story& story) {
  const Diff* diff = story.diff;
  const auto index = [&](const PlanOp& op) { return &op - plan.ops.data(); };
  const auto of_diff = [&](const PlanOp& op) -> const DiffOp& {
    static const DiffOp kNone;
    return diff != nullptr ? diff->ops[index(op)] : kNone;
  };
  const auto change = [&](const PlanOp& op) {
    return story.changes.empty() ? std::string_view() : story.changes[index(op)];
  };

  using Op = const PlanOp&;
  Json out;
  out["position"] = columns.Text([&](Op op) { return OpPosition(plan, op); });
  out["op"] = columns.Text([](Op op) { return op.layer.type.base(); });
  out["output"] = columns.Text(DisplayName);
  out["shape"] = columns.Text([&](Op op) { return TypesText(plan, op.outputs); });
  out["inputs"] = columns.Text([&](Op op) { return TypesText(plan, op.inputs); });
  out["device"] = columns.Text([](Op op) { return Label(op.device); });
  out["supported"] = columns.Text([&](Op op) { return SupportedText(plan, op, DeviceLabel); });
  out["why"] = columns.Text(
      [&](Op op) { return op.device && IsExcluded(plan) ? "excluded" : WhyName(op.why); });
  out["reason"] = columns.Text([&](Op op) {
    // Of an op that ran elsewhere than predicted, only the record can say why.
    const bool is_surprise = plan.recorded && !change(op).empty() && diff != nullptr;
    return is_surprise ? of_diff(op).message : WhyText(plan, op);
  });
  out["confidence"] = columns.Text(
      [&](Op op) { return op.device && plan.probability ? ConfidenceName(op.confidence) : ""; });
  out["doubt"] = columns.Text([&](Op op) { return OpConfidenceText(plan, op); });
  out["verdicts"] = columns.Text([&](Op op) { return VerdictsText(plan, op); });
  out["parts"] = columns.Text([&](Op op) { return PartsText(plan, op); });
  out["module"] = columns.Text([](Op op) {
    return fmt::format("{}{}", op.source.str(), op.source_is_guess ? " (guess)" : "");
  });
  out["source"] = columns.Text([](Op op) { return op.source_location.str(); });
  out["predicted"] = columns.Text([&](Op op) { return Label(of_diff(op).predicted); });
  out["actual"] = columns.Text([&](Op op) { return Label(of_diff(op).actual); });
  out["change"] = columns.Text(change);
  return out;
}

Json NumberColumns(Columns& columns, const Plan& plan, const Story& story) {
  const Diff* diff = story.diff;
  using Op = const PlanOp&;
  using Value = std::optional<double>;
  Json out;
  out["segment"] =
      columns.Number([](Op op) { return op.segment == kNoIndex ? Value() : op.segment; });
  out["partition"] = columns.Number([&](Op op) {
    const int32_t partition =
        op.segment == kNoIndex ? kNoIndex : plan.segments[op.segment].partition;
    return partition == kNoIndex ? Value() : partition;
  });
  out["twin"] = columns.Number(
      [&](Op op) { return story.twins.empty() ? Value() : story.twins[&op - plan.ops.data()]; });
  out["cost"] = columns.Number([](Op op) { return op.cost; });
  out["latency_ms"] = columns.Number([](Op op) { return Value(op.latency_ms.optional()); });
  out["measured_ms"] = columns.Number(
      [&](Op op) { return diff != nullptr ? diff->ops[&op - plan.ops.data()].ms : Value(); });
  out["flops"] = columns.Number([](Op op) { return op.work->flops.optional(); });
  out["bytes"] = columns.Number([](Op op) {
    const std::optional<int64_t> bytes = MovedBytes(*op.work);
    return bytes ? Value(static_cast<double>(*bytes)) : Value();
  });
  return out;
}

Json FigureColumns(Columns& columns, const Plan& plan) {
  Json out = Json::array();
  for (const Figure& kind : FigureKinds(plan)) {
    const size_t column = columns.Number([&](const PlanOp& op) {
      const Figure* figure = FindFigure(op, kind);
      return figure != nullptr ? std::optional(figure->value) : std::nullopt;
    });
    out.push_back({{"key", kind.key.str()},
                   {"label", kind.label.str()},
                   {"unit", kFigureUnitNames[static_cast<size_t>(kind.unit)]},
                   {"column", column}});
  }
  return out;
}

}  // namespace

Json OpColumnsJson(const Plan& plan, const Story& story, JsonPool& pool) {
  Columns columns(pool, plan);
  return {{"texts", TextColumns(columns, plan, story)},
          {"numbers", NumberColumns(columns, plan, story)},
          {"figures", FigureColumns(columns, plan)},
          {"producers", columns.Raw([&](const PlanOp& op) { return Producers(plan, op); })}};
}

}  // namespace seamline
