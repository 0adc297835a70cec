// Where an imported model goes: it becomes the module's functions, one stage of a pipeline, or the
// graph of a delegate.
#pragma once

#include <string_view>
#include <vector>

#include "ir/module.h"

namespace seamline::coreml {

// A block that is being filled, and what its layers are filed under.
struct Site {
  BlockId block;
  Symbol function;
  Symbol path;
};

class Destination {
 public:
  explicit Destination(Module& module) : module_(&module) {}
  // Appends a core.stage op to the pipeline at `outer`. ImportPipeline gives it its operands.
  Destination(Module& module, const Site& outer, int32_t number);
  // Fills `function`, whose body is at `site`, from the model's function `wanted`, or else its
  // default.
  Destination(Module& module, FunctionId function, const Site& site, std::string_view wanted)
      : module_(&module), site_(site), function_(function), wanted_(wanted) {}

  Module& module() const { return *module_; }
  // Whether the model is the whole module. If not, it gives just one function.
  bool is_whole() const { return !site_.block.valid(); }
  std::string_view wanted() const { return wanted_; }
  bool is_stage() const { return stage_.valid(); }
  OpId stage() const { return stage_; }

  // Starts a function. A part has one, whatever it is called.
  Site Open(std::string_view function = "main");
  // These are about the function that was opened last.
  Attributes& attributes() const;
  void AddFlexibleInput(FlexibleInput input) const;

  // The module's format, or the stage's "format" attribute.
  void SetFormat(std::string_view format) const;

 private:
  Module* module_;
  OpId stage_;
  Site site_;
  FunctionId function_;
  std::string_view wanted_;
};

}  // namespace seamline::coreml
