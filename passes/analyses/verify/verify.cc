#include "passes/analyses/verify/verify.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "ir/eval/kernels/movement.h"
#include "ir/excerpt.h"
#include "ir/support/strings.h"
#include "passes/analyses/verify/first_fault.h"
#include "passes/analyses/verify/side_by_side.h"
#include "passes/planner.h"

namespace seamline {
namespace {

using eval::Array;
using eval::Precision;

constexpr int64_t kCallsWithState = 3;

struct Party {
  Error Blamed(const Error& error) const { return name.empty() ? error : error.In(name); }
  const Block& body() const { return module[module[function].body]; }
  std::vector<ValueId> Arguments(TypeKind kind) const {
    std::vector<ValueId> found;
    llvm::copy_if(body().arguments, std::back_inserter(found),
                  [&](ValueId argument) { return module[argument].type.kind == kind; });
    return found;
  }

  const Module& module;
  std::string_view name;
  Precision precision;
  FunctionId function;
  std::shared_ptr<eval::Runner> runner;
};

// For each of `ours`, its position among `theirs`: by name, and in order if as many are left over.
std::vector<std::optional<size_t>> PairUp(const Module& our_module, llvm::ArrayRef<ValueId> ours,
                                          const Module& their_module,
                                          llvm::ArrayRef<ValueId> theirs) {
  std::vector<std::optional<size_t>> pairs(ours.size());
  std::multimap<std::string_view, size_t> unpaired;
  for (size_t i = 0; i < theirs.size(); ++i) unpaired.emplace(their_module[theirs[i]].name, i);
  for (size_t i = 0; i < ours.size(); ++i) {
    const auto [first, last] = unpaired.equal_range(our_module[ours[i]].name);
    if (first != last) pairs[i] = unpaired.extract(first).mapped();
  }
  std::set<size_t> rest;
  for (const auto& [name, position] : unpaired) rest.insert(position);
  for (std::optional<size_t>& pair : pairs) {
    if (!pair && ours.size() == theirs.size()) pair = rest.extract(rest.begin()).value();
  }
  return pairs;
}

bool RoundsToHalves(const Party& party) {
  const Module& module = party.module;
  return party.precision == Precision::kModel &&
         llvm::any_of(module.Walk(module[party.function].body), [&](OpId op) {
           return llvm::any_of(module[op].results, [&](ValueId value) {
             return eval::IsHalf(module[value].type.dtype);
           });
         });
}

// A list is compared as its elements in a row.
Array Comparable(const eval::Datum& datum) {
  if (datum.list == nullptr) return datum.array;
  std::vector<Array> parts = {Array::Empty(DType::kFp64, {0})};
  for (const Array& item : *datum.list) {
    if (eval::IsNumeric(item.dtype)) parts.push_back(eval::Reshape(item, {-1}));
  }
  return eval::Concat(parts, 0);
}

// One function of both parties.
struct Match {
  Party reference;
  Party subject;
  std::vector<Shapes> shapes;
};

// Among many functions each is run as an excerpt, since a run's tables are sized by the module.
class Excerpts {
 public:
  Excerpts(const Module& whole, bool is_wanted) : whole_(whole) {
    if (is_wanted) excerpter_.emplace(whole);
  }

  const Module& With(const std::string& function) {
    if (!excerpter_) return whole_;
    return made_.emplace(function, excerpter_->Of(whole_.FindFunction(function)))
        .first->second.module;
  }
  LayerId InWhole(const std::string& function, LayerId layer) const {
    return excerpter_ && layer.valid() ? made_.at(function).InWhole(layer) : layer;
  }

 private:
  const Module& whole_;
  std::optional<Excerpter> excerpter_;
  std::map<std::string, Excerpt> made_;
};

class Verifier {
 public:
  Verifier(const VerifyOptions& options, bool is_pair)
      : options_(options), result_{.is_pair = is_pair} {}

  void Note(std::string note) {
    if (!llvm::is_contained(result_.notes, note)) result_.notes.push_back(std::move(note));
  }

  Result<Verification> Run(std::vector<Match> matches) && {
    for (Match& match : matches) {
      for (Party* party : {&match.reference, &match.subject}) {
        auto runner = eval::Runner::Make(party->module, party->function, party->precision);
        if (!runner.ok()) return party->Blamed(runner.error());
        party->runner = *std::move(runner);
        result_.has_halves |= RoundsToHalves(*party);
      }
      total_ += static_cast<double>(match.shapes.size());
    }
    result_.tolerance =
        options_.tolerance.value_or(result_.has_halves ? kHalfTolerance : kFloatTolerance);
    for (const Match& match : matches) SL_TRY(RunMatch(match));
    return std::move(result_);
  }

 private:
  // What one function at one set of shapes has shown.
  struct Finding {
    VerifiedCase summary;
    std::vector<OutputCheck> outputs;
    Diagnosis diagnosis;
    bool reference_has_nan = false;
    std::string stopped;
  };

  Status RunMatch(const Match& match) {
    std::set<Shapes> tried;
    std::optional<Error> refusal;
    for (const Shapes& shapes : match.shapes) {
      InputOptions inputs = options_.inputs;
      inputs.shapes.insert(shapes.begin(), shapes.end());
      Result<Feeder> feeder = FeederForBoth(match, inputs);
      if (!feeder.ok()) {
        refusal = refusal.value_or(feeder.error());
      } else if (tried.insert(feeder->shapes()).second) {
        const Status status = RunShapes(match, *feeder, inputs);
        // A model often declares a range whose ends it cannot run at.
        if (!status.ok() && (tried.size() == 1 || interrupted_)) return status;
        if (!status.ok()) Note("One set of shapes was left out: " + status.error().message + ".");
      }
      ++done_;
    }
    return tried.empty() ? *refusal : Status();
  }

  // The subject's inputs, with the reference's values or shapes.
  template <typename T>
  static Result<std::map<std::string, T>> Translated(const Match& match,
                                                     const std::map<std::string, T>& theirs) {
    const auto& [reference, subject, shapes] = match;
    const std::vector<ValueId> ours = subject.Arguments(TypeKind::kTensor);
    const std::vector<ValueId> others = reference.Arguments(TypeKind::kTensor);
    const auto pairs = PairUp(subject.module, ours, reference.module, others);
    std::map<std::string, T> translated;
    for (size_t i = 0; i < ours.size(); ++i) {
      const std::string& name = subject.module[ours[i]].name;
      if (!pairs[i]) {
        return subject.Blamed(Fail("has the input '{}', which {} lacks", name, reference.name));
      }
      translated[name] = theirs.at(reference.module[others[*pairs[i]]].name);
    }
    for (const ValueId state : subject.Arguments(TypeKind::kState)) {
      const auto given = theirs.find(subject.module[state].name);
      if (given != theirs.end()) translated.insert(*given);
    }
    return translated;
  }

  Result<Feeder> FeederForBoth(const Match& match, const InputOptions& inputs) const {
    Result<Feeder> feeder = Feeder::Make(match.reference.module, match.reference.function, inputs);
    if (!feeder.ok()) return match.reference.Blamed(feeder.error());
    if (!result_.is_pair) return feeder;
    SL_ASSIGN(const Shapes shapes, Translated(match, feeder->shapes()));
    const Result<Feeder> other =
        Feeder::Make(match.subject.module, match.subject.function, {.shapes = shapes});
    if (other.ok()) return feeder;
    return match.subject.Blamed(
        Fail("does not take the inputs of {}: {}", match.reference.name, other.error().message));
  }

  Status RunShapes(const Match& match, Feeder& feeder, InputOptions inputs) {
    SL_ASSIGN(Finding finding, RunCalls(match, feeder));
    const auto is_noise = [](const InputNote& note) { return note.role == InputRole::kNoise; };
    if (finding.reference_has_nan && llvm::any_of(feeder.notes(), is_noise)) {
      inputs.positive = true;
      SL_ASSIGN(Feeder positive, FeederForBoth(match, inputs));
      SL_ASSIGN(finding, RunCalls(match, positive));
      Note("Normal noise made the reference give NaN, so the seeded inputs lie between 0.1 and 1.");
    }
    if (finding.reference_has_nan) {
      Note("The reference gives NaN too, so the cause lies in the inputs or in the model itself.");
    }
    if (!finding.stopped.empty()) Note(finding.stopped);
    Keep(std::move(finding));
    return {};
  }

  Result<Finding> RunCalls(const Match& match, Feeder& feeder) {
    const Party& reference = match.reference;
    const Party& subject = match.subject;
    reference.runner->ForgetStates();
    subject.runner->ForgetStates();
    const bool has_state = !subject.Arguments(TypeKind::kState).empty();
    const int64_t given = CallsGiven(options_.inputs);
    const int64_t calls =
        options_.calls.value_or(has_state && given == 1 ? kCallsWithState : given);
    Finding finding = {
        {std::string(subject.module[subject.function].name.str()), feeder.notes(), 0}};
    for (int64_t call = 0; call < calls && finding.summary.passed; ++call) {
      SL_ASSIGN(const eval::Feed feed, feeder.For(call));
      SL_ASSIGN(const eval::Feed translated, Translated(match, feed));
      SL_TRY(Begin(match, feed, translated));
      const eval::Progress progress = [&](double share) {
        if (!options_.progress) return Status();
        const double part = (static_cast<double>(call) + share) / static_cast<double>(calls);
        Status status = options_.progress((done_ + part) / total_);
        interrupted_ = !status.ok();
        return status;
      };
      Result<SideBySide> outcome =
          RunSideBySide({reference.module, reference.function, *reference.runner},
                        {subject.module, subject.function, *subject.runner}, progress);
      if (!outcome.ok()) return reference.Blamed(outcome.error());
      for (const ValueId input : subject.Arguments(TypeKind::kTensor)) {
        Observe(outcome->values[input], translated.at(subject.module[input].name), {});
      }
      Judge(match, *outcome, finding);
    }
    return finding;
  }

  static Status Begin(const Match& match, const eval::Feed& theirs, const eval::Feed& ours) {
    const int64_t needed =
        match.reference.runner->PeakBytes(theirs) + match.subject.runner->PeakBytes(ours);
    if (needed > eval::MemoryLimit()) {
      return match.subject.Blamed(
          Fail("is too large to verify here: the tensors of two runs need {} at once, and there is "
               "{} of memory",
               FormatBytes(needed), FormatBytes(eval::MemoryLimit())));
    }
    SL_TRY(match.reference.runner->Begin(theirs));
    return match.subject.runner->Begin(ours);
  }

  OutputCheck Check(const eval::Datum& made, const eval::Datum& wanted, Finding& finding) const {
    const Array actual = Comparable(made);
    const Array expected = Comparable(wanted);
    OutputCheck check = {.type = actual.type()};
    if (made.text != nullptr && wanted.text != nullptr) {
      check.type.dtype = DType::kString;
      check.unequal_share = check.error = *made.text == *wanted.text ? 0 : 1;
    } else if (!eval::IsNumeric(actual.dtype) || !eval::IsNumeric(expected.dtype) ||
               actual.dims != expected.dims) {
      check.problem =
          fmt::format("is {}, not {}", actual.type().ToString(), expected.type().ToString());
      check.error = HUGE_VAL;
    } else {
      const Difference difference = Compare(actual, expected);
      finding.reference_has_nan |= Compare(expected, expected).shared_nans > 0;
      check.error = difference.shared_nans > 0 && !result_.is_pair ? HUGE_VAL : difference.error();
      if (eval::IsWhole(expected.dtype)) check.unequal_share = difference.share(difference.unequal);
    }
    check.passed = check.unequal_share.value_or(check.error) <= result_.tolerance;
    return check;
  }

  // Adds one call to `finding`.
  void Judge(const Match& match, SideBySide& outcome, Finding& finding) const {
    const auto& [reference, subject, shapes] = match;
    std::vector<ValueId> failed;
    double worst = 0;
    const auto add = [&](OutputCheck check, const std::string& name, ValueId value) {
      check.name = name;
      check.function = finding.summary.function;
      worst = std::max(worst, check.error);
      if (!check.passed && value.valid()) failed.push_back(value);
      finding.summary.passed &= check.passed;
      finding.outputs.push_back(std::move(check));
    };
    const std::vector<ValueId>& theirs = reference.body().results;
    const auto pairs = PairUp(reference.module, theirs, subject.module, subject.body().results);
    for (size_t i = 0; i < theirs.size(); ++i) {
      const std::string& name = reference.module[theirs[i]].name;
      const ValueId value = pairs[i] ? subject.body().results[*pairs[i]] : ValueId();
      if (!pairs[i] || outcome.stopped) {
        add({.error = HUGE_VAL,
             .passed = false,
             .problem = pairs[i] ? "was not reached" : "is missing"},
            name, value);
        continue;
      }
      const eval::Datum& made = subject.runner->outputs()[*pairs[i]];
      const eval::Datum& wanted = reference.runner->outputs()[i];
      add(Check(made, wanted, finding), name, value);
      if (result_.is_pair) Observe(outcome.values[value] = {}, made.array, wanted.array);
    }
    const eval::Feed their_states = reference.runner->states();
    for (const ValueId state : subject.Arguments(TypeKind::kState)) {
      const std::string& name = subject.module[state].name;
      const Array actual = subject.runner->states().at(name);
      const auto expected = their_states.find(name);
      // A model may keep its state in another form, as long as its outputs agree.
      if (outcome.stopped || expected == their_states.end() ||
          expected->second.dims != actual.dims) {
        continue;
      }
      OutputCheck check = Check(actual, expected->second, finding);
      check.is_state = true;
      add(std::move(check), name, state);
      Observe(outcome.values[state], actual, expected->second);
    }
    if (outcome.stopped) {
      finding.stopped = "The run stopped at " + outcome.stopped->message + ".";
    }
    if (finding.summary.calls++ > 0 && finding.summary.passed && worst <= finding.summary.error)
      return;
    finding.summary.error = std::max(finding.summary.error, worst);
    finding.diagnosis = Diagnose(subject.module, subject.function, outcome.values, failed,
                                 result_.tolerance, result_.is_pair);
    if (finding.diagnosis.first_fault)
      finding.diagnosis.first_fault->call = finding.summary.calls - 1;
  }

  void Keep(Finding finding) {
    for (OutputCheck& check : finding.outputs) {
      const auto [place, is_new] =
          places_.try_emplace({check.function, check.name, check.is_state}, result_.outputs.size());
      OutputCheck& kept = is_new ? result_.outputs.emplace_back() : result_.outputs[place->second];
      if (is_new || std::pair(!check.passed, check.error) > std::pair(!kept.passed, kept.error))
        kept = std::move(check);
    }
    if (result_.cases.empty() ||
        (result_.passed && (!finding.summary.passed ||
                            finding.summary.error > result_.cases[result_.traced_case].error))) {
      result_.traced_case = result_.cases.size();
      result_.trace = std::move(finding.diagnosis.trace);
      result_.first_fault = std::move(finding.diagnosis.first_fault);
      result_.harmless = std::move(finding.diagnosis.harmless);
    }
    result_.passed &= finding.summary.passed;
    result_.cases.push_back(std::move(finding.summary));
  }

  const VerifyOptions& options_;
  Verification result_;
  std::map<std::tuple<std::string, std::string, bool>, size_t> places_;  // in the outputs
  double done_ = 0;                                                      // sets of shapes
  double total_ = 0;
  bool interrupted_ = false;
};

Result<Party> PartyOf(const Module& module, std::string_view name, Precision precision,
                      const std::string& function) {
  Party party = {module, name, precision};
  const Result<std::vector<FunctionId>> chosen = SelectFunctions(module, {.function = function});
  if (!chosen.ok()) return party.Blamed(chosen.error());
  party.function = chosen->front();
  return party;
}

}  // namespace

std::string_view FaultKindName(FaultKind kind) {
  constexpr std::string_view kNames[] = {"overflow", "nan", "underflow", "drift"};
  return kNames[static_cast<size_t>(kind)];
}

Result<Verification> VerifyPrecision(const Module& module, const VerifyOptions& options) {
  SL_ASSIGN(const Party reference, PartyOf(module, "", Precision::kFp32, options.function));
  const Party subject = {module, "", Precision::kModel, reference.function};
  Verifier verifier(options, /*is_pair=*/false);
  if (options.function.empty() && module.num_functions() > 1) {
    verifier.Note(fmt::format("This is the function '{}'; --function chooses another.",
                              module[subject.function].name.str()));
  }
  return std::move(verifier).Run({{reference, subject, {Shapes()}}});
}

Result<Verification> VerifyAgainst(const Module& reference, const Module& changed,
                                   const VerifyOptions& options, std::string_view reference_name,
                                   std::string_view changed_name) {
  Verifier verifier(options, /*is_pair=*/true);
  const bool is_open = options.inputs.given.empty() && options.inputs.shapes.empty();
  std::vector<std::string> names;
  for (const FunctionId function : reference.functions()) {
    const std::string name(reference[function].name.str());
    if (!options.function.empty() || !is_open) break;
    if (changed.FindFunction(name).valid()) {
      names.push_back(name);
    } else if (reference.num_functions() > 1) {
      verifier.Note(fmt::format("The function '{}' is only in {}.", name, reference_name));
    }
  }
  if (names.empty()) names = {options.function};
  std::vector<Match> matches;
  matches.reserve(names.size());
  Excerpts theirs(reference, names.size() > 1);
  Excerpts ours(changed, names.size() > 1);
  for (const std::string& name : names) {
    SL_ASSIGN(const Party first,
              PartyOf(theirs.With(name), reference_name, options.precision, name));
    SL_ASSIGN(const Party second, PartyOf(ours.With(name), changed_name, options.precision, name));
    std::vector<Shapes> shapes = {Shapes()};
    if (is_open) {
      shapes = ShapesToTry(first.module, first.function);
      // The changed model's default shapes, spelt out: it may be fixed at one that is no default.
      if (const Result<Feeder> usual = Feeder::Make(second.module, second.function, {});
          usual.ok()) {
        shapes.push_back(usual->shapes());
      }
      llvm::append_range(shapes, ShapesToTry(second.module, second.function));
    }
    matches.push_back({first, second, std::move(shapes)});
  }
  SL_ASSIGN(Verification result, std::move(verifier).Run(std::move(matches)));
  for (TracedOp& op : result.trace)
    op.layer = ours.InWhole(result.cases[result.traced_case].function, op.layer);
  return result;
}

}  // namespace seamline
