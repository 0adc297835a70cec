#include "passes/analyses/fixing/check_fix.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "ir/eval/fault.h"
#include "ir/eval/kernels/movement.h"
#include "ir/eval/runner.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "ir/weights.h"
#include "passes/analyses/fixing/calling.h"
#include "passes/analyses/verify/difference.h"
#include "passes/analyses/verify/inputs.h"

namespace seamline {
namespace {

constexpr int64_t kCallsWithState = 8;
constexpr int64_t kCallsOfPrefill = 2;
constexpr double kLossyClaim = 0x1p-4;
constexpr double kHalfRoundingClaim = 0x1p-8;
constexpr double kFloatRoundingClaim = 1e-4;
// Deep models magnify rounding. A fix may be this many times as far from fp32 as the original is.
constexpr double kRoundingMargin = 3;

// The outputs of each call and then the states, under the original's names.
using Transcript = std::vector<std::pair<std::string, eval::Array>>;

struct Gap {
  double error = 0;
  std::string output;
};

// Of integers, the error is the share that differ.
Gap GapBetween(const Transcript& actual, const Transcript& expected) {
  if (actual.size() != expected.size()) return {HUGE_VAL, "the outputs"};
  Gap worst;
  for (const auto& [got, wanted] : llvm::zip(actual, expected)) {
    double error = HUGE_VAL;
    if (got.second.dims == wanted.second.dims) {
      const Difference difference = Compare(got.second, wanted.second);
      error =
          IsFloat(wanted.second.dtype) ? difference.error() : difference.share(difference.unequal);
    }
    if (error > worst.error) worst = {error, wanted.first};
  }
  return worst;
}

bool HasNan(const Transcript& transcript) {
  return llvm::any_of(transcript, [](const auto& entry) {
    return Compare(entry.second, entry.second).shared_nans > 0;
  });
}

const Value* InputNamed(const Module& module, FunctionId function, const std::string& name) {
  for (const ValueId input : module[module[function].body].arguments) {
    if (module[input].name == name) return &module[input];
  }
  return nullptr;
}

// The original's inputs, as the changed function takes them.
eval::Feed AdaptFeed(eval::Feed feed, const Module& module, FunctionId function) {
  if (const auto context = Calling::Of(module[function]).context) {
    eval::Array& grown = feed[context->input];
    const int64_t length = grown.dim(context->axis);
    Dims rest = InputNamed(module, function, context->input)->type.dims;
    rest[context->axis] -= length;
    if (rest[context->axis] > 0) {
      grown =
          eval::Concat({grown, eval::Array::Full(grown.dtype, rest, context->fill)}, context->axis);
    }
    if (!context->position.empty()) {
      feed[context->position] = eval::Array::OfInts({1}, {length - context->tokens});
    }
  }
  for (auto& [name, array] : feed) {
    const Value* input = InputNamed(module, function, name);
    if (input != nullptr && input->type.dtype != array.dtype) {
      array = eval::Convert(array, input->type.dtype);
    }
  }
  return feed;
}

// One function of the fixed model beside the one that it came from.
class CaseRunner {
 public:
  CaseRunner(const Module& original, const Fix& fix, FunctionId function)
      : original_(original),
        fix_(fix),
        function_(function),
        calling_(Calling::Of(fix.module[function])),
        source_(calling_.original.empty() ? function : original.FindFunction(calling_.original)) {
    for (const ValueId output : original[original[source_].body].results) {
      names_.push_back(original[output].name);
    }
  }

  void Check(Shapes shapes, double claim, FixCheck& check) const {
    std::vector<std::string> texts;
    for (const FlexibleInput& flexible : original_[source_].flexible_inputs) {
      const std::string& name = original_[flexible.value].name;
      const Value* now = InputNamed(fix_.module, function_, name);
      if (now != nullptr && now->type.is_static()) shapes[name] = now->type.dims;
      if (shapes.contains(name)) texts.push_back(name + "=" + FormatDims(shapes[name]));
    }
    FixCheck::Case result{.function = std::string(fix_.module[function_].name.str()),
                          .shapes = Join(texts, " "),
                          .allowed = claim};
    const Status status = Measure(shapes, result, check);
    if (status.ok() && check.broken.empty()) check.cases.push_back(result);
    if (!status.ok()) {
      Note(check, result.shapes.empty() ? status.error().message
                                        : status.error().In("at " + result.shapes).message);
    }
  }

 private:
  static void Note(FixCheck& check, std::string note) {
    if (!llvm::is_contained(check.notes, note)) check.notes.push_back(std::move(note));
  }

  // Fails if there is nothing to compare the fixed model with.
  Status Measure(const Shapes& shapes, FixCheck::Case& result, FixCheck& check) const {
    const Module* reference = &original_;
    SL_ASSIGN(std::vector<eval::Feed> feeds, Feeds(shapes, /*positive=*/false));
    SL_ASSIGN(Transcript expected, Run(*reference, source_, feeds, eval::Precision::kModel));
    if (HasNan(expected) && fix_.repaired != nullptr) {
      reference = fix_.repaired.get();
      SL_ASSIGN(expected, Run(*reference, source_, feeds, eval::Precision::kModel));
      if (!HasNan(expected)) {
        Note(check,
             "the original gives NaN, so the comparison is with the original once its "
             "hazards are removed");
      }
    }
    if (HasNan(expected)) {
      SL_ASSIGN(feeds, Feeds(shapes, /*positive=*/true));
      SL_ASSIGN(expected, Run(*reference, source_, feeds, eval::Precision::kModel));
    }
    if (HasNan(expected)) return Fail("the original gives NaN; `seamline verify` says where");

    const Result<Transcript> actual = Run(fix_.module, function_, feeds, eval::Precision::kModel);
    if (!actual.ok()) {
      check.broken = actual.error().In(result.function).message;
      return {};
    }
    Gap gap = GapBetween(*actual, expected);
    if (gap.error > result.allowed && result.allowed > 0) {
      SL_ASSIGN(const Transcript exact, Run(*reference, source_, feeds, eval::Precision::kFp32));
      const double own = GapBetween(expected, exact).error;
      const double allowed = std::isfinite(own) ? kRoundingMargin * own : kLossyClaim;
      if (Gap wide = GapBetween(*actual, exact); wide.error <= std::max(allowed, result.allowed)) {
        gap = std::move(wide);
        result.allowed = std::max(allowed, result.allowed);
        Note(check,
             "where the original's own rounding is larger than the claim, the comparison is "
             "with the original in fp32");
      }
    }
    result.calls = std::ssize(feeds);
    result.error = gap.error;
    result.output = std::move(gap.output);
    return {};
  }

  // A context grows from call to call, as it does in generation.
  Result<std::vector<eval::Feed>> Feeds(Shapes shapes, bool positive) const {
    const bool has_state =
        llvm::any_of(original_[original_[source_].body].arguments,
                     [&](ValueId input) { return original_[input].type.kind == TypeKind::kState; });
    int64_t calls = has_state ? kCallsWithState : 1;
    const auto& context = calling_.context;
    if (has_state && !calling_.original.empty() && !calling_.stands_for) calls = kCallsOfPrefill;
    if (context) calls = std::min(calls, shapes[context->input][context->axis] / context->tokens);
    std::vector<eval::Feed> feeds;
    for (int64_t call = 0; call < calls; ++call) {
      if (context) shapes[context->input][context->axis] = (call + 1) * context->tokens;
      SL_ASSIGN(Feeder feeder,
                Feeder::Make(original_, source_, {.shapes = shapes, .positive = positive}));
      SL_ASSIGN(feeds.emplace_back(), feeder.For(call));
    }
    return feeds;
  }

  Result<Transcript> Run(const Module& module, FunctionId function,
                         const std::vector<eval::Feed>& feeds, eval::Precision precision) const {
    SL_ASSIGN(const auto runner, eval::Runner::Make(module, function, precision));
    const std::vector<Calling::Parts> parts = Calling::Of(module[function]).parts;
    return eval::Catch<Transcript>([&] {
      Transcript transcript;
      const auto record = [&](const std::string& name, const eval::Array& array) {
        if (!array || !eval::IsNumeric(array.dtype)) return;
        transcript.emplace_back(name, eval::Clone(array, array.dtype));
      };
      for (const eval::Feed& feed : feeds) {
        const eval::Data outputs = eval::Must(runner->Run(AdaptFeed(feed, module, function)));
        size_t next = 0;
        for (const std::string& name : names_) {
          const auto joined = std::ranges::find(parts, name, &Calling::Parts::whole);
          std::vector<eval::Array> pieces(joined != parts.end() ? joined->names.size() : 1);
          eval::Require(next + pieces.size() <= outputs.size(), "an output is missing");
          for (eval::Array& piece : pieces) piece = outputs[next++].array;
          record(name, joined != parts.end() ? eval::Concat(pieces, joined->axis) : pieces[0]);
        }
      }
      for (const auto& [name, state] : runner->states()) record(name, state);
      return transcript;
    });
  }

  const Module& original_;
  const Fix& fix_;
  FunctionId function_;
  Calling calling_;
  FunctionId source_;  // in the original
  std::vector<std::string> names_;
};

template <typename Test>
bool AnyOpOf(const Fix& fix, Test test) {
  return llvm::any_of(fix.functions, [&](FunctionId function) {
    return llvm::any_of(fix.module.Walk(fix.module[function].body),
                        [&](OpId op) { return test(OpView(fix.module, op)); });
  });
}

double ClaimOf(const Fix& fix) {
  Exactness loosest = Exactness::kBit;
  for (const Trial::Step& step : fix.chosen.steps) {
    loosest = std::max(loosest, fix.rewrites[step.rewrite].exactness);
  }
  if (loosest != Exactness::kRounding) return loosest == Exactness::kBit ? 0 : kLossyClaim;
  const auto is_half = [](const OpView& op) { return eval::IsHalf(op.ResultType().dtype); };
  return AnyOpOf(fix, is_half) ? kHalfRoundingClaim : kFloatRoundingClaim;
}

}  // namespace

const FixCheck::Case* FixCheck::failure() const {
  const auto found = llvm::find_if(cases, [](const Case& one) { return one.error > one.allowed; });
  return found != cases.end() ? &*found : nullptr;
}

FixCheck CheckFix(const Module& original, const Fix& fix, const PlanOptions& options) {
  if (FindMissingWeight(original)) return {.notes = {"the model's weights are missing"}};
  if (AnyOpOf(fix, [](const OpView& op) { return op.effect() == Effect::kRandom; })) {
    return {.notes = {"the model draws random numbers"}};
  }
  FixCheck check;
  const double claim = ClaimOf(fix);
  for (const FunctionId function : fix.functions) {
    std::vector<Shapes> all = {{}};
    if (!fix.module[function].flexible_inputs.empty()) {
      all = ShapesToTry(fix.module, function);
      // The default is among the enumerated shapes.
      if (all.size() > 1 && !fix.module[function].flexible_inputs.front().enumerated.empty()) {
        std::erase(all, Shapes());
      }
      if (!options.shapes.empty() && !llvm::is_contained(all, options.shapes)) {
        all.push_back(options.shapes);
      }
    }
    const CaseRunner runner(original, fix, function);
    for (const Shapes& shapes : all) {
      runner.Check(shapes, claim, check);
      if (check.failure() != nullptr || !check.broken.empty()) return check;
    }
  }
  return check;
}

}  // namespace seamline
