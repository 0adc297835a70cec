// What every job gives, for the command line and Python alike: a result that can be had in any of
// its forms, at any later time.
//
// A job is a request and two functions: `FilesOf(request)`, so that outputs can be refused before
// the work, and `RunJob(request)`.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/output.h"
#include "ir/support/result.h"
#include "tools/report/plan/plan_files.h"
#include "tools/report/text/style.h"

namespace seamline {

struct Alert;
struct ModelRun;

struct JobRequest {
  bool Wants(std::string_view extension) const;

  // The files that will be asked for, if that is known, so that a job keeps what they need.
  std::vector<std::string> outputs;
};

// Among extensions: a folder of any name. A .mlpackage is a folder too.
inline constexpr const char* kAnyFolder = "/";

struct JobFiles {
  std::vector<std::string> inputs;      // which no output may change
  std::vector<std::string> extensions;  // of the outputs that the job can write
};

// Cheap to copy: the functions share the result that they report.
struct Report {
  using Sink = std::function<void(std::string_view)>;
  using Renderer =
      std::function<Status(std::string_view extension, const ViewOptions&, const Sink&)>;

  JobFiles files;
  std::function<std::string(const Style&, bool all_ops)> text;
  // A long file reaches the sink in pieces.
  Renderer render;

  // The rest is optional.
  std::function<std::string()> json;  // what --json prints, where that is not the .json file
  // Writes an output that is a folder. Gives a warning, or "".
  std::function<Result<std::string>(const Output&)> fill;
  std::function<std::string(const std::vector<std::string>& written)> epilogue;  // after `text`
  bool passed = true;
  std::optional<Error> error;  // what stopped a part of the work; the rest is still reported
  std::vector<Report> plans;   // predicted and actual, or before and after
  std::shared_ptr<const ModelRun> run;  // the tensors that were computed
  // Not needed any more. A process that is about to end saves the time of taking it apart.
  std::shared_ptr<const void> leftovers;
};

// For a job that makes each file as one string.
Report::Renderer Whole(
    std::function<Result<std::string>(std::string_view, const ViewOptions&)> render);
Result<std::string> RenderToString(const Report& report, std::string_view extension,
                                   const ViewOptions& view);

// Lets a finished report be had as .sarif too, with paths as they are meant now.
void OfferSarif(Report& report, std::function<std::vector<Alert>()> alerts);

// Fails if a name has none of the job's extensions, or may not be written.
Result<std::vector<Output>> ResolveOutputs(const std::vector<std::string>& names,
                                           const JobFiles& files);
// Writes nothing unless every file could be rendered. Gives the warnings.
Result<std::vector<std::string>> SaveReport(const Report& report,
                                            const std::vector<std::string>& names,
                                            const ViewOptions& view);

// From --view and --around.
Result<ViewOptions> ReadViewOptions(const std::string& view, const std::string& around);

}  // namespace seamline
