// How the terminal, the JSON and the page of `fix` all speak of rewrites.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "passes/analyses/fix.h"
#include "tools/report/text/table.h"

namespace seamline {

// Something that the chosen rewrites leave as it is.
struct Leftover {
  std::string kind;
  Refusal about;
  std::vector<int32_t> ops;
};

// Blockers first. Each has a recipe.
std::vector<Leftover> Leftovers(const Plan& plan);

std::string ExactnessText(Exactness exactness);
Exactness Loosest(const Fix& fix, const Trial& trial);
std::vector<std::string> NamesOf(const Fix& fix, const Trial& trial,
                                 bool only_with_consent = false);

// Labels and texts: how exact it is, what it needs and assumes, its parameters and its recipe.
std::vector<std::pair<std::string, std::string>> RewriteFields(const RuleInfo& rewrite);
// "Better still, given --with drop_index_guard".
std::string PossibleHeading(const Fix& fix, const Trial& possible);
// "--with fp32_to_fp16": what `possible` needs from the user.
std::string NeedsText(const Fix& fix, const Trial& possible);
// The model as it is, and each trial.
Table RankingTable(const Fix& fix);
// A sentence for each rewrite that was declined, or was named and matches nothing.
std::vector<std::string> NotAppliedTexts(const Fix& fix);

}  // namespace seamline
