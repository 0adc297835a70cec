// Vela's configuration files: sections of `key = value` lines, where a section may `inherit`
// another.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"

namespace seamline::ethos {

class Ini {
 public:
  // Keys are in lower case.
  using Section = std::map<std::string, std::string>;

  // Adds to what has been read; later values win. Errors name the line.
  Status Read(std::string_view text);

  // What follows `prefix` in the names of the sections that start with it.
  std::vector<std::string> Names(std::string_view prefix) const;
  // The section with all that it inherits.
  Result<Section> Resolve(const std::string& name) const;

 private:
  std::map<std::string, Section> sections_;
};

}  // namespace seamline::ethos
