#include "ir/eval/schedule.h"

#include <llvm/ADT/STLExtras.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <string>

#include "ir/eval/control.h"
#include "ir/support/strings.h"
#include "ir/weight_cache.h"

namespace seamline::eval {
namespace {

class Scheduler {
 public:
  explicit Scheduler(const Module& module)
      : module_(module),
        schedule_{decltype(Schedule::freed_after)(module.num_ops()),
                  IdMap<OpId, bool>(module.num_ops())},
        home_(module.num_values()),
        last_use_(module.num_values()),
        running_(module.num_blocks()),
        visited_(module.num_functions()) {}

  Result<Schedule> Run(FunctionId function) && {
    Visit(function, 0);
    if (!unknown_.empty()) return Unknown();
    SL_TRY(status_);
    for (size_t i = 0; i < module_.num_values(); ++i) {
      const ValueId value(i);
      if (last_use_[value].valid()) schedule_.freed_after[last_use_[value]].push_back(value);
    }
    return std::move(schedule_);
  }

 private:
  void Visit(FunctionId function, int depth) {
    const BlockId body = module_[function].body;
    if (running_[body].valid() || depth > kMaxBlockDepth) {
      status_ = Fail("the function '{}' calls itself, or calls nest too deeply",
                     module_[function].name.str());
    } else if (!visited_[function]) {
      visited_[function] = true;
      Visit(body, depth);
    }
  }

  void Visit(BlockId block, int depth) {
    for (const ValueId argument : module_[block].arguments) home_[argument] = block;
    for (const OpId id : module_[block].ops) {
      running_[block] = id;
      const OpView op(module_, id);
      if (FindEvaluator(op.type()) == nullptr && !HasControl(op.type())) {
        unknown_[op.type().str()].push_back(id);
      }
      schedule_.on_demand[id] = IsCompressedWeight(op, 0);
      for (const Operand& operand : op.op().operands) Use(operand.value);
      for (const BlockId nested : op.op().blocks) Visit(nested, depth);
      if (op.kind() == OpKind::kCall) {
        const FunctionId callee = module_.FindFunction(op.String("callee").value_or(""));
        if (callee.valid()) Visit(callee, depth + 1);
      }
      for (const ValueId result : op.op().results) {
        home_[result] = block;
        last_use_[result] = id;
      }
    }
    running_[block] = {};
    for (const ValueId result : module_[block].results) Use(result);
  }

  // A use in a nested block lasts until the op that holds it ends, since it may run again.
  void Use(ValueId id) {
    const Value& value = module_[id];
    if (!value.is_constant()) {
      if (home_[id].valid()) last_use_[id] = running_[home_[id]];
    } else if (status_.ok() && !value.constant->in_memory()) {
      const Status readable = CheckReadable(*value.constant);
      if (readable.ok()) return;
      status_ =
          Fail("cannot run without the weight '{}': {}", value.name, readable.error().message);
    }
  }

  bool IsCompressedWeight(const OpView& op, int depth) const {
    constexpr int kMostSteps = 4;
    const bool expands = op.kind() == OpKind::kWeight || op.type() == "onnx.DequantizeLinear";
    return expands && depth < kMostSteps &&
           llvm::all_of(
               op.op().operands,
               [&](Operand operand) {
                 const Value& value = module_[operand.value];
                 return value.is_constant() ||
                        (value.producer.valid() &&
                         IsCompressedWeight(OpView(module_, value.producer), depth + 1));
               });
  }

  Error Unknown() const {
    constexpr size_t kMostListed = 8;
    std::vector<std::string> kinds;
    for (const auto& [type, ops] : unknown_) {
      if (kinds.size() == kMostListed) {
        kinds.push_back(fmt::format("{} more types", unknown_.size() - kMostListed));
        break;
      }
      kinds.push_back(module_.Describe(ops[0]));
      if (ops.size() > 1) kinds.back() += fmt::format(" and {} more of its type", ops.size() - 1);
    }
    const std::string_view dialect = module_[unknown_.begin()->second[0]].type.dialect();
    if (dialect != "mil" && dialect != "onnx") {
      return Fail("cannot run {}: only ML Programs and ONNX models have evaluators", kinds[0]);
    }
    return Fail("cannot run it, since there is no evaluator for {}", Join(kinds, "; "));
  }

  const Module& module_;
  Schedule schedule_;
  IdMap<ValueId, BlockId> home_;
  IdMap<ValueId, OpId> last_use_;
  IdMap<BlockId, OpId> running_;
  IdMap<FunctionId, bool> visited_;
  std::map<std::string_view, std::vector<OpId>> unknown_;
  Status status_;
};

}  // namespace

DType Effective(DType declared, Precision precision) {
  return precision == Precision::kFp32 && IsHalf(declared) ? DType::kFp32 : declared;
}

Result<Schedule> MakeSchedule(const Module& module, FunctionId function) {
  return Scheduler(module).Run(function);
}

int64_t PeakBytes(const Module& module, FunctionId function, const Schedule& schedule,
                  Precision precision) {
  IdMap<ValueId, double> held(module.num_values());
  double live = 0;
  const auto hold = [&](ValueId value) {
    const Type& type = module[value].type;
    double bytes = type.is_static() ? BitWidth(Effective(type.dtype, precision)) / 8.0 : 0;
    for (const int64_t dim : type.dims) bytes *= static_cast<double>(dim);
    live += bytes - std::exchange(held[value], bytes);
  };
  llvm::for_each(module[module[function].body].arguments, hold);
  double peak = live;
  for (const OpId op : module.Walk(module[function].body)) {
    if (schedule.on_demand[op]) continue;
    for (const Operand& operand : module[op].operands) {
      const OpId producer = module[operand.value].producer;
      if (producer.valid() && schedule.on_demand[producer]) hold(operand.value);
    }
    llvm::for_each(module[op].results, hold);
    peak = std::max(peak, live);
    for (const ValueId value : schedule.freed_after[op]) live -= std::exchange(held[value], 0);
  }
  return static_cast<int64_t>(std::min(peak, 0x1p60));
}

int64_t MemoryLimit() {
  static const int64_t limit = [] {
    auto least = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
      least = std::min<uint64_t>(least, space.rlim_cur);
    }
    if (uint64_t bytes = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> bytes) {
      least = std::min(least, bytes);
    }
    return static_cast<int64_t>(least);
  }();
  return limit;
}

}  // namespace seamline::eval
