// The words and number formats that all reports share, so that a plan reads the same on the
// terminal, in a diagram and on the page. Results hold raw text from the model: escape them.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "passes/plan/plan.h"

namespace seamline {

// "12.5%" for 0.125, "?" for null. Only 0 and 1 themselves read "0%" and "100%".
std::string FormatShare(std::optional<double> share);
// Three significant digits: "1.25 ms", "40 µs", "2.5 s"; "?" for null.
std::string FormatMs(std::optional<double> ms);
// "950", "1.5 k", "12 M", "3.1 G".
std::string FormatLarge(double value);
// The value in its unit, without the label.
std::string FormatFigure(const Figure& figure);
// "fp16 1×3×224×224".
std::string FormatType(const Type& type);

// "Apple M4 Pro, compute units all", and whatever else sets this plan apart.
std::string TargetText(const Plan& plan);
// The device's share of the cost; null if it runs ops and none of them has a cost.
std::optional<double> DeviceCost(const Plan& plan, const DeviceTotal& total);
// False if some device's share is unknown, which makes the others' misleading.
bool CostsCompare(const Plan& plan);
// Whether the compute units leave the accelerator out, so that no op is to blame for being off it.
bool IsExcluded(const Plan& plan);
// Whether each delegate counts as one op, so that counts and costs of ops say nothing.
bool HasOpaqueDelegates(const Plan& plan);
inline constexpr std::string_view kExcludedText = "excluded by the compute units";
// The headline without its confidence.
std::string PlacementText(const Plan& plan);
// "250 of 262 ops and 92.1% of the cost on the ANE, 3 device switches: likely".
std::string Headline(const Plan& plan);

// "a fix wins 8 µs, or 0.39 ms with cause 4". Empty if there is nothing to win.
std::string GainText(const Cause& cause);

// The commonest types among `ops`: "2 gather, acos and 3 more". `limit` counts types.
std::string OpTypesText(const Plan& plan, llvm::ArrayRef<int32_t> ops, size_t limit);
// The first `limit` names: "a, b and 3 more".
std::string OpNamesText(const Plan& plan, llvm::ArrayRef<int32_t> ops, size_t limit);
// "layers.8.fc1" as "layers.*.fc1": only numbers that stand alone are positions in a list.
std::string WithoutPositions(std::string_view name);
// The modules that `ops` came from, with numbers that vary as a star: "layers.*.attn (guess)".
// Empty if none is known.
std::string SourceText(const Plan& plan, llvm::ArrayRef<int32_t> ops);

// The message, with the value found and the limit unless it names them already.
std::string RefusalText(const Refusal& refusal);
// Drops the op's type from the start of `text`, for a line that has named it already.
std::string WithoutSubject(std::string text, const PlanOp& op);
// How surely a hazard strikes, and on what evidence: "certain; documented", "reported once".
std::string HazardGrounds(const Refusal& hazard);
// "unsupported", "unknown", "excluded" or "cheaper elsewhere".
std::string CauseKind(const Plan& plan, const Cause& cause);
// Those of "5.1% of cost", "strands 3 ops" and "a fix wins 1.2 ms" that are worth saying.
std::vector<std::string> CauseFigures(const Cause& cause);
// "estimated cheaper: 1 ms here, 2 ms on the ANE"; null if an op lacks one of the two estimates.
std::optional<std::string> EstimatesText(const Plan& plan, llvm::ArrayRef<int32_t> ops);
// Why the op is off the accelerator, and how close the choice was. Empty if there is nothing to
// say.
std::string WhyText(const Plan& plan, const PlanOp& op);

// The devices that support the op, in the order of the plan's totals, by `name`.
std::string SupportedText(const Plan& plan, const PlanOp& op, std::string_view (*name)(Device));

}  // namespace seamline
