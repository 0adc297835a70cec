// seamline learn: a profile of a chip, from models and their captures.
#include "passes/learn/learn.h"

#include <memory>

#include "targets/registry.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/report/lesson.h"

namespace seamline {
namespace {

struct LearnFlags {
  LearnOptions options;
  OutputFlags output;
};

Result<Exit> RunLearn(LearnFlags flags) {
  SL_TRY(ResolveOutputs(flags.output.files, {".json"}, {flags.options.fitted_folder}));
  flags.options.target = NormalisedName(flags.options.target);
  SL_ASSIGN(const Lesson lesson, Learn(flags.options));
  // A profile may be written into a folder of captures, but not over one of them.
  SL_ASSIGN(const auto outputs, ResolveOutputs(flags.output.files, {".json"}, lesson.inputs));
  SL_TRY(WriteOutputs(outputs, [&](std::string_view) { return lesson.profile.ToJson(); }));
  SL_TRY(Print(flags.output.json ? LessonJson(lesson)
                                 : LessonText(lesson, flags.output.files, StyleForStdout())));
  return Exit::kSuccess;
}

}  // namespace

void AddLearnCommand(Command& root) {
  const auto flags = std::make_shared<LearnFlags>();
  Command command = root.AddCommand("learn", "A profile of a chip, from models and their captures");
  command.Argument("DIR", flags->options.folders, "Folders of models, with captures beside them");
  command.Option("-t,--target", "CHIP", flags->options.target,
                 "The chip to start from (default: the captures'); unknown-chip knows no ANE op");
  command.Option("--fitted", "DIR", flags->options.fitted_folder,
                 "A folder from tools/fit, in place of the built-in rates");
  AddOutputFlags(command, flags->output, {".json"});
  command.Examples({"seamline learn probes -o my-chip.json",
                    "seamline plan model.mlpackage --target m4 --profile my-chip.json"});
  command.Run([flags] { return RunLearn(*flags); });
}

}  // namespace seamline
