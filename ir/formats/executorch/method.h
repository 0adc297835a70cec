// One method of a program as data flow. The file has numbered values that instructions overwrite;
// here each is written once.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/attribute.h"
#include "ir/formats/executorch/backends.h"
#include "ir/formats/executorch/container.h"
#include "ir/support/result.h"
#include "ir/type.h"

namespace seamline::executorch {

// A tensor, or a number that is known only at run time.
struct Datum {
  enum class Role : uint8_t {
    kInput,
    kConstant,
    kBuffer,  // kept from one call of the method to the next
    kResult,
    kView,  // another shape for the memory of `base`, which takes no instruction
  };

  Role role = Role::kResult;
  Type type;
  size_t base = 0;  // never itself a view
  std::string name;
};

struct Argument {
  llvm::SmallVector<size_t, 1> data;  // in Method::data
  std::optional<Attribute> literal;
};

struct Call {
  int32_t instruction = 0;
  std::string name;  // "aten::relu", or the delegate's backend
  std::shared_ptr<const DelegateData> delegate;
  std::vector<Argument> arguments;
  std::vector<size_t> results;
};

struct Method {
  std::string name;
  std::vector<Datum> data;
  std::vector<size_t> inputs;
  std::vector<size_t> outputs;
  std::vector<Call> calls;
  std::vector<std::string> kernels;  // with their overloads: "aten::relu.out"
  std::vector<int64_t> arenas;
  std::vector<std::string> returned_literals;  // as text
  size_t instructions = 0;
  bool has_jumps = false;
  bool has_outside_weights = false;
  bool has_bounds = false;  // some shape is an upper bound
};

Result<Method> ReadMethod(const wire::Method& method, Container& container);

}  // namespace seamline::executorch
