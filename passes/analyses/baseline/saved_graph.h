// The ops and tensors that some cases of a baseline share, to and from JSON.
//
// A tensor goes by a register, as in "%0", which is free again after its last reader. So an op that
// is put into a chain renames nothing. Tensors that are kept for long have registers of their own,
// as in "%k0", so that one more of them renames no other kind. A size that differs between the
// cases goes by a symbol, as in "fp16[1,~8,64]", after its value in the first of them.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <map>
#include <queue>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/json_writer.h"
#include "ir/support/result.h"
#include "passes/plan/plan.h"

namespace seamline::baseline {

Error Damaged(std::string_view key);

// Whether they differ at most in sizes and placement.
bool HaveOneGraph(const Plan& a, const Plan& b);

// Call Inputs, then Op for each op in order, then Outputs, and then Sizes.
class GraphWriter {
 public:
  // The plans have one graph, and must outlive it.
  explicit GraphWriter(llvm::ArrayRef<const Plan*> plans);

  Json Inputs();
  Json Op(int32_t position);
  Json Outputs();
  // What the symbols stand for in this one of the plans.
  Json Sizes(size_t plan) const;

 private:
  std::string TypeText(int32_t tensor);
  std::string Define(int32_t tensor, int32_t position);
  std::string Mention(int32_t tensor);
  void ReleaseAfter(int32_t position, llvm::ArrayRef<int32_t> tensors);

  llvm::ArrayRef<const Plan*> plans_;
  const Plan& plan_;
  std::vector<int32_t> last_reader_;  // by tensor
  std::vector<int32_t> register_;     // likewise, while it has one
  std::vector<bool> is_kept_;
  struct Registers {
    std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> free;
    int32_t count = 0;
  };
  Registers brief_;
  Registers kept_;
  std::map<std::pair<uint32_t, uint32_t>, int32_t> next_index_;  // by function and path
  std::map<std::vector<int64_t>, std::string> symbols_;          // by the size in each plan
  std::map<int64_t, int> symbols_of_size_;
};

class SavedGraph {
 public:
  // From the members "functions", "inputs", "ops" and "outputs".
  Status Read(const nlohmann::json& graph);

  // Both give an empty plan its functions and tensors, at these sizes.
  Status FillInputs(const nlohmann::json& sizes, Plan& plan) const;
  Status FillAll(const nlohmann::json& sizes, Plan& plan) const;

 private:
  Status ReadOp(const nlohmann::json& line);
  Result<int32_t> ReadTensor(const nlohmann::json& mention, bool defines);
  Status FillTensors(const nlohmann::json& sizes, size_t count, Plan& plan) const;

  Plan shared_;                    // its tensors have no types
  std::vector<uint32_t> type_of_;  // by tensor, in `types_`
  std::vector<std::string> types_;

  // While reading.
  llvm::StringMap<uint32_t> type_positions_;
  llvm::StringMap<int32_t> registers_;
  std::map<std::pair<uint32_t, uint32_t>, int32_t> next_index_;
};

}  // namespace seamline::baseline
