#include "tools/report/commands/run.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <limits>

#include "ir/support/strings.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

std::string_view InputRoleText(InputRole role) {
  constexpr std::string_view kTexts[] = {
      "given",        "seeded noise",      "seeded pixels",         "seeded indices, in range",
      "positions",    "the call's number", "seeded small integers", "a mask, mostly ones",
      "a causal mask"};
  return kTexts[static_cast<size_t>(role)];
}

Json ComputedJson(const std::vector<ComputedTensor>& tensors) {
  Json list = Json::array();
  for (const ComputedTensor& computed : tensors) {
    const Type& type = computed.tensor.type();
    list.push_back({{"name", computed.name},
                    {"dtype", DTypeName(type.dtype)},
                    {"shape", std::vector<int64_t>(type.dims.begin(), type.dims.end())},
                    {"range", RangeJson(computed.range)},
                    {"nans", computed.nans},
                    {"file", computed.file}});
  }
  return list;
}

}  // namespace

std::string FormatRange(const ValueRange& range) {
  if (range.empty()) return "";
  if (range.low == range.high) return fmt::format("{:.4g}", range.low);
  return fmt::format("{:.4g} to {:.4g}", range.low, range.high);
}

Json FiniteJson(double value) {
  if (std::isfinite(value)) return Rounded(value, 6);
  return std::copysign(std::numeric_limits<double>::max(), value);
}

Json RangeJson(const ValueRange& range) {
  return range.empty() ? Json() : Json::array({FiniteJson(range.low), FiniteJson(range.high)});
}

Table InputsTable(const std::vector<InputNote>& inputs) {
  Table table({{"input", Align::kLeft, 40}, {"type"}, {"values"}});
  for (const InputNote& input : inputs) {
    table.Add({input.name, FormatType(input.type), InputRoleText(input.role)});
  }
  return table;
}

Json InputsJson(const std::vector<InputNote>& inputs) {
  Json list = Json::array();
  for (const InputNote& input : inputs) {
    list.push_back({{"name", input.name},
                    {"dtype", DTypeName(input.type.dtype)},
                    {"shape", std::vector<int64_t>(input.type.dims.begin(), input.type.dims.end())},
                    {"seeded", input.role != InputRole::kGiven}});
  }
  return list;
}

Document RunDocument(const ModelRun& run, const std::string& folder) {
  Document document;
  const bool is_fp32 = run.precision == eval::Precision::kFp32;
  document.Headline(
      {fmt::format("{}: {} of {}, in {}", run.model, Plural(std::ssize(run.calls), "call"),
                   run.function, is_fp32 ? "fp32" : "its own types"),
       Tone::kBold});
  document.Gap();
  if (!run.inputs.empty()) {
    document.Add(InputsTable(run.inputs));
    document.Gap();
  }
  Table table({{"output", Align::kLeft, 40}, {"type"}, {"values"}, {folder.empty() ? "" : "file"}});
  bool is_broken = false;
  for (const ComputedTensor& computed :
       llvm::concat<const ComputedTensor>(run.calls.back(), run.states)) {
    std::string values = FormatRange(computed.range);
    if (const auto labels = computed.tensor.Strings(); labels.ok()) values = Join(*labels, " ");
    if (computed.nans > 0) {
      values += fmt::format("{}{} NaN", values.empty() ? "" : ", ", FormatCount(computed.nans));
    }
    const bool broken =
        computed.nans > 0 || computed.range.high == HUGE_VAL || computed.range.low == -HUGE_VAL;
    is_broken |= broken;
    table.Add({computed.name, FormatType(computed.tensor.type()),
               Cell(values, broken ? Tone::kBad : Tone::kPlain),
               folder.empty() ? "" : computed.file});
  }
  document.Add(std::move(table));
  document.Gap();
  if (is_broken) {
    document.Paragraph(
        {"Some values are not finite. `seamline verify` finds the op where that starts.",
         Tone::kWarning});
  }
  if (folder.empty()) {
    document.Paragraph({"-o DIR writes the outputs as .npy files.", Tone::kDim});
  } else {
    document.Line(
        {fmt::format("Wrote {}{}", folder,
                     run.calls.size() > 1 ? "; earlier calls are in its call-N folders" : "")});
  }
  return document;
}

std::string RunJson(const ModelRun& run) {
  Json document = NewDocument();
  document["model"] = run.model;
  document["function"] = run.function;
  document["precision"] = run.precision == eval::Precision::kFp32 ? "fp32" : "model";
  document["calls"] = run.calls.size();
  document["peak_bytes"] = run.peak_bytes;
  document["inputs"] = InputsJson(run.inputs);
  document["outputs"] = ComputedJson(run.calls.back());
  document["states"] = ComputedJson(run.states);
  return DumpJson(document);
}

}  // namespace seamline
