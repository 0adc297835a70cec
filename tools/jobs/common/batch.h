// Working through many models on all cores.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

// Calls `work` with the position of each path, from several threads, and returns how each call
// went. A failure stops nothing else. Shows progress on standard error if that is a terminal.
std::vector<Status> ForEachModel(const std::vector<std::string>& paths,
                                 const std::function<Status(size_t)>& work);

}  // namespace seamline
