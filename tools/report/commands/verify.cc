#include "tools/report/commands/verify.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/commands/run.h"
#include "tools/report/diagram/errors.h"
#include "tools/report/page/errors_page.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string CaseShapes(const VerifiedCase& tried) {
  std::vector<std::string> shapes;
  shapes.reserve(tried.inputs.size());
  for (const InputNote& input : tried.inputs) {
    shapes.push_back(fmt::format("{}={}", input.name, FormatDims(input.type.dims)));
  }
  return Join(shapes, " ");
}

Cell VerdictCell(bool passed) {
  return passed ? Cell("ok", Tone::kGood) : Cell("FAILED", Tone::kBad);
}

Table OutputChecksTable(const Verification& result) {
  const bool has_several = llvm::any_of(result.cases, [&](const VerifiedCase& tried) {
    return tried.function != result.cases[0].function;
  });
  Table table({{"output", Align::kLeft, 48}, {"type"}, {"error", Align::kRight}, {""}, {""}});
  for (const OutputCheck& check : result.outputs) {
    std::string remark = check.problem;
    if (check.unequal_share.value_or(0) > 0) remark = FormatShare(check.unequal_share) + " differ";
    table.Add({(has_several ? check.function + ": " : "") + check.name +
                   (check.is_state ? " (state)" : ""),
               check.problem.empty() ? FormatType(check.type) : "",
               check.problem.empty() ? FormatError(check.error) : "", VerdictCell(check.passed),
               remark});
  }
  return table;
}

Table TraceTable(const Verification& result) {
  Table table({{"op"},
               {"output", Align::kLeft, 40},
               {"module", Align::kLeft, 36},
               {"error", Align::kRight},
               {"values"}});
  for (const TracedOp& op : result.trace) {
    const double error = op.difference ? op.difference->error() : 0;
    table.Add({op.type.base(), op.output, op.source.str(),
               Cell(op.difference ? FormatError(error) : "",
                    error > result.tolerance ? Tone::kBad : Tone::kPlain),
               op.difference ? FormatRange(op.difference->actual) : ""});
  }
  return table;
}

void AddFirstFault(Document& document, const VerifyView& view, const NumericFault& fault) {
  const TracedOp& op = view.result.trace[fault.op];
  const VerifiedCase& tried = view.result.cases[view.result.traced_case];
  document.Heading(fmt::format("First fault: {} at {} '{}'", FaultKindName(fault.kind),
                               op.type.base(), op.output));
  std::vector<Document::Item> lines;
  const auto line = [&](std::string_view lead, const std::string& text) {
    if (!text.empty()) lines.push_back({fmt::format("{} {}", lead, text)});
  };
  if (!op.source.empty()) {
    line("Module:", fmt::format("{}{}", op.source.str(), op.source_is_guess ? " (a guess)" : ""));
  }
  line("Source:", std::string(op.source_location.str()));
  if (view.result.cases.size() > 1 || fault.call > 0) {
    line("Case:",
         fmt::format("{} with {}, call {}", tried.function, CaseShapes(tried), fault.call + 1));
  }
  std::vector<std::string> ranges;
  for (const OperandRange& operand : llvm::ArrayRef<OperandRange>(fault.operands).take_front(6)) {
    ranges.push_back(fmt::format("{} {} {}", operand.parameter,
                                 operand.range.low == operand.range.high ? "is" : "from",
                                 FormatRange(operand.range)));
  }
  line("Inputs:", Join(ranges, "; "));
  line("Result:", FaultText(view, fault));
  line("Remedy:", RemedyText(view, fault));
  document.List(std::move(lines));
}

void AddVerifyNotes(Document& document, const Verification& result) {
  if (!result.harmless.empty()) {
    const TracedOp& first = result.trace[result.harmless[0].op];
    const auto more = std::ssize(result.harmless) - 1;
    document.Paragraph(
        {fmt::format("{} '{}'{} gave values that are not finite, without harm to the outputs on "
                     "these inputs.",
                     first.type.base(), first.output,
                     more > 0 ? " and " + Plural(more, "other op") : ""),
         Tone::kWarning});
  }
  for (const std::string& note : result.notes) document.Paragraph(note);
  const auto is_noise = [](const InputNote& input) {
    return input.role == InputRole::kNoise || input.role == InputRole::kImage ||
           input.role == InputRole::kIndex;
  };
  if (llvm::any_of(result.cases[result.traced_case].inputs, is_noise)) {
    document.Paragraph(
        {"Real data can reach other ranges than seeded inputs do: give it with --input.",
         Tone::kDim});
  }
  document.Paragraph({EmulationText(result), Tone::kDim});
}

Json FaultJson(const VerifyView& view, const NumericFault& fault) {
  const TracedOp& op = view.result.trace[fault.op];
  Json operands = Json::array();
  for (const OperandRange& operand : fault.operands) {
    operands.push_back({{"parameter", operand.parameter},
                        {"name", TextOrNull(operand.name)},
                        {"range", RangeJson(operand.range)}});
  }
  return {{"op", op.type.base()},
          {"output", op.output},
          {"kind", FaultKindName(fault.kind)},
          {"function", view.result.cases[view.result.traced_case].function},
          {"call", fault.call + 1},
          {"module", TextOrNull(op.source.str())},
          {"location", TextOrNull(op.source_location.str())},
          {"error", FiniteJson(fault.difference.error())},
          {"inputs", operands},
          {"range", RangeJson(fault.difference.actual)},
          {"expected_range", RangeJson(fault.difference.expected)},
          {"message", FaultText(view, fault)},
          {"remedy", RemedyText(view, fault)}};
}

std::string VerifyJson(const VerifyView& view) {
  const Verification& result = view.result;
  JsonWriter json;
  json.Add("model", view.model);
  json.Add("reference", view.reference);
  json.Add("passed", result.passed);
  json.Add("tolerance", result.tolerance);
  json.AddList("outputs", result.outputs.size(), [&](size_t i) -> Json {
    const OutputCheck& check = result.outputs[i];
    return {{"name", check.name},
            {"error", FiniteJson(check.error)},
            {"passed", check.passed},
            {"function", check.function},
            {"state", check.is_state},
            {"unequal_share", Rounded(check.unequal_share, 6)},
            {"problem", TextOrNull(check.problem)}};
  });
  json.Add("first_fault", result.first_fault ? FaultJson(view, *result.first_fault) : Json());
  json.AddList("harmless", result.harmless.size(),
               [&](size_t i) { return FaultJson(view, result.harmless[i]); });
  json.AddList("cases", result.cases.size(), [&](size_t i) -> Json {
    const VerifiedCase& tried = result.cases[i];
    return {{"function", tried.function}, {"inputs", InputsJson(tried.inputs)},
            {"calls", tried.calls},       {"error", FiniteJson(tried.error)},
            {"passed", tried.passed},     {"traced", i == result.traced_case}};
  });
  json.AddList("ops", result.trace.size(), [&](size_t i) -> Json {
    const TracedOp& op = result.trace[i];
    return {{"op", op.type.base()},
            {"output", op.output},
            {"module", TextOrNull(op.source.str())},
            {"error", op.difference ? FiniteJson(op.difference->error()) : Json()},
            {"range", op.difference ? RangeJson(op.difference->actual) : Json()}};
  });
  json.Add("notes", result.notes);
  json.Add("emulation", EmulationText(result));
  return json.Finish();
}

}  // namespace

Document VerifyDocument(const VerifyView& view, bool all_ops) {
  const Verification& result = view.result;
  Document document;
  document.Headline({VerifyHeadline(view), result.passed ? Tone::kGood : Tone::kBad});
  document.Gap();
  document.Add(OutputChecksTable(result));
  document.Paragraph({fmt::format("Error is the largest difference over the largest magnitude; up "
                                  "to {:g} passes.",
                                  result.tolerance),
                      Tone::kDim},
                     "  ");
  if (result.first_fault) AddFirstFault(document, view, *result.first_fault);
  document.Gap();
  if (result.cases.size() > 1) {
    Table cases({{"function"},
                 {"shapes", Align::kLeft, 60},
                 {"calls", Align::kRight},
                 {"error", Align::kRight},
                 {""}});
    for (const VerifiedCase& tried : result.cases) {
      cases.Add({tried.function, CaseShapes(tried), std::to_string(tried.calls),
                 FormatError(tried.error), VerdictCell(tried.passed)});
    }
    document.Add(std::move(cases));
  } else {
    document.Add(InputsTable(result.cases[0].inputs));
    if (result.cases[0].calls > 1) {
      document.Paragraph(
          {Plural(result.cases[0].calls, "call") + ", one after another.", Tone::kDim}, "  ");
    }
  }
  document.Gap();
  AddVerifyNotes(document, result);
  if (all_ops) {
    document.Heading("Every op");
    document.Add(TraceTable(result));
  }
  return document;
}

Result<std::string> RenderVerification(const VerifyView& view, std::string_view extension) {
  if (extension == ".json") return VerifyJson(view);
  if (extension == ".md") return VerifyDocument(view, false).Markdown();
  if (extension == ".csv") return TraceTable(view.result).Csv();
  if (extension != ".html") return diagram::DrawErrors(view).Render(extension);
  return ErrorsPage(view, VerifyDocument(view, false), TraceTable(view.result));
}

}  // namespace seamline
