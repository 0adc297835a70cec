#include "tools/cli/command.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>

#include "ir/support/pipes.h"
#include "ir/support/strings.h"
#include "tools/cli/terminal.h"
#include "tools/cli/unused_flags.h"
#include "tools/version.h"

namespace seamline {
namespace {

int Complain(std::string_view message) {
  const std::string text = "seamline: " + PrintableLines(message) + "\n";
  static_cast<void>(std::fputs(text.c_str(), stderr));
  return static_cast<int>(Exit::kBadInput);
}

// CLI11 takes "[a,b]" for a list, and has meanings of its own for a few other words, yet any of
// them may name a file. So they pass through it with this mark at their end.
constexpr char kGuard = '\x01';

std::string Guarded(std::string word) {
  if (word.ends_with(']') || word.ends_with(kGuard) || word == "++" || word == "%%" ||
      word == "{}") {
    word += kGuard;
  }
  return word;
}

std::string Unguarded(std::string word) {
  if (word.ends_with(kGuard)) word.pop_back();
  return word;
}

GivenFlags FlagsGivenTo(const CLI::App& command) {
  GivenFlags given;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0) given[option->get_name()] = option->results();
  }
  return given;
}

std::string UsageProblem(CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const CLI::App& command = chosen.empty() ? app : *chosen.front();
  const std::string help = chosen.empty() ? "seamline" : "seamline " + command.get_name();
  std::string problem = error.what();
  std::vector<std::string> extra = command.remaining();
  std::erase(extra, "--");  // which only ends the options
  if (!extra.empty()) {
    std::vector<std::string> known;
    for (const CLI::App* sub : command.get_subcommands(nullptr)) known.push_back(sub->get_name());
    for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
    const std::string word = extra.front().substr(0, extra.front().find('='));
    const char* what = chosen.empty() ? "unknown command" : "unexpected argument";
    problem = fmt::format("{} '{}'{}", word.starts_with('-') ? "unknown option" : what, word,
                          DidYouMean(word, known));
  }
  std::erase(problem, kGuard);
  return fmt::format("{}\nSee `{} --help`.", problem, help);
}

}  // namespace

Command Command::AddCommand(const std::string& name, const std::string& help) {
  return {*app_->add_subcommand(name, help), *chosen_};
}

std::vector<CommandSummary> Command::Commands() const {
  std::vector<CommandSummary> commands;
  for (const CLI::App* command : std::as_const(*app_).get_subcommands(nullptr)) {
    commands.push_back({command->get_name()});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) {
        commands.back().flags.push_back("--" + name);
        commands.back().values.push_back(option->get_expected_min() > 0 ? option->get_type_name()
                                                                        : "");
      }
    }
  }
  return commands;
}

void Command::Argument(const std::string& name, std::string& into, const std::string& help,
                       bool required) {
  app_->add_option(name, into, help)->transform(Unguarded)->required(required)->type_name("");
}

void Command::Argument(const std::string& name, std::vector<std::string>& into,
                       const std::string& help, bool required) {
  app_->add_option(name, into, help)->transform(Unguarded)->required(required)->type_name("");
}

void Command::Option(const std::string& flags, const std::string& value, std::string& into,
                     const std::string& help) {
  app_->add_option(flags, into, help)->transform(Unguarded)->type_name(value)->group(group_);
}

void Command::Option(const std::string& flags, const std::string& value,
                     std::vector<std::string>& into, const std::string& help) {
  app_->add_option(flags, into, help)
      ->transform(Unguarded)
      ->type_name(value)
      ->allow_extra_args(false)
      ->group(group_);
}

void Command::Option(const std::string& flags, const std::string& value,
                     std::optional<int64_t>& into, const std::string& help) {
  app_->add_option(flags, into, help)->transform(Unguarded)->type_name(value)->group(group_);
}

void Command::Option(const std::string& flags, const std::string& value,
                     std::optional<double>& into, const std::string& help) {
  app_->add_option(flags, into, help)->transform(Unguarded)->type_name(value)->group(group_);
}

void Command::Flag(const std::string& flags, bool& into, const std::string& help) {
  app_->add_flag(flags, into, help)->group(group_);
}

void Command::Examples(const std::vector<std::string>& lines) {
  app_->footer("Examples:\n  " + Join(lines, "\n  ") + "\n");
}

void Command::Run(Action action) {
  app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

std::string PrintableLines(std::string_view text) {
  std::vector<std::string> lines;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find('\n');
    lines.push_back(Printable(text.substr(0, end)));
  }
  return Join(lines, "\n");
}

std::vector<CommandSummary> Summarise(Declare declare) {
  CLI::App app;
  Command::Action action;
  Command root(app, action);
  declare(root);
  return root.Commands();
}

Result<Exit> RunCommand(int argc, const char* const* argv, Declare declare, Host& host) {
  CLI::App app("Where each op of a model will run, why, and what each device switch costs.",
               "seamline");
  app.set_version_flag("--version", fmt::format("seamline {}", kVersion));
  app.require_subcommand(1);
  Command::Action action;
  Command root(app, action);
  declare(root);
  if (argc < 2) {
    static_cast<void>(std::fputs(app.help().c_str(), stderr));
    return Exit::kBadInput;
  }
  std::vector<std::string> words(argv + 1, argv + argc);
  const PipeInputs pipes(words);
  std::ranges::transform(words, words.begin(), Guarded);
  std::ranges::reverse(words);  // as CLI11 takes them
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return Error{UsageProblem(app, error)};
    app.exit(error);  // prints the help or the version
    return Exit::kSuccess;
  }
  const CLI::App& command = *app.get_subcommands().front();
  SL_TRY(RefuseUnusedFlags(command.get_name(), FlagsGivenTo(command), host.MaySaveLater()));
  return action(host);
}

int RunCommandLine(int argc, const char* const* argv, Declare declare) {
  try {
    Terminal terminal;
    const Result<Exit> exit = RunCommand(argc, argv, declare, terminal);
    return exit.ok() ? static_cast<int>(*exit) : Complain(exit.error().message);
  } catch (const std::bad_alloc&) {
    return Complain("out of memory");
  } catch (const std::exception& error) {
    return Complain(fmt::format("internal error, please report it: {}", error.what()));
  }
}

}  // namespace seamline
