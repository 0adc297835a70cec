// The rule language as its users see it: load rules, then ask them about a module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/alike.h"
#include "ir/attribute.h"
#include "ir/module.h"
#include "ir/support/result.h"
#include "ir/uses.h"
#include "patterns/verdict.h"

namespace seamline {

enum class RuleKind : uint8_t {
  kSupport,
  kLimit,
  kRefuse,
  kBlocker,
  kHazard,
  kAdvice,
  kComposite,
  kRewrite,
  kCost,
};
// The keyword that declares such a rule.
std::string_view RuleKindName(RuleKind kind);

enum class Exactness : uint8_t { kBit, kRounding, kLossy };
std::string_view ExactnessName(Exactness exactness);

enum class RuleOrigin : uint8_t {
  kBuiltIn,
  kTarget,  // a file that a target's description names
  kUser,    // whose rewrites are applied before every plan
};

// What a rule says of itself, apart from any op. Texts have the chip's values filled in, and keep
// their other `{...}` parts as written.
struct RuleInfo {
  struct Parameter {
    std::string name;
    std::string default_value;  // as written
    std::string help;
  };

  // A rewrite that must not run unless the user names it.
  bool needs_consent() const { return exactness == Exactness::kLossy || !assumes.empty(); }

  RuleKind kind = RuleKind::kSupport;
  std::string name;
  std::string file;
  std::string location;             // "file:line"
  std::vector<std::string> places;  // empty for all
  std::vector<Symbol> op_types;     // of its root; empty for any
  bool conditional = false;         // whether it asks for more than the root's type
  bool inactive = false;            // whether the chip's values alone rule out that it has a say
  Evidence evidence = Evidence::kInferred;
  bool states_evidence = false;  // or it has the default
  Certainty certainty = Certainty::kUnstated;
  std::string say;
  std::string source;
  std::string fix;
  std::string recipe;

  bool atomic = false;
  bool escapes = false;

  Exactness exactness = Exactness::kRounding;
  std::string precondition;
  std::string range;
  std::string assumes;
  std::vector<Parameter> parameters;
  std::string pass;  // if set, this pass does the rewrite, which has no pattern
};

// An argument of a function written in C++. At most one member is set; none for `none` or an
// unknown.
struct NativeArgument {
  OpId op;
  ValueId tensor;
  std::optional<Attribute> value;
};
// Returns null for unknown.
using NativeFunction = std::function<std::optional<Attribute>(const Module&, const Uses&,
                                                              std::span<const NativeArgument>)>;

// Rules in layers, of which later ones override earlier ones.
class RuleSet {
 public:
  RuleSet();
  RuleSet(RuleSet&&) noexcept;
  RuleSet& operator=(RuleSet&&) noexcept;
  ~RuleSet();

  // What rules read as `chip.NAME`. Set these before adding rules.
  void SetChipValue(std::string_view name, Attribute value);
  // What `on` may name: backends and devices. Set these before adding rules.
  void SetPlaces(std::vector<std::string> places);
  // A function that the rules added after it can call.
  void AddFunction(std::string_view name, size_t arity, NativeFunction function);

  // Adds to the current layer, or on an error adds nothing; `file` is for messages.
  Status Add(std::string_view text, std::string_view file, RuleOrigin origin = RuleOrigin::kUser);
  // Adds the embedded .rules files whose paths start with `prefix`, in order of path.
  Status AddEmbedded(std::string_view prefix);
  // Adds a user's file as a new layer.
  Status AddFile(const std::string& path);
  void BeginLayer();
  // Has `add` add built-in rewrites, and what they need, only when something asks for rewrites or
  // adds to the set. Most plans do neither, and compiling rules is much of a small plan's time.
  void DeferRewrites(std::function<Status(RuleSet&)> add);

  // The rules in force, in the order written. The cases of one rewrite are listed once.
  std::vector<RuleInfo> List() const;
  std::vector<RuleInfo> Hazards() const;
  bool HasComposites() const;
  // The distinct names of the rewrites in users' files, in the order written.
  std::vector<std::string> UserRewriteNames() const;

  struct Impl;
  // It may lack the deferred rewrites.
  const Impl& impl() const { return *impl_; }
  // With them. Safe across threads.
  Result<const Impl*> Complete() const;

 private:
  struct Deferred;

  // Adds what was deferred.
  void CatchUp();

  std::unique_ptr<Impl> impl_;
  std::unique_ptr<Deferred> deferred_;
};

// A backend as rules name it: `on` may give either of the two.
struct Place {
  std::string backend;
  std::string device;
};

class SupportChecker {
 public:
  // `alike`, here and below, saves the work of telling again which ops are alike.
  SupportChecker(const RuleSet& rules, std::vector<Place> places, const Module& module,
                 const Uses& uses, const AlikeOps* alike = nullptr);
  ~SupportChecker();

  // `place` indexes the constructor's list. With `why`, a refusal is also put into words.
  Verdict Check(OpId op, size_t place, Refusal* why = nullptr);
  // The rule behind the last Check; null if there is none. It lives as long as the RuleSet.
  const RuleInfo* decider() const;
  // Whether all that it has said of the last op, since it turned to it, holds for ops alike.
  bool holds_for_alike() const;
  // What refuses the op even as a part of a composite, if anything does: a `limit`, or a `refuse`
  // with a condition. One without says only that the backend lacks the op on its own.
  std::optional<Refusal> BrokenLimit(OpId op, size_t place);
  // The rule that accepts the op, with its evidence and source; an empty name if none does.
  Refusal AcceptingRule(OpId op, size_t place);
  // The first rule that failed while it ran (a type error, say), with its place in its file.
  Status status() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// What the blocker, hazard and advice rules find among `ops`, one finding per rule and message.
Result<std::vector<Finding>> FindFindings(const RuleSet& rules, const Module& module,
                                          const Uses& uses, const std::vector<OpId>& ops,
                                          const AlikeOps* alike = nullptr);

struct CompositeMatch {
  std::string name;
  // The backends that support it: those after `on` whose limits all its ops keep.
  std::vector<std::string> places;
  bool atomic = false;    // placed as one
  std::vector<OpId> ops;  // in program order, all in one block
  // What the rule states of its time: the whole, or how much less than its ops take apart.
  std::optional<double> ms;
  std::optional<double> saves_ms;
};

// Disjoint matches. Contracting each to one node leaves every block acyclic, effects included.
// Without `places`, no limit is checked, and a match has its places as written.
Result<std::vector<CompositeMatch>> FindComposites(const RuleSet& rules, const Module& module,
                                                   const Uses& uses, FunctionId function,
                                                   const std::vector<Place>& places = {});

struct StatedCost {
  OpId op;
  size_t place = 0;
  std::optional<double> ms;  // null if the expression is unknown
};

// For each op and place, what the first `cost` rule of the latest layer that matches it says.
Result<std::vector<StatedCost>> FindStatedCosts(const RuleSet& rules,
                                                const std::vector<Place>& places,
                                                const Module& module, const Uses& uses,
                                                const std::vector<OpId>& ops);

struct RewriteOptions {
  std::vector<std::string> names;             // the rewrites to run
  std::map<std::string, std::string> params;  // the user's values for their `param`s
  std::function<bool(OpId)> only;             // if set, the roots that may be rewritten
};

// Sweeps until nothing matches. Returns the number of matches by rewrite.
Result<std::map<std::string, int>> ApplyRewrites(const RuleSet& rules,
                                                 const RewriteOptions& options, Module& module,
                                                 llvm::ArrayRef<FunctionId> functions);

// Whether the rule or shared pattern called `name` matches with `op` as its root, and if not, how
// far it got. Fails if there is no such name.
struct MatchExplanation {
  bool matched = false;
  std::string text;
};
Result<MatchExplanation> ExplainMatch(const RuleSet& rules, std::string_view name,
                                      const Module& module, const Uses& uses, OpId op,
                                      const std::vector<Place>& places = {});

}  // namespace seamline
