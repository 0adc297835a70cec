// Imports an ML Program from its protobuf form.
#pragma once

#include <string_view>
#include <vector>

#include "ir/formats/coreml/blob_file.h"
#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/destination.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Where each block and op was in the file, so that a writer can keep what has not changed.
struct ProgramLayout {
  struct Statement {
    std::string_view bytes;  // an Operation
    OpId op;                 // or, for a `const`:
    ValueId constant;
  };
  struct Block {
    std::string_view bytes;
    std::vector<Statement> statements;
  };

  IdMap<BlockId, Block> blocks;
};

// `bytes` is a Program. Functions come in the order of their names. A part of the module gets
// only one.
Status ImportProgram(std::string_view bytes, const Description& description,
                     const Location& location, Destination destination,
                     ProgramLayout* layout = nullptr);

// The function that runs unless another is asked for: the `declared` one, else "main", else the
// first.
Result<size_t> DefaultFunction(const std::vector<std::string_view>& names,
                               std::string_view declared);

}  // namespace seamline::coreml
