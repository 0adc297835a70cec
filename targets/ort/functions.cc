#include "targets/ort/functions.h"

#include <optional>
#include <span>

#include "ir/formats/onnx/overridable.h"

namespace seamline::ort {

void AddModelFunctions(RuleSet& rules) {
  using Arguments = std::span<const NativeArgument>;
  rules.AddFunction("onnx_opset", 1,
                    [](const Module& module, const Uses&, Arguments) -> std::optional<Attribute> {
                      return module.attributes.Int("opset").value_or(13);
                    });
  rules.AddFunction(
      "onnx_overridable", 1,
      [](const Module& module, const Uses&, Arguments arguments) -> std::optional<Attribute> {
        return arguments[0].tensor.valid() && onnx::IsOverridable(module, arguments[0].tensor);
      });
}

}  // namespace seamline::ort
