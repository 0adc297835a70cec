#include "passes/target/record.h"

namespace seamline {

std::vector<std::pair<std::string_view, Timing>> Record::Times() const {
  std::vector<std::pair<std::string_view, Timing>> times;
  if (compile) times.emplace_back("compile", *compile);
  if (load) times.emplace_back("load", *load);
  if (predict) times.emplace_back("predict", *predict);
  return times;
}

}  // namespace seamline
