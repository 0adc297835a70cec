// seamline completion: a script that teaches a shell the commands, flags and targets.
#include <algorithm>
#include <map>
#include <memory>

#include "ir/support/strings.h"
#include "passes/pass_manager.h"
#include "targets/registry.h"
#include "tools/cli/commands.h"

namespace seamline {
namespace {

// The words that may follow a flag, by the flag's spellings.
std::map<std::vector<std::string>, std::string> FlagValues() {
  std::vector<std::string> targets;
  for (const TargetFamily& family : TargetFamilies()) {
    for (const std::string& name : family.names()) targets.push_back(name);
  }
  std::vector<std::string> units;
  for (const TargetFamily& family : TargetFamilies()) {
    for (const ComputeUnits& choice : family.unit_choices) units.push_back(choice.name);
  }
  std::vector<std::string> passes;
  for (const PassInfo& pass : AllPasses().passes) {
    if (!pass.summary.empty()) passes.emplace_back(pass.name);
  }
  return {{{"-t", "--target"}, Join(targets, " ")},
          {{"-u", "--units"}, Join(units, " ")},
          {{"--strategy"}, "runtime greedy fastest"},
          {{"--passes", "--print-after"}, Join(passes, " ")}};
}

std::string BashScript(const std::vector<CommandSummary>& commands) {
  std::vector<std::string> names;
  std::string flags;
  for (const CommandSummary& command : commands) {
    names.push_back(command.name);
    flags += fmt::format("      {}) words='{}' ;;\n", command.name, Join(command.flags, " "));
  }
  std::string values;
  for (const auto& [spellings, words] : FlagValues()) {
    values += fmt::format("      {}) words='{}' ;;\n", Join(spellings, "|"), words);
  }
  return fmt::format(R"sh(_seamline() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if [[ $COMP_CWORD -eq 1 ]]; then
    words='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _seamline seamline
)sh",
                     Join(names, " "), flags, values);
}

std::string FishScript(const std::vector<CommandSummary>& commands) {
  const auto values = FlagValues();
  std::string script;
  for (const CommandSummary& command : commands) {
    script += fmt::format("complete -c seamline -f -n __fish_use_subcommand -a {}\n", command.name);
    for (const std::string& flag : command.flags) {
      script += fmt::format("complete -c seamline -n '__fish_seen_subcommand_from {}' -l {}",
                            command.name, flag.substr(2));
      for (const auto& [spellings, words] : values) {
        if (std::ranges::count(spellings, flag) > 0) script += fmt::format(" -x -a '{}'", words);
      }
      script += "\n";
    }
  }
  return script;
}

Result<Exit> PrintScript(const std::string& shell, const std::vector<CommandSummary>& commands,
                         Host& host) {
  if (shell == "fish") {
    SL_TRY(host.Print(FishScript(commands)));
  } else if (shell == "bash" || shell == "zsh") {
    SL_TRY(host.Print((shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") +
                      BashScript(commands)));
  } else {
    return Fail("unknown shell '{}'; there are bash, zsh and fish", shell);
  }
  return Exit::kSuccess;
}

}  // namespace

void AddCompletionCommand(Command& root) {
  const auto shell = std::make_shared<std::string>();
  Command command =
      root.AddCommand("completion", "Print a script that completes this command in a shell");
  command.Argument("SHELL", *shell, "bash, zsh or fish");
  command.Examples({R"sh(eval "$(seamline completion bash)"    # in ~/.bashrc)sh",
                    R"sh(eval "$(seamline completion zsh)"     # in ~/.zshrc, after compinit)sh",
                    "seamline completion fish > ~/.config/fish/completions/seamline.fish"});
  command.Run([shell, root](Host& host) { return PrintScript(*shell, root.Commands(), host); });
}

}  // namespace seamline
