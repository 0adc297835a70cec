// What a RuleSet holds: the compiled files, and the names that they declare.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "patterns/program.h"
#include "patterns/rules.h"
#include "patterns/syntax.h"

namespace seamline::rules {

struct Unit;

struct Rule {
  bool AppliesTo(const Place& place) const;

  RuleInfo info;
  RuleBody body;
  const Unit* unit = nullptr;
  const Declaration* declaration = nullptr;
};

// A name that rules share.
struct Definition {
  enum class Kind : uint8_t { kSource, kOps, kPattern, kCallable };

  Kind kind = Kind::kSource;
  std::string name;
  size_t order = 0;  // among all definitions; it sees only earlier ones
  const Unit* unit = nullptr;
  std::string citation;
  OpSet ops;
  Datum op_names;
  // A pattern is compiled anew where it is used. `rule` has it alone, with wildcards as arguments.
  const Declaration* declaration = nullptr;
  std::string dialect;
  Rule rule;
  Callable callable;
};

// One file, and everything made from it. Nothing in it ever moves.
struct Unit {
  SourceFile file;
  int layer = 0;
  RuleOrigin origin = RuleOrigin::kUser;
  std::vector<Declaration> declarations;
  Arena constants;
  std::deque<Expr> expressions;
  std::deque<Pattern> patterns;
  std::deque<Definition> definitions;
  std::deque<Rule> rules;
};

struct Library {
  // The latest definition of that name and kind among the first `visible`, or null.
  const Definition* Find(std::string_view name, Definition::Kind kind, size_t visible) const;
  std::vector<std::string> Names(Definition::Kind kind, size_t visible) const;
  void Define(Definition& definition);

  Attributes chip;
  std::vector<std::string> places;
  int layer = 0;
  std::vector<std::shared_ptr<const Unit>> units;
  std::vector<const Definition*> definitions;
  std::vector<const Rule*> rules;  // those in force, in the order written
};

// kUnknown for any other word.
Evidence ParseEvidence(std::string_view word);

}  // namespace seamline::rules

struct seamline::RuleSet::Impl : rules::Library {};
