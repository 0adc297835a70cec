// Turns a file's syntax into rules that can run, reporting every name that means nothing. After an
// error it goes on with placeholders, so that no caller needs to check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "patterns/library.h"
#include "patterns/program.h"
#include "patterns/syntax.h"

namespace seamline::rules {

class Compiler {
 public:
  Compiler(Library& library, Unit& unit, Diagnostics& diagnostics)
      : library_(library), unit_(unit), diagnostics_(diagnostics) {}

  void Declare(const Declaration& declaration);

 private:
  using Kind = Syntax::Kind;

  struct Local {
    std::string name;
    uint32_t slot = 0;
    Span span;
    const OpSet* op_types = nullptr;  // set if it is known to hold an op
    bool looks_like_op = false;       // a capture with an op's name, not yet used again
  };

  struct Scope {
    Scope Inner() { return {this, dialect, visible}; }

    Scope* outer = nullptr;
    std::string_view dialect;
    size_t visible = 0;  // how many of the library's definitions
    std::vector<Local> locals;
    // In a shared pattern: its declaration, the call, and the scope of the call's arguments.
    const Declaration* shared = nullptr;
    const Syntax* call = nullptr;
    Scope* caller = nullptr;
  };

  // A bare name is an op type at a root, and a capture as an operand.
  enum class Position : uint8_t { kRoot, kOperand };

  // Declarations (compile_declaration.cc).
  Scope StartFrame();
  Definition& NewDefinition(const Declaration& declaration, Definition::Kind kind);
  void DeclareDialect(const Syntax& name);
  void DeclareOps(const Declaration& declaration);
  void DeclarePattern(const Declaration& declaration);
  void DeclareLet(const Declaration& declaration);
  void Disable(const Syntax& name);
  void DeclareRule(const Declaration& declaration, RuleKind kind);
  void AddClauses(Rule& rule, const Rule* first_case);
  void AddMatch(Rule& rule, const Syntax& pattern, Scope& scope);
  void AddStep(Rule& rule, const Clause& clause, Scope& scope);
  void AddResult(Rule& rule, const Clause& clause, Scope& scope);
  void AddMetadata(RuleInfo& info, const Clause& clause, const Scope& scope);
  void CheckClauses(const Rule& rule);
  size_t ChooseWord(const Syntax& word, std::string_view what,
                    const std::vector<std::string>& words);

  // Names (compile_expression.cc).
  Local& AddLocal(Scope& scope, const std::string& name, Span span);
  static Local* FindLocal(Scope& scope, std::string_view name);
  Binding BindNames(const Syntax& names, Scope& scope);
  void Unknown(Span span, std::string_view what, std::string_view name,
               const std::vector<std::string>& candidates);
  void CheckParameter(const OpSet& types, const std::string& name, Span span);

  // Expressions (compile_expression.cc).
  const Expr* Expression(const Syntax& syntax, Scope& scope);
  Expr& NewExpr(Expr::Kind kind, const Syntax& syntax);
  Expr& WithOperands(Expr::Kind kind, const Syntax& syntax, Scope& scope);
  const Expr* Constant(Datum value, const Syntax& syntax);
  std::optional<Datum> Literal(const Syntax& syntax);
  const Expr* Name(const Syntax& syntax, Scope& scope);
  const Expr* List(const Syntax& syntax, Scope& scope);
  const Expr* MemberAccess(const Syntax& syntax, Scope& scope);
  void CheckMember(const Syntax& syntax, Scope& scope);
  const Expr* Slice(const Syntax& syntax, Scope& scope);
  const Expr* Operation(const Syntax& syntax, Scope& scope);
  const Expr* Let(const Syntax& syntax, Scope& scope);
  const Expr* Fold(const Syntax& syntax, Scope& scope);
  const Expr* Generator(const Syntax& comprehension, size_t part, Scope& scope);
  const Expr* Is(const Syntax& syntax, Scope& scope);
  const Expr* Call(const Syntax& syntax, Scope& scope);
  const Expr* CallOf(const Callable& callee, const Syntax& syntax, Scope& scope);
  const Expr* Quantifier(const Syntax& syntax, Scope& scope);
  const Expr* Build(const Syntax& syntax, Scope& scope);
  void NoteBuilding(const Syntax& syntax);

  // Patterns (compile_pattern.cc).
  const Pattern* CompilePattern(const Syntax& syntax, Scope& scope, Position position);
  const Pattern* AnyPattern(const Syntax& syntax, Scope& scope, Position position);
  Pattern& NewPattern(Pattern::Kind kind, const Syntax& syntax,
                      std::vector<const Pattern*> children = {});
  const Pattern* NamePattern(const Syntax& syntax, Scope& scope, Position position);
  const Pattern* Capture(const Syntax& syntax, const Pattern* inner, Scope& scope);
  const Pattern* Either(const Syntax& syntax, Scope& scope, Position position);
  const Pattern* Application(const Syntax& syntax, Scope& scope);
  const Pattern* Expand(const Definition& shared, const Syntax& call, Scope& scope);
  const Pattern* Dominator(const Syntax& syntax, Scope& scope);
  const Pattern* Repeat(const Syntax& syntax, Scope& scope, Position position);
  const Pattern* Guard(const Syntax& syntax, Scope& scope, Position position);
  void AddOperands(Pattern& pattern, const Syntax& syntax, size_t first, Scope& scope);
  void CheckOperand(const Pattern& pattern, const Syntax& operand, size_t position);
  // The op types that `syntax` stands for, or null if it is more than a choice of types.
  std::optional<OpSet> OpTypes(const Syntax& syntax, Scope& scope);
  void ReportUnknownOp(const Syntax& syntax, const Scope& scope);
  // The argument that `name` stands for in a shared pattern, with its scope; or nulls.
  static std::pair<const Syntax*, Scope*> FindArgument(Scope& scope, std::string_view name);

  Library& library_;
  Unit& unit_;
  Diagnostics& diagnostics_;
  std::string_view dialect_;

  // Of the declaration being compiled.
  uint32_t frame_size_ = 0;
  size_t pattern_size_ = 0;
  int pattern_depth_ = 0;
  std::optional<Span> builds_;  // the first place that builds an op or a constant
};

}  // namespace seamline::rules
