#include "tools/jobs/inspect.h"

#include <memory>
#include <utility>

#include "ir/formats/load.h"
#include "ir/formats/text/printer.h"
#include "tools/jobs/common/planning_flags.h"
#include "tools/report/commands/inspect.h"

namespace seamline {

JobFiles FilesOf(const InspectRequest& request) {
  return {InputFiles({.etrecord = request.etrecord}, request.model), {".json"}};
}

Result<Report> RunJob(const InspectRequest& request) {
  SL_ASSIGN(Module loaded, LoadModel(request.model, request.etrecord));
  const auto module = std::make_shared<const Module>(std::move(loaded));
  return Report{.files = FilesOf(request),
                .text =
                    [module, request](const Style& style, bool) {
                      return request.ir ? PrintTextIr(*module, TextDetail::kBrief)
                                        : InspectionDocument(*module, request.model).Text(style);
                    },
                .render = Whole([module, request](std::string_view, const ViewOptions&) {
                  return InspectionJson(*module, request.model);
                })};
}

}  // namespace seamline
