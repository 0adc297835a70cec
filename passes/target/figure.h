// A number that only some targets have, labelled so that reports can show it without knowing it.
#pragma once

#include <cstdint>

#include "ir/support/symbol.h"

namespace seamline {

struct Figure {
  enum class Unit : uint8_t { kCount, kBytes, kMilliseconds, kShare };

  Symbol key;    // in JSON: "sram_bytes"
  Symbol label;  // for people: "SRAM peak"
  Unit unit = Unit::kCount;
  double value = 0;
};

}  // namespace seamline
