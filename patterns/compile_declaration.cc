#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "ir/ops/op_info.h"
#include "ir/support/strings.h"
#include "patterns/compiler.h"
#include "patterns/specialize.h"

namespace seamline::rules {
namespace {

// The names of an enumeration's first `count` members.
template <typename Enum>
std::vector<std::string> NamesOf(std::string_view (*name)(Enum), int count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.emplace_back(name(static_cast<Enum>(i)));
  return names;
}

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return llvm::is_contained(words, word);
}

bool Allows(RuleKind kind, std::string_view clause) {
  const bool objects = kind >= RuleKind::kLimit && kind <= RuleKind::kAdvice;
  if (clause == "require") return objects && kind != RuleKind::kRefuse;
  if (IsAmong(clause, {"found", "limit", "fix"})) return objects;
  if (IsAmong(clause, {"atomic", "escapes", "saves"})) return kind == RuleKind::kComposite;
  if (clause == "certainty") return kind == RuleKind::kHazard;
  if (clause == "ms") return kind == RuleKind::kComposite || kind == RuleKind::kCost;
  if (IsAmong(clause, {"into", "exactness", "precondition", "range", "assumes", "param", "pass"})) {
    return kind == RuleKind::kRewrite;
  }
  return true;
}

bool IsStep(std::string_view clause) {
  return IsAmong(clause, {"let", "param", "where", "require"});
}

// A text as written, with the expressions in it left in their braces.
std::string Unevaluated(const Syntax& text) {
  if (text.kind == Syntax::Kind::kString) return text.text;
  if (text.kind != Syntax::Kind::kFormat) return "{" + text.span.Excerpt() + "}";
  std::string joined;
  for (const Syntax& part : text.children) joined += Unevaluated(part);
  return joined;
}

}  // namespace

void Compiler::Declare(const Declaration& declaration) {
  const std::string& keyword = declaration.keyword.text;
  if (keyword == "dialect") {
    DeclareDialect(declaration.name);
  } else if (keyword == "source") {
    Definition& definition = NewDefinition(declaration, Definition::Kind::kSource);
    definition.citation = Unevaluated(declaration.body);
    library_.Define(definition);
  } else if (keyword == "ops") {
    DeclareOps(declaration);
  } else if (keyword == "pattern") {
    DeclarePattern(declaration);
  } else if (keyword == "let") {
    DeclareLet(declaration);
  } else if (keyword == "disable") {
    Disable(declaration.name);
  } else {
    const size_t kind = ChooseWord(declaration.keyword, "kind of rule", NamesOf(RuleKindName, 9));
    DeclareRule(declaration, static_cast<RuleKind>(kind));
  }
}

Compiler::Scope Compiler::StartFrame() {
  frame_size_ = 0;
  pattern_size_ = 0;
  builds_.reset();
  return {nullptr, dialect_, library_.definitions.size()};
}

size_t Compiler::ChooseWord(const Syntax& word, std::string_view what,
                            const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, word.text);
  if (found != words.end()) return found - words.begin();
  const std::string hint = DidYouMean(word.text, words);
  diagnostics_.Report(word.span,
                      fmt::format("unknown {} '{}'{}", what, word.text,
                                  hint.empty() ? "; expected one of " + Join(words, ", ") : hint));
  return 0;
}

Definition& Compiler::NewDefinition(const Declaration& declaration, Definition::Kind kind) {
  const std::string& name = declaration.name.text;
  const Definition* earlier = library_.Find(name, kind, library_.definitions.size());
  if (earlier != nullptr && earlier->unit == &unit_) {
    diagnostics_.Report(declaration.name.span,
                        fmt::format("'{}' is already declared at {}", name,
                                    earlier->declaration->name.span.Location()));
  }
  Definition& definition = unit_.definitions.emplace_back();
  definition.kind = kind;
  definition.name = name;
  definition.unit = &unit_;
  definition.declaration = &declaration;
  definition.dialect = dialect_;
  return definition;
}

void Compiler::DeclareDialect(const Syntax& name) {
  const std::vector<std::string_view> dialects = DialectNames();
  ChooseWord(name, "dialect", {dialects.begin(), dialects.end()});
  dialect_ = name.text;
}

void Compiler::DeclareOps(const Declaration& declaration) {
  Definition& definition = NewDefinition(declaration, Definition::Kind::kOps);
  Scope scope = StartFrame();
  const std::optional<OpSet> types = OpTypes(declaration.body, scope);
  if (!types) {
    ReportUnknownOp(declaration.body, scope);
    return;
  }
  definition.ops = *types;
  std::vector<Datum> names;
  for (const Symbol type : types->types()) names.push_back(Datum::String(type.base()));
  definition.op_names = unit_.constants.List(names);
  library_.Define(definition);
}

void Compiler::DeclarePattern(const Declaration& declaration) {
  Definition& definition = NewDefinition(declaration, Definition::Kind::kPattern);
  Scope scope = StartFrame();
  definition.order = scope.visible;
  frame_size_ = RuleBody::kLimit + 1;
  Syntax wildcard = declaration.name;
  wildcard.text = "_";
  Syntax call = declaration.name;
  call.children.assign(declaration.names.size() + 1, wildcard);
  Rule& rule = definition.rule;
  rule.info.kind = RuleKind::kSupport;
  rule.info.name = definition.name;
  rule.unit = &unit_;
  rule.body.pattern = Expand(definition, call, scope);
  rule.body.frame_size = frame_size_;
  if (builds_) diagnostics_.Report(*builds_, "only a rewrite can build ops and constants");
  library_.Define(definition);
}

void Compiler::DeclareLet(const Declaration& declaration) {
  Definition& definition = NewDefinition(declaration, Definition::Kind::kCallable);
  Scope scope = StartFrame();
  for (const Syntax& name : declaration.names) AddLocal(scope, name.text, name.span);
  Callable& callable = definition.callable;
  callable.name = definition.name;
  callable.least_arguments = callable.most_arguments = declaration.names.size();
  callable.body = Expression(declaration.body, scope);
  callable.frame_size = frame_size_;
  callable.builds = builds_.has_value();
  library_.Define(definition);
}

void Compiler::Disable(const Syntax& name) {
  if (std::erase_if(library_.rules,
                    [&](const Rule* rule) { return rule->info.name == name.text; }) > 0) {
    return;
  }
  std::vector<std::string> names;
  names.reserve(library_.rules.size());
  for (const Rule* rule : library_.rules) names.push_back(rule->info.name);
  Unknown(name.span, "rule", name.text, names);
}

void Compiler::DeclareRule(const Declaration& declaration, RuleKind kind) {
  const std::string& name = declaration.name.text;
  std::erase_if(library_.rules, [&](const Rule* earlier) {
    return earlier->info.name == name && earlier->unit->layer < unit_.layer;
  });
  const auto namesake = std::ranges::find_if(
      library_.rules, [&](const Rule* earlier) { return earlier->info.name == name; });
  const bool is_case = namesake != library_.rules.end() && kind == RuleKind::kRewrite &&
                       (*namesake)->info.kind == kind;

  Rule& rule = unit_.rules.emplace_back();
  rule.unit = &unit_;
  rule.declaration = &declaration;
  if (is_case) rule.info = (*namesake)->info;
  rule.info.kind = kind;
  rule.info.inactive = false;
  rule.info.places.clear();
  rule.info.name = name;
  rule.info.file = unit_.file.name;
  rule.info.location = declaration.name.span.Location();
  for (const Syntax& place : declaration.names) {
    if (!library_.places.empty()) ChooseWord(place, "backend or device", library_.places);
    rule.info.places.push_back(place.text);
  }
  CheckClauses(rule);
  if (!diagnostics_.failed()) AddClauses(rule, is_case ? *namesake : nullptr);
  library_.rules.push_back(&rule);
}

void Compiler::CheckClauses(const Rule& rule) {
  const std::string_view kind = RuleKindName(rule.info.kind);
  std::set<std::string_view> seen;
  for (const Clause& clause : rule.declaration->clauses) {
    const Syntax& keyword = clause.keyword;
    if (!Allows(rule.info.kind, keyword.text)) {
      diagnostics_.Report(keyword.span,
                          fmt::format("'{}' does not belong in a '{}' rule", keyword.text, kind));
    }
    if (!seen.insert(keyword.text).second && !IsStep(keyword.text)) {
      diagnostics_.Report(keyword.span, fmt::format("this rule already has '{}'", keyword.text));
    }
  }
  const Span name = rule.declaration->name.span;
  if (rule.info.kind == RuleKind::kLimit && !seen.contains("require")) {
    diagnostics_.Report(name, "a limit needs a 'require'; 'refuse' needs none");
  }
  if (rule.info.kind == RuleKind::kCost && !seen.contains("ms")) {
    diagnostics_.Report(name, "a cost needs 'ms', the time that the op takes");
  }
  if (seen.contains("ms") && seen.contains("saves")) {
    diagnostics_.Report(name, "give 'ms' or 'saves', not both");
  }
  if (rule.info.kind == RuleKind::kRewrite && (seen.contains("match") != seen.contains("into") ||
                                               seen.contains("match") == seen.contains("pass"))) {
    diagnostics_.Report(name, "a rewrite needs 'match' and 'into'");
  }
}

void Compiler::AddClauses(Rule& rule, const Rule* first_case) {
  const std::vector<Clause>& clauses = rule.declaration->clauses;
  Scope scope = StartFrame();
  AddLocal(scope, "op", {});
  frame_size_ = RuleBody::kLimit + 1;
  if (clauses[0].keyword.text == "match") AddMatch(rule, clauses[0].arguments[0], scope);
  if (first_case != nullptr) {
    rule.info.parameters.clear();
    for (const Clause& clause : first_case->declaration->clauses) {
      if (clause.keyword.text == "param") AddStep(rule, clause, scope);
    }
  }
  for (const Clause& clause : clauses) {
    if (IsStep(clause.keyword.text)) AddStep(rule, clause, scope);
  }
  for (const Clause& clause : clauses) {
    if (IsStep(clause.keyword.text)) continue;
    AddResult(rule, clause, scope);
    AddMetadata(rule.info, clause, scope);
  }
  for (const Local& local : scope.locals) {
    if (!local.looks_like_op) continue;
    diagnostics_.Report(local.span, fmt::format("'{0}' captures any tensor here; write '{0}()' for "
                                                "the op, or '_' for anything",
                                                local.name));
  }
  if (builds_ && rule.info.kind != RuleKind::kRewrite) {
    diagnostics_.Report(*builds_, "only a rewrite can build ops and constants");
  }
  rule.body.frame_size = frame_size_;
  Specialize(rule);
}

void Compiler::AddMatch(Rule& rule, const Syntax& pattern, Scope& scope) {
  const bool names_root = pattern.kind == Kind::kCapture && pattern.text == "op";
  const Pattern* root =
      CompilePattern(names_root ? pattern.children[0] : pattern, scope, Position::kRoot);
  if (!root->types.any() && root->types.types().empty()) {
    diagnostics_.Report(pattern.span, "the root of a pattern must be an op");
  }
  rule.body.pattern = root;
  scope.locals.front().op_types = &root->types;
  rule.info.op_types = root->types.any() ? std::vector<Symbol>() : root->types.types();
  rule.info.conditional = !root->children.empty();
}

void Compiler::AddStep(Rule& rule, const Clause& clause, Scope& scope) {
  const std::string& keyword = clause.keyword.text;
  const std::vector<Syntax>& arguments = clause.arguments;
  Step step;
  if (keyword == "where" || keyword == "require") {
    step.kind = keyword == "where" ? Step::Kind::kWhere : Step::Kind::kRequire;
    step.value = Expression(arguments[0], scope);
    rule.body.has_requirements = rule.body.has_requirements || keyword == "require";
    if (arguments.size() > 1) {
      Scope inner = scope.Inner();
      inner.locals = {{"found", RuleBody::kFound}, {"limit", RuleBody::kLimit}};
      step.message = Expression(arguments[1], inner);
    }
  } else {
    step.value = Expression(arguments[1], scope);
    step.binding = BindNames(arguments[0], scope);
  }
  if (keyword == "param") {
    step.kind = Step::Kind::kParam;
    step.name = arguments[0].text;
    rule.info.parameters.push_back(
        {step.name, arguments[1].span.Excerpt(), Unevaluated(arguments[2])});
  }
  rule.body.steps.push_back(std::move(step));
}

// The clauses that are evaluated once a rule has applied.
void Compiler::AddResult(Rule& rule, const Clause& clause, Scope& scope) {
  const std::string& keyword = clause.keyword.text;
  RuleBody& body = rule.body;
  Scope inner = scope.Inner();
  if (Allows(rule.info.kind, "found") && keyword != "found" && keyword != "limit") {
    inner.locals = {{"found", RuleBody::kFound}, {"limit", RuleBody::kLimit}};
  }
  const std::pair<std::string_view, const Expr**> targets[] = {
      {"say", &body.say},           {"found", &body.found},   {"limit", &body.limit},
      {"fix", &body.fix},           {"recipe", &body.recipe}, {"into", &body.into},
      {"evidence", &body.evidence}, {"ms", &body.ms},         {"saves", &body.saves},
  };
  for (const auto& [name, target] : targets) {
    if (name != keyword || (keyword == "evidence" && clause.arguments[0].kind == Kind::kName))
      continue;
    *target = Expression(clause.arguments[0], inner);
  }
}

void Compiler::AddMetadata(RuleInfo& info, const Clause& clause, const Scope& scope) {
  const std::string& keyword = clause.keyword.text;
  const std::pair<std::string_view, std::string*> texts[] = {
      {"range", &info.range},
      {"assumes", &info.assumes},
      {"precondition", &info.precondition},
      {"pass", &info.pass},
  };
  for (const auto& [name, text] : texts) {
    if (name == keyword) *text = Unevaluated(clause.arguments[0]);
  }
  // A fused time is of no use to a part of the group.
  if (info.kind == RuleKind::kComposite && IsAmong(keyword, {"atomic", "ms", "saves"})) {
    info.atomic = true;
  }
  if (keyword == "evidence") info.states_evidence = true;
  if (keyword == "escapes") info.escapes = true;
  if (keyword == "certainty") {
    info.certainty =
        static_cast<Certainty>(ChooseWord(clause.arguments[0], keyword, NamesOf(CertaintyName, 5)));
  }
  if (keyword == "exactness") {
    info.exactness =
        static_cast<Exactness>(ChooseWord(clause.arguments[0], keyword, NamesOf(ExactnessName, 3)));
  }
  if (keyword == "evidence" && clause.arguments[0].kind == Kind::kName) {
    info.evidence =
        static_cast<Evidence>(ChooseWord(clause.arguments[0], keyword, NamesOf(EvidenceName, 4)));
  }
  if (keyword != "source") return;
  std::vector<std::string> citations;
  for (const Syntax& source : clause.arguments) {
    if (source.kind != Kind::kName) {
      citations.push_back(Unevaluated(source));
    } else if (const Definition* cited =
                   library_.Find(source.text, Definition::Kind::kSource, scope.visible)) {
      citations.push_back(cited->citation);
    } else {
      Unknown(source.span, "source", source.text,
              library_.Names(Definition::Kind::kSource, scope.visible));
    }
  }
  info.source = Join(citations, "; ");
}

}  // namespace seamline::rules
