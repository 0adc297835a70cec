// A value that never changes, and whose copies share it. It takes eight bytes.
#pragma once

#include <utility>

#include "ir/containers/shared_list.h"

namespace seamline {

template <typename T>
class SharedValue {
 public:
  SharedValue() = default;  // of T()
  SharedValue(T value) { held_.push_back(std::move(value)); }

  const T& operator*() const {
    static const T plain{};
    return held_.empty() ? plain : held_.front();
  }
  const T* operator->() const { return &**this; }

 private:
  SharedList<T> held_;
};

}  // namespace seamline
