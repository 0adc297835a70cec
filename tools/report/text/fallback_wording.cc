#include "tools/report/text/fallback_wording.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

constexpr size_t kNamesShown = 3;

}  // namespace

std::string FallbackTitle(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  std::vector<std::string> devices;
  for (const int32_t op : ops) {
    const std::optional<Device> device = plan.ops[op].device;
    if (!device) continue;
    std::string label(DeviceLabel(*device));
    if (std::ranges::count(devices, label) == 0) devices.push_back(std::move(label));
  }
  std::string title = OpTypesText(plan, ops, kNamesShown);
  if (!devices.empty()) title += " on the " + Join(devices, " and ");
  return title;
}

std::string FallbackReason(const Plan& plan, llvm::ArrayRef<int32_t> ops, int32_t cause) {
  if (cause == kNoIndex) return "";
  const PlanOp& op = plan.ops[ops.front()];
  const auto* own = std::ranges::find(op.reasons, plan.accelerator, &Reason::device);
  const Refusal& refusal = own != op.reasons.end() ? own->refusal : plan.causes[cause].refusal;
  const std::string lead =
      op.blame != kNoIndex ? fmt::format("stranded by {}: ", DisplayName(plan.ops[op.blame])) : "";
  return fmt::format("{}{} [{}]", lead, RefusalText(refusal), refusal.rule);
}

std::string FallbackPlace(const Plan& plan, llvm::ArrayRef<int32_t> ops,
                          llvm::ArrayRef<int32_t> stranded) {
  std::string text = "at " + OpNamesText(plan, ops, kNamesShown);
  if (const std::string source = SourceText(plan, ops); !source.empty()) text += " in " + source;
  const Symbol location = plan.ops[ops.front()].source_location;
  if (!location.empty()) text += fmt::format(" ({})", location.str());
  if (!stranded.empty()) text += "; strands " + Plural(std::ssize(stranded), "op");
  return text;
}

Json OpListJson(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  Json list = Json::array();
  for (const int32_t position : ops) {
    const PlanOp& op = plan.ops[position];
    Json json = {{"function", op.layer.function.str()},
                 {"index", op.layer.index},
                 {"op", op.layer.type.base()},
                 {"output", op.layer.output.empty() ? Json() : Json(op.layer.output)},
                 {"device", op.device ? Json(DeviceName(*op.device)) : Json()}};
    if (!op.layer.path.empty()) json["path"] = op.layer.path.str();
    if (!op.source.empty()) json["source"] = op.source.str();
    if (!op.source_location.empty()) json["source_location"] = op.source_location.str();
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace seamline
