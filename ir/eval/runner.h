// Running one function of a model:
//
//   SL_ASSIGN(auto runner, Runner::Make(module, function, Precision::kModel));
//   SL_ASSIGN(Data outputs, runner->Run(inputs));
//
// States start at zero and carry over from call to call. Each op's shapes are worked out from its
// actual operands, so one runner takes inputs of any shape. To compare two runs without keeping
// either's tensors, Begin a call and take it a Step at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/eval/control.h"
#include "ir/eval/schedule.h"
#include "ir/module.h"
#include "ir/support/result.h"

namespace seamline::eval {

// By the names of the function's arguments. A state among them is set before the call.
using Feed = std::map<std::string, Array>;

// Told now and then what share of a call is done, from 0 to 1. An error stops the run.
using Progress = std::function<Status(double share)>;

// An op that has just run. One with blocks comes after the ops in them, and without its operands.
struct Step {
  OpId op;
  Data operands;
  Data results;
};

class Runner {
 public:
  // `module` must outlive it. Fails if an op has no evaluator or a weight is missing.
  static Result<std::unique_ptr<Runner>> Make(const Module& module, FunctionId function,
                                              Precision precision);

  // One whole call. The outputs are in the order of the function's results.
  Result<Data> Run(const Feed& inputs, const Progress& progress = {});

  // The most memory that the tensors of such a call will take, as far as their types tell.
  int64_t PeakBytes(const Feed& inputs);

  // Fails if an input is missing, or the call would not fit in memory.
  Status Begin(const Feed& inputs);
  // Null once the call has ended.
  Result<std::optional<Step>> Next();
  const Data& outputs() const { return outputs_; }
  // How many blocks around the next op are running, apart from the function's own.
  size_t depth() const { return frames_.empty() ? 0 : frames_.size() - 1; }
  double share_done() const;

  const Schedule& schedule() const { return schedule_; }
  Feed states() const;
  void ForgetStates() { states_.clear(); }

 private:
  struct Frame {
    BlockId block;
    size_t next = 0;
    OpId op;  // that runs the block
    Control control;
  };

  Runner(const Module& module, FunctionId function, Precision precision, Schedule schedule);

  std::optional<Step> Advance();
  void Enter(const Data& arguments);
  Data Leave();
  Step Finish(OpId op, Data operands, Data results);
  Data Evaluate(OpId op, const Data& operands);
  void InferResults(const OpView& op);
  Data OperandsOf(OpId op);
  Datum Get(ValueId value);
  void Set(ValueId value, Datum datum);
  void Free(ValueId value);

  const Module& source_;
  // A copy whose types are those of the tensors that its values hold at the moment.
  Module module_;
  FunctionId function_;
  Precision precision_;
  Schedule schedule_;
  IdMap<ValueId, std::optional<Datum>> values_;
  KnownValues known_;  // the small ones, which may be shapes or axes
  std::vector<Frame> frames_;
  OpId current_;  // for errors
  std::map<std::string, std::shared_ptr<Array>> states_;
  Data outputs_;
  uint64_t draws_ = 0;  // how many random ops have run
  std::map<std::vector<Dims>, int64_t> peaks_;
};

}  // namespace seamline::eval
