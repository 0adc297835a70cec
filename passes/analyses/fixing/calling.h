// How a rewritten function is called, where that differs from the function that it came from. The
// rewrite leaves this in the function's attributes; the check of a fix and its report read it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"

namespace seamline {

struct Calling {
  // An input that grew along `axis` with each call, and is now always as long as it can be.
  struct Context {
    std::string input;
    int64_t axis = 0;
    double fill = 0;       // for the entries that the original would not have been given
    int64_t tokens = 1;    // by how much it grows with a call
    std::string position;  // the new input for its length before the call; empty if none is needed
  };
  // An output that the caller joins from several.
  struct Parts {
    std::string whole;
    int64_t axis = 0;
    std::vector<std::string> names;
  };

  static Calling Of(const Function& function);
  void StoreIn(Function& function) const;

  std::string original;     // the function that this one is a special case of, if any
  bool stands_for = false;  // whether its plan is the one to compare with the original's
  std::optional<Context> context;
  std::vector<Parts> parts;
};

}  // namespace seamline
