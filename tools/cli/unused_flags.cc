#include "tools/cli/unused_flags.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/support/files.h"

namespace seamline {
namespace {

using Words = std::vector<std::string_view>;

struct Unused {
  enum When : uint8_t {
    kAlways,
    kBeside,    // one of `others`
    kWithout,   // any of `others`
    kNoFile,    // none of the outputs has an extension in `others`
    kNotAlone,  // any flag is given but `others`
  };

  Words commands;  // empty for all
  Words flags;
  When when;
  Words others;
  std::string_view reason;
  std::string_view value = {};  // if it is only this value of the flag
};

std::vector<Unused> UnusedFlags() {
  return {
      {{},
       {"--view", "--around"},
       Unused::kNoFile,
       {".svg", ".png", ".pdf", ".dot", ".html"},
       "chooses what a picture shows; name one with -o, as in -o plan.svg"},
      {{"plan"},
       {"--by"},
       Unused::kBeside,
       {"--json"},
       "groups the text, which --json replaces; there, each op has its module as \"source\"",
       "module"},
      {{"plan", "check"},
       {"--strategy"},
       Unused::kBeside,
       {"--recorded"},
       "changes a prediction, and --recorded shows what happened; give one"},
      {{"plan"},
       {"--all-functions"},
       Unused::kBeside,
       {"--function"},
       "contradicts --function; give one"},
      {{"inspect"},
       {"--ir"},
       Unused::kBeside,
       {"--json"},
       "prints text, and --json prints only JSON; give one"},
      {{"fix"},
       {"--list"},
       Unused::kNotAlone,
       {"MODEL", "--target", "--rules", "--json", "--output"},
       "only lists the target's rewrites"},
      {{"opt"}, {"--list"}, Unused::kNotAlone, {"--json", "--output"}, "only lists the passes"},
      {{"fix"},
       {"--no-verify"},
       Unused::kNoFile,
       {".mlpackage", ".onnx", ".slir"},
       "skips the check of a model that is written; name a .mlpackage, .onnx or .slir with -o"},
      {{"fix", "opt"},
       {"--no-weights", "--no-outline"},
       Unused::kNoFile,
       {".slir"},
       "is for the text IR; name a file with -o, as in -o model.slir"},
      {{"split", "what-if"},
       {"--merge-regions"},
       Unused::kAlways,
       {},
       "changes no device, and this command shows no regions"},
      {{"split", "what-if"},
       {"--source-map"},
       Unused::kAlways,
       {},
       "names the modules of ops, and this command shows none"},
      {{"probe"}, {"--function", "--shape"}, Unused::kWithout, {"MODEL"}, "needs a MODEL"},
  };
}

Status Refuse(const Unused& rule, std::string_view flag, const GivenFlags& given) {
  const auto is_given = [&](std::string_view other) { return given.contains(other); };
  bool is_unused = rule.when == Unused::kAlways;
  if (rule.when == Unused::kBeside) is_unused = llvm::any_of(rule.others, is_given);
  if (rule.when == Unused::kWithout) is_unused = llvm::none_of(rule.others, is_given);
  if (rule.when == Unused::kNoFile) {
    const auto files = given.find("--output");
    is_unused = files == given.end() || llvm::none_of(files->second, [&](const std::string& file) {
                  return llvm::is_contained(rule.others, Extension(file));
                });
  }
  if (is_unused) return Fail("{} {}", flag, rule.reason);
  for (const auto& other : given) {
    if (rule.when == Unused::kNotAlone && other.first != flag &&
        !llvm::is_contained(rule.others, other.first)) {
      return Fail("{} {}, so {} has no effect", flag, rule.reason, other.first);
    }
  }
  return {};
}

}  // namespace

Status RefuseUnusedFlags(std::string_view command, const GivenFlags& given, bool may_save_later) {
  for (const auto& [flag, values] : given) {
    // As an unset variable of the shell leaves it. `--baseline ""` would let anything pass.
    if (llvm::is_contained(values, ""))
      return Fail("{} is empty; give it a value, or leave it out", flag);
  }
  for (const Unused& rule : UnusedFlags()) {
    if (!rule.commands.empty() && !llvm::is_contained(rule.commands, command)) continue;
    if (rule.when == Unused::kNoFile && may_save_later) continue;
    for (const std::string_view flag : rule.flags) {
      const auto found = given.find(flag);
      if (found != given.end() &&
          (rule.value.empty() || llvm::is_contained(found->second, rule.value)))
        SL_TRY(Refuse(rule, flag, given));
    }
  }
  return {};
}

}  // namespace seamline
