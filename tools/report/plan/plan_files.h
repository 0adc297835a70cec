// The files that commands write with -o: diagrams, the page and CSV. Each function takes an
// extension with its dot. RenderPlan and RenderDiff also take ".json".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/plan/plan.h"
#include "tools/report/plan/side.h"

namespace seamline {

struct Comparison;
struct Diff;
struct Fix;
struct FixCheck;

enum class View : uint8_t { kOverview, kBoundaries, kOps };

// Which diagram to draw. Of two plans, all but the overview show the second: actual, or after.
struct ViewOptions {
  View view = View::kOverview;
  std::string around;  // an op's name; if set, its neighbourhood is drawn instead
};

// ".svg", ".png", ".pdf", ".dot", ".html", ".csv" and ".explorer.json", followed by `more`.
std::vector<std::string> ReportExtensions(const std::vector<std::string>& more = {});

Result<std::string> RenderPlan(const Plan& plan, std::string_view extension,
                               const ViewOptions& options);
Result<std::string> RenderDiff(const Diff& diff, std::string_view extension,
                               const ViewOptions& options);
// As in RenderPair({&before, "Before"}, {&after, "After"}, ...). The CSV is that of `right`.
Result<std::string> RenderPair(const Side& left, const Side& right, std::string_view extension,
                               const ViewOptions& options);

// The same, with what changed marked.
Result<std::string> RenderComparison(const Comparison& comparison, std::string_view extension,
                                     const ViewOptions& options);
// `check` is null if no model was to be written.
Result<std::string> RenderFixPlans(const Fix& fix, const Module& original, const FixCheck* check,
                                   std::string_view extension, const ViewOptions& options);

// A page that switches between several plans, and opens on `plans[first]`. `choice` names what
// differs between them: "Compute units".
Result<std::string> RenderPlansPage(const std::string& choice, const std::vector<Side>& plans,
                                    size_t first, const ViewOptions& options);

}  // namespace seamline
