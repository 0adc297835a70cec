// Declaring a command and its options. A thin face on CLI11, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "tools/cli/host.h"

namespace CLI {
class App;
}

namespace seamline {

struct CommandSummary {
  std::string name;
  std::vector<std::string> flags;   // the long ones, with their dashes
  std::vector<std::string> values;  // what follows each, as in "FILE"; empty if nothing does
};

// Options write into variables that must outlive parsing: let the function given to Run own them.
class Command {
 public:
  using Action = std::function<Result<Exit>(Host&)>;

  Command(CLI::App& app, Action& chosen) : app_(&app), chosen_(&chosen) {}

  Command AddCommand(const std::string& name, const std::string& help);
  std::vector<CommandSummary> Commands() const;
  // Options added from here on are listed under this heading.
  void Group(const std::string& heading) { group_ = heading; }

  void Argument(const std::string& name, std::string& into, const std::string& help,
                bool required = true);
  void Argument(const std::string& name, std::vector<std::string>& into, const std::string& help,
                bool required = true);
  // `flags` is like "-o,--output", and `value` names what follows it, as in "FILE".
  void Option(const std::string& flags, const std::string& value, std::string& into,
              const std::string& help);
  void Option(const std::string& flags, const std::string& value, std::vector<std::string>& into,
              const std::string& help);  // repeatable
  void Option(const std::string& flags, const std::string& value, std::optional<int64_t>& into,
              const std::string& help);
  void Option(const std::string& flags, const std::string& value, std::optional<double>& into,
              const std::string& help);
  void Flag(const std::string& flags, bool& into, const std::string& help);

  // Command lines for the end of --help.
  void Examples(const std::vector<std::string>& lines);
  // An error from `action` is printed on standard error, and the exit status is 2.
  void Run(Action action);

 private:
  CLI::App* app_;
  Action* chosen_;
  std::string group_ = "Options";
};

// An error may quote a model, so each of its lines is made safe for a terminal.
std::string PrintableLines(std::string_view text);

using Declare = void (*)(Command& root);

std::vector<CommandSummary> Summarise(Declare declare);
// Parses the arguments and runs the chosen command.
Result<Exit> RunCommand(int argc, const char* const* argv, Declare declare, Host& host);
// The same on a terminal; gives the exit status.
int RunCommandLine(int argc, const char* const* argv, Declare declare);

}  // namespace seamline
