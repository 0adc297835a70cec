// What the readers of FlatBuffers files share.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "ir/support/result.h"

namespace seamline {

template <typename T>
size_t Size(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

// Copies bytewise, since the format does not promise to align 64-bit elements.
template <typename To, typename From>
std::vector<To> ToVector(const flatbuffers::Vector<From>* vector) {
  std::vector<To> values(Size(vector));
  for (size_t i = 0; i < values.size(); ++i) {
    From value;
    std::memcpy(&value, vector->Data() + i * sizeof value, sizeof value);
    values[i] = value;
  }
  return values;
}

// Of a string or a list of bytes; empty if it is absent.
template <typename Byte>
std::string_view BytesOf(const flatbuffers::Vector<Byte>* vector) {
  if (vector == nullptr) return {};
  return {reinterpret_cast<const char*>(vector->Data()), vector->size()};
}

// Tables may share their lists, so a small file can describe a huge model. This bounds the work.
class Allowance {
 public:
  explicit Allowance(std::string_view file) : left_(16 * std::ssize(file)) {}

  Status Spend(size_t elements) {
    left_ -= static_cast<int64_t>(elements);
    if (left_ < 0) return Fail("the model is far larger than a file of its size can be");
    return {};
  }

 private:
  int64_t left_;
};

}  // namespace seamline
