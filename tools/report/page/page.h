// The interactive report: one HTML file that holds its own data, styles, script and diagrams.
// page.d.ts describes the data as the script sees it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "tools/report/diagram/flow.h"
#include "tools/report/diagram/picture.h"
#include "tools/report/page/story.h"
#include "tools/report/plan/side.h"

namespace seamline {

class Page {
 public:
  // `choice` names what differs between the plans: "Compute units".
  explicit Page(const std::string& choice);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page();

  void AddPlan(const Side& side, const Story& story);
  // These add a diagram to the plan added last; the first that is `preferred` is shown first.
  // Several flows stand side by side, and are of the page's plans in order.
  void AddFlows(const std::string& label, const std::vector<diagram::Flow>& flows, bool preferred);
  Status AddPicture(const std::string& label, diagram::Picture picture, bool preferred);

  // `first` is the plan that it opens on.
  std::string Html(size_t first) &&;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

}  // namespace seamline
