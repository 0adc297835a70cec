#include "tools/report/plan/plan_tables.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/table.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string Number(std::optional<double> value) {
  return value ? fmt::format("{:.9g}", *value) : "";
}
std::string Whole(std::optional<int64_t> value) { return value ? std::to_string(*value) : ""; }
std::string Index(int32_t index) { return index == kNoIndex ? "" : std::to_string(index); }

struct ModuleTotal {
  std::string name;
  bool guess = false;
  std::optional<double> cost;
  int64_t ops = 0;
  std::map<Device, int64_t> ops_on;
  std::vector<int32_t> fallbacks;
};

// With `join_lists`, "layers.0" and "layers.1" count as one module, "layers.*".
std::vector<ModuleTotal> TotalByModule(const Plan& plan, bool join_lists) {
  std::map<std::string, ModuleTotal> by_name;
  for (int32_t i = 0; i < std::ssize(plan.ops); ++i) {
    const PlanOp& op = plan.ops[i];
    if (!op.device) continue;
    const std::string name =
        join_lists ? WithoutPositions(op.source.str()) : std::string(op.source.str());
    ModuleTotal& total = by_name[name];
    total.name = name;
    total.guess |= op.source_is_guess;
    if (op.cost) total.cost = total.cost.value_or(0) + *op.cost;
    ++total.ops;
    ++total.ops_on[*op.device];
    if (op.why == Why::kUnsupported) total.fallbacks.push_back(i);
  }
  std::vector<ModuleTotal> totals;
  totals.reserve(by_name.size());
  for (auto& [name, total] : by_name) totals.push_back(std::move(total));
  // A module with a fallback is what the reader looks for, however little it costs.
  llvm::stable_sort(totals, [](const ModuleTotal& a, const ModuleTotal& b) {
    return std::pair(!a.fallbacks.empty(), a.cost) > std::pair(!b.fallbacks.empty(), b.cost);
  });
  return totals;
}

}  // namespace

std::vector<Figure> FigureKinds(const Plan& plan) {
  std::vector<Figure> kinds;
  for (const PlanOp& op : plan.ops) {
    for (const Figure& figure : op.figures) {
      if (!llvm::any_of(kinds, [&](const Figure& kind) { return kind.key == figure.key; })) {
        kinds.push_back(figure);
      }
    }
  }
  return kinds;
}

const Figure* FindFigure(const PlanOp& op, const Figure& kind) {
  const auto* found = llvm::find_if(op.figures, [&](const Figure& f) { return f.key == kind.key; });
  return found != op.figures.end() ? found : nullptr;
}

std::optional<int64_t> MovedBytes(const Work& work) {
  if (!work.input_bytes || !work.weight_bytes || !work.output_bytes) return std::nullopt;
  const int64_t sum = AddDims(AddDims(*work.input_bytes, *work.weight_bytes), *work.output_bytes);
  return sum < 0 ? std::nullopt : std::optional(sum);
}

std::string OpPosition(const Plan& plan, const PlanOp& op) {
  std::string text;
  if (plan.functions.size() > 1) text = fmt::format("{}/", op.layer.function.str());
  if (!op.layer.path.empty()) text += fmt::format("{}/", op.layer.path.str());
  return text + std::to_string(op.layer.index);
}

std::string OpTableText(const Plan& plan, const Style& style) {
  const bool has_sources = llvm::any_of(plan.ops, [](auto& op) { return !op.source.empty(); });
  const std::vector<Figure> kinds = FigureKinds(plan);
  std::vector<Column> columns = {{"#", Align::kRight},
                                 {"op", Align::kLeft, 28},
                                 {"output", Align::kLeft, 36},
                                 {"shape", Align::kLeft, 28},
                                 {"device"},
                                 {plan.probability ? "confidence" : ""},
                                 {"supported"},
                                 {"region", Align::kRight},
                                 {"cost", Align::kRight},
                                 {"time", Align::kRight},
                                 {"FLOPs", Align::kRight},
                                 {"bytes", Align::kRight}};
  for (const Figure& kind : kinds)
    columns.push_back({std::string(kind.label.str()), Align::kRight});
  if (has_sources) columns.push_back({"module", Align::kLeft, 44});
  columns.push_back({"why"});

  Table table(std::move(columns));
  for (const PlanOp& op : plan.ops) {
    const std::optional<int64_t> bytes = MovedBytes(*op.work);
    std::vector<Cell> row = {
        {OpPosition(plan, op), Tone::kDim},
        op.layer.type.base(),
        DisplayName(op),
        op.outputs.empty() ? "" : FormatType(plan.tensors[op.outputs[0]].type),
        op.device ? Cell(*op.device) : Cell("-", Tone::kDim),
        {op.device && plan.probability ? ConfidenceName(op.confidence) : "", ToneOf(op.confidence)},
        SupportedText(plan, op, DeviceLabel),
        Index(op.region),
        op.device ? FormatShare(op.cost) : "",
        op.device ? FormatMs(op.latency_ms.optional()) : "",
        op.work->flops ? FormatLarge(*op.work->flops) : "?",
        bytes ? FormatBytes(*bytes) : "?"};
    for (const Figure& kind : kinds) {
      const Figure* figure = FindFigure(op, kind);
      row.emplace_back(figure != nullptr ? FormatFigure(*figure) : "");
    }
    if (has_sources) {
      row.emplace_back(fmt::format("{}{}", op.source.str(), op.source_is_guess ? " (guess)" : ""));
    }
    row.emplace_back(WhyText(plan, op), op.why == Why::kUnsupported ? Tone::kWarning : Tone::kDim);
    table.Add(std::move(row));
  }
  return table.Text(style);
}

std::string ModuleTableText(const Plan& plan, const Style& style, size_t max_rows) {
  std::vector<ModuleTotal> totals = TotalByModule(plan, false);
  if (totals.size() > max_rows) totals = TotalByModule(plan, true);
  if (llvm::all_of(totals, [](const ModuleTotal& total) { return total.name.empty(); })) {
    return Wrap("No module is known: there is no source map, and the weights' names give none.",
                style.width);
  }
  std::vector<Column> columns = {
      {"module", Align::kLeft, style.width / 2}, {"cost", Align::kRight}, {"ops", Align::kRight}};
  for (const DeviceTotal& device : plan.totals.devices) {
    columns.push_back({std::string(DeviceLabel(device.device)), Align::kRight});
  }
  columns.push_back({"unsupported", Align::kLeft, 32});

  Table table(std::move(columns));
  const bool guessed = llvm::any_of(totals, [](const ModuleTotal& total) { return total.guess; });
  const bool mixed = guessed && llvm::any_of(totals, [](const ModuleTotal& total) {
                       return !total.guess && !total.name.empty();
                     });
  for (const ModuleTotal& total : llvm::ArrayRef(totals).take_front(max_rows)) {
    std::vector<Cell> row = {
        total.name.empty()
            ? Cell("(no module)", Tone::kDim)
            : Cell(fmt::format("{}{}", total.name, mixed && total.guess ? " (guess)" : "")),
        FormatShare(total.cost), FormatCount(total.ops)};
    for (const DeviceTotal& device : plan.totals.devices) {
      const int64_t count =
          total.ops_on.contains(device.device) ? total.ops_on.at(device.device) : 0;
      row.push_back(count > 0 ? Cell(FormatCount(count), device.device) : Cell("-", Tone::kDim));
    }
    row.emplace_back(OpTypesText(plan, total.fallbacks, 2), Tone::kWarning);
    table.Add(std::move(row));
  }

  std::string out = table.Text(style);
  if (totals.size() > max_rows) {
    double cost = 0;
    for (size_t i = max_rows; i < totals.size(); ++i) cost += totals[i].cost.value_or(0);
    out += style.Paint(
        Tone::kDim,
        fmt::format("… {} with {} of the cost; --ops lists them all",
                    Plural(static_cast<int64_t>(totals.size() - max_rows), "more module"),
                    FormatShare(cost)));
    out += '\n';
  }
  if (guessed && !mixed)
    out += style.Paint(Tone::kDim, "Modules are guessed from names in the model.") + '\n';
  return out;
}

std::string PlanCsv(const Side& side) {
  const Plan& plan = *side.plan;
  const std::vector<Figure> kinds = FigureKinds(plan);
  std::vector<Column> columns;
  for (const char* heading :
       {"function",       "path",        "index",        "op",           "output",
        "type",           "device",      "supported",    "why",          "reason",
        "rule",           "segment",     "region",       "cost",         "ms",
        "flops",          "input_bytes", "weight_bytes", "output_bytes", "source",
        "source_is_guess"}) {
    columns.push_back({heading});
  }
  for (const Figure& kind : kinds) columns.push_back({std::string(kind.key.str())});
  columns.insert(columns.end(), {{"confidence"}, {"latency_ms"}});
  if (!side.changes.empty()) columns.push_back({"change"});

  Table table(std::move(columns));
  for (const PlanOp& op : plan.ops) {
    std::vector<Cell> row = {op.layer.function.str(),
                             op.layer.path.str(),
                             std::to_string(op.layer.index),
                             op.layer.type.base(),
                             op.layer.output.str(),
                             op.outputs.empty() ? "" : plan.tensors[op.outputs[0]].type.ToString(),
                             op.device ? DeviceName(*op.device) : "",
                             SupportedText(plan, op, DeviceName),
                             WhyName(op.why),
                             WhyText(plan, op),
                             op.cause != kNoIndex ? plan.causes[op.cause].refusal.rule : "",
                             Index(op.segment),
                             Index(op.region),
                             Number(op.cost),
                             Number(op.ms),
                             op.work->flops ? fmt::format("{:.0f}", *op.work->flops) : "",
                             Whole(op.work->input_bytes.optional()),
                             Whole(op.work->weight_bytes.optional()),
                             Whole(op.work->output_bytes.optional()),
                             op.source.str(),
                             op.source.empty() ? "" : (op.source_is_guess ? "true" : "false")};
    for (const Figure& kind : kinds) {
      const Figure* figure = FindFigure(op, kind);
      row.emplace_back(figure != nullptr ? fmt::format("{:.15g}", figure->value) : "");
    }
    row.emplace_back(op.device ? ConfidenceName(op.confidence) : "");
    row.emplace_back(op.latency_ms ? fmt::format("{:.6g}", *op.latency_ms) : "");
    if (!side.changes.empty()) row.emplace_back(side.changes[&op - plan.ops.data()]);
    table.Add(std::move(row));
  }
  return table.Csv();
}

std::string DiffCsv(const Diff& diff) {
  Table table({{"function"},
               {"path"},
               {"index"},
               {"op"},
               {"output"},
               {"predicted"},
               {"actual"},
               {"cause"},
               {"detail"},
               {"message"},
               {"cost"},
               {"source"},
               {"confidence"}});
  for (size_t i = 0; i < diff.ops.size(); ++i) {
    const PlanOp& source = diff.predicted.ops[i];
    const DiffOp& op = diff.ops[i];
    table.Add({source.layer.function.str(), source.layer.path.str(),
               std::to_string(source.layer.index), source.layer.type.base(),
               source.layer.output.str(), op.predicted ? DeviceName(*op.predicted) : "",
               op.actual ? DeviceName(*op.actual) : "",
               op.cause == Mismatch::kNone ? "" : MismatchName(op.cause), op.detail, op.message,
               Number(op.cost), source.source.str(),
               op.predicted ? ConfidenceName(source.confidence) : ""});
  }
  return table.Csv();
}

}  // namespace seamline
