// The names that one function's values get in a written program. The IR's names may be empty,
// repeated or anything at all; MIL's are identifiers that are unique in their scope.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/formats/coreml/baseline.h"
#include "ir/module.h"

namespace seamline::coreml {

// Hands out identifiers, each once.
class NameSupply {
 public:
  // As close to `wanted` as it can be.
  std::string Fresh(std::string_view wanted);
  // Takes `name` as it is. False if it was taken already.
  bool Take(std::string_view name) { return suffixes_.try_emplace(name, 0).second; }

 private:
  llvm::StringMap<int> suffixes_;  // the last one tried for each name
};

// Inputs and outputs have the first claim on a name, and then the values that had it in the file.
class ValueNames {
 public:
  ValueNames(const Module& module, const Baseline& baseline, BlockId body);

  const std::string& Of(ValueId value);
  // A name for a statement that is no value of the module.
  std::string Fresh(std::string_view wanted) { return supply_.Fresh(wanted); }
  // What the function's results are called: what they were in the file, if it has as many. A result
  // that is also an input or an earlier result has another name as a value.
  const std::vector<std::string>& outputs() const { return outputs_; }

 private:
  void NameOutputs(const Baseline& baseline, BlockId body);

  const Module& module_;
  NameSupply supply_;
  std::unordered_map<uint32_t, std::string> names_;
  std::vector<std::string> outputs_;
};

}  // namespace seamline::coreml
