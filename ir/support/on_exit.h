// An action at the end of a scope. LLVM's own has no spelling that all its releases accept.
#pragma once

#include <functional>
#include <utility>

namespace seamline {

class OnExit {
 public:
  explicit OnExit(std::function<void()> action) : action_(std::move(action)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  std::function<void()> action_;
};

}  // namespace seamline
