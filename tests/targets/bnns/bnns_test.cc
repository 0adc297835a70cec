#include "tests/support/planning.h"

namespace seamline {
namespace {

// Each source op's composite, or else the rule that refuses it, or else its device.
std::string Fate(std::string_view body, std::string_view dtype = "fp32") {
  const Module module = Ir(fmt::format(
      R"(func main(%x: {0}[1,4,8,8], %v: {0}[2,4], %given: {0}[4,4,1,1], %free: {0}[4]) {{
           const %w: {0}[4,4,1,1]
           const %m: {0}[4,4]
           const %b: {0}[4]
           const %cb: {0}[4,1,1]
           {1}
           return %y }})",
      dtype, body));
  const Plan plan = Ok(MakePlan(module, *Ok(MakeTarget({.name = "bnns"})), {}));
  std::vector<std::string> fates;
  for (const PlanOp& op : plan.ops) {
    std::string fate(op.device ? DeviceName(*op.device) : "-");
    if (!op.reasons.empty()) fate = op.reasons[0].refusal.rule;
    if (op.composite != kNoIndex && op.device == Device::Standard("bnns")) {
      fate = plan.composites[op.composite].name;
    }
    if (fates.empty() || fates.back() != fate) fates.push_back(fate);
  }
  return Join(fates, " ");
}

std::string SpeltOutGelu(std::string_view cubic, std::string_view ending) {
  return Fate(fmt::format(R"(%d = mil.linear(%v, %m) %h = mil.add(%d, %b)
    %p = mil.pow(%h, 3.0) %q = mil.mul(%p, {}) %r = mil.add(%q, %h) %s = mil.mul(%r, 0.7978845608)
    %t = mil.tanh(%s) %g = mil.add(%t, 1.0) {})",
                          cubic, ending));
}

TEST(Bnns, FindsGeluSpeltOutInAnyOrder) {
  for (const char* ending :
       {"%k = mil.mul(%g, 0.5) %y = mil.mul(%k, %h)", "%k = mil.mul(0.5, %h) %y = mil.mul(%k, %g)",
        "%k = mil.mul(%h, %g) %y = mil.mul(%k, 0.5)"}) {
    EXPECT_EQ(SpeltOutGelu("0.044715", ending), "dense_bias_gelu") << ending;
    EXPECT_EQ(SpeltOutGelu("0.05", ending), "dense_bias not_a_bnns_op") << ending;
  }
}

}  // namespace
}  // namespace seamline
