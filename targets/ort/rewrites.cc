#include "targets/ort/rewrites.h"

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "targets/ort/functions.h"
#include "targets/ort/ort.h"

namespace seamline::ort {
namespace {

// Asks the provider's own rules, so that a rewrite never restates a limit. They are loaded on first
// use, since most models that a target sees are not ONNX.
class ProviderVerdicts {
 public:
  explicit ProviderVerdicts(const Settings& settings) : settings_(settings) {}

  std::optional<bool> Refuses(const Module& module, const Uses& uses, OpId op) {
    std::call_once(once_, [&] { provider_.emplace(MakeProvider(settings_)); });
    if (!provider_->ok() || !op.valid()) return std::nullopt;
    SupportChecker checker((**provider_)->rules(), {{"coreml", "coreml"}}, module, uses);
    const Verdict verdict = checker.Check(op, 0);
    return verdict != Verdict::kSupported && verdict != Verdict::kUndecided;
  }

 private:
  Settings settings_;
  std::once_flag once_;
  std::optional<Result<std::unique_ptr<Target>>> provider_;
};

Status AddOnnxRewrites(const Settings& settings, RuleSet& rules) {
  rules.SetChipValue("onnx_ml_program", !settings.neural_network);
  rules.AddFunction("onnx_refused", 1,
                    [verdicts = std::make_shared<ProviderVerdicts>(settings)](
                        const Module& module, const Uses& uses,
                        std::span<const NativeArgument> arguments) -> std::optional<Attribute> {
                      const auto refuses = verdicts->Refuses(module, uses, arguments[0].op);
                      return refuses ? std::optional<Attribute>(*refuses) : std::nullopt;
                    });
  return rules.AddEmbedded("targets/ort/rewrites/");
}

}  // namespace

Status AddRewrites(const Settings& settings, Target& target) {
  const bool is_provider = target.info().family == "ort";
  if (is_provider) SL_TRY(target.rules().AddEmbedded("targets/ort/static_shapes.rules"));
  target.rules().DeferRewrites([=](RuleSet& rules) {
    if (!is_provider) AddModelFunctions(rules);
    return AddOnnxRewrites(settings, rules);
  });
  return {};
}

}  // namespace seamline::ort
