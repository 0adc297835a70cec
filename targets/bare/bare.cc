#include "targets/bare/bare.h"

namespace seamline {
namespace {

class BareTarget : public Target {
 public:
  BareTarget() {
    // The rates describe no real hardware: they only make offloading pay and switching cost.
    Init({.name = "bare",
          .title = "a bare CPU and NPU",
          .family = "bare",
          .backends = {{"cpu", Device::kCpu, {100, 10, 0}},
                       {"npu", Device::kNpu, {2000, 50, 0.05}, 0.05}},
          .accelerator = Device::kNpu,
          .host_runs_everything = true,
          .unlisted = Refusal{.rule = "not_allowed",
                              .message = "neither --allow nor a rule names this op",
                              .evidence = Evidence::kDocumented},
          .estimate_label = "nominal rates, not real hardware",
          .transfer_ms = 0.01});
  }
};

}  // namespace

TargetFamily BareFamily() {
  return {.name = "bare",
          .names = [] { return std::vector<std::string>{"bare"}; },
          .make = [](const TargetOptions&) -> Result<std::unique_ptr<Target>> {
            return std::make_unique<BareTarget>();
          }};
}

}  // namespace seamline
