#include "patterns/rules.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <mutex>
#include <utility>

#include "ir/support/embedded.h"
#include "ir/support/files.h"
#include "patterns/compiler.h"
#include "patterns/drafts.h"
#include "patterns/evaluator.h"
#include "patterns/library.h"

namespace seamline {
namespace rules {
namespace {

Status AddText(Library& library, std::string_view text, std::string_view file, RuleOrigin origin) {
  auto unit = std::make_shared<Unit>();
  unit->file = {std::string(file), std::string(text)};
  unit->layer = library.layer;
  unit->origin = origin;
  Diagnostics diagnostics;
  unit->declarations = ParseFile(unit->file, diagnostics);
  Library grown = library;
  Compiler compiler(grown, *unit, diagnostics);
  for (const Declaration& declaration : unit->declarations) {
    if (!diagnostics.failed()) compiler.Declare(declaration);
  }
  SL_TRY(diagnostics.status());
  grown.units.push_back(std::move(unit));
  library = std::move(grown);
  return {};
}

Datum CallNative(const NativeFunction& function, Evaluator& evaluator, llvm::ArrayRef<Datum> data) {
  evaluator.LookAround();
  llvm::SmallVector<NativeArgument, 2> arguments(data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    if (data[i].is_op()) {
      arguments[i].op = data[i].op();
    } else if (data[i].is_tensor()) {
      // `uses` knows nothing of a draft.
      if (evaluator.IsDraft(data[i].tensor())) return Datum::Unknown();
      arguments[i].tensor = data[i].tensor();
    } else {
      arguments[i].value = ToAttribute(evaluator, data[i]);
    }
  }
  const std::optional<Attribute> result =
      function(evaluator.module(), evaluator.uses(), {arguments.data(), arguments.size()});
  return result ? evaluator.arena().Own(*result) : Datum::Unknown();
}

}  // namespace

Evidence ParseEvidence(std::string_view word) {
  for (const Evidence known : {Evidence::kMeasured, Evidence::kDocumented, Evidence::kInferred}) {
    if (word == EvidenceName(known)) return known;
  }
  return Evidence::kUnknown;
}

bool Rule::AppliesTo(const Place& place) const {
  return info.places.empty() || llvm::is_contained(info.places, place.backend) ||
         llvm::is_contained(info.places, place.device);
}

const Definition* Library::Find(std::string_view name, Definition::Kind kind,
                                size_t visible) const {
  for (size_t i = visible; i-- > 0;) {
    if (definitions[i]->kind == kind && definitions[i]->name == name) return definitions[i];
  }
  return nullptr;
}

std::vector<std::string> Library::Names(Definition::Kind kind, size_t visible) const {
  std::vector<std::string> names;
  for (size_t i = 0; i < visible; ++i) {
    if (definitions[i]->kind == kind) names.push_back(definitions[i]->name);
  }
  return names;
}

void Library::Define(Definition& definition) {
  definition.order = definitions.size();
  definitions.push_back(&definition);
}

}  // namespace rules

std::string_view RuleKindName(RuleKind kind) {
  constexpr std::array<std::string_view, 9> kNames = {
      "support", "limit", "refuse", "blocker", "hazard", "advice", "composite", "rewrite", "cost"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view ExactnessName(Exactness exactness) {
  constexpr std::array<std::string_view, 3> kNames = {"bit", "rounding", "lossy"};
  return kNames[static_cast<size_t>(exactness)];
}

struct RuleSet::Deferred {
  std::vector<std::function<Status(RuleSet&)>> steps;
  std::once_flag once;
  // A copy of the set with those steps taken, so that other threads can go on reading the set.
  RuleSet complete;
  Status status;
};

RuleSet::RuleSet() : impl_(std::make_unique<Impl>()) {}
RuleSet::RuleSet(RuleSet&&) noexcept = default;
RuleSet& RuleSet::operator=(RuleSet&&) noexcept = default;
RuleSet::~RuleSet() = default;

void RuleSet::DeferRewrites(std::function<Status(RuleSet&)> add) {
  auto longer = std::make_unique<Deferred>();
  if (deferred_ != nullptr) longer->steps = std::move(deferred_->steps);
  longer->steps.push_back(std::move(add));
  deferred_ = std::move(longer);
}

Result<const RuleSet::Impl*> RuleSet::Complete() const {
  if (deferred_ == nullptr) return impl_.get();
  Impl& complete = *deferred_->complete.impl_;
  const auto take_steps = [&]() -> Status {
    complete = *impl_;
    for (const auto& step : deferred_->steps) SL_TRY(step(deferred_->complete));
    for (const rules::Rule* rule : complete.rules) {
      if (rule->info.kind != RuleKind::kRewrite && !llvm::is_contained(impl_->rules, rule)) {
        return Fail("{}: only rewrites can wait to be compiled", rule->info.location);
      }
    }
    return {};
  };
  std::call_once(deferred_->once, [&] { deferred_->status = take_steps(); });
  SL_TRY(deferred_->status);
  return &complete;
}

// After an error, which is a fault in our own files, Complete goes on reporting it.
void RuleSet::CatchUp() {
  if (deferred_ == nullptr || !Complete().ok()) return;
  impl_ = std::move(deferred_->complete.impl_);
  deferred_.reset();
}

void RuleSet::SetChipValue(std::string_view name, Attribute value) {
  CatchUp();
  impl_->chip.Set(name, std::move(value));
}

void RuleSet::SetPlaces(std::vector<std::string> places) { impl_->places = std::move(places); }

void RuleSet::AddFunction(std::string_view name, size_t arity, NativeFunction function) {
  CatchUp();
  auto unit = std::make_shared<rules::Unit>();
  rules::Definition& definition = unit->definitions.emplace_back();
  definition.kind = rules::Definition::Kind::kCallable;
  definition.name = name;
  definition.callable = {definition.name, arity, arity,
                         std::bind_front(rules::CallNative, std::move(function))};
  impl_->Define(definition);
  impl_->units.push_back(std::move(unit));
}

Status RuleSet::Add(std::string_view text, std::string_view file, RuleOrigin origin) {
  CatchUp();
  return rules::AddText(*impl_, text, file, origin);
}

Status RuleSet::AddEmbedded(std::string_view prefix) {
  for (const EmbeddedFile& file : EmbeddedFilesUnder(prefix)) {
    if (file.path.ends_with(".rules")) SL_TRY(Add(file.text, file.path, RuleOrigin::kBuiltIn));
  }
  return {};
}

Status RuleSet::AddFile(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  BeginLayer();
  return Add(text, path);
}

void RuleSet::BeginLayer() {
  CatchUp();
  ++impl_->layer;
}

std::vector<RuleInfo> RuleSet::List() const {
  const Result<const Impl*> complete = Complete();
  std::vector<RuleInfo> list;
  for (const rules::Rule* rule : (complete.ok() ? **complete : *impl_).rules) {
    const auto same_rewrite = [&](const RuleInfo& earlier) {
      return earlier.kind == RuleKind::kRewrite && earlier.name == rule->info.name;
    };
    const auto first =
        rule->info.kind == RuleKind::kRewrite ? llvm::find_if(list, same_rewrite) : list.end();
    if (first == list.end()) {
      list.push_back(rule->info);
      continue;
    }
    for (const RuleInfo::Parameter& parameter : rule->info.parameters) {
      if (std::ranges::count(first->parameters, parameter.name, &RuleInfo::Parameter::name) == 0) {
        first->parameters.push_back(parameter);
      }
    }
  }
  return list;
}

std::vector<RuleInfo> RuleSet::Hazards() const {
  std::vector<RuleInfo> list;
  for (const rules::Rule* rule : impl_->rules) {
    if (rule->info.kind == RuleKind::kHazard) list.push_back(rule->info);
  }
  return list;
}

bool RuleSet::HasComposites() const {
  return llvm::any_of(impl_->rules, [](const rules::Rule* rule) {
    return rule->info.kind == RuleKind::kComposite;
  });
}

std::vector<std::string> RuleSet::UserRewriteNames() const {
  std::vector<std::string> names;
  for (const rules::Rule* rule : impl_->rules) {
    if (rule->info.kind == RuleKind::kRewrite && rule->unit->origin == RuleOrigin::kUser &&
        !llvm::is_contained(names, rule->info.name)) {
      names.push_back(rule->info.name);
    }
  }
  return names;
}

}  // namespace seamline
