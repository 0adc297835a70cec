#include "targets/apple/profile_rules.h"

#include <string>

#include "ir/support/strings.h"

namespace seamline::apple {
namespace {

// Gives [verdict or refusing rule, message, found, limit].
NativeFunction JudgeFunction(DeviceFacts facts) {
  return [facts = std::move(facts)](const Module& module, const Uses& /*uses*/,
                                    std::span<const NativeArgument> arguments) {
    std::optional<Attribute> answer;
    if (!arguments[0].op.valid()) return answer;
    auto [verdict, refusal] = facts.Judge(TraitsOf(OpView(module, arguments[0].op)));
    if (verdict == Verdict::kSupported) refusal.rule = "passed";
    if (verdict == Verdict::kUndecided) refusal.rule = "kin";
    answer = std::vector{refusal.rule, refusal.message, refusal.found, refusal.limit};
    return answer;
  };
}

// Quotes and braces would end or interpolate a string of the rule language.
std::string Literal(std::string_view text) {
  std::string plain = Printable(text);
  std::erase_if(
      plain, [](char c) { return std::string_view("\"\\{}").find(c) != std::string_view::npos; });
  return plain;
}

struct Writer {
  void Add(std::string_view keyword, std::string_view answer, std::string_view clauses) {
    text += fmt::format(
        "{0} {1}{2}_{3} on {4} {{ match _  let r = judge_{3}(op)  where r[0] == \"{2}\"  {5}  "
        "source \"{6}\" }}\n",
        keyword, kProfileRulePrefix, answer, tag, device, clauses, source);
  }

  std::string& text;
  std::string tag;
  std::string_view device;
  std::string source;
};

}  // namespace

Status AddProfileRules(const std::vector<Profile>& profiles, RuleSet& rules) {
  if (profiles.empty()) return {};
  const std::string header = "version 1\n";
  std::string fallbacks = header;
  std::vector<std::string> layers(profiles.size(), header);
  for (size_t i = 0; i < profiles.size(); ++i) {
    for (const auto& [device, facts] : profiles[i].support) {
      const std::string tag = fmt::format("{}{}", DeviceName(device), i + 1);
      const std::string source = Literal(profiles[i].Citation());
      rules.AddFunction("judge_" + tag, 1, JudgeFunction(facts));
      Writer{fallbacks, tag, DeviceName(device), source}.Add("support", "kin", "evidence inferred");
      Writer layer{layers[i], tag, DeviceName(device), source};
      layer.Add("support", "passed", "evidence measured");
      for (std::string_view reason : DeviceFacts::kReasons) {
        layer.Add("refuse", reason, R"(say "{r[1]}"  found r[2]  limit r[3]  evidence measured)");
      }
    }
  }
  SL_TRY(rules.Add(fallbacks, "profiles"));
  for (size_t i = 0; i < profiles.size(); ++i) {
    rules.BeginLayer();
    SL_TRY(rules.Add(layers[i], profiles[i].file));
  }
  return {};
}

}  // namespace seamline::apple
