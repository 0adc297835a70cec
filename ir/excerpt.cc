#include "ir/excerpt.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ir/ops/op_view.h"

namespace seamline {

// The ids of one kind that an excerpt keeps. Each one's place among them is its new id.
template <typename Key>
struct KeptIds {
  void Add(llvm::ArrayRef<Key> some) { llvm::append_range(ids, some); }
  void Settle() {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  }
  void Renumber(Key& id) const {
    if (id.valid()) id = Key(std::ranges::lower_bound(ids, id) - ids.begin());
  }
  void RenumberAll(auto& list) const {
    for (Key& id : list) Renumber(id);
  }

  std::vector<Key> ids;
};

struct Excerpter::Parts {
  KeptIds<FunctionId> functions;
  KeptIds<BlockId> blocks;
  KeptIds<OpId> ops;
  KeptIds<ValueId> values;
  KeptIds<LayerId> layers;
};

Excerpter::Excerpter(const Module& whole) : whole_(whole) {
  std::set<std::string> opsets(whole.omitted.opsets.begin(), whole.omitted.opsets.end());
  for (const FunctionId id : whole.functions()) {
    if (auto opset = whole[id].attributes.String("opset")) opsets.insert(*std::move(opset));
  }
  opsets_.assign(opsets.begin(), opsets.end());
  for (size_t i = 0; i < whole.num_layers(); ++i) {
    layers_[whole[LayerId(i)].function.id()].emplace_back(i);
  }
}

Excerpter::Parts Excerpter::PartsOf(FunctionId function) const {
  Parts parts{.functions = {{function}}};
  // The first layer tells the dialect of the source.
  if (whole_.num_layers() > 0) parts.layers.Add(LayerId(0));
  if (const auto own = layers_.find(whole_[function].name.id()); own != layers_.end()) {
    parts.layers.Add(own->second);
  }
  llvm::SmallDenseSet<uint32_t> seen = {function.index};
  for (size_t next = 0; next < parts.functions.ids.size(); ++next) {
    for (const BlockId block : whole_.BlocksUnder(whole_[parts.functions.ids[next]].body)) {
      parts.blocks.Add(block);
      parts.ops.Add(whole_[block].ops);
      parts.values.Add(whole_[block].arguments);
      parts.values.Add(whole_[block].results);
      for (const OpId id : whole_[block].ops) {
        const Op& op = whole_[id];
        for (const Operand& operand : op.operands) parts.values.Add(operand.value);
        parts.values.Add(op.results);
        parts.layers.Add(op.origins);
        if (OpView(whole_, id).kind() != OpKind::kCall) continue;
        const FunctionId callee = whole_.FindFunction(op.attributes.String("callee").value_or(""));
        if (seen.insert(callee.index).second) parts.functions.Add(callee);
      }
    }
  }
  parts.functions.Settle();
  parts.blocks.Settle();
  parts.ops.Settle();
  parts.values.Settle();
  parts.layers.Settle();
  return parts;
}

Excerpt Excerpter::Of(FunctionId function) const {
  Parts parts = PartsOf(function);
  Module module;
  module.format = whole_.format;
  module.attributes = whole_.attributes;
  module.notes = whole_.notes;
  module.omitted = {whole_.omitted.values + whole_.num_values() - parts.values.ids.size(), opsets_};
  parts.functions.Renumber(module.default_function = function);
  for (const FunctionId id : parts.functions.ids) {
    const FunctionId own = module.functions_.Add(whole_[id]);
    Function& copy = module[own];
    module.functions_by_name_.emplace(copy.name.str(), own);
    parts.blocks.Renumber(copy.body);
    for (FlexibleInput& input : copy.flexible_inputs) parts.values.Renumber(input.value);
  }
  for (const BlockId id : parts.blocks.ids) {
    Block& copy = module[module.blocks_.Add(whole_[id])];
    parts.values.RenumberAll(copy.arguments);
    parts.ops.RenumberAll(copy.ops);
    parts.values.RenumberAll(copy.results);
    parts.ops.Renumber(copy.parent);
  }
  for (const OpId id : parts.ops.ids) {
    Op& copy = module[module.ops_.Add(whole_[id])];
    parts.blocks.Renumber(copy.block);
    for (Operand& operand : copy.operands) parts.values.Renumber(operand.value);
    parts.values.RenumberAll(copy.results);
    parts.blocks.RenumberAll(copy.blocks);
    parts.layers.RenumberAll(copy.origins);
  }
  for (const ValueId id : parts.values.ids) {
    parts.ops.Renumber(module[module.values_.Add(whole_[id])].producer);
  }
  for (const LayerId id : parts.layers.ids) module.AddLayer(whole_[id]);
  return {std::move(module), std::move(parts.layers.ids), whole_.num_layers()};
}

}  // namespace seamline
