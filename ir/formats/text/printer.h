// Writes the text IR. Parsing the text gives a module that prints the same again.
#pragma once

#include <string>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

enum class TextDetail : uint8_t {
  kFull,       // with every weight that can be read
  kNoWeights,  // without the values of large constants
  kBrief,      // for reading: also no provenance, and small constants inline instead of named
};

std::string PrintTextIr(const Module& module, TextDetail detail = TextDetail::kFull);
// The same, unless it is too long to be read back.
Result<std::string> PrintTextIrFile(const Module& module, TextDetail detail);

}  // namespace seamline
