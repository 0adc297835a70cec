// Input past a limit, and what the fuzzer has found, in the readers of models.
#include "ir/support/limits.h"

#include <string>

#include "ir/formats/text/parser.h"
#include "ir/formats/text/printer.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using ::testing::EndsWith;

std::string ErrorInText(std::string_view text) { return ErrorOf(ParseTextIr(text, "m.slir")); }

std::string OfRank(size_t rank) { return Type::Tensor(DType::kInt32, Dims(rank, 1)).ToString(); }

TEST(Limits, RankOfInputsAndConstants) {
  const auto input = [](size_t rank) { return "func f(%x: " + OfRank(rank) + ") { return %x }"; };
  EXPECT_EQ(ErrorInText(input(kMaxTensorRank)), "no error");
  EXPECT_THAT(ErrorInText(input(kMaxTensorRank + 1)), EndsWith("'x' has more than 32 dimensions"));
  EXPECT_THAT(ErrorInText("func f() { const %c: " + OfRank(kMaxTensorRank + 1) + " return %c }"),
              EndsWith("'c' has more than 32 dimensions"));
}

TEST(Limits, RankThatIsInferred) {
  EXPECT_THAT(ErrorInText("func f(%x: " + OfRank(17) + ") { %y = mil.gather(%x, %x) return %y }"),
              EndsWith("would have more than 32 dimensions"));
}

TEST(Limits, ShapesOfFlexibleInputs) {
  for (const std::string shape : {"default [-5]", "shape [1] shape [-5]"}) {
    EXPECT_THAT(ErrorInText("func f(%x: fp16[?]) { flexible %x " + shape + " return %x }"),
                EndsWith("'x' has a negative dimension"));
  }
}

}  // namespace
}  // namespace seamline
