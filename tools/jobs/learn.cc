#include "tools/jobs/learn.h"

#include <llvm/ADT/STLExtras.h>

#include <memory>
#include <utility>

#include "ir/support/strings.h"
#include "targets/registry.h"
#include "tools/report/commands/learn.h"

namespace seamline {

JobFiles FilesOf(const LearnRequest& request) {
  // A profile may be written into a folder of captures; RunJob adds the files that it has read.
  return {{request.options.fitted_folder}, {".json"}};
}

Result<Report> RunJob(const LearnRequest& request) {
  LearnOptions options = request.options;
  options.target = NormalisedName(options.target);
  SL_ASSIGN(Lesson result, Learn(options));
  const auto lesson = std::make_shared<const Lesson>(std::move(result));
  Report report{
      .files = FilesOf(request),
      .text = [lesson](const Style& style, bool) { return LessonDocument(*lesson).Text(style); },
      .render = Whole(
          [lesson](std::string_view, const ViewOptions&) { return lesson->profile.ToJson(); }),
      .json = [lesson] { return LessonJson(*lesson); },
      .epilogue = [lesson](const std::vector<std::string>& written) -> std::string {
        if (written.empty())
          return "\nNothing was written: add -o FILE.json to keep the profile.\n";
        return fmt::format("\nUse it with: --target {} --profile {}\n", lesson->target,
                           Printable(written.front()));
      }};
  llvm::append_range(report.files.inputs, lesson->inputs);
  return report;
}

}  // namespace seamline
