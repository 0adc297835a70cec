// A plan on the terminal.
#pragma once

#include <string>
#include <string_view>

#include "passes/plan/plan.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

// One screen, whatever the size of the model. With `all_ops`, nothing is left out: the table of
// every op comes first, so that the summary is what stays on the screen.
std::string PlanText(const Plan& plan, const Style& style, bool all_ops);

// The head of PlanText, then cost and devices for each of the network's modules: the costliest, or
// with `all_modules` every one.
std::string PlanTextByModule(const Plan& plan, const Style& style, bool all_modules);

// The segments in order, with repetition folded: "CPU 3 → (ANE 41 → CPU 1) ×12 → ANE 80". It takes
// at most `max_lines`, each starting with `lead` or as many spaces, and says what it leaves out.
std::string SegmentStrip(const Plan& plan, const Style& style, int max_lines,
                         std::string_view lead = {});
// Two lines of it, on a terminal. `plan` must outlive the document.
void AddSegmentStrip(Document& document, const Plan& plan, Cell lead);

}  // namespace seamline
