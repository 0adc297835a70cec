// The file that a module was loaded from, imported again, so that a writer can tell what the passes
// have changed and copy all the rest byte for byte. Passes never reuse an id, so an id means the
// same op or value in both modules.
#pragma once

#include <cstddef>
#include <string_view>

#include "ir/formats/coreml/model.h"
#include "ir/formats/coreml/program.h"
#include "ir/module.h"
#include "ir/support/result.h"
#include "ir/uses.h"

namespace seamline::coreml {

class Baseline {
 public:
  // Where a statement stands in the file.
  struct Place {
    BlockId block;
    size_t position = 0;
  };

  // With no `file`, everything in `module` is new.
  static Result<Baseline> Load(const Module& module, const ModelFile* file);

  const Module& original() const { return original_; }

  // Null, or an invalid block, for what is not in the file.
  const ProgramLayout::Block* Find(BlockId block) const;
  Place PlaceOf(OpId op) const { return ops_.covers(op) ? ops_[op] : Place(); }
  Place PlaceOf(ValueId constant) const {
    return constants_.covers(constant) ? constants_[constant] : Place();
  }
  std::string_view BytesAt(const Place& place) const;

  // Whether the file has this value under the name that it has now.
  bool HasNamed(ValueId value) const;
  // Whether the file has this value with the type, and for a constant the contents, that it has
  // now.
  bool IsSame(ValueId value) const;
  // Whether a constant must be written: something reads it, or nothing did in the file either.
  bool IsKept(ValueId constant) const;

 private:
  Baseline(const Module& module, Module original, ProgramLayout layout);

  const Module* module_;
  Module original_;
  ProgramLayout layout_;
  Uses uses_;
  Uses original_uses_;
  IdMap<OpId, Place> ops_;
  IdMap<ValueId, Place> constants_;
};

}  // namespace seamline::coreml
