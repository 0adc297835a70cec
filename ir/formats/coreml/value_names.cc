#include "ir/formats/coreml/value_names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <array>

namespace seamline::coreml {
namespace {

std::string Identifier(std::string_view wanted) {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"any", "program", "func", "tensor", "list", "dict", "tuple", "state", "true", "false"});
  std::string name(wanted);
  for (char& c : name) {
    if (!llvm::isAlnum(c)) c = '_';
  }
  if (name.empty()) return "var";
  if (llvm::isDigit(name.front())) return "var_" + name;
  return llvm::is_contained(kKeywords, name) || ParseDType(name) ? name + "_" : name;
}

// The values that a block defines, with the constants that it had in the file.
std::vector<ValueId> ValuesOf(const Module& module, const Baseline& baseline, BlockId block) {
  std::vector<ValueId> values = module[block].arguments;
  for (const OpId op : module[block].ops) llvm::append_range(values, module[op].results);
  if (baseline.Find(block) == nullptr) return values;
  for (const ProgramLayout::Statement& statement : baseline.Find(block)->statements) {
    if (statement.constant.valid() && baseline.IsKept(statement.constant)) {
      values.push_back(statement.constant);
    }
  }
  return values;
}

}  // namespace

std::string NameSupply::Fresh(std::string_view wanted) {
  const std::string stem = Identifier(wanted);
  std::string name = stem;
  while (!Take(name)) name = fmt::format("{}_{}", stem, ++suffixes_[stem]);
  return name;
}

ValueNames::ValueNames(const Module& module, const Baseline& baseline, BlockId body)
    : module_(module) {
  for (const ValueId input : module[body].arguments) {
    const std::string& name = module[input].name;
    names_[input.index] =
        baseline.HasNamed(input) && supply_.Take(name) ? name : supply_.Fresh(name);
  }
  NameOutputs(baseline, body);
  // The file may use a name in several scopes, and so may we. A value of the body itself gives its
  // name up if an output has taken it over.
  for (const BlockId block : module.BlocksUnder(body)) {
    for (const ValueId value : ValuesOf(module, baseline, block)) {
      if (!baseline.HasNamed(value) || names_.contains(value.index)) continue;
      if (supply_.Take(module[value].name) || block != body)
        names_[value.index] = module[value].name;
    }
  }
}

void ValueNames::NameOutputs(const Baseline& baseline, BlockId body) {
  const std::vector<ValueId>& results = module_[body].results;
  const Module& original = baseline.original();
  const bool as_before =
      baseline.Find(body) != nullptr && original[body].results.size() == results.size();
  for (size_t i = 0; i < results.size(); ++i) {
    if (as_before) {
      outputs_.push_back(original[original[body].results[i]].name);
      supply_.Take(outputs_.back());
    } else {
      outputs_.push_back(supply_.Fresh(module_[results[i]].name));
    }
    names_.try_emplace(results[i].index, outputs_.back());
  }
}

const std::string& ValueNames::Of(ValueId value) {
  const auto [entry, added] = names_.try_emplace(value.index);
  if (added) entry->second = supply_.Fresh(module_[value].name);
  return entry->second;
}

}  // namespace seamline::coreml
