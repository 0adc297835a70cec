// The host of the command line: standard output, standard error and the exit status.
#pragma once

#include "tools/cli/host.h"

namespace seamline {

class Terminal final : public Host {
 public:
  // Reports a full disk.
  Status Print(std::string_view text) override;
  bool IsInteractive() const override;
  bool MaySaveLater() const override { return false; }
  // Adds a meter, which says on standard error how far a long run has come.
  void Prepare(RunFlags& flags) override;
  Result<Exit> Take(Report report, const OutputFlags& flags,
                    const std::vector<std::string>& warnings) override;

 private:
  Status PrintReport(const Report& report, const OutputFlags& flags);
};

}  // namespace seamline
