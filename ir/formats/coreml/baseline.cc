#include "ir/formats/coreml/baseline.h"

#include <utility>

#include "ir/formats/coreml/blob_file.h"
#include "ir/formats/coreml/network.h"

namespace seamline::coreml {
namespace {

template <typename T>
bool BothEqual(const Result<T>& a, const Result<T>& b) {
  return a.ok() == b.ok() && (!a.ok() || *a == *b);
}

// Never opens a weight file.
bool SameContents(const Tensor& a, const Tensor& b) {
  if (a.external() == nullptr && b.external() == nullptr) {
    return BothEqual(a.Bytes(), b.Bytes()) && BothEqual(a.Strings(), b.Strings());
  }
  return BlobFileOf(a) != nullptr && BlobFileOf(b) != nullptr &&
         BlobFileOf(a)->name() == BlobFileOf(b)->name() &&
         a.external()->offset == b.external()->offset;
}

}  // namespace

Result<Baseline> Baseline::Load(const Module& module, const ModelFile* file) {
  Module original;
  ProgramLayout layout;
  if (file != nullptr) {
    SL_TRY(ImportModel(*file, Destination(original), &layout));
    InferNetworkShapes(original);
    if (original.num_layers() != module.num_layers() || original.num_ops() > module.num_ops() ||
        original.num_values() > module.num_values()) {
      return Fail("has changed since it was read");
    }
  }
  return Baseline(module, std::move(original), std::move(layout));
}

Baseline::Baseline(const Module& module, Module original, ProgramLayout layout)
    : module_(&module),
      original_(std::move(original)),
      layout_(std::move(layout)),
      uses_(module),
      original_uses_(original_),
      ops_(original_.num_ops()),
      constants_(original_.num_values()) {
  for (size_t block = 0; block < layout_.blocks.size(); ++block) {
    size_t position = 0;
    for (const ProgramLayout::Statement& statement : layout_.blocks[BlockId(block)].statements) {
      Place& place = statement.op.valid() ? ops_[statement.op] : constants_[statement.constant];
      place = {BlockId(block), position++};
    }
  }
}

const ProgramLayout::Block* Baseline::Find(BlockId block) const {
  return layout_.blocks.covers(block) ? &layout_.blocks[block] : nullptr;
}

std::string_view Baseline::BytesAt(const Place& place) const {
  return layout_.blocks[place.block].statements[place.position].bytes;
}

bool Baseline::HasNamed(ValueId value) const {
  return constants_.covers(value) && !original_[value].name.empty() &&
         original_[value].name == (*module_)[value].name;
}

bool Baseline::IsSame(ValueId value) const {
  if (!constants_.covers(value)) return false;
  const Value& before = original_[value];
  const Value& now = (*module_)[value];
  if (before.type != now.type || before.is_constant() != now.is_constant()) return false;
  return !now.is_constant() || SameContents(*before.constant, *now.constant);
}

bool Baseline::IsKept(ValueId constant) const {
  return uses_.is_used(constant) ||
         (PlaceOf(constant).block.valid() && !original_uses_.is_used(constant));
}

}  // namespace seamline::coreml
