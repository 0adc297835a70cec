// What printed IR does not show. tests/cases/transforms holds what each pass does to the graph.
#include "passes/transforms/canonicalise.h"

#include "ir/verifier.h"
#include "passes/transforms/transforms.h"
#include "tests/support/planning.h"

namespace seamline {
namespace {

using ::testing::ElementsAre;

Module After(Transform pass, std::string_view text, const PlanOptions& options = {}) {
  Module module = Ir(text);
  Ok(pass(module, FunctionId(0), options));
  Ok(Verify(module));
  return module;
}

const Value& Output(const Module& module) {
  return module[module[module[FunctionId(0)].body].results[0]];
}

TEST(FoldConstants, KeepsTheNameOfAFoldedOutput) {
  const Module module = After(FoldConstants, R"(func main(%x: fp32[2,3]) {
    %s = mil.shape(%x)
    %n = mil.reduce_prod(%s)
    return %n })");
  EXPECT_EQ(Output(module).name, "n");
  EXPECT_THAT(Ok(Output(module).constant->Ints()), ElementsAre(6));
}

}  // namespace
}  // namespace seamline
