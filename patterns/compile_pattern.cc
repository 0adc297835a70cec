#include <llvm/ADT/STLExtras.h>

#include "ir/ops/op_info.h"
#include "ir/support/strings.h"
#include "patterns/compiler.h"

namespace seamline::rules {
namespace {

// Shared patterns expand where they are used, so a short file could describe a huge one.
constexpr size_t kMaxPatternSize = 4096;
constexpr int kMaxPatternDepth = 128;

Symbol Qualify(std::string_view name, std::string_view dialect) {
  if (dialect.empty() || name.find('.') != std::string_view::npos) return Symbol(name);
  return Symbol(fmt::format("{}.{}", dialect, name));
}

}  // namespace

Pattern& Compiler::NewPattern(Pattern::Kind kind, const Syntax& syntax,
                              std::vector<const Pattern*> children) {
  Pattern& pattern = unit_.patterns.emplace_back();
  pattern.kind = kind;
  pattern.span = syntax.span;
  pattern.children = std::move(children);
  pattern.is_op = !pattern.children.empty();
  for (const Pattern* child : pattern.children) {
    pattern.types.Add(child->types);
    pattern.is_op = pattern.is_op && child->is_op;
  }
  if (kind == Pattern::Kind::kAny || kind == Pattern::Kind::kName) pattern.types = OpSet::Any();
  return pattern;
}

const Pattern* Compiler::CompilePattern(const Syntax& syntax, Scope& scope, Position position) {
  if (++pattern_size_ > kMaxPatternSize || pattern_depth_ == kMaxPatternDepth) {
    diagnostics_.Report(syntax.span, "the pattern is too large once its shared parts are expanded");
  }
  if (diagnostics_.failed()) return &NewPattern(Pattern::Kind::kAny, syntax);
  ++pattern_depth_;
  const Pattern* pattern = AnyPattern(syntax, scope, position);
  --pattern_depth_;
  return pattern;
}

const Pattern* Compiler::AnyPattern(const Syntax& syntax, Scope& scope, Position position) {
  if (position == Position::kRoot && syntax.text != "_") {
    if (std::optional<OpSet> types = OpTypes(syntax, scope)) {
      Pattern& pattern = NewPattern(Pattern::Kind::kOp, syntax);
      pattern.types = *std::move(types);
      pattern.is_op = true;
      return &pattern;
    }
  }
  if (const std::optional<Datum> literal = Literal(syntax)) {
    Pattern& pattern = NewPattern(Pattern::Kind::kLiteral, syntax);
    pattern.literal = *literal;
    return &pattern;
  }
  const std::vector<Syntax>& children = syntax.children;
  switch (syntax.kind) {
    case Kind::kName:
      return NamePattern(syntax, scope, position);
    case Kind::kList: {
      Pattern& list = NewPattern(Pattern::Kind::kList, syntax);
      AddOperands(list, syntax, 0, scope);
      return &list;
    }
    case Kind::kApply:
      return Application(syntax, scope);
    case Kind::kOptional:
      if (children[0].children.size() < 2) {
        diagnostics_.Report(syntax.span, "an optional op needs an operand to stand in for it");
      }
      return &NewPattern(
          Pattern::Kind::kOptional, syntax,
          {CompilePattern(children[0], scope, position),
           CompilePattern(children[0].children[children[0].children.size() < 2 ? 0 : 1], scope,
                          Position::kOperand)});
    case Kind::kEither:
      return Either(syntax, scope, position);
    case Kind::kCapture:
      return Capture(syntax, CompilePattern(children[0], scope, Position::kRoot), scope);
    case Kind::kResult: {
      Pattern& result = NewPattern(Pattern::Kind::kResult, syntax,
                                   {CompilePattern(children[0], scope, position)});
      result.literal = Datum::Int(children[1].integer);
      result.is_op = false;
      return &result;
    }
    case Kind::kGuard:
      return Guard(syntax, scope, position);
    case Kind::kMaybe:
      return &NewPattern(Pattern::Kind::kEither, syntax,
                         {CompilePattern(children[0], scope, position),
                          &NewPattern(Pattern::Kind::kAbsent, syntax)});
    case Kind::kRepeat:
      return Repeat(children[0], scope, position);
    default:
      diagnostics_.Report(syntax.span, "a pattern cannot hold '{...}'; compare in a 'where'");
      return &NewPattern(Pattern::Kind::kAny, syntax);
  }
}

std::pair<const Syntax*, Compiler::Scope*> Compiler::FindArgument(Scope& scope,
                                                                  std::string_view name) {
  const Scope* top = &scope;
  while (top->outer != nullptr) top = top->outer;
  for (size_t i = 0; top->shared != nullptr && i < top->shared->names.size(); ++i) {
    if (top->shared->names[i].text == name) return {&top->call->children[i + 1], top->caller};
  }
  return {nullptr, nullptr};
}

std::optional<OpSet> Compiler::OpTypes(const Syntax& syntax, Scope& scope) {
  OpSet types;
  if (syntax.kind == Kind::kEither) {
    for (const Syntax& alternative : syntax.children) {
      const std::optional<OpSet> more = OpTypes(alternative, scope);
      if (!more) return std::nullopt;
      types.Add(*more);
    }
    return types;
  }
  if (syntax.kind != Kind::kName && syntax.kind != Kind::kString) return std::nullopt;
  const Symbol type = Qualify(syntax.text, scope.dialect);
  if (syntax.kind == Kind::kName) {
    if (syntax.text == "_") return OpSet::Any();
    if (syntax.text == "const" || syntax.text == "input") return std::nullopt;
    if (FindArgument(scope, syntax.text).first != nullptr) return std::nullopt;
    if (const Definition* set = library_.Find(syntax.text, Definition::Kind::kOps, scope.visible)) {
      return set->ops;
    }
    if (const Definition* shared =
            library_.Find(syntax.text, Definition::Kind::kPattern, scope.visible)) {
      const Pattern& body = *shared->rule.body.pattern;
      const bool bare = body.kind == Pattern::Kind::kOp && body.children.empty();
      return bare && shared->declaration->names.empty() ? std::optional(body.types) : std::nullopt;
    }
    if (FindOpInfo(type) == nullptr) return std::nullopt;
  }
  types.Add(type);
  return types;
}

void Compiler::ReportUnknownOp(const Syntax& syntax, const Scope& scope) {
  if (syntax.kind == Kind::kEither) {
    Scope copy = scope;
    for (const Syntax& alternative : syntax.children) {
      if (!OpTypes(alternative, copy)) ReportUnknownOp(alternative, scope);
    }
    return;
  }
  if (syntax.kind != Kind::kName && syntax.kind != Kind::kCall) {
    diagnostics_.Report(syntax.span, "expected the name of an op");
    return;
  }
  const bool qualified = syntax.text.find('.') != std::string::npos;
  if (!qualified && scope.dialect.empty()) {
    diagnostics_.Report(
        syntax.span,
        fmt::format("unknown op '{0}'; write 'dialect mil' above, or 'mil.{0}'", syntax.text));
  }
  std::vector<std::string> names = library_.Names(Definition::Kind::kPattern, scope.visible);
  for (const std::string& set : library_.Names(Definition::Kind::kOps, scope.visible))
    names.push_back(set);
  for (const std::string_view dialect : DialectNames()) {
    if (!qualified && dialect != scope.dialect) continue;
    for (const OpInfo& info : DialectOps(dialect)) {
      names.emplace_back(qualified ? info.type.str() : info.type.base());
    }
  }
  Unknown(syntax.span, "op", syntax.text, names);
}

const Pattern* Compiler::NamePattern(const Syntax& syntax, Scope& scope, Position position) {
  const std::string& name = syntax.text;
  if (name == "_") return &NewPattern(Pattern::Kind::kAny, syntax);
  if (name == "none") return &NewPattern(Pattern::Kind::kAbsent, syntax);
  if (name == "const") return &NewPattern(Pattern::Kind::kConstant, syntax);
  if (name == "input") return &NewPattern(Pattern::Kind::kInput, syntax);
  if (const auto [argument, caller] = FindArgument(scope, name); argument != nullptr) {
    return CompilePattern(*argument, *caller, Position::kOperand);
  }
  if (FindLocal(scope, name) != nullptr) return Capture(syntax, nullptr, scope);
  if (const Definition* shared = library_.Find(name, Definition::Kind::kPattern, scope.visible)) {
    return Expand(*shared, syntax, scope);
  }
  const bool names_ops = OpTypes(syntax, scope).has_value();
  const bool is_set = library_.Find(name, Definition::Kind::kOps, scope.visible) != nullptr;
  if (position == Position::kRoot || is_set || name.find('.') != std::string::npos) {
    if (names_ops) return CompilePattern(syntax, scope, Position::kRoot);
    ReportUnknownOp(syntax, scope);
  }
  const Pattern* capture = Capture(syntax, nullptr, scope);
  scope.locals.back().looks_like_op = names_ops && syntax.label() != name;
  return capture;
}

// `syntax.text` names what `inner` matches, or without `inner` anything.
const Pattern* Compiler::Capture(const Syntax& syntax, const Pattern* inner, Scope& scope) {
  if (inner != nullptr && inner->kind == Pattern::Kind::kOptional) {
    return &NewPattern(Pattern::Kind::kOptional, syntax,
                       {Capture(syntax, inner->children[0], scope), inner->children[1]});
  }
  Local* local = FindLocal(scope, syntax.text);
  if (local != nullptr && local->slot == RuleBody::kOp && inner != nullptr &&
      local->span.file == nullptr) {
    diagnostics_.Report(syntax.span, "'op' always names the root; choose another name");
  }
  const OpSet* op_types = inner != nullptr && inner->is_op ? &inner->types : nullptr;
  if (local == nullptr) {
    local = &AddLocal(scope, syntax.text, syntax.span);
    local->op_types = op_types;
  } else if (inner != nullptr && local->op_types != nullptr) {
    // Captured in two alternatives, it has the parameters of either.
    Pattern& both = NewPattern(Pattern::Kind::kEither, syntax, {inner});
    both.types.Add(*local->op_types);
    local->op_types = op_types != nullptr ? &both.types : nullptr;
  }
  Pattern& pattern = inner != nullptr ? NewPattern(Pattern::Kind::kCapture, syntax, {inner})
                                      : NewPattern(Pattern::Kind::kName, syntax);
  pattern.slots = {local->slot, 1};
  return &pattern;
}

const Pattern* Compiler::Either(const Syntax& syntax, Scope& scope, Position position) {
  std::vector<const Pattern*> alternatives;
  alternatives.reserve(syntax.children.size());
  for (const Syntax& child : syntax.children) {
    alternatives.push_back(CompilePattern(child, scope, position));
  }
  return &NewPattern(Pattern::Kind::kEither, syntax, std::move(alternatives));
}

const Pattern* Compiler::Application(const Syntax& syntax, Scope& scope) {
  const Syntax* head = syntax.children.data();
  Scope* head_scope = &scope;
  while (head->kind == Kind::kName) {
    const auto [argument, caller] = FindArgument(*head_scope, head->text);
    if (argument == nullptr) break;
    head = argument;
    head_scope = caller;
  }
  const std::optional<OpSet> types = OpTypes(*head, *head_scope);
  if (!types && head->kind == Kind::kName) {
    if (head->text == "dominates") return Dominator(syntax, scope);
    const Definition* shared =
        library_.Find(head->text, Definition::Kind::kPattern, head_scope->visible);
    if (shared != nullptr) return Expand(*shared, syntax, scope);
  }
  if (!types) ReportUnknownOp(*head, *head_scope);
  Pattern& pattern = NewPattern(Pattern::Kind::kOp, syntax);
  pattern.types = types.value_or(OpSet::Any());
  pattern.is_op = true;
  AddOperands(pattern, syntax, 1, scope);
  return &pattern;
}

void Compiler::AddOperands(Pattern& pattern, const Syntax& syntax, size_t first, Scope& scope) {
  for (const Syntax& operand : llvm::drop_begin(syntax.children, static_cast<int>(first))) {
    if (pattern.kind == Pattern::Kind::kOp) CheckOperand(pattern, operand, pattern.labels.size());
    if (operand.label().empty() && !pattern.children.empty() &&
        pattern.children.back()->kind == Pattern::Kind::kRepeat) {
      diagnostics_.Report(operand.span, "only named operands can follow '...'");
    }
    pattern.labels.emplace_back(operand.label());
    pattern.children.push_back(CompilePattern(operand, scope, Position::kOperand));
  }
}

// `pattern` has the op types, and the labels of the operands before this one.
void Compiler::CheckOperand(const Pattern& pattern, const Syntax& operand, size_t position) {
  if (!operand.label().empty()) {
    CheckParameter(pattern.types, std::string(operand.label()), operand.label_span);
    if (llvm::is_contained(pattern.labels, Symbol(operand.label()))) {
      diagnostics_.Report(operand.label_span, fmt::format("'{}' is given twice", operand.label()));
    }
    return;
  }
  if (position > 0 && !pattern.labels.back().empty()) {
    diagnostics_.Report(operand.span, "operands without a name must come before those with one");
  }
  const bool fits = llvm::any_of(pattern.types.types(), [&](Symbol type) {
    const OpInfo* info = FindOpInfo(type);
    return info == nullptr || info->params.empty() || info->PositionalParam(position) != nullptr;
  });
  if (!fits && !pattern.types.any() && !pattern.types.types().empty() &&
      operand.kind != Kind::kRepeat) {
    diagnostics_.Report(operand.span,
                        fmt::format("{} has only {}", pattern.types.types()[0].str(),
                                    Plural(static_cast<int64_t>(position), "operand")));
  }
}

// The first child of `call` is its head, and the rest are the arguments.
const Pattern* Compiler::Expand(const Definition& shared, const Syntax& call, Scope& scope) {
  const Declaration& declaration = *shared.declaration;
  const size_t count = call.children.empty() ? 0 : call.children.size() - 1;
  if (count != declaration.names.size()) {
    diagnostics_.Report(
        call.span,
        fmt::format("'{}' takes {}, not {}", shared.name,
                    Plural(static_cast<int64_t>(declaration.names.size()), "pattern"), count));
  }
  Scope inner = {nullptr, shared.dialect, shared.order, {}, &declaration, &call, &scope};
  return CompilePattern(declaration.body, inner, Position::kRoot);
}

const Pattern* Compiler::Dominator(const Syntax& syntax, Scope& scope) {
  const std::vector<Syntax>& parts = syntax.children;
  if (parts.size() != 4 || parts[2].label() != "through" || parts[3].label() != "to") {
    diagnostics_.Report(syntax.span, "write 'dominates(PARENT, through: PATH, to: CHILD)'");
    return &NewPattern(Pattern::Kind::kAny, syntax);
  }
  // The child is matched first, so its captures are declared first.
  const Pattern* child = CompilePattern(parts[3], scope, Position::kRoot);
  const Pattern* path = Repeat(parts[2], scope, Position::kRoot);
  const Position position = OpTypes(parts[1], scope) ? Position::kRoot : Position::kOperand;
  Pattern& pattern = NewPattern(Pattern::Kind::kDominates, syntax, {child});
  pattern.children = {CompilePattern(parts[1], scope, position), path, child};
  return &pattern;
}

const Pattern* Compiler::Repeat(const Syntax& syntax, Scope& scope, Position position) {
  Scope inner = scope.Inner();
  const uint32_t first = frame_size_;
  Pattern& pattern =
      NewPattern(Pattern::Kind::kRepeat, syntax, {CompilePattern(syntax, inner, position)});
  pattern.slots = {first, frame_size_ - first};
  return &pattern;
}

const Pattern* Compiler::Guard(const Syntax& syntax, Scope& scope, Position position) {
  Pattern& pattern = NewPattern(Pattern::Kind::kGuard, syntax,
                                {CompilePattern(syntax.children[0], scope, position)});
  Scope inner = scope.Inner();
  pattern.slots = {AddLocal(inner, "it", syntax.span).slot, 1};
  pattern.condition = Expression(syntax.children[1], inner);
  return &pattern;
}

}  // namespace seamline::rules
