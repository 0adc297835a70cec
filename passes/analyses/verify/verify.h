// Whether a model computes what it should: in its own types against fp32, or against another model.
//
//   SL_ASSIGN(const Verification check, VerifyAgainst(original, rewritten, {}));
//   if (!check.passed) ...  // check.first_fault names the op at which they part
//
// The two run side by side, so neither's tensors are kept. Only outputs and states decide whether
// it passes; the tensors in between say where it went wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/eval/runner.h"
#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/analyses/verify/difference.h"
#include "passes/analyses/verify/inputs.h"

namespace seamline {

// The largest error that passes, by default.
inline constexpr double kHalfTolerance = 0.03;  // if either side computes in fp16 or bf16
inline constexpr double kFloatTolerance = 1e-4;

struct VerifyOptions {
  // Default: of one model, its default function. Of two, all that they share, unless inputs or
  // shapes are given.
  std::string function;
  // With no given input or shape, two models are compared at each of ShapesToTry that both take.
  InputOptions inputs;
  std::optional<int64_t> calls;  // default: one for each given value, and with states at least 3
  std::optional<double> tolerance;
  // Of both of two models. kFp32 asks whether they are the same function, rounding aside.
  eval::Precision precision = eval::Precision::kModel;
  eval::Progress progress;
};

enum class FaultKind : uint8_t { kOverflow, kNan, kUnderflow, kDrift };
std::string_view FaultKindName(FaultKind kind);

// An op of the model under test, in the order of the program.
struct TracedOp {
  Symbol type;
  std::string output;
  LayerId layer;
  std::vector<int32_t> feeders;  // the traced ops whose results it reads
  // Of its worst result; null if it did not run or the other model has no tensor of that name.
  std::optional<Difference> difference;
  Symbol source;  // the module that it came from, which the caller may fill in
  Symbol source_location;
  bool source_is_guess = false;
};

struct OperandRange {
  std::string parameter;
  std::string name;
  ValueRange range;
};

struct NumericFault {
  FaultKind kind = FaultKind::kDrift;
  int32_t op = 0;  // in Verification::trace
  DType dtype = DType::kUnknown;
  Difference difference;
  std::vector<OperandRange> operands;
  int64_t call = 0;
};

struct OutputCheck {
  std::string name;
  std::string function;
  bool is_state = false;
  Type type;
  double error = 0;  // see Difference::error
  // Of integers, which pass if no greater share of them than the tolerance differs.
  std::optional<double> unequal_share;
  bool passed = true;
  std::string problem;  // why it could not be compared, if so
};

// One function at one set of shapes.
struct VerifiedCase {
  std::string function;
  std::vector<InputNote> inputs;
  int64_t calls = 1;
  double error = 0;
  bool passed = true;
};

struct Verification {
  bool passed = true;
  bool is_pair = false;
  bool has_halves = false;  // whether anything was rounded to fp16 or bf16
  double tolerance = 0;
  std::vector<OutputCheck> outputs;  // each at its worst
  std::vector<VerifiedCase> cases;
  size_t traced_case = 0;  // the first that failed, or else the worst
  std::vector<TracedOp> trace;
  std::optional<NumericFault> first_fault;  // null if it passed, or no op is to blame
  std::vector<NumericFault> harmless;       // overflows that did not spoil an output
  std::vector<std::string> notes;
};

Result<Verification> VerifyPrecision(const Module& module, const VerifyOptions& options);
// Inputs and outputs are paired by name, and those left over by position. An error that only
// `changed` has starts with `changed_name`, and any other with `reference_name`.
Result<Verification> VerifyAgainst(const Module& reference, const Module& changed,
                                   const VerifyOptions& options,
                                   std::string_view reference_name = "the original",
                                   std::string_view changed_name = "the changed model");

}  // namespace seamline
