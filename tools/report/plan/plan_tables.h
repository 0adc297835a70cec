// The long tables of a plan: a row per op, or per module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/plan/side.h"
#include "tools/report/text/style.h"

namespace seamline {

struct Diff;

// One of each kind of figure that ops carry, in order of first use.
std::vector<Figure> FigureKinds(const Plan& plan);
// Null if the op has no figure of that kind.
const Figure* FindFigure(const PlanOp& op, const Figure& kind);
// All that the op reads and writes; null if a size is unknown.
std::optional<int64_t> MovedBytes(const Work& work);
// The op's index, after its block, and its function where there are several: "main/12/1/3".
std::string OpPosition(const Plan& plan, const PlanOp& op);

std::string OpTableText(const Plan& plan, const Style& style);

// Cost and devices by the module that ops came from: those with unsupported ops, then the
// costliest. To fit `max_rows`, the members of a list of modules share a row.
std::string ModuleTableText(const Plan& plan, const Style& style, size_t max_rows);

// A row per op, with numbers unrounded and in base units. A field is empty where it is unknown.
std::string PlanCsv(const Side& side);
std::string DiffCsv(const Diff& diff);

}  // namespace seamline
