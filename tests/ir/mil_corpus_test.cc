// Inference against the types that converters declared, on every ML Program of a corpus.
#include <filesystem>
#include <set>

#include "ir/formats/load.h"
#include "ir/infer.h"
#include "tests/support/testing.h"

namespace seamline {
namespace {

std::set<std::string> CorpusModels() {
  std::set<std::string> paths;
  std::error_code error;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SourcePath("../shared/corpus"), error)) {
    const auto extension = entry.path().extension();
    if (extension == ".mlpackage" || extension == ".mlmodelc") paths.insert(entry.path().string());
  }
  return paths;
}

// A list of sizes may lie in a weight file, which most of the corpus lacks.
bool LacksSizes(const Module& module, OpId op) {
  return llvm::any_of(module[op].operands, [&](const Operand& operand) {
    const Value& value = module[operand.value];
    return operand.name == "split_sizes" && value.is_constant() && !value.constant->Bytes().ok();
  });
}

// Leaves only the types of inputs and constants, and returns the values that lost theirs.
std::vector<ValueId> StripTypes(Module& module, FunctionId function) {
  std::vector<ValueId> stripped;
  for (const OpId op : module.Walk(module[function].body)) {
    if (module[op].type.dialect() != "mil" || LacksSizes(module, op)) continue;
    stripped.insert(stripped.end(), module[op].results.begin(), module[op].results.end());
    for (const BlockId block : module[op].blocks) {
      stripped.insert(stripped.end(), module[block].arguments.begin(),
                      module[block].arguments.end());
    }
  }
  for (const ValueId value : stripped) module[value].type = {};
  return stripped;
}

TEST(MilCorpus, InferenceRecoversEveryDeclaredType) {
  const std::set<std::string> paths = CorpusModels();
  if (paths.empty()) GTEST_SKIP() << "there is no corpus beside the source tree";
  int models = 0;
  size_t values = 0;
  for (const std::string& path : paths) {
    const Module declared = Ok(LoadModel(path));
    Module module = declared;
    const size_t before = values;
    for (const FunctionId function : module.functions()) {
      const std::vector<ValueId> stripped = StripTypes(module, function);
      if (stripped.empty()) continue;
      EXPECT_EQ(ErrorOf(InferTypes(module, function)), "no error") << path;
      values += stripped.size();
      for (const ValueId value : stripped) {
        const Type& inferred = module[value].type;
        if (Refine(declared[value].type, inferred) == inferred) continue;
        const OpId producer = module[value].producer;
        ADD_FAILURE() << path << ": " << (producer.valid() ? module.Describe(producer) : "argument")
                      << " is " << declared[value].type.ToString() << ", not "
                      << inferred.ToString();
        break;
      }
    }
    models += values > before ? 1 : 0;
  }
  EXPECT_GT(models, 400);
  RecordProperty("models", models);
  RecordProperty("values", std::to_string(values));
}

}  // namespace
}  // namespace seamline
