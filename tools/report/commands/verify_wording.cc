// The sentences of `verify`.
#include <algorithm>
#include <cmath>

#include "ir/ops/op_info.h"
#include "ir/support/strings.h"
#include "tools/report/commands/run.h"
#include "tools/report/commands/verify.h"

namespace seamline {
namespace {

OpKind KindOfTraced(const TracedOp& op) {
  const OpInfo* info = FindOpInfo(op.type);
  return info != nullptr ? info->kind : OpKind::kOther;
}

bool SquaresItsInput(const std::string& type) {
  return type == "square" || type == "pow" || type == "reduce_sum_square" ||
         type == "reducesumsquare";
}

// A power of two, so that scaling by it rounds nothing, with room to spare.
double ScaleThatFits(const NumericFault& fault, bool is_square) {
  const double excess = 4 * std::max(fault.difference.magnitude / kLargestHalf, 1.0);
  return std::exp2(std::ceil(std::log2(excess) / (is_square ? 2 : 1)));
}

std::string OverflowRemedy(const TracedOp& op, const NumericFault& fault) {
  const std::string type = Lowercase(op.type.base());
  const Difference& d = fault.difference;
  const bool is_self_product = type == "mul" && fault.operands.size() == 2 &&
                               fault.operands[0].name == fault.operands[1].name;
  if (SquaresItsInput(type) || is_self_product) {
    return fmt::format(
        "Divide the input by {:g} before squaring it. In a norm the factor cancels, if epsilon is "
        "divided by its square.",
        ScaleThatFits(fault, true));
  }
  if (type == "exp" || type == "exp2") {
    return "Subtract the largest element before the exponential, or write the whole as one "
           "softmax, softplus or sigmoid.";
  }
  if (d.overflowed == d.overflowed_down && d.expected.high <= kLargestHalf) {
    return "If this is an attention mask, fill it with -10000, which fp16 holds with room to add.";
  }
  if (type == "real_div" || type == "div" || type == "rsqrt" || type == "inverse" ||
      type == "reciprocal") {
    return "Keep the divisor away from zero, with an epsilon of 0.0001 or more.";
  }
  if (type == "reduce_sum" || type == "reducesum") {
    return "Take the mean instead of the sum, or divide before adding up.";
  }
  return fmt::format(
      "Scale {} down by {:g}, and make up for it after the op that reads the result.",
      KindOfTraced(op) == OpKind::kCast ? "what is cast" : "an input or the weights",
      ScaleThatFits(fault, false));
}

std::string PrecisionRemedy(const Verification& result, const NumericFault& fault) {
  const TracedOp& op = result.trace[fault.op];
  switch (fault.kind) {
    case FaultKind::kOverflow:
      return OverflowRemedy(op, fault);
    case FaultKind::kNan:
      return "Clip the input to the op's domain, or add an epsilon of 0.0001 or more: fp16 rounds "
             "one below 3e-08 to zero.";
    case FaultKind::kUnderflow:
      return "Scale the input up before this op and the result down later, or add an epsilon of "
             "0.0001 or more before dividing by it.";
    case FaultKind::kDrift:
      break;
  }
  if (!IsFloat(fault.dtype) || KindOfTraced(op) == OpKind::kSort) {
    return "Values that fp16 cannot tell apart decide this result; compute them in fp32.";
  }
  // Rounding alone costs an op about this much.
  double inherited = 0x1p-11;
  for (const int32_t feeder : op.feeders) {
    const std::optional<Difference>& before = result.trace[feeder].difference;
    if (before) inherited = std::max(inherited, before->finite_error());
  }
  if (fault.difference.finite_error() < 4 * inherited) {
    return "No one op is at fault: rounding adds up, and passes the tolerance here. If the outputs "
           "are good enough for your task, raise --tolerance.";
  }
  return "fp16 keeps three digits, and this op magnifies what was rounded off, as a difference of "
         "near values or a function of a large angle does. Centre or shrink its inputs.";
}

}  // namespace

std::string FormatError(double error) {
  return std::isfinite(error) ? fmt::format("{:.2g}", error) : "not finite";
}

std::string VerifyHeadline(const VerifyView& view) {
  const Verification& result = view.result;
  if (result.passed) {
    return fmt::format("Passed: {} agrees with {} to within {:g}", view.model, view.reference,
                       result.tolerance);
  }
  if (!result.first_fault)
    return fmt::format("Failed: {} differs from {}", view.model, view.reference);
  const TracedOp& op = result.trace[result.first_fault->op];
  constexpr std::string_view kVerbs[] = {"overflows", "gives NaN", "underflows", "drifts"};
  const std::string what = result.is_pair
                               ? "parts from " + view.reference
                               : std::string(kVerbs[static_cast<size_t>(result.first_fault->kind)]);
  return fmt::format("Failed: {} {} at {} '{}'", view.model, what, op.type.base(), op.output);
}

std::string FaultText(const VerifyView& view, const NumericFault& fault) {
  const Difference& d = fault.difference;
  const auto some = [&](int64_t part) {
    return fmt::format("{} of {} {}", FormatCount(part), Plural(d.count, "element"),
                       part == 1 ? "is" : "are");
  };
  const std::string expected =
      d.expected.empty() ? ""
                         : fmt::format(" {} gives {}.", view.reference, FormatRange(d.expected));
  switch (fault.kind) {
    case FaultKind::kOverflow:
      return fmt::format("{} infinite{}.{}", some(d.overflowed),
                         view.result.is_pair           ? " in one of the two"
                         : fault.dtype == DType::kFp16 ? ", since fp16 ends at 65,504"
                                                       : "",
                         expected);
    case FaultKind::kNan:
      return fmt::format("{} NaN{}.{}", some(d.nans),
                         view.result.is_pair ? " in one of the two" : "", expected);
    case FaultKind::kUnderflow:
      return fmt::format("{} lost, since fp16 drops digits below 6.1e-05 and ends at 6e-08.{}",
                         some(d.underflowed), expected);
    case FaultKind::kDrift:
      break;
  }
  return fmt::format("Its error is {}: it gives {}.{}", FormatError(d.error()),
                     FormatRange(d.actual), expected);
}

std::string RemedyText(const VerifyView& view, const NumericFault& fault) {
  const TracedOp& op = view.result.trace[fault.op];
  if (view.result.is_pair && (fault.kind == FaultKind::kDrift || !view.result.has_halves)) {
    return view.result.has_halves
               ? "Compare this op, its weights and the ops just before it in the two models. If "
                 "they agree with --precision fp32, the cause is rounding."
               : "Compare this op, its weights and the ops just before it in the two models.";
  }
  if (!view.result.has_halves)
    return "Clip the input to the op's domain, or give real inputs with --input.";
  return PrecisionRemedy(view.result, fault) +
         (op.type.dialect() == "mil"
              ? " Or keep these ops in fp32, with FP16ComputePrecision(op_selector=...) in "
                "coremltools, which takes them off the Neural Engine."
              : " Or keep these ops in fp32.");
}

std::string_view EmulationText(const Verification& result) {
  if (!result.has_halves) return "Nothing here is computed in fp16, so no rounding was emulated.";
  return "Emulated: each op is computed in fp32, and its result rounded to the type that the model "
         "declares. The Neural Engine's own arithmetic is not: it may also overflow or round "
         "inside "
         "an op, and it fuses ops. A pass holds for these inputs only.";
}

}  // namespace seamline
