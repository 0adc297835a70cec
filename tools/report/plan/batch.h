// Many models in one table.
#pragma once

#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/plan/matrix.h"
#include "tools/report/text/style.h"

namespace seamline {

// What is kept of a model once it is planned, so that memory does not grow with the plans.
struct BatchEntry {
  struct Case {
    std::string label;
    std::vector<std::string> cells;
    std::string json;
  };

  std::string path;
  std::string error;  // if it could not be planned
  std::vector<Case> cases;
};

std::vector<BatchEntry::Case> SummariseCases(const Matrix& matrix);

std::string BatchText(const std::vector<BatchEntry>& entries, const Style& style);
std::string BatchCsv(const std::vector<BatchEntry>& entries);
std::string BatchJson(const std::vector<BatchEntry>& entries);

}  // namespace seamline
