// How a module records the parts of a function that its file hands to other runtimes.
//
// Each call of a delegate has a function of its own, whose attributes describe it, and the calling
// function lists these. Ops name their call by its position in that list. Where the file holds the
// delegate's graph, that is the function's body, and one op stands for it in the caller:
//
//   func forward(%x) { @delegates: [1]   %y = et.CoreMLBackend(x: %x, @delegate: 0) ... }
//   func "forward/0"(%x) { @backend: "CoreMLBackend"   %y = mil.conv(%x, ...) ... }
//
// That op's operands and results are named as the body's are. The body's layers are the caller's,
// with the instruction's number as their path, and the op is charged to the first of them.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"

namespace seamline {

// Attributes of an op.
inline constexpr std::string_view kDelegateAttribute = "delegate";
inline constexpr std::string_view kSourceAttribute = "source";                   // the module
inline constexpr std::string_view kSourceLocationAttribute = "source_location";  // "model.py:41"
inline constexpr std::string_view kSourceFunctionAttribute = "source_function";  // "relu6"

// An op that a delegate took, as its partitioner or its own graph names it.
struct DelegatedOp {
  std::string op;
  std::string name;
  std::string source_location;
};

struct Delegate {
  // The first setting of that name, or "".
  std::string_view Setting(std::string_view name) const;

  FunctionId function;
  std::string backend;
  int64_t instruction = 0;
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::pair<std::string, int64_t>> bytes;  // by a name that ends in "_bytes"
  std::vector<DelegatedOp> ops;                        // empty if they are not known
};

// Whether the file says which ops of `function` are delegated, be it none.
bool HasDelegates(const Function& function);
bool IsDelegate(const Function& function);

// In the order of their calls. What is not well formed is left out.
std::vector<Delegate> ListDelegates(const Module& module, FunctionId caller);
Delegate DescribeDelegate(const Function& function);
// Each `function` must exist already.
void RecordDelegates(Module& module, FunctionId caller, const std::vector<Delegate>& delegates);

nlohmann::ordered_json DelegateJson(const Delegate& delegate, size_t position);

}  // namespace seamline
