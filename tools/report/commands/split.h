// What `split` tells: the manifest that an app follows to chain the pieces, and a table of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "passes/plan/plan.h"
#include "targets/apple/split/split.h"
#include "tools/report/text/document.h"
#include "tools/report/text/style.h"

namespace seamline {

inline constexpr std::string_view kSplitManifest = "split.json";

struct SplitView {
  SplitModel split;
  std::string model;  // the file's name
  // A plan per piece, as a model of its own with the compute units that it is meant for.
  std::vector<Plan> alone;
};

// "00-ane.mlpackage". Names sort in the order in which the pieces run.
std::string PieceFileName(const SplitModel& split, size_t piece);

std::string SplitJson(const SplitView& view);
Document SplitDocument(const SplitView& view, const std::string& folder);

}  // namespace seamline
