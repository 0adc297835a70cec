#include "targets/ethos/aborts.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "targets/ethos/tensors.h"

namespace seamline::ethos {
namespace {

constexpr int64_t kLongestAxis = 65536;

Refusal Seen(std::string rule, std::string message, std::string fix) {
  return {.rule = std::move(rule),
          .message = std::move(message),
          .evidence = Evidence::kMeasured,
          .source = "Arm Vela 5.1.0 (Apache-2.0)",
          .fix = std::move(fix)};
}

bool HasBoolInterface(const Flow& flow, const OpView& op) {
  const auto is_bool = [&](ValueId value) {
    return op.TypeOf(value).dtype == DType::kBool && op.TypeOf(value).rank() > 0 &&
           !op.module()[value].is_constant();
  };
  return llvm::any_of(op.op().operands,
                      [&](const Operand& in) {
                        return is_bool(in.value) && !op.module()[in.value].producer.valid();
                      }) ||
         llvm::any_of(op.op().results,
                      [&](ValueId out) { return is_bool(out) && flow.uses().is_returned(out); });
}

// A U85 accepts any integer type, but its pooling unit takes 16 bits and its elementwise unit 32.
bool IsTooWide(const Flow& flow, const OpView& op) {
  const ValueId x = op.Input("x");
  const int bits = BitWidth(op.TypeOf(x).dtype);
  if (op.kind() == OpKind::kLinear) {
    return bits == 16 && op.TypeOf(x).rank() > 0 && op.TypeOf(x).dims.back() > kLongestAxis;
  }
  if (bits < 32) return false;
  if (op.type().base().starts_with("RELU") || op.type() == "tfl.LOGISTIC" ||
      op.type() == "tfl.TANH") {
    const OpId producer = op.module()[x].producer;
    return !producer.valid() || flow.fate(producer) != Fate::kNpu;
  }
  return op.kind() == OpKind::kQuantize || op.type() == "tfl.SQUARED_DIFFERENCE" ||
         (bits == 64 && (op.kind() == OpKind::kBinary || op.kind() == OpKind::kCompare));
}

// What the legacy core accepts of an operator, and then fails on.
std::optional<std::string_view> LegacyTrouble(const OpView& op) {
  if (op.op().results.empty() || !op.Input("x").valid()) return std::nullopt;
  const Module& module = op.module();
  const Quantization* in = module[op.Input("x")].quantization.get();
  const Quantization* out = module[op.op().results[0]].quantization.get();
  if (op.type() == "tfl.TRANSPOSE" && (in == nullptr || in->scales.empty())) return "no scale";
  if (op.kind() == OpKind::kBinary && in != nullptr && in->zero_points.empty())
    return "no zero point";
  if (out != nullptr && out->scales.size() > 1) return "several output scales";
  // Its table is computed over the whole range of the input, in doubles.
  constexpr double kLargestExponent = 709.78;
  if (op.type() == "tfl.EXP" && op.InputType("x").dtype == DType::kInt16 && in != nullptr &&
      !in->scales.empty() && 32767.0 * in->scales[0] > kLargestExponent) {
    return "an input range that overflows";
  }
  if (op.type() == "tfl.FULLY_CONNECTED" && op.InputType("weight").rank() != 2) {
    return "weights that are not a matrix";
  }
  if (op.type() == "tfl.SPLIT" && op.Int("num_splits") != std::ssize(op.op().results)) {
    return "a wrong num_splits";
  }
  const ValueId bias = op.Input("bias");
  if (bias.valid() && !module[bias].is_constant()) return "a computed bias";
  const auto too_large = [](int64_t value) { return value >= int64_t{1} << 39; };
  if (op.TypeOf(bias).dtype == DType::kInt64 &&
      llvm::any_of(op.Ints("bias").value_or(std::vector<int64_t>()), too_large)) {
    return "a bias of 2^39 or more";
  }
  return std::nullopt;
}

std::optional<Refusal> Abort(const Flow& flow, const Accelerator& npu, bool legacy,
                             const OpView& op) {
  if (!npu.is_u85() && !legacy && HasBoolInterface(flow, op)) {
    return Seen("boolean_interface",
                "Vela converts a bool input or output with a command that only an Ethos-U85 has",
                "pass the tensor as int8");
  }
  if (flow.fate(op.id()) != Fate::kNpu) return std::nullopt;
  if (const auto trouble = legacy ? LegacyTrouble(op) : std::nullopt) {
    return Seen("legacy_core_fails",
                fmt::format("Vela's legacy core accepts {} with {}, and then fails",
                            op.type().base(), *trouble),
                "update Vela");
  }
  if (npu.is_u85() && IsTooWide(flow, op)) {
    return Seen(
        "too_wide_to_compile",
        fmt::format("Vela accepts this {} of {} for the Ethos-U85, and then fails to compile it",
                    op.type().base(), DTypeName(op.InputType("x").dtype)),
        fmt::format("compile with --ignore-ops {}", op.type().base()));
  }
  const ValueId list = op.Input(op.kind() == OpKind::kTile ? "multiples" : "axes");
  if (list.valid() && !op.module()[list].is_constant()) {
    return Seen(
        "computed_parameter",
        fmt::format(
            "Vela accepts {} with a parameter that is computed at run time, and then crashes",
            op.type().base()),
        "convert the model with a fixed batch size, so that the converter can fold it");
  }
  const Type& result = op.ResultType();
  if (result.is_static() && result.elements().value_or(kLargestTensor) >= kLargestTensor) {
    return Refusal{.rule = "tensor_too_large",
                   .message = "a tensor has 2^31 elements or more, so the estimate is void"};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> FindAborts(const Flow& flow, const Accelerator& npu, bool legacy) {
  std::vector<Finding> findings;
  std::map<std::string, size_t> by_message;
  for (size_t i = 0; i < flow.module().num_ops(); ++i) {
    if (flow.fate(OpId(i)) == Fate::kDropped) continue;
    const std::optional<Refusal> abort = Abort(flow, npu, legacy, {flow.module(), OpId(i)});
    if (!abort) continue;
    const auto [entry, added] = by_message.try_emplace(abort->message, findings.size());
    if (added) findings.push_back({FindingKind::kBlocker, *abort, {}});
    findings[entry->second].ops.emplace_back(i);
  }
  return findings;
}

}  // namespace seamline::ethos
