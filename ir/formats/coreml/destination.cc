#include "ir/formats/coreml/destination.h"

#include <string>
#include <utility>

namespace seamline::coreml {

Destination::Destination(Module& module, const Site& outer, int32_t number)
    : module_(&module),
      stage_(module.AppendOp(outer.block, {.type = Symbol("core.stage")})),
      site_{module.AddBlock(stage_), outer.function, StagePath(outer.path, number)} {}

Site Destination::Open(std::string_view function) {
  if (!is_whole()) return site_;
  function_ = module_->AddFunction(function);
  return {(*module_)[function_].body, (*module_)[function_].name, Symbol()};
}

Attributes& Destination::attributes() const {
  return is_stage() ? (*module_)[stage_].attributes : (*module_)[function_].attributes;
}

void Destination::AddFlexibleInput(FlexibleInput input) const {
  if (!is_stage()) (*module_)[function_].flexible_inputs.push_back(std::move(input));
}

void Destination::SetFormat(std::string_view format) const {
  if (is_stage()) {
    attributes().Set("format", std::string(format));
  } else if (is_whole()) {
    module_->format = format;
  }
}

}  // namespace seamline::coreml
