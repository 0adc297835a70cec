// A Diff as the JSON document that docs/diff.md describes.
#pragma once

#include <string>

#include "passes/diff.h"

namespace seamline {

std::string DiffJson(const Diff& diff);

}  // namespace seamline
