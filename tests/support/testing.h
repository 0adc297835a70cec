// What most tests need: small models from text, and checks on results.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

// The value; an error fails the test with its message.
template <typename T>
T Ok(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.error().message);
  return *std::move(result);
}
inline void Ok(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.error().message);
}

// The message, or "no error".
template <typename T>
std::string ErrorOf(const Result<T>& result) {
  return result.ok() ? "no error" : result.error().message;
}

Module Ir(std::string_view text);
// The op that defines the value of that name.
OpId OpNamed(const Module& module, std::string_view output);
// The types of the default function's ops, without their dialects: "conv add relu".
std::string OpTypes(const Module& module);

// A path in the source tree.
std::string SourcePath(std::string_view relative);

// A folder that is removed with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string Path(std::string_view name) const;
  // Makes the folders on the way, and returns the path.
  std::string Write(std::string_view name, std::string_view bytes) const;

 private:
  std::string path_;
};

}  // namespace seamline
