// The words for how long a plan takes and how sure it is. Results hold raw text: escape them.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>

#include "passes/plan/plan.h"
#include "tools/report/text/style.h"

namespace seamline {

// "2.4 to 7 ms".
std::string FormatRange(const TimeRange& range);
// "4.1 ms (2.4 to 7 ms)", or "≥ 4.1 ms" if it leaves ops out.
std::string FormatLatency(std::optional<double> ms, int64_t uncosted_ops,
                          const std::optional<TimeRange>& range = {});
// The same for one call of the model.
std::string LatencyText(const Plan& plan);
// Where the plan's times come from, if they are not calibrated. Else empty.
std::string LatencyBasis(const Plan& plan);
// Which compute units are fastest, or that it is too close to call. Empty if there is no choice.
std::string FastestUnitsText(llvm::ArrayRef<UnitsLatency> choices);
// "42 a second (25 to 70), bound by …". Empty unless the model is a decoder.
std::string TokensText(const Plan& plan);

// The plan's "sure", "likely" or "unsure"; empty if it is no prediction.
std::string_view PlanConfidence(const Plan& plan);
Tone ToneOf(Confidence confidence);
// "6 likely and 2 unsure"; empty if all of `ops` are sure.
std::string DoubtfulOpsText(const Plan& plan, llvm::ArrayRef<int32_t> ops);
// "may run wholly on the GPU (35%)".
std::string RivalText(const Plan& plan, const Rival& rival);
// "a lead of 6%, and this chip's GPU rate is inferred".
std::string RivalReason(const Rival& rival);
// "likely (84%); it may run on the GPU: …", or "sure". Empty for an op that runs nowhere.
std::string OpConfidenceText(const Plan& plan, const PlanOp& op);

}  // namespace seamline
