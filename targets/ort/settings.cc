#include "targets/ort/settings.h"

#include <string_view>

#include "ir/support/strings.h"

namespace seamline::ort {
namespace {

struct Choice {
  std::string_view flag;
  bool Settings::* member;
  std::string_view off;
  std::string_view on;
  std::string_view help;
};

constexpr Choice kChoices[] = {
    {"ort-format", &Settings::neural_network, "mlprogram", "neuralnetwork",
     "ONNX: the Core ML provider's ModelFormat, neuralnetwork (its default) or mlprogram"},
    {"ort-precision", &Settings::fp16, "model", "fp16",
     "ONNX: model (default) keeps the file's types; fp16 plans it as if converted to float16, as "
     "an ML Program"},
    {"ort-shapes", &Settings::static_shapes, "any", "static",
     "ONNX: any (default); static as with the provider's RequireStaticInputShapes; or fixed to "
     "plan the model as if its sizes were fixed at --shape"},
    {"ort-subgraphs", &Settings::subgraphs, "off", "on",
     "ONNX: off (default), or on as with the provider's EnableOnSubgraphs"},
    {"ort-optimize", &Settings::optimize, "off", "on",
     "ONNX: on (default) folds and fuses ops before partitioning, as ONNX Runtime does; or off"},
};

}  // namespace

std::vector<TargetSetting> SettingFlags() {
  std::vector<TargetSetting> flags;
  for (const Choice& choice : kChoices) flags.push_back({choice.flag, choice.help, "apple"});
  return flags;
}

Result<Settings> ReadSettings(const std::map<std::string, std::string>& given) {
  Settings settings;
  for (const Choice& choice : kChoices) {
    const auto found = given.find(std::string(choice.flag));
    if (found == given.end()) continue;
    const std::string value = Lowercase(found->second);
    const bool has_third = choice.member == &Settings::static_shapes;
    if (has_third && value == "fixed") {
      settings.fixed_shapes = true;
    } else if (value != choice.off && value != choice.on) {
      return Fail("--{} takes {}{} or {}, not '{}'", choice.flag, has_third ? "fixed, " : "",
                  choice.off, choice.on, found->second);
    }
    settings.*choice.member = value == choice.on;
  }
  settings.format_is_default = !given.contains("ort-format");
  // Only an ML Program takes a float16 model.
  if (settings.fp16 && settings.format_is_default) {
    settings.neural_network = settings.format_is_default = false;
  }
  return settings;
}

}  // namespace seamline::ort
