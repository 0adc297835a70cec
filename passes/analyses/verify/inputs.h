// The inputs of a run: those that the user gives, checked, and seeded ones for the rest.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/eval/runner.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline {

using Shapes = std::map<std::string, Dims>;

struct InputOptions {
  // For each call in turn; the last one also serves later calls. A state takes just its first
  // value.
  std::map<std::string, std::vector<TensorPtr>> given;
  Shapes shapes;  // of seeded inputs that are flexible
  uint64_t seed = 0;
  bool positive = false;  // seeded floats lie between 0.1 and 1, for logarithms and roots
};

// The most values that any input is given, and at least 1.
int64_t CallsGiven(const InputOptions& options);

// What a seeded input holds.
enum class InputRole : uint8_t {
  kGiven,
  kNoise,       // normal
  kImage,       // 0 to 255
  kIndex,       // within the table that it indexes
  kPosition,    // counts up, and on through the calls
  kLength,      // 1 in the first call, 2 in the second
  kCount,       // small positive integers, or bools
  kMask,        // ones, then a quarter of zeros
  kCausalMask,  // 0 for the keys up to each query, and far below 0 for the others
};

struct InputNote {
  std::string name;
  Type type;
  InputRole role = InputRole::kGiven;
};

class Feeder {
 public:
  // `module` must outlive it. Fails on a name, shape or type that the function does not take.
  static Result<Feeder> Make(const Module& module, FunctionId function, InputOptions options);

  // A seeded input depends only on its name, shape and role, the seed and the call.
  Result<eval::Feed> For(int64_t call);
  // The inputs of the latest call, or of the first.
  const std::vector<InputNote>& notes() const { return notes_; }
  Shapes shapes() const;

 private:
  Feeder(const Module& module, FunctionId function, InputOptions options)
      : module_(&module), function_(function), options_(std::move(options)) {}

  Result<eval::Feed> Given(int64_t call) const;
  Status Prepare(const eval::Feed& given);

  const Module* module_;
  FunctionId function_;
  InputOptions options_;
  std::optional<Shapes> prepared_for_;
  std::vector<InputNote> notes_;
  std::vector<int64_t> bounds_;  // beside `notes_`: the size of the table, or 0
};

// The default shapes, then each enumerated set; or of ranges the smallest, and a larger one.
std::vector<Shapes> ShapesToTry(const Module& module, FunctionId function);

}  // namespace seamline
