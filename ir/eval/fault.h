// How the code under ir/eval fails.
//
// An evaluator is a formula over arrays, in which every step checks that its operands fit. So that
// it still reads as a formula, a step that fails throws a Fault. None leaves ir/eval: its entry
// points, in runner.h, fold.h and inputs.h, return a Result like all other code.
#pragma once

#include <utility>

#include "ir/support/result.h"

namespace seamline::eval {

struct Fault {
  Error error;
};

template <typename... Args>
[[noreturn]] void Throw(fmt::format_string<Args...> format, Args&&... args) {
  throw Fault{Fail(format, std::forward<Args>(args)...)};
}

inline void Require(bool condition, const char* otherwise) {
  if (!condition) throw Fault{{otherwise}};
}

template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw Fault{result.error()};
  return *std::move(result);
}

// What `work` gives, or the Fault that it throws.
template <typename T, typename Work>
Result<T> Catch(Work work) {
  try {
    return work();
  } catch (const Fault& fault) {
    return fault.error;
  }
}

}  // namespace seamline::eval
