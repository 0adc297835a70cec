#include "tools/report/page/page.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/support/fmt.h"
#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "passes/analyses/diff.h"
#include "tools/report/diagram/label.h"
#include "tools/report/page/op_columns.h"
#include "tools/report/page/summary.h"
#include "tools/report/text/html_file.h"

namespace seamline {
namespace {

// Each comes after those that it imports.
constexpr std::array kScripts = {
    "format.js", "dom.js",  "ops.js",     "search.js",  "state.js", "findings.js", "summary.js",
    "strip.js",  "flow.js", "diagram.js", "filters.js", "table.js", "detail.js",   "main.js"};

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

// For a string in a style sheet.
std::string CssText(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool is_plain = llvm::isAlnum(c) || !llvm::isASCII(c);
    out += is_plain ? std::string(1, c) : fmt::format("\\{:06x} ", static_cast<int>(c));
  }
  return out;
}

Tone ToneOfFont(diagram::Font font) {
  if (std::string_view(font.colour) == diagram::kAlarm) return Tone::kBad;
  if (std::string_view(font.colour) == diagram::kGrey) return Tone::kDim;
  if (!font.bold) return Tone::kPlain;
  return font.size < diagram::kBold.size ? Tone::kWarning : Tone::kBold;
}

// A `FlowRow` of page.d.ts. Its ops are of the plan at `position`.
Json FlowRowJson(const diagram::FlowRow& row, size_t position) {
  static constexpr std::array kKinds = {"ends", "card", "gap", "open", "close"};
  static constexpr std::array kBadges = {"", "S", "U"};
  Json lines = Json::array();
  for (const diagram::FlowLine& line : row.lines) {
    lines.push_back(Json::array({Printable(line.text), ToneName(ToneOfFont(line.font))}));
  }
  Json lanes = Json::array();
  for (const diagram::Lane& lane : row.lanes) {
    lanes.push_back({{"device", lane.device ? DeviceLabel(*lane.device) : ""},
                     {"badge", kBadges[static_cast<size_t>(lane.badge)]}});
  }
  Json switches = Json::array();
  for (const diagram::FlowSwitch& change : row.switches) {
    switches.push_back({{"lane", change.lane},
                        {"size", change.size},
                        {"tensors", Printable(change.tensors)},
                        {"pen", diagram::PenWidth(change.bytes)},
                        {"part", PartJson(change.ops, position, change.title)}});
  }
  return {{"kind", kKinds[static_cast<size_t>(row.kind)]},
          {"count", row.count},
          {"heading", Printable(row.heading)},
          {"figure", row.figure},
          {"lines", std::move(lines)},
          {"lanes", std::move(lanes)},
          {"sign", diagram::MatchSign(row.match)},
          {"switches", std::move(switches)},
          {"part", PartJson(row.ops, position)}};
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

void Page::AddPlan(const Side& side, const Story& story) {
  const Plan& plan = *side.plan;
  const auto colour = [&](Device device) {
    data_->colours.emplace(DeviceLabel(device), diagram::DeviceColours(device));
  };
  for (const DeviceTotal& total : plan.totals.devices) colour(total.device);
  if (story.diff != nullptr) {
    for (const DiffTotal& total : story.diff->summary.totals) colour(total.device);
  }
  Json entry = PageSummary(side, story, data_->plans.size());
  entry.update(OpColumnsJson(plan, story, data_->pool));
  entry["diagrams"] = Json::array();
  data_->plans.push_back(std::move(entry));
}

void Page::AddFlows(const std::string& label, const std::vector<diagram::Flow>& flows,
                    bool preferred) {
  Json list = Json::array();
  std::vector<std::string> notes;
  for (const diagram::Flow& flow : flows) {
    const size_t position = flows.size() > 1 ? list.size() : data_->plans.size() - 1;
    Json& rows = list.emplace_back(Json::array());
    for (const diagram::FlowRow& row : flow.rows) rows.push_back(FlowRowJson(row, position));
    llvm::append_range(notes, flow.notes);
  }
  data_->plans.back()["diagrams"].push_back(
      {{"label", label}, {"preferred", preferred}, {"notes", notes}, {"flows", std::move(list)}});
}

Status Page::AddPicture(const std::string& label, diagram::Picture picture, bool preferred) {
  const std::vector<std::string> notes = picture.TakeCaptions();
  SL_ASSIGN(const std::string svg, picture.Render(".svg"));
  Json parts = Json::array();
  for (const diagram::Part& part : picture.parts()) {
    parts.push_back(PartJson(part.ops, data_->plans.size() - 1, part.switch_name));
  }
  data_->plans.back()["diagrams"].push_back({{"label", label},
                                             {"preferred", preferred},
                                             {"notes", notes},
                                             {"svg", data_->pool.Add(DumpJsonLine(svg))},
                                             {"parts", std::move(parts)}});
  return {};
}

std::string Page::Html(size_t first) && {
  HtmlParts parts = {.title = data_->plans[first]["title"].get<std::string>() + " · Seamline",
                     .body = std::string(PageAsset("page.html")),
                     .scripts = {kScripts.begin(), kScripts.end()}};
  for (const char* name : {"page.css", "diagram.css", "table.css"}) parts.style += PageAsset(name);
  for (const auto& [label, colours] : data_->colours) {
    parts.style += fmt::format("[data-device=\"{}\"] {{ --device: {}; --on-device: {}; }}\n",
                               CssText(label), colours.solid, colours.on_solid);
  }
  Json report = NewDocument();
  report["choice"] = data_->choice;
  report["first"] = first;
  report["plans"] = std::move(data_->plans);
  const auto add_data = [&](std::string_view id, const std::string& json) {
    parts.body += fmt::format("<script id=\"{}\" type=\"application/json\">{}</script>\n", id,
                              WithoutTags(json));
  };
  add_data("report", DumpJsonLine(report));
  add_data("pool", data_->pool.Array());
  return HtmlFile(parts);
}

}  // namespace seamline
