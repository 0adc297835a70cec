#include <cmath>
#include <filesystem>
#include <limits>

#include "ir/dependencies.h"
#include "ir/editor.h"
#include "ir/formats/text/printer.h"
#include "ir/support/files.h"
#include "ir/support/output.h"
#include "ir/support/strings.h"
#include "ir/verifier.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Type, SizesAreUnknownRatherThanWrong) {
  EXPECT_EQ(Type::Tensor(DType::kUint3, {3, 3}).bytes(), 4);
  EXPECT_EQ(Type::Tensor(DType::kFp16, {2, kUnknownDim}).bytes(), std::nullopt);
  EXPECT_EQ(Type::Tensor(DType::kFp16, {int64_t{1} << 40, int64_t{1} << 40}).elements(),
            std::nullopt);
  EXPECT_EQ(Type::Tensor(DType::kFp32, {int64_t{1} << 62}).bytes(), std::nullopt);
}

TEST(Type, RefinesAndBroadcasts) {
  EXPECT_EQ(Refine(Type::Tensor(DType::kFp16, {2, -1}), Type::Tensor(DType::kUnknown, {-1, 3})),
            Type::Tensor(DType::kFp16, {2, 3}));
  EXPECT_EQ(Refine(Type::Tensor(DType::kFp16, {2}), Type::Tensor(DType::kFp16, {3})), std::nullopt);
  EXPECT_EQ(Broadcast({4, 1, -1, -1}, {5, 1, 7}), Dims({4, 5, -1, 7}));
  EXPECT_EQ(Broadcast({2}, {3}), std::nullopt);
}

TEST(Tensor, EveryHalfSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const double value = HalfToDouble(static_cast<uint16_t>(bits));
    ASSERT_TRUE(std::isnan(value) || DoubleToHalf(value) == bits) << bits;
  }
  EXPECT_EQ(HalfToDouble(DoubleToHalf(2049)), 2048);  // to even
  EXPECT_EQ(HalfToDouble(DoubleToHalf(2051)), 2052);
  EXPECT_EQ(HalfToDouble(DoubleToHalf(65520)), std::numeric_limits<double>::infinity());
}

TEST(Tensor, PacksNarrowIntegersFromTheLowBit) {
  const Tensor tensor = Tensor::FromInts(Type::Tensor(DType::kInt4, {3}), {-8, 7, -1});
  EXPECT_EQ(Ok(tensor.Bytes()), "\x78\x0f");
  EXPECT_THAT(Ok(tensor.Ints()), ElementsAre(-8, 7, -1));
  EXPECT_THAT(ErrorOf(Tensor::FromBytes(Type::Tensor(DType::kFp32, {2}), "abc").Doubles()),
              HasSubstr("needs 8 bytes but has 3"));
}

TEST(Strings, KeepsModelTextHarmless) {
  EXPECT_EQ(Printable("é\x1b[2J\xff"), "é\\x1b[2J\\xff");
  EXPECT_EQ(Quote("a\"\\\n"), R"("a\"\\\x0a")");
  EXPECT_EQ(FormatCount(-1234567), "-1,234,567");
  EXPECT_EQ(FormatBytes(1536), "1.5 KiB");
  EXPECT_EQ(DidYouMean("sofmax", {"softplus", "softmax"}), "; did you mean 'softmax'?");
  EXPECT_EQ(DidYouMean("banana", {"softmax"}), "");
}

TEST(Files, ReadsTextHoweverItWasSaved) {
  for (const std::string_view bytes : {"a\nb"sv, "\xef\xbb\xbf\x61\r\nb"sv, "a\rb"sv,
                                       "\xff\xfe\x61\0\r\0\n\0b\0"sv, "\xfe\xff\0a\0\n\0b"sv}) {
    EXPECT_EQ(Ok(DecodeText(bytes)), "a\nb");
  }
}

TEST(Files, NamesWhatIsWrong) {
  const TempDir folder;
  EXPECT_THAT(ErrorOf(ReadTextFile(folder.Path("none"))),
              HasSubstr("none: cannot open: no such file"));
  EXPECT_THAT(
      ErrorOf(ReadTextFile(folder.Write("m", "version https://git-lfs.github.com/spec/v1\n"))),
      HasSubstr("Git LFS pointer"));
  EXPECT_THAT(ErrorOf(ResolveInside("a/b", "a/b/c", "../../bb/w.bin")), HasSubstr("leads outside"));
  EXPECT_THAT(ErrorOf(ResolveInside("a/b", "a/b", "/w.bin")), HasSubstr("leads outside"));
  EXPECT_EQ(Ok(ResolveInside("a/b/", "a/b/c", "../w.bin")), "a/b/w.bin");
}

TEST(Output, KeepsWhatTheUserAddsWhileAFolderIsBeingFilled) {
  const TempDir folder;
  const Output output = Ok(Output::Folder(folder.Path("out"), {}));
  const Status status = output.Fill([&](const std::string& fresh) {
    folder.Write("out/notes.txt", "mine");
    return PutFile(fresh + "/piece", "x");
  });
  EXPECT_THAT(ErrorOf(status), HasSubstr("holds notes.txt"));
  EXPECT_EQ(Ok(ReadTextFile(folder.Path("out/notes.txt"))), "mine");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.Path("")), {}), 1);
}

TEST(Output, AFailedWriteLeavesNothing) {
  const TempDir folder;
  const Output output = Ok(Output::File(folder.Path("taken"), {}));
  folder.Write("taken/file", "x");
  EXPECT_FALSE(output.Write("y").ok());
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.Path("")), {}), 1);
}

TEST(Dependencies, OrdersAccessesToOneStateThroughBlocks) {
  const Module module = Ir(R"(func main(%s: state<fp16[1]>, %t: state<fp16[1]>, %x: fp16[1]) {
    %a = mil.read_state(%s)
    %b = mil.read_state(%s)
    %other = mil.read_state(%t)
    t.if() block() { mil.write_state(input: %s, data: %x) return %other }
    %c = mil.read_state(%s)
    return %c })");
  const Dependencies graph(module, module[FunctionId(0)].body);
  const auto before = [&](uint32_t node) {
    std::vector<uint32_t> nodes;
    for (const Dependencies::Edge& edge : graph.before(node)) nodes.push_back(edge.node);
    return nodes;
  };
  EXPECT_THAT(before(1), ElementsAre());
  EXPECT_THAT(before(3), ElementsAre(2, 0, 1));
  EXPECT_THAT(before(4), ElementsAre(3));
}

TEST(Editor, KeepsNamesAndProvenance) {
  Module module =
      Ir("func main(%x: fp16[1]) { %a: fp16[1] = t.f(%x) %y: fp16[1] = t.g(%a) return %y }");
  const OpId f = OpNamed(module, "a");
  const OpId g = OpNamed(module, "y");
  Editor editor(module);
  const OpId fused =
      editor.InsertBefore(g, {.type = Symbol("t.fg"), .operands = module[f].operands},
                          {Type::Tensor(DType::kFp16, {1})});
  editor.Inherit(fused, f);
  editor.Replace(module[g].results[0], module[fused].results[0]);
  editor.Erase(f);
  editor.Erase(g);
  Ok(editor.Commit());
  Ok(Verify(module));
  EXPECT_EQ(OpTypes(module), "fg");
  EXPECT_EQ(OpNamed(module, "y"), fused);
  EXPECT_THAT(module[fused].origins, ElementsAre(LayerId(1), LayerId(0)));
}

TEST(Module, CompactsToTheSameGraph) {
  std::string text = "func main(%v0: fp16[?]) { flexible %v0 default [4] range 2 8\n";
  for (int i = 0; i < 700; ++i) {
    text += fmt::format("%d{0}: fp16[?] = t.dead(%v{0}, 1.5) %v{1}: fp16[?] = t.f(%v{0}, 2.5)\n", i,
                        i + 1);
  }
  Module module = Ir(text +
                     "%y: fp16[?] = t.loop(%v700) block(%i: fp16[?]) { %z: fp16[?] = t.g(%i, %v3) "
                     "return %z } return %y }");
  Editor editor(module);
  for (const OpId op : module.Walk(module[FunctionId(0)].body)) {
    if (module[op].type == "t.dead") editor.Erase(op);
  }
  Ok(editor.Commit());
  const std::string before = PrintTextIr(module);
  const OpId old = OpNamed(module, "y");
  const size_t values = module.num_values();
  EXPECT_EQ(module.Compact()[old], OpId(700));
  Ok(Verify(module));
  EXPECT_EQ(PrintTextIr(module), before);
  EXPECT_EQ(module.num_ops(), 702U);
  EXPECT_EQ(module.num_values(), values - 1400);
  // New values are named as they would have been.
  EXPECT_EQ(module[Editor(module).AddConstant("c", Tensor::Absent({}))].name,
            fmt::format("c_sl{}", values));
}

TEST(Verifier, FindsAUseOfAnErasedOp) {
  Module module =
      Ir("func main(%x: fp16[1]) { %a: fp16[1] = t.f(%x) %y: fp16[1] = t.g(%a) return %y }");
  Editor editor(module);
  editor.Erase(OpNamed(module, "a"));
  Ok(editor.Commit());
  EXPECT_EQ(ErrorOf(Verify(module)), "function 'main': g 'y': uses 'a' before it is defined");
}

}  // namespace
}  // namespace seamline
