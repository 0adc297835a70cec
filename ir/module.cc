#include "ir/module.h"

#include <utility>

namespace seamline {
namespace {

void AppendWalk(const Module& module, BlockId block, std::vector<OpId>& ops) {
  for (const OpId op : module[block].ops) {
    ops.push_back(op);
    for (const BlockId nested : module[op].blocks) AppendWalk(module, nested, ops);
  }
}

}  // namespace

FunctionId Module::AddFunction(std::string_view name) {
  const FunctionId id = functions_.Add({.name = Symbol(name), .body = blocks_.Add({})});
  functions_by_name_.emplace(functions_[id].name.str(), id);
  return id;
}

void Module::RenameFunction(FunctionId function, std::string_view name) {
  functions_by_name_.erase(std::exchange(functions_[function].name, Symbol(name)).str());
  functions_by_name_.emplace(functions_[function].name.str(), function);
}

BlockId Module::AddBlock(OpId parent) {
  const BlockId block = blocks_.Add({.parent = parent});
  ops_[parent].blocks.push_back(block);
  return block;
}

ValueId Module::AddArgument(BlockId block, SharedString name, SharedType type) {
  const ValueId value = values_.Add({.name = std::move(name), .type = type});
  blocks_[block].arguments.push_back(value);
  return value;
}

ValueId Module::AddConstant(SharedString name, Tensor tensor) {
  return AddConstant(std::move(name), std::make_shared<const Tensor>(std::move(tensor)));
}

ValueId Module::AddConstant(SharedString name, TensorPtr tensor) {
  return values_.Add(
      {.name = std::move(name), .type = tensor->type(), .constant = std::move(tensor)});
}

OpId Module::CreateOp(Op op) { return ops_.Add(std::move(op)); }

OpId Module::AppendOp(BlockId block, Op op) {
  op.block = block;
  const OpId id = CreateOp(std::move(op));
  blocks_[block].ops.push_back(id);
  return id;
}

ValueId Module::AddResult(OpId op, SharedString name, SharedType type) {
  const ValueId value = values_.Add({.name = std::move(name), .type = type, .producer = op});
  ops_[op].results.push_back(value);
  return value;
}

LayerId Module::AddLayer(OpId op, Symbol function, Symbol path, int32_t index, SharedString name) {
  Op& source = ops_[op];
  SharedString output =
      source.results.empty() ? SharedString() : values_[source.results.front()].name;
  if (name == output) name = {};
  const LayerId layer =
      AddLayer({function, path, index, source.type, std::move(output), std::move(name)});
  source.origins.push_back(layer);
  return layer;
}

FunctionId Module::FindFunction(std::string_view name) const {
  const auto found = functions_by_name_.find(name);
  return found != functions_by_name_.end() ? found->second : FunctionId();
}

std::vector<FunctionId> Module::functions() const {
  std::vector<FunctionId> ids;
  ids.reserve(num_functions());
  for (size_t i = 0; i < num_functions(); ++i) ids.emplace_back(i);
  return ids;
}

std::vector<OpId> Module::Walk(BlockId block) const {
  std::vector<OpId> ops;
  ops.reserve(blocks_[block].ops.size());
  AppendWalk(*this, block, ops);
  return ops;
}

std::vector<BlockId> Module::BlocksUnder(BlockId block) const {
  std::vector<BlockId> blocks = {block};
  for (size_t next = 0; next < blocks.size(); ++next) {
    for (const OpId op : blocks_[blocks[next]].ops) {
      blocks.insert(blocks.end(), ops_[op].blocks.begin(), ops_[op].blocks.end());
    }
  }
  return blocks;
}

std::string Module::Describe(OpId op) const {
  const Op& described = ops_[op];
  if (!described.results.empty() && !values_[described.results.front()].name.empty()) {
    return fmt::format("{} '{}'", described.type.base(), values_[described.results.front()].name);
  }
  if (described.origins.empty()) return std::string(described.type.base());
  return fmt::format("{} at index {}", described.type.base(),
                     layers_[described.origins.front()].index);
}

Symbol NestedPath(Symbol outer, int32_t index, size_t block) {
  return Symbol(fmt::format("{}/{}", StagePath(outer, index).str(), block));
}

Symbol StagePath(Symbol outer, int32_t stage) {
  return Symbol(fmt::format("{}{}{}", outer.str(), outer.empty() ? "" : "/", stage));
}

}  // namespace seamline
