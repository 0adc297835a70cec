// What the diagrams need to know about segments: which are alike, and what to say of them.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/diagram/label.h"
#include "tools/report/diagram/outline.h"

namespace seamline::diagram {

// Equal for ops of one type, on one device, for one reason.
uint64_t OpKey(const PlanOp& op);

// The members of its rows are positions in `segments`.
Outline OutlineSegments(const Plan& plan, llvm::ArrayRef<Segment> segments, size_t max_rows);

// The ops of the chosen segments, in order of execution.
std::vector<int32_t> OpsOf(llvm::ArrayRef<Segment> segments, llvm::ArrayRef<int32_t> chosen);
// The ops of all segments.
std::vector<int32_t> ExecutionOrder(const Plan& plan);

// What the overview's cards stand for: the plan's segments, or if there are more than `max_rows`,
// those between two switches as one. Nested blocks cut a model into many segments on one device.
struct Stages {
  std::vector<Segment> segments;
  std::vector<const Switch*> switches;  // into each, or null
};
Stages FindStages(const Plan& plan, size_t max_rows);

Badge BadgeOf(const Plan& plan, bool has_refused_op);

// The ops that write and read what crosses a switch; if nothing does, the two on either side.
std::vector<int32_t> SwitchOps(const Plan& plan, const Switch& change);
// "ANE → CPU".
std::string SwitchName(const Switch& change);
// "3.0 MiB", "size unknown" or "no new tensor crosses".
std::string SwitchSizeText(const Plan& plan, const Switch& change);

// "12.5% of cost", "3.0% of known cost" or "no estimate". `repeated` adds "in all".
std::string CostText(const Plan& plan, llvm::ArrayRef<int32_t> ops, bool repeated = false);
// "120 ops on the ANE, 4 on the CPU".
std::string OpsByDeviceText(const Plan& plan, llvm::ArrayRef<int32_t> ops);
// Where the segment lies, unless that is the body of the only function: "block 12/1".
std::string PlaceText(const Plan& plan, const Segment& segment);

}  // namespace seamline::diagram
