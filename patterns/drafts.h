// The ops and constants that a rewrite builds while it is evaluated. A draft is in the module's
// tables, where shape inference can see it, but in no block until the rewriter adopts it.
//
// Each function gives an unknown if an argument is unknown or does not fit.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>

#include "ir/attribute.h"
#include "ir/support/symbol.h"
#include "patterns/datum.h"
#include "patterns/evaluator.h"

namespace seamline::rules {

// An empty label marks a positional argument. Gives the result, or a list of several.
Datum DraftOp(Evaluator& evaluator, Symbol type, llvm::ArrayRef<Symbol> labels,
              llvm::ArrayRef<Datum> arguments);
// copy(op, name: value, ...)
Datum DraftCopy(Evaluator& evaluator, llvm::ArrayRef<Symbol> labels,
                llvm::ArrayRef<Datum> arguments);
// with_inputs(op, tensors)
Datum DraftWithInputs(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments);
// folded(tensor), in fold_draft.cc
Datum FoldDraft(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments);
// tensor(values, dtype, shape)
Datum DraftConstant(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments);
// typed(tensor, dtype, shape)
Datum RetypeDraft(Evaluator& evaluator, llvm::ArrayRef<Datum> arguments);

// Null unless `value` is a known scalar or a list of them.
std::optional<Attribute> ToAttribute(Evaluator& evaluator, Datum value);

}  // namespace seamline::rules
