// One model planned for several targets, units, functions or shapes, side by side.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/text/style.h"

namespace seamline {

struct Matrix {
  std::vector<std::string> labels;  // what sets each case apart
  std::vector<Plan> plans;
};

// A row per case, then the ops whose device differs: all of them with `all_ops`.
std::string MatrixText(const Matrix& matrix, const Style& style, bool all_ops);
std::string MatrixJson(const Matrix& matrix);
nlohmann::ordered_json CaseJson(const Matrix& matrix, size_t i);
// The ops whose device differs, with a column per case.
std::string MatrixCsv(const Matrix& matrix);

}  // namespace seamline
