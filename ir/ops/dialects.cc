// The list of dialects, and look-up in their tables. A table is built when it is first needed.
#include <llvm/ADT/DenseMap.h>

#include <array>

#include "ir/ops/et/ops.h"
#include "ir/ops/mil/ops.h"
#include "ir/ops/nn/layers.h"
#include "ir/ops/nn/model_types.h"
#include "ir/ops/onnx/onnx_ops.h"
#include "ir/ops/op_info.h"
#include "ir/ops/tfl/ops.h"

namespace seamline {
namespace {

std::span<const OpInfo> CoreOps() {
  static const std::vector<OpInfo> ops = {
      {.type = Symbol("core.stage"), .kind = OpKind::kStage, .params = Signature("inputs...")},
      {.type = Symbol("core.call"),
       .kind = OpKind::kCall,
       .params = Signature("inputs..., @callee")},
  };
  return ops;
}

using Index = llvm::DenseMap<uint32_t, const OpInfo*>;

template <std::span<const OpInfo> (*Ops)()>
const OpInfo* FindIn(Symbol type) {
  static const Index index = [] {
    Index built;
    for (const OpInfo& info : Ops()) built[info.type.id()] = &info;
    return built;
  }();
  return index.lookup(type.id());
}

struct Dialect {
  std::string_view name;
  std::span<const OpInfo> (*ops)();
  const OpInfo* (*find)(Symbol);
};

template <std::span<const OpInfo> (*Ops)()>
constexpr Dialect MakeDialect(std::string_view name) {
  return {name, Ops, FindIn<Ops>};
}

constexpr std::array kDialects = {
    MakeDialect<CoreOps>("core"),     MakeDialect<onnx::Ops>("onnx"),
    MakeDialect<TflOps>("tfl"),       MakeDialect<mil::Ops>("mil"),
    MakeDialect<nn::Ops>("nn"),       MakeDialect<CoreMlOps>("coreml"),
    MakeDialect<ExecuTorchOps>("et"),
};

const Dialect* FindDialect(std::string_view name) {
  for (const Dialect& dialect : kDialects) {
    if (dialect.name == name) return &dialect;
  }
  return nullptr;
}

}  // namespace

const OpInfo* op_tables::Search(Symbol type) {
  const Dialect* dialect = FindDialect(type.dialect());
  const OpInfo* info = dialect != nullptr ? dialect->find(type) : nullptr;
  if (info != nullptr) latest[type.id() % latest.size()].store(info, std::memory_order_release);
  return info;
}

std::span<const OpInfo> DialectOps(std::string_view dialect) {
  const Dialect* found = FindDialect(dialect);
  return found != nullptr ? found->ops() : std::span<const OpInfo>();
}

std::vector<std::string_view> DialectNames() {
  std::vector<std::string_view> names;
  names.reserve(kDialects.size());
  for (const Dialect& dialect : kDialects) names.push_back(dialect.name);
  return names;
}

}  // namespace seamline
