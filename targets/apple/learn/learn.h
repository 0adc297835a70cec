// From models and their captures to a profile of the chip that they ran on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/support/result.h"
#include "targets/apple/profile.h"

namespace seamline {

struct LearnOptions {
  std::vector<std::string> folders;
  // The chip to start from; empty for the one that the captures name.
  std::string target;
  std::string fitted_folder;  // see apple::FindChip
};

// Counts of recorded ops.
struct Accuracy {
  int64_t ops = 0;
  int64_t right_device = 0;
  int64_t with_support = 0;  // those whose record lists the devices that support them
  int64_t right_support = 0;
};

struct Lesson {
  apple::Profile profile;
  std::string target;
  int64_t models = 0;
  std::vector<std::string> inputs;  // the models and records that were read
  Accuracy before;
  Accuracy after;                        // on the same captures
  std::vector<std::string> conflicts;    // among the captures
  std::vector<std::string> corrections;  // where the captures overrule the built-in rules
  std::vector<std::string> skipped;
};

Result<Lesson> Learn(const LearnOptions& options);

}  // namespace seamline
