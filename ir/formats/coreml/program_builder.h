// Turns the statements of an ML Program into IR, whether they come from protobuf or from text.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/coreml/destination.h"
#include "ir/module.h"
#include "ir/ops/op_info.h"
#include "ir/support/result.h"

namespace seamline::coreml {

// Far more than any op has. Setting an attribute looks through the others.
inline constexpr size_t kMaxAttributes = 256;

// "ios18" for "CoreML8"; any other text as it is.
std::string OpsetName(std::string_view opset);
// The reverse, and the specification version that came with the opset. Null if there is none such.
struct Opset {
  std::string name;
  int specification_version = 0;
};
std::optional<Opset> CoreMlOpset(std::string_view name);

// Whether an op of this type expands a compressed weight. In iOS 16 and 17 such ops keep their
// operands among their attributes.
inline bool IsConstexpr(std::string_view type) { return type.starts_with("constexpr_"); }

// An op as it is written, before its operands are put in order. Its views need last only until
// ProgramBuilder::Add returns.
struct Statement {
  struct Argument {
    std::string_view parameter;
    ValueId value;
  };
  struct Output {
    std::string_view name;
    SharedType type;
  };

  std::string_view type;  // without dialect or opset
  SharedString name;
  llvm::SmallVector<Argument, 12> arguments;
  llvm::SmallVector<Output, 1> outputs;
  Attributes attributes;
};

class ProgramBuilder {
 public:
  explicit ProgramBuilder(Module& module) : module_(module) {}

  // Names that are defined between these two are visible only there, and may hide outer ones.
  Status Enter(const Site& site);
  void Leave();
  // Enters a new block of `op`, which must be the op that was added last to the current block.
  Status EnterBlockOf(OpId op);
  BlockId block() const { return scopes_.back().site.block; }
  // The position that the next statement will have in its block.
  int32_t position() const { return scopes_.back().position; }

  Result<ValueId> Find(std::string_view name) const;
  Status AddArgument(std::string_view name, SharedType type);
  Status AddBlockResult(std::string_view name);
  // A `const` statement: it takes a position, but makes a value rather than an op.
  Result<ValueId> AddConstant(std::string_view name, TensorPtr tensor);

  // Adds the op and its layer. Add its blocks next, and then make its results visible with Finish.
  OpId Add(Statement& statement);
  Status Finish(OpId op);

 private:
  struct Scope {
    Site site;
    size_t first_value = 0;  // values from here on were defined inside it
    int32_t position = 0;
    // Each value that it defines, and what that name meant before. The outermost scope keeps none.
    std::vector<std::pair<ValueId, ValueId>> hidden;
  };
  struct KnownType {
    Symbol symbol;
    const OpInfo* info = nullptr;
  };
  // What a name means now. The text is the value's own, so an entry takes eight bytes.
  struct Named {
    uint32_t hash = 0;
    mutable ValueId value;  // another of the same name may take its place
  };
  struct Sought {
    uint32_t hash;
    std::string_view name;
    const Module& module;
  };
  // NOLINTBEGIN(readability-identifier-naming)
  struct NamedInfo {
    static Named getEmptyKey() { return {}; }
    static Named getTombstoneKey() { return {.hash = 1}; }
    static unsigned getHashValue(const auto& key) { return key.hash; }
    static bool isEqual(Named a, Named b) { return a.value == b.value && a.hash == b.hash; }
    static bool isEqual(const Sought& a, Named b) {
      return a.hash == b.hash && b.value.valid() && a.module[b.value].name == a.name;
    }
  };
  // NOLINTEND(readability-identifier-naming)

  Sought Seek(std::string_view name) const;
  Status Define(ValueId value);
  const KnownType& TypeNamed(std::string_view name);

  Module& module_;
  std::vector<Scope> scopes_;
  llvm::DenseSet<Named, NamedInfo> names_;
  llvm::StringMap<KnownType> types_;
};

}  // namespace seamline::coreml
