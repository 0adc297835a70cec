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

TEST(Bnns, AcceptsTvmsOperators) {
  for (const char* op : {"conv(%x, %w)", "linear(%v, %m)", "matmul(%x, %x)", "max_pool(%x, [2, 2])",
                         "avg_pool(%x, [2, 2])", "reduce_mean(%x, [-1, 2], true)",
                         "reduce_max(%x, [2, 3], true)", "instance_norm(%x, %b, %b)"}) {
    EXPECT_EQ(Fate(fmt::format("%y = mil.{}", op)), "bnns") << op;
    EXPECT_EQ(Fate(fmt::format("%y = mil.{}", op), "fp16"), "bnns_fp32") << op;
  }
}

TEST(Bnns, SaysWhyItRefuses) {
  EXPECT_EQ(Fate("%y = mil.conv(%x, %given)"), "bnns_constant_weights");
  EXPECT_EQ(Fate("%y = mil.conv(%x, %w, %free)"), "bnns_constant_weights");
  EXPECT_EQ(Fate("%y = mil.instance_norm(%x, %free)"), "bnns_constant_weights");
  EXPECT_EQ(Fate("%y = mil.reduce_mean(%x, [1])"), "bnns_reduction");
  EXPECT_EQ(Fate("%e = mil.expand_dims(%x, [2]) %y = mil.max_pool(%e, [1, 2, 2])"),
            "not_a_bnns_op bnns_pool_rank");
  EXPECT_EQ(Fate("%e = mil.reshape(%x, [1, 4, 64]) %y = mil.instance_norm(%e)"),
            "not_a_bnns_op bnns_rank_4");
  EXPECT_EQ(Fate("%a = mil.add(%x, %cb) %y = mil.relu(%a)"), "not_a_bnns_op");
}

TEST(Bnns, FindsTheSevenComposites) {
  const std::string conv = "%c = mil.conv(%x, %w) ";
  for (const std::string biased :
       {"%c = mil.conv(%x, %w) %a = mil.add(%c, %cb) ", "%a = mil.conv(%x, %w, %b) "}) {
    EXPECT_EQ(Fate(biased + "%y = mil.relu(%a)"), "conv2d_bias_relu");
    EXPECT_EQ(Fate(biased + "%y = mil.sigmoid(%a)"), "conv2d_bias_sigmoid");
    EXPECT_EQ(Fate(biased + "%y = mil.tanh(%a)"), "conv2d_bias not_a_bnns_op");
  }
  EXPECT_EQ(Fate(conv + "%y = mil.relu(%c)"), "conv2d_relu");
  EXPECT_EQ(Fate(conv + "%y = mil.sigmoid(%c)"), "conv2d_sigmoid");
  EXPECT_EQ(Fate("%d = mil.matmul(%v, %m) %y = mil.add(%d, %b)"), "dense_bias");
  EXPECT_EQ(Fate("%d = mil.linear(%v, %m, %b) %y = mil.gelu(%d, \"TANH_APPROXIMATION\")"),
            "dense_bias_gelu");
  EXPECT_EQ(Fate("%d = mil.linear(%v, %m, %b) %y = mil.gelu(%d)"), "dense_bias not_a_bnns_op");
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

TEST(BnnsHoles, RefusesAMatmulOfIntegers) {
  EXPECT_EQ(Fate("%y = mil.matmul(%x, %x)", "int32"), "bnns_fp32");
}

TEST(BnnsHoles, ChecksTheBiasOfADense) {
  const std::string dense = "%d = mil.linear(%v, %m) ";
  EXPECT_EQ(Fate(dense + "%y = mil.add(%d, %free)"), "bnns not_a_bnns_op");
  EXPECT_EQ(Fate(dense + "const %k: fp32[2,4] %y = mil.add(%d, %k)"), "bnns not_a_bnns_op");
  EXPECT_EQ(Fate(dense + "const %k: fp32[1,1,4] %y = mil.add(%d, %k)"), "bnns not_a_bnns_op");
  EXPECT_EQ(Fate("%y = mil.linear(%v, %m, %b)"), "dense_bias");
}

TEST(BnnsHoles, TakesABiasThatComesFirst) {
  EXPECT_EQ(Fate("%c = mil.conv(%x, %w) %a = mil.add(%cb, %c) %y = mil.relu(%a)"),
            "conv2d_bias_relu");
  EXPECT_EQ(Fate("%d = mil.linear(%v, %m) %y = mil.add(%b, %d)"), "dense_bias");
  EXPECT_EQ(Fate("%c = mil.conv(%x, %given) %y = mil.add(%cb, %c)"),
            "bnns_constant_weights not_a_bnns_op");
}

TEST(BnnsHoles, ARejectedMatchClaimsNothing) {
  // The outer add is along the width, so it is no bias. The conv with its own bias still is one.
  EXPECT_EQ(Fate("const %k: fp32[8] %c = mil.conv(%x, %w, %b) %y = mil.add(%c, %k)"),
            "conv2d_bias not_a_bnns_op");
}

TEST(Bnns, FoldsABatchNormBeforeMatching) {
  EXPECT_EQ(Fate(R"(const %k: fp32[1,4,1,1] = [1.0, 2.0, 3.0, 4.0]
    %c = mil.conv(%x, %k) %n = mil.batch_norm(%c, [0.5], [2.0]) %y = mil.relu(%n))"),
            "conv2d_bias_relu");
}

}  // namespace
}  // namespace seamline
