// bind-params: an input becomes a constant, with the values in a .npy file.
#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "ir/eval/fold.h"
#include "ir/formats/npy/npy.h"
#include "passes/transforms/canonicalise.h"

namespace seamline {
namespace {

// NumPy makes float64 and int64 unless told otherwise, so any values that the input can hold will
// do. Floats may round.
Result<Tensor> Convert(const Tensor& given, DType dtype) {
  if (dtype == DType::kUnknown || dtype == given.type().dtype) return given;
  SL_ASSIGN(Tensor converted, CastTensor(given, dtype));
  SL_ASSIGN(const std::vector<double> before, given.Doubles());
  SL_ASSIGN(const std::vector<double> after, converted.Doubles());
  for (size_t i = 0; i < before.size(); ++i) {
    const bool is_kept =
        IsFloat(dtype) ? std::isinf(before[i]) == std::isinf(after[i]) : before[i] == after[i];
    if (!is_kept) return Fail("{} cannot hold the value {}", DTypeName(dtype), before[i]);
  }
  return converted;
}

Status Bind(Value& input, const std::string& path) {
  if (input.type.kind != TypeKind::kTensor) {
    return Fail("only a tensor can be bound, and this is {}", input.type.ToString());
  }
  SL_ASSIGN(const Tensor given, ReadNpy(path));
  SL_ASSIGN(Tensor tensor, Convert(given, input.type.dtype));
  if (!Refine(input.type, tensor.type())) {
    return Fail("{} holds {}, but the input is {}", path, given.type().ToString(),
                input.type.ToString());
  }
  input.type = tensor.type();
  input.constant = std::make_shared<const Tensor>(std::move(tensor));
  return {};
}

}  // namespace

Result<int> BindParams(Module& module, FunctionId function, const PlanOptions& options) {
  // A pipeline may run the pass again, so the function remembers the inputs that it has lost.
  std::vector<std::string> names;
  if (const auto* earlier =
          std::get_if<std::vector<std::string>>(module[function].attributes.Find("bound"))) {
    names = *earlier;
  }
  int bound = 0;
  for (const auto& [name, path] : options.params) {
    if (llvm::is_contained(names, name)) continue;
    SL_ASSIGN(const ValueId input, FindInput(module, function, "--param", name));
    if (!input.valid()) continue;
    if (const Status status = Bind(module[input], path); !status.ok()) {
      return status.error().In("--param " + name);
    }
    std::erase(module[module[function].body].arguments, input);
    std::erase_if(module[function].flexible_inputs,
                  [&](const FlexibleInput& flexible) { return flexible.value == input; });
    names.push_back(name);
    module[function].attributes.Set("bound", names);
    ++bound;
  }
  if (bound > 0) InferAndNote(module, function);
  return bound;
}

}  // namespace seamline
