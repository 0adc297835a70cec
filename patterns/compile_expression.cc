#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <limits>

#include "ir/ops/op_info.h"
#include "ir/support/strings.h"
#include "patterns/compiler.h"
#include "patterns/evaluator.h"

namespace seamline::rules {
namespace {

// In the order of Operator.
constexpr auto kOperatorSigns = std::to_array<std::string_view>(
    {"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", "<=", ">", ">=", "in"});

void Append(std::vector<std::string>& names, const std::vector<std::string>& more) {
  names.insert(names.end(), more.begin(), more.end());
}

// Whether `name` can be a parameter of one of `types`. If not, adds those that are to `names`.
bool HasParameter(const OpSet& types, std::string_view name, std::string_view dialect,
                  std::vector<std::string>& names) {
  std::vector<const OpInfo*> infos;
  for (const Symbol type : types.types()) {
    infos.push_back(FindOpInfo(type));
    if (infos.back() == nullptr || infos.back()->params.empty()) return true;
  }
  const auto has = [&](const OpInfo* info) { return info->FindParam(name) != nullptr; };
  std::vector<std::string_view> dialects =
      types.any() ? DialectNames() : std::vector<std::string_view>();
  // Tables are built on first use, so look in the likely one first.
  std::stable_partition(dialects.begin(), dialects.end(),
                        [&](std::string_view other) { return other == dialect; });
  for (const std::string_view searched : dialects) {
    for (const OpInfo& info : DialectOps(searched)) {
      if (has(&info)) return true;
      infos.push_back(&info);
    }
  }
  if (llvm::any_of(infos, has)) return true;
  for (const OpInfo* info : infos) {
    for (const Param& param : info->params) names.emplace_back(param.name.str());
  }
  return false;
}

}  // namespace

Compiler::Local& Compiler::AddLocal(Scope& scope, const std::string& name, Span span) {
  scope.locals.push_back({name, frame_size_++, span});
  return scope.locals.back();
}

Compiler::Local* Compiler::FindLocal(Scope& scope, std::string_view name) {
  for (Scope* level = &scope; level != nullptr; level = level->outer) {
    for (Local& local : llvm::reverse(level->locals)) {
      if (local.name != name) continue;
      local.looks_like_op = false;
      return &local;
    }
  }
  return nullptr;
}

Binding Compiler::BindNames(const Syntax& names, Scope& scope) {
  if (names.kind == Kind::kName) return {{AddLocal(scope, names.text, names.span).slot, 1}, false};
  const uint32_t first = frame_size_;
  for (const Syntax& name : names.children) AddLocal(scope, name.text, name.span);
  return {{first, frame_size_ - first}, true};
}

void Compiler::Unknown(Span span, std::string_view what, std::string_view name,
                       const std::vector<std::string>& candidates) {
  diagnostics_.Report(span,
                      fmt::format("unknown {} '{}'{}", what, name, DidYouMean(name, candidates)));
}

void Compiler::CheckParameter(const OpSet& types, const std::string& name, Span span) {
  std::vector<std::string> names;
  if (HasParameter(types, name, dialect_, names)) return;
  const bool single = !types.any() && types.types().size() == 1;
  std::vector<std::string> candidates = names;
  Append(candidates, MemberNames(true));
  std::string hint = DidYouMean(name, candidates);
  if (FindMember(name) != Member::kParameter)
    hint = fmt::format("; its result has '.out.{}'", name);
  if (hint.empty() && single) hint = "; it has " + Join(names, ", ");
  diagnostics_.Report(span, fmt::format("{} has no parameter '{}'{}",
                                        single ? types.types()[0].str() : "this op", name, hint));
}

Expr& Compiler::NewExpr(Expr::Kind kind, const Syntax& syntax) {
  Expr& expr = unit_.expressions.emplace_back();
  expr.kind = kind;
  expr.span = syntax.span;
  return expr;
}

Expr& Compiler::WithOperands(Expr::Kind kind, const Syntax& syntax, Scope& scope) {
  Expr& expr = NewExpr(kind, syntax);
  for (const Syntax& child : syntax.children) expr.operands.push_back(Expression(child, scope));
  return expr;
}

const Expr* Compiler::Constant(Datum value, const Syntax& syntax) {
  Expr& expr = NewExpr(Expr::Kind::kConstant, syntax);
  expr.constant = value;
  return &expr;
}

std::optional<Datum> Compiler::Literal(const Syntax& syntax) {
  if (syntax.kind == Kind::kInteger) return Datum::Int(syntax.integer);
  if (syntax.kind == Kind::kFloat) return Datum::Float(syntax.real);
  if (syntax.kind == Kind::kString) return unit_.constants.String(syntax.text);
  if (syntax.kind != Kind::kName) return std::nullopt;
  if (syntax.text == "true" || syntax.text == "false") return Datum::Bool(syntax.text == "true");
  return std::nullopt;
}

const Expr* Compiler::Expression(const Syntax& syntax, Scope& scope) {
  if (const std::optional<Datum> literal = Literal(syntax)) return Constant(*literal, syntax);
  switch (syntax.kind) {
    case Kind::kName:
      return Name(syntax, scope);
    case Kind::kList:
      return List(syntax, scope);
    case Kind::kFormat:
      return &WithOperands(Expr::Kind::kFormat, syntax, scope);
    case Kind::kMember:
      return MemberAccess(syntax, scope);
    case Kind::kIndex:
      return &WithOperands(Expr::Kind::kIndex, syntax, scope);
    case Kind::kSlice:
      return Slice(syntax, scope);
    case Kind::kCall:
      return Call(syntax, scope);
    case Kind::kUnary:
    case Kind::kBinary:
      return Operation(syntax, scope);
    case Kind::kIf:
      return &WithOperands(Expr::Kind::kIf, syntax, scope);
    case Kind::kLet:
      return Let(syntax, scope);
    case Kind::kFold:
      return Fold(syntax, scope);
    case Kind::kComprehension: {
      Expr& expr = NewExpr(Expr::Kind::kComprehension, syntax);
      expr.operands = {Generator(syntax, 1, scope)};
      return &expr;
    }
    case Kind::kIs:
      return Is(syntax, scope);
    default:
      return Constant(Datum::None(), syntax);
  }
}

const Expr* Compiler::Name(const Syntax& syntax, Scope& scope) {
  const std::string& name = syntax.text;
  if (name == "none") return Constant(Datum::None(), syntax);
  if (name == "unknown") return Constant(Datum::Unknown(), syntax);
  if (const Local* local = FindLocal(scope, name)) {
    Expr& expr = NewExpr(Expr::Kind::kLocal, syntax);
    expr.binding.slots = {local->slot, 1};
    return &expr;
  }
  if (const Definition* shared = library_.Find(name, Definition::Kind::kCallable, scope.visible)) {
    return CallOf(shared->callable, syntax, scope);
  }
  if (const Definition* set = library_.Find(name, Definition::Kind::kOps, scope.visible)) {
    return Constant(set->op_names, syntax);
  }
  std::vector<std::string> names = {"true", "false", "none", "chip"};
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    for (const Local& local : level->locals) names.push_back(local.name);
  }
  Append(names, library_.Names(Definition::Kind::kCallable, scope.visible));
  Append(names, library_.Names(Definition::Kind::kOps, scope.visible));
  Unknown(syntax.span, "name", name, names);
  return Constant(Datum::None(), syntax);
}

const Expr* Compiler::List(const Syntax& syntax, Scope& scope) {
  const Expr& list = WithOperands(Expr::Kind::kList, syntax, scope);
  Data items;
  for (const Expr* item : list.operands) {
    if (item->kind != Expr::Kind::kConstant || item->constant.depth() > 8) return &list;
    items.push_back(item->constant);
  }
  return Constant(unit_.constants.List(items), syntax);
}

const Expr* Compiler::MemberAccess(const Syntax& syntax, Scope& scope) {
  const Syntax& object = syntax.children[0];
  if (object.kind == Kind::kName && object.text == "chip" && FindLocal(scope, "chip") == nullptr) {
    const Attribute* value = library_.chip.Find(syntax.text);
    if (value != nullptr) return Constant(unit_.constants.Own(*value), syntax);
    std::vector<std::string> names;
    for (const Attributes::Entry& entry : library_.chip) names.emplace_back(entry.name.str());
    Unknown(syntax.span, "chip value", syntax.text, names);
    return Constant(Datum::None(), syntax);
  }
  Expr& expr = WithOperands(Expr::Kind::kMember, syntax, scope);
  expr.member = FindMember(syntax.text);
  expr.name = Symbol(syntax.text);
  if (!IsOpMember(expr.member)) CheckMember(syntax, scope);
  return &expr;
}

// Only a captured op has a known type here; anything else may be a tensor or any op.
void Compiler::CheckMember(const Syntax& syntax, Scope& scope) {
  const Syntax& object = syntax.children[0];
  const Local* local = object.kind == Kind::kName ? FindLocal(scope, object.text) : nullptr;
  const Span span = {syntax.span.file, syntax.span.end - syntax.text.size(), syntax.span.end};
  if (local != nullptr && local->op_types != nullptr) {
    CheckParameter(*local->op_types, syntax.text, span);
    return;
  }
  if (FindMember(syntax.text) != Member::kParameter) return;
  std::vector<std::string> names = MemberNames(false);
  if (HasParameter(OpSet::Any(), syntax.text, scope.dialect, names)) return;
  Append(names, MemberNames(true));
  Unknown(span, "member", syntax.text, names);
}

const Expr* Compiler::Slice(const Syntax& syntax, Scope& scope) {
  Expr& expr = WithOperands(Expr::Kind::kSlice, syntax, scope);
  if (syntax.children[1].kind == Kind::kOmitted) expr.operands[1] = Constant(Datum::Int(0), syntax);
  if (syntax.children[2].kind == Kind::kOmitted) {
    expr.operands[2] = Constant(Datum::Int(std::numeric_limits<int64_t>::max()), syntax);
  }
  return &expr;
}

const Expr* Compiler::Operation(const Syntax& syntax, Scope& scope) {
  const std::string& sign = syntax.text;
  if (sign == "not") return &WithOperands(Expr::Kind::kNot, syntax, scope);
  if (sign == "and") return &WithOperands(Expr::Kind::kAnd, syntax, scope);
  if (sign == "or") return &WithOperands(Expr::Kind::kOr, syntax, scope);
  if (sign == "??") return &WithOperands(Expr::Kind::kDefault, syntax, scope);
  const Syntax& first = syntax.children[0];
  if (syntax.kind == Kind::kUnary && first.kind == Kind::kInteger) {
    return Constant(Datum::Int(-first.integer), syntax);
  }
  const auto which =
      static_cast<Operator>(std::ranges::find(kOperatorSigns, sign) - kOperatorSigns.begin());
  Expr& expr = WithOperands(
      which < Operator::kEqual ? Expr::Kind::kArithmetic : Expr::Kind::kCompare, syntax, scope);
  expr.sign = which;
  if (syntax.kind == Kind::kUnary) {
    expr.operands.insert(expr.operands.begin(), Constant(Datum::Int(0), syntax));
  }
  return &expr;
}

const Expr* Compiler::Let(const Syntax& syntax, Scope& scope) {
  Expr& expr = NewExpr(Expr::Kind::kLet, syntax);
  expr.operands.push_back(Expression(syntax.children[1], scope));
  Scope inner = scope.Inner();
  expr.binding = BindNames(syntax.children[0], inner);
  expr.operands.push_back(Expression(syntax.children[2], inner));
  return &expr;
}

const Expr* Compiler::Fold(const Syntax& syntax, Scope& scope) {
  Expr& fold = NewExpr(Expr::Kind::kFold, syntax);
  Expr& loop = NewExpr(Expr::Kind::kFor, syntax);
  fold.operands = {Expression(syntax.children[1], scope), &loop};
  loop.operands.push_back(Expression(syntax.children[3], scope));
  Scope inner = scope.Inner();
  fold.binding = BindNames(syntax.children[0], inner);
  loop.binding = BindNames(syntax.children[2], inner);
  loop.operands.push_back(Expression(syntax.children[4], inner));
  return &fold;
}

const Expr* Compiler::Generator(const Syntax& comprehension, size_t part, Scope& scope) {
  constexpr size_t kMostParts = 16;
  if (part > kMostParts)
    diagnostics_.Report(comprehension.span, "this has too many 'for's and 'if's");
  if (part > kMostParts || part == comprehension.children.size()) {
    return Expression(comprehension.children[0], scope);
  }
  const Syntax& syntax = comprehension.children[part];
  const bool is_loop = syntax.kind == Kind::kFor;
  Expr& expr = NewExpr(is_loop ? Expr::Kind::kFor : Expr::Kind::kFilter, syntax);
  expr.operands.push_back(Expression(is_loop ? syntax.children[1] : syntax, scope));
  Scope inner = scope.Inner();
  if (is_loop) expr.binding = BindNames(syntax.children[0], inner);
  expr.operands.push_back(Generator(comprehension, part + 1, inner));
  return &expr;
}

const Expr* Compiler::Is(const Syntax& syntax, Scope& scope) {
  Expr& expr = NewExpr(Expr::Kind::kIs, syntax);
  expr.operands.push_back(Expression(syntax.children[0], scope));
  Scope inner = scope.Inner();
  const uint32_t first = frame_size_;
  expr.pattern = CompilePattern(syntax.children[1], inner, Position::kRoot);
  expr.binding.slots = {first, frame_size_ - first};
  return &expr;
}

const Expr* Compiler::Call(const Syntax& syntax, Scope& scope) {
  const std::string& name = syntax.text;
  if (name == "copy" || name.find('.') != std::string::npos) return Build(syntax, scope);
  if (name == "any" || name == "all") return Quantifier(syntax, scope);
  if (const Definition* shared = library_.Find(name, Definition::Kind::kCallable, scope.visible)) {
    return CallOf(shared->callable, syntax, scope);
  }
  std::vector<std::string> names = {"any", "all", "copy"};
  for (const Callable& builtin : BuiltinFunctions()) {
    if (builtin.name == name) return CallOf(builtin, syntax, scope);
    names.push_back(builtin.name);
  }
  if (const Symbol type(fmt::format("{}.{}", scope.dialect, name)); FindOpInfo(type) != nullptr) {
    diagnostics_.Report(
        syntax.span,
        fmt::format("unknown function '{}'; to build the op, write '{}'", name, type.str()));
  }
  Append(names, library_.Names(Definition::Kind::kCallable, scope.visible));
  Unknown(syntax.span, "function", name, names);
  return Constant(Datum::None(), syntax);
}

const Expr* Compiler::CallOf(const Callable& callee, const Syntax& syntax, Scope& scope) {
  const size_t count = syntax.children.size();
  if (count < callee.least_arguments || count > callee.most_arguments) {
    const bool few = count < callee.least_arguments;
    const char* bound = few ? "at least " : "at most ";
    diagnostics_.Report(syntax.span,
                        fmt::format("'{}' takes {}{}, not {}", callee.name,
                                    callee.least_arguments == callee.most_arguments ? "" : bound,
                                    Plural(static_cast<int64_t>(few ? callee.least_arguments
                                                                    : callee.most_arguments),
                                           "argument"),
                                    count));
  }
  for (const Syntax& argument : syntax.children) {
    if (!argument.label().empty())
      diagnostics_.Report(argument.label_span, "only ops take named arguments");
  }
  if (callee.builds) NoteBuilding(syntax);
  if (count == 0 && callee.body != nullptr && callee.body->kind == Expr::Kind::kConstant) {
    return Constant(callee.body->constant, syntax);
  }
  Expr& expr = WithOperands(Expr::Kind::kCall, syntax, scope);
  expr.callee = &callee;
  return &expr;
}

// all(xs) is all(x for x in xs), which is never built as a list and stops at the first false.
const Expr* Compiler::Quantifier(const Syntax& syntax, Scope& scope) {
  Expr& expr = NewExpr(syntax.text == "any" ? Expr::Kind::kAny : Expr::Kind::kAll, syntax);
  if (syntax.children.size() != 1) {
    diagnostics_.Report(syntax.span, fmt::format("'{}' takes one list", syntax.text));
  } else if (const Syntax& list = syntax.children[0]; list.kind == Kind::kComprehension) {
    expr.operands = {Generator(list, 1, scope)};
  } else {
    Expr& element = NewExpr(Expr::Kind::kLocal, list);
    Expr& loop = NewExpr(Expr::Kind::kFor, list);
    element.binding.slots = loop.binding.slots = {frame_size_++, 1};
    loop.operands = {Expression(list, scope), &element};
    expr.operands = {&loop};
  }
  return &expr;
}

const Expr* Compiler::Build(const Syntax& syntax, Scope& scope) {
  NoteBuilding(syntax);
  const bool copies = syntax.text == "copy";
  Expr& expr = WithOperands(copies ? Expr::Kind::kCopy : Expr::Kind::kBuild, syntax, scope);
  Pattern signature;
  if (!copies) {
    expr.name = Symbol(syntax.text);
    signature.types.Add(expr.name);
    if (FindOpInfo(expr.name) == nullptr) ReportUnknownOp(syntax, scope);
  } else if (syntax.children.empty()) {
    diagnostics_.Report(syntax.span, "'copy' takes an op");
  } else {
    const Syntax& original = syntax.children[0];
    const Local* local = original.kind == Kind::kName ? FindLocal(scope, original.text) : nullptr;
    signature.types =
        local != nullptr && local->op_types != nullptr ? *local->op_types : OpSet::Any();
  }
  for (const Syntax& argument : syntax.children) {
    if (copies && argument.label().empty() != signature.labels.empty()) {
      diagnostics_.Report(argument.span, "'copy' takes an op, then named arguments");
    }
    CheckOperand(signature, argument, signature.labels.size());
    signature.labels.emplace_back(argument.label());
  }
  expr.labels = std::move(signature.labels);
  return &expr;
}

void Compiler::NoteBuilding(const Syntax& syntax) {
  if (!builds_) builds_ = syntax.span;
}

}  // namespace seamline::rules
