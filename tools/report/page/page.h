// The interactive report: one HTML file that holds its own data, styles, script and diagrams.
// page.d.ts describes the data as the script sees it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "ir/support/result.h"
#include "tools/report/diagram/picture.h"
#include "tools/report/plan/side.h"

namespace seamline {

struct Diff;

class Page {
 public:
  // `choice` names what differs between the plans: "Compute units".
  explicit Page(const std::string& choice);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page();

  // With `diff`, the plan is one of its two.
  void AddPlan(const Side& side, const Diff* diff = nullptr);
  // For the plan added last; the first that is `preferred` is shown first. If the picture is of two
  // plans, `left_plan` is the position of the left one on this page.
  Status AddDiagram(const std::string& label, diagram::Picture picture, bool preferred,
                    std::optional<size_t> left_plan = std::nullopt);

  // `first` is the plan that it opens on.
  std::string Html(size_t first) &&;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace seamline
