// The program that a command runs in: a terminal, or Python. Both parse the same words into the
// same job, so neither can have an option or a result that the other lacks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

struct OutputFlags;
struct Report;
struct RunFlags;

enum class Exit : uint8_t { kSuccess = 0, kDifferent = 1, kBadInput = 2 };

class Host {
 public:
  virtual ~Host() = default;

  // Text that a job gives while it works.
  virtual Status Print(std::string_view text) = 0;
  // Whether a person reads it, so that it may hold times that differ from run to run.
  virtual bool IsInteractive() const = 0;
  // Whether a report may still be saved once it is taken.
  virtual bool MaySaveLater() const { return true; }
  // Before a model is run.
  virtual void Prepare(RunFlags& flags) = 0;
  // Once the job's files are written.
  virtual Result<Exit> Take(Report report, const OutputFlags& flags,
                            const std::vector<std::string>& warnings) = 0;
};

}  // namespace seamline
