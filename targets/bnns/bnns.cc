#include "targets/bnns/bnns.h"

#include <memory>
#include <string>
#include <vector>

namespace seamline {
namespace {

class BnnsTarget : public Target {
 public:
  BnnsTarget() {
    // Both sides run on the CPU and share its memory, so a switch costs little more than a call.
    Init({.name = "bnns",
          .title = "BNNS, as TVM offloads to it",
          .family = "bnns",
          .backends = {{"cpu", Device::kCpu, {100, 50, 0}},
                       {"bnns", Device::kBnns, {750, 50, 0.002}, 0.002}},
          .accelerator = Device::kBnns,
          .host_runs_everything = true,
          .unlisted =
              Refusal{.rule = "not_a_bnns_op",
                      .message = "TVM has no BNNS rule for this op, and no composite holds it",
                      .evidence = Evidence::kDocumented,
                      .source = "Apache TVM v0.19.0, BNNS operator rules (Apache-2.0)"},
          .dialects = {"mil"},
          .passes = {"infer-types", "fold-constants", "fold-scale-axis", "dynamic-to-static",
                     "alter-layout", "fold-constants", "dead-code"},
          .estimate_label = "nominal rates, not measured",
          .transfer_gigabytes_per_second = 50});
  }
};

Result<std::unique_ptr<Target>> Make(const TargetOptions& /*options*/) {
  std::unique_ptr<Target> target = std::make_unique<BnnsTarget>();
  SL_TRY(target->rules().AddEmbedded("targets/bnns/"));
  return target;
}

}  // namespace

TargetFamily BnnsFamily() {
  return {.name = "bnns", .names = [] { return std::vector<std::string>{"bnns"}; }, .make = Make};
}

}  // namespace seamline
