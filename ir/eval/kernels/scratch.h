// Working memory for one thread of a kernel.
#pragma once

#include <cstdint>

#include "ir/eval/array.h"

namespace seamline::eval {

class Scratch {
 public:
  // At least `count` floats, which hold nothing in particular.
  float* Get(int64_t count) {
    if (!floats_ || floats_.dims[0] < count) floats_ = Array::Empty(DType::kFp32, {count});
    return floats_.as<float>();
  }

 private:
  Array floats_;
};

}  // namespace seamline::eval
