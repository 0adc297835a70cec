#include "tools/report/commands/probe.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/table.h"

namespace seamline {
namespace {

std::string Subject(const ProbeView& view) {
  return view.model.empty() ? "the standard sweep" : view.model;
}

std::string Layout(const Probe& probe) {
  if (probe.padding.convs == 0) return fmt::format("{} in a row", probe.padding.copies);
  return fmt::format("between {0} and {0} convs", probe.padding.convs);
}

std::string Prediction(const Probe& probe) {
  const std::string device(probe.device ? DeviceLabel(*probe.device) : "-");
  return probe.refusal.empty() ? device : fmt::format("{} ({})", device, probe.refusal);
}

void AddSkipped(Document& document, const ProbeView& view) {
  std::map<std::string, std::set<std::string>> types;
  for (const Probe& probe : view.probes) {
    if (!probe.skipped.empty()) types[probe.skipped].emplace(probe.type.base());
  }
  if (!types.empty()) document.Heading("Skipped", Tone::kPlain);
  for (const auto& [reason, names] : types) {
    const std::string list = Join(std::vector(names.begin(), names.end()), ", ");
    document.Paragraph(fmt::format("{}: {}", list, reason), "  ");
  }
}

}  // namespace

Document ProbesDocument(const ProbeView& view) {
  const auto count = [&](auto holds) {
    return llvm::count_if(view.probes,
                          [&](const Probe& p) { return p.skipped.empty() && holds(p); });
  };
  const int64_t written = count([](const Probe&) { return true; });
  const int64_t repeated = count([](const Probe& probe) { return probe.padding.convs == 0; });
  const int64_t refused = count([](const Probe& probe) { return !probe.refusal.empty(); });
  Document document;
  document.Headline(
      {fmt::format("{} of {} in {}", Plural(written, "probe"), Subject(view), view.folder),
       Tone::kBold});
  document.List({{fmt::format("{} repeat their op, and {} set it between convs", repeated,
                              written - repeated)},
                 {fmt::format("the ANE is predicted to refuse {} on {}; index.md lists them all",
                              refused, view.target)}});
  AddSkipped(document, view);
  document.Heading("Next, on a Mac with coremltools", Tone::kPlain);
  document.Line({fmt::format("  python3 {0}/seamline_capture.py {0}", view.folder)});
  document.Line({fmt::format("  seamline learn {} -o chip.json", view.folder)});
  return document;
}

std::string ProbesJson(const ProbeView& view) {
  Json document = NewDocument();
  document["target"] = view.target;
  document["model"] = view.model.empty() ? Json() : Json(view.model);
  document["probes"] = document["skipped"] = Json::array();
  for (const Probe& probe : view.probes) {
    Json entry = {{"op", probe.type.base()},
                  {"example", probe.example},
                  {"signature", probe.signature},
                  {"count", probe.count}};
    if (!probe.skipped.empty()) {
      entry["reason"] = probe.skipped;
      document["skipped"].push_back(entry);
      continue;
    }
    entry["file"] = probe.file;
    entry["copies"] = probe.padding.copies;
    entry["convs"] = probe.padding.convs;
    entry["device"] = probe.device ? Json(DeviceName(*probe.device)) : Json();
    entry["refused_by"] = probe.refusal.empty() ? Json() : Json(probe.refusal);
    document["probes"].push_back(entry);
  }
  return DumpJson(document);
}

std::string ProbesMarkdown(const ProbeView& view) {
  Table table(
      {{"file"}, {"layout"}, {"predicted"}, {"ops", Align::kRight}, {"first"}, {"signature"}});
  for (const Probe& probe : view.probes) {
    const bool is_written = probe.skipped.empty();
    table.Add({is_written ? probe.file : "skipped", is_written ? Layout(probe) : probe.skipped,
               is_written ? Prediction(probe) : "", FormatCount(probe.count), probe.example,
               probe.signature});
  }
  return fmt::format(
      "# Probes of {}\n\nOn a Mac with coremltools, run `python3 seamline_capture.py .` in this "
      "folder, and send the folder back.\nThe predictions are for {}.\n\n{}",
      MarkdownText(Subject(view)), view.target, table.Markdown());
}

}  // namespace seamline
