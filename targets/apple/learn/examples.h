// Finding models with their records in folders, and reading them.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/analyses/record_join.h"
#include "passes/target/record.h"

namespace seamline {

struct Example {
  struct Capture {
    Record record;
    std::string function;
    RecordJoin join;
  };

  std::string path;
  Module module;
  std::vector<Capture> captures;  // at least one
};

// Searches `folders` and all below them, in order of path. A record belongs to the model beside it
// whose name, up to its extension, its own name starts with, or else to the only model there.
// Models and records that cannot be read or joined are described in `skipped`.
Result<std::vector<Example>> ReadExamples(const std::vector<std::string>& folders,
                                          std::vector<std::string>& skipped);

}  // namespace seamline
