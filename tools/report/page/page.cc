#include "tools/report/page/page.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/embedded.h"
#include "ir/support/fmt.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/diagram/label.h"
#include "tools/report/page/summary.h"
#include "tools/report/plan/plan_tables.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

// Each comes after those that it imports.
constexpr std::array kScripts = {"format.js", "dom.js",     "ops.js",   "state.js",  "summary.js",
                                 "strip.js",  "diagram.js", "table.js", "detail.js", "main.js"};

std::string_view Asset(std::string_view name) {
  return FindEmbeddedFile(fmt::format("tools/report/page/assets/{}", name)).value_or("");
}

// The modules as one, which then needs no imports.
std::string Script() {
  std::string script = "\n";
  for (const char* name : kScripts) {
    for (llvm::StringRef rest(Asset(name)); !rest.empty();) {
      const auto [line, after] = rest.split('\n');
      if (!std::string_view(line).starts_with("import ")) script += line.str() + '\n';
      rest = after;
    }
  }
  return script;
}

// With no "<", nothing in JSON can end its script element or open a comment.
std::string WithoutTags(std::string_view json) {
  std::string out;
  out.reserve(json.size());
  for (const char c : json) {
    if (c == '<') {
      out += "\\u003c";
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace

// JSON values, each kept once. Plans of one model share most of their columns and nearly all of
// their strings, so a page of four is little larger than a page of one.
class JsonPool {
 public:
  size_t Add(std::string_view json) {
    const auto [entry, added] = index_.try_emplace(json, index_.size());
    if (added) text_.append(text_.empty() ? "" : ",").append(json);
    return entry->second;
  }
  size_t AddText(std::string_view text) {
    const auto [entry, added] = texts_.try_emplace(text, 0);
    if (added) entry->second = Add(DumpJsonLine(Printable(text)));
    return entry->second;
  }
  std::string Array() const { return '[' + text_ + ']'; }

 private:
  llvm::StringMap<size_t> index_;
  llvm::StringMap<size_t> texts_;
  std::string text_;
};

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
  return Join(verdicts, " · ");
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

Json TextColumns(Columns& columns, const Side& side, const Diff* diff) {
  const Plan& plan = *side.plan;
  const auto index = [&](const PlanOp& op) { return &op - plan.ops.data(); };
  const auto of_diff = [&](const PlanOp& op) -> const DiffOp& {
    static const DiffOp kNone;
    return diff != nullptr ? diff->ops[index(op)] : kNone;
  };
  std::vector<std::string_view> marks(plan.ops.size());
  for (const int32_t op : side.marked) marks[op] = side.mark;

  using Op = const PlanOp&;
  Json out;
  out["position"] = columns.Text([&](Op op) { return OpPosition(plan, op); });
  out["op"] = columns.Text([](Op op) { return op.layer.type.base(); });
  out["output"] = columns.Text(DisplayName);
  out["shape"] = columns.Text([&](Op op) { return TypesText(plan, op.outputs); });
  out["inputs"] = columns.Text([&](Op op) { return TypesText(plan, op.inputs); });
  out["device"] = columns.Text([](Op op) { return Label(op.device); });
  out["supported"] = columns.Text([&](Op op) { return SupportedText(plan, op, DeviceLabel); });
  out["why"] = columns.Text([](Op op) { return WhyName(op.why); });
  out["reason"] = columns.Text([&](Op op) { return WhyText(plan, op); });
  out["confidence"] = columns.Text(
      [&](Op op) { return op.device && plan.probability ? ConfidenceName(op.confidence) : ""; });
  out["doubt"] = columns.Text([&](Op op) { return OpConfidenceText(plan, op); });
  out["verdicts"] = columns.Text([&](Op op) { return VerdictsText(plan, op); });
  out["parts"] = columns.Text([&](Op op) { return PartsText(plan, op); });
  out["module"] = columns.Text([](Op op) {
    return fmt::format("{}{}{}{}", op.source.str(), op.source_is_guess ? " (guess)" : "",
                       op.source_location.empty() ? "" : " at ", op.source_location.str());
  });
  out["predicted"] = columns.Text([&](Op op) { return Label(of_diff(op).predicted); });
  out["actual"] = columns.Text([&](Op op) { return Label(of_diff(op).actual); });
  out["change"] = columns.Text([&](Op op) {
    const DiffOp& found = of_diff(op);
    if (found.cause == Mismatch::kNone) return std::string(marks[index(op)]);
    return fmt::format("{}: {}", MismatchName(found.cause), found.detail);
  });
  return out;
}

Json NumberColumns(Columns& columns, const Plan& plan, const Diff* diff) {
  using Op = const PlanOp&;
  using Value = std::optional<double>;
  Json out;
  out["segment"] =
      columns.Number([](Op op) { return op.segment == kNoIndex ? Value() : op.segment; });
  out["cost"] = columns.Number([](Op op) { return op.cost; });
  out["ms"] = columns.Number([](Op op) { return Value(op.latency_ms.optional()); });
  out["measured_ms"] = columns.Number(
      [&](Op op) { return diff != nullptr ? diff->ops[&op - plan.ops.data()].ms : Value(); });
  out["flops"] = columns.Number([](Op op) { return op.work.flops.optional(); });
  out["bytes"] = columns.Number([](Op op) {
    const std::optional<int64_t> bytes = MovedBytes(op.work);
    return bytes ? Value(static_cast<double>(*bytes)) : Value();
  });
  return out;
}

Json FigureColumns(Columns& columns, const Plan& plan) {
  static constexpr std::array kUnits = {"count", "bytes", "ms", "share"};  // by Figure::Unit
  Json out = Json::array();
  for (const Figure& kind : FigureKinds(plan)) {
    const size_t column = columns.Number([&](const PlanOp& op) {
      const Figure* figure = FindFigure(op, kind);
      return figure != nullptr ? std::optional(figure->value) : std::nullopt;
    });
    out.push_back({{"key", kind.key.str()},
                   {"label", kind.label.str()},
                   {"unit", kUnits[static_cast<size_t>(kind.unit)]},
                   {"column", column}});
  }
  return out;
}

// Ops come mostly in runs, so a list of them is kept as pairs of first and last.
Json Runs(std::vector<int32_t> ops) {
  llvm::sort(ops);
  Json runs = Json::array();
  for (size_t first = 0, last = 0; first < ops.size(); first = ++last) {
    while (last + 1 < ops.size() && ops[last + 1] == ops[last] + 1) ++last;
    runs.push_back({ops[first], ops[last]});
  }
  return runs;
}

// For a string in a style sheet.
std::string CssText(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool is_plain = llvm::isAlnum(c) || !llvm::isASCII(c);
    out += is_plain ? std::string(1, c) : fmt::format("\\{:06x} ", static_cast<int>(c));
  }
  return out;
}

// Puts `values` in the place of the template's {{name}} marks, in one pass, so that no value is
// itself searched for marks.
std::string Fill(std::string_view text, const llvm::StringMap<std::string>& values) {
  std::string out;
  for (size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    const size_t close = text.find("}}", open);
    out.append(text.substr(0, open)).append(values.lookup(text.substr(open + 2, close - open - 2)));
    text.remove_prefix(close + 2);
  }
  return out.append(text);
}

}  // namespace

struct Page::Data {
  std::string choice;
  Json plans = Json::array();
  JsonPool pool;
  std::map<std::string_view, diagram::Colours> colours;  // by the device's label
};

Page::Page(const std::string& choice) : data_(std::make_unique<Data>()) { data_->choice = choice; }
Page::~Page() = default;

void Page::AddPlan(const Side& side, const Diff* diff) {
  const Plan& plan = *side.plan;
  Columns columns(data_->pool, plan);
  const auto colour = [&](Device device) {
    data_->colours.emplace(DeviceLabel(device), diagram::DeviceColours(device));
  };
  for (const DeviceTotal& total : plan.totals.devices) colour(total.device);
  for (size_t i = 0; diff != nullptr && i < diff->summary.totals.size(); ++i) {
    colour(diff->summary.totals[i].device);
  }
  Json entry = PageSummary(side, diff);
  entry["texts"] = TextColumns(columns, side, diff);
  entry["numbers"] = NumberColumns(columns, plan, diff);
  entry["figures"] = FigureColumns(columns, plan);
  entry["producers"] = columns.Raw([&](const PlanOp& op) { return Producers(plan, op); });
  entry["diagrams"] = Json::array();
  data_->plans.push_back(std::move(entry));
}

Status Page::AddDiagram(const std::string& label, diagram::Picture picture, bool preferred,
                        std::optional<size_t> left_plan) {
  picture.DropTitle();
  SL_ASSIGN(const std::string svg, picture.Render(".svg"));
  Json parts = Json::array();
  for (const diagram::Part& part : picture.parts()) {
    parts.push_back({{"plan", left_plan ? *left_plan + part.side : data_->plans.size() - 1},
                     {"runs", Runs(part.ops)}});
  }
  data_->plans.back()["diagrams"].push_back({{"label", label},
                                             {"preferred", preferred},
                                             {"svg", data_->pool.Add(DumpJsonLine(svg))},
                                             {"parts", std::move(parts)}});
  return {};
}

std::string Page::Html(size_t first) && {
  Json report = NewDocument();
  report["choice"] = data_->choice;
  report["first"] = first;
  report["plans"] = std::move(data_->plans);
  std::string style = std::string(Asset("page.css")).append(Asset("workspace.css"));
  for (const auto& [label, colours] : data_->colours) {
    style += fmt::format("[data-device=\"{}\"] {{ --device: {}; --on-device: {}; }}\n",
                         CssText(label), colours.solid, colours.on_solid);
  }
  // The page's policy lets this script run, and nothing else run or load.
  const std::string script = Script();
  const auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(script));
  return Fill(Asset("page.html"), {{"style", style},
                                   {"report", WithoutTags(DumpJsonLine(report))},
                                   {"pool", WithoutTags(data_->pool.Array())},
                                   {"script", script},
                                   {"hash", llvm::encodeBase64(hash)}});
}

}  // namespace seamline
