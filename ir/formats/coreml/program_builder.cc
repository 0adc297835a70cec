#include "ir/formats/coreml/program_builder.h"

#include <llvm/ADT/Hashing.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace seamline::coreml {
namespace {

// Core ML's version, and that of iOS.
constexpr auto kOpsets = std::to_array<std::pair<int, std::string_view>>(
    {{5, "ios15"}, {6, "ios16"}, {7, "ios17"}, {8, "ios18"}, {9, "ios26"}});

// Protobuf maps have no order, so operands get the table's, and those that it lacks go by name.
CompactVector<Operand, 2> InOrder(llvm::ArrayRef<Statement::Argument> arguments,
                                  const OpInfo* info) {
  struct Ranked {
    size_t rank;
    size_t written;
    Operand operand;
  };
  const llvm::ArrayRef<Param> params =
      info != nullptr ? llvm::ArrayRef<Param>(info->params) : llvm::ArrayRef<Param>();
  llvm::SmallVector<Ranked, 12> ranked;
  for (const auto& [parameter, value] : arguments) {
    size_t rank = 0;
    while (rank < params.size() && params[rank].name.str() != parameter) ++rank;
    const Symbol name = rank < params.size() ? params[rank].name : Symbol(parameter);
    ranked.push_back({rank, ranked.size(), {name, value}});
  }
  const auto precedes = [](const Ranked& a, const Ranked& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    return std::tuple(a.operand.name.str(), a.written) <
           std::tuple(b.operand.name.str(), b.written);
  };
  if (!std::ranges::is_sorted(ranked, precedes)) std::ranges::sort(ranked, precedes);
  CompactVector<Operand, 2> operands;
  operands.reserve(ranked.size());
  for (const Ranked& item : ranked) operands.push_back(item.operand);
  return operands;
}

}  // namespace

std::string OpsetName(std::string_view opset) {
  for (const auto& [version, name] : kOpsets) {
    if (opset == fmt::format("CoreML{}", version)) return std::string(name);
  }
  return std::string(opset);
}

std::optional<Opset> CoreMlOpset(std::string_view name) {
  for (const auto& [version, known] : kOpsets) {
    if (name == known) return Opset{fmt::format("CoreML{}", version), version + 1};
  }
  return std::nullopt;
}

Status ProgramBuilder::Enter(const Site& site) {
  if (scopes_.size() > kMaxBlockDepth) return Fail("blocks nest deeper than {}", kMaxBlockDepth);
  scopes_.push_back({.site = site, .first_value = module_.num_values()});
  return {};
}

Status ProgramBuilder::EnterBlockOf(OpId op) {
  const Site outer = scopes_.back().site;
  const Symbol path = NestedPath(outer.path, position() - 1, module_[op].blocks.size());
  return Enter({module_.AddBlock(op), outer.function, path});
}

void ProgramBuilder::Leave() {
  for (const auto& [inner, outer] : scopes_.back().hidden) {
    const auto entry = names_.find_as(Seek(module_[inner].name));
    if (outer.valid()) {
      entry->value = outer;
    } else {
      names_.erase(entry);
    }
  }
  scopes_.pop_back();
  if (scopes_.empty()) names_ = {};
}

ProgramBuilder::Sought ProgramBuilder::Seek(std::string_view name) const {
  // Names count up, so those that differ only in their last character go side by side, in the
  // cache.
  const std::string_view stem = name.substr(0, name.size() - 1);
  const size_t hash = llvm::hash_combine_range(stem.begin(), stem.end());
  return {static_cast<uint32_t>(hash + (name.empty() ? 0 : name.back())), name, module_};
}

Result<ValueId> ProgramBuilder::Find(std::string_view name) const {
  const auto entry = names_.find_as(Seek(name));
  if (entry == names_.end()) return Fail("'{}' is not defined", name);
  return entry->value;
}

Status ProgramBuilder::Define(ValueId value) {
  const Sought sought = Seek(module_[value].name);
  Scope& scope = scopes_.back();
  const auto [entry, added] = names_.insert_as({sought.hash, value}, sought);
  if (!added && entry->value.index >= scope.first_value) {
    return Fail("'{}' is defined more than once", sought.name);
  }
  if (scopes_.size() > 1) scope.hidden.emplace_back(value, added ? ValueId() : entry->value);
  entry->value = value;
  return {};
}

Status ProgramBuilder::AddArgument(std::string_view name, SharedType type) {
  return Define(module_.AddArgument(block(), name, type));
}

Status ProgramBuilder::AddBlockResult(std::string_view name) {
  const Result<ValueId> value = Find(name);
  if (!value.ok()) return Fail("the output {}", value.error().message);
  module_[block()].results.push_back(*value);
  return {};
}

Result<ValueId> ProgramBuilder::AddConstant(std::string_view name, TensorPtr tensor) {
  ++scopes_.back().position;
  const ValueId value = module_.AddConstant(name, std::move(tensor));
  SL_TRY(Define(value));
  return value;
}

const ProgramBuilder::KnownType& ProgramBuilder::TypeNamed(std::string_view name) {
  auto [entry, added] = types_.try_emplace(name);
  if (added) {
    const Symbol symbol("mil." + std::string(name));
    entry->second = {symbol, FindOpInfo(symbol)};
  }
  return entry->second;
}

OpId ProgramBuilder::Add(Statement& statement) {
  const KnownType& type = TypeNamed(statement.type);
  Scope& scope = scopes_.back();
  const OpId op = module_.AppendOp(block(), {.type = type.symbol,
                                             .operands = InOrder(statement.arguments, type.info),
                                             .attributes = std::move(statement.attributes)});
  for (Statement::Output& output : statement.outputs) {
    module_.AddResult(op, output.name, output.type);
  }
  module_.AddLayer(op, scope.site.function, scope.site.path, scope.position++,
                   std::move(statement.name));
  return op;
}

Status ProgramBuilder::Finish(OpId op) {
  for (const ValueId result : module_[op].results) SL_TRY(Define(result));
  return {};
}

}  // namespace seamline::coreml
