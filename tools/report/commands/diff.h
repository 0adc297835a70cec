// A Diff on the terminal, and as JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "passes/analyses/diff.h"
#include "tools/report/text/style.h"

namespace seamline {

// "145 of 148 ops ran where predicted (99.2% of the cost)", or the like for totals.
std::string DiffHeadline(const Diff& diff);

// Those of the diff's notes that put its verdict in doubt, as the record is, or may be, of another
// chip or other compute units than the plan. They belong beside the headline.
std::vector<std::string> DiffCaveats(const Diff& diff);

// A mismatch's kind in plain words, as in "wrong estimate", and with the op's own detail.
std::string_view MismatchLabel(Mismatch mismatch);
std::string MismatchText(const DiffOp& op);

// One screen. With `all_ops`, every op that differs is listed first, and no cause is left out.
std::string DiffText(const Diff& diff, const Style& style, bool all_ops);

std::string DiffJson(const Diff& diff);

}  // namespace seamline
