// Apple's chips, as data/chips.json describes them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/target/target.h"
#include "targets/apple/cost/cost_table.h"
#include "targets/apple/cost/track_record.h"

namespace seamline::apple {

struct Chip {
  bool is_phone() const { return name.starts_with('a'); }

  std::string name;   // of the chip, even if a phone was asked for
  std::string title;  // "iPhone 15 Pro (A17 Pro)"
  // What is recorded for this very chip; empty if nothing is.
  std::string records;
  // What is inferred, and from which chip; empty if nothing worth a warning is.
  std::string caveat;
  bool knows_ane = true;                  // false for the chip that `learn` can start from
  std::map<std::string, int64_t> values;  // what rules read as `chip.NAME`
  std::array<Roofline, std::size(kAppleDevices)> rooflines;  // by Device
  CostTable costs;
  TrackRecord track_record;
  bool is_refitted = false;  // its rates are from a folder, and not the built-in ones
};

// Chips, then products.
std::vector<std::string> ChipNames();
// "M1 Max" for "m1-max"; the name itself if there is no such chip.
std::string ChipTitle(std::string_view name);
// With a `fitted_folder`, its CHIP.json profiles stand in for all the built-in fitted rates.
Result<Chip> FindChip(std::string_view name, const std::string& fitted_folder = {});
// The chip and those that it inherits from, the most distant first.
std::vector<std::string> Ancestry(std::string_view chip);
// Where the fitted profile of `chip` is embedded, if it has one.
std::string FittedProfilePath(std::string_view chip);

}  // namespace seamline::apple
