#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

#include "passes/plan/build_plan.h"

namespace seamline {
namespace {

void AddToLastSwitch(int32_t tensor, Plan& plan) {
  Switch& change = plan.switches.back();
  change.tensors.push_back(tensor);
  const std::optional<int64_t> bytes = plan.tensors[tensor].type.bytes();
  const int64_t sum = AddDims(change.bytes.value_or(kUnknownDim), bytes.value_or(kUnknownDim));
  change.bytes = sum < 0 ? std::nullopt : std::optional(sum);
  int64_t& total = plan.totals.crossing_bytes;
  total = std::max(total, AddDims(total, bytes.value_or(0)));
}

// Axes, strides and modes are constants too, but nobody thinks of them as data.
bool IsParameter(const Module& module, ValueId id) {
  constexpr int64_t kLongestParameter = 16;
  const Value& value = module[id];
  if (!IsWeight(module, id)) return false;
  if (value.type.rank() == 0 || value.type.dtype == DType::kString) return true;
  return !IsFloat(value.type.dtype) && value.quantization == nullptr &&
         value.type.elements().value_or(0) <= kLongestParameter;
}

class FlowBuilder {
 public:
  FlowBuilder(PlanState& state, const LayerIndex& index, Plan& plan)
      : state_(state),
        module_(state.module()),
        index_(index),
        plan_(plan),
        tensor_of_(module_.num_values(), kNoIndex) {}

  void Build() {
    plan_.tensors.reserve(module_.num_values());
    LookThroughStages();
    for (const FunctionId function : state_.functions()) {
      for (const ValueId input : module_[module_[function].body].arguments) {
        plan_.inputs.push_back(TensorOf(input));
        plan_.tensors[plan_.inputs.back()].is_input = true;
      }
    }
    for (const OpId op : state_.graph().ops) {
      if (state_.placement[op] != kNoBackend) Connect(op);
    }
    for (const FunctionId function : state_.functions()) {
      for (const ValueId output : module_[module_[function].body].results) {
        plan_.outputs.push_back(TensorOf(output));
        plan_.tensors[plan_.outputs.back()].is_output = true;
      }
    }
    AddSwitches();
  }

 private:
  // A stage's arguments and results are the pipeline's tensors under other names.
  void LookThroughStages() {
    const auto alias = [&](ValueId name, ValueId real) {
      same_as_.resize(module_.num_values());
      same_as_[name] = real;
    };
    for (size_t i = 0; i < module_.num_blocks(); ++i) {
      const Block& block = module_[BlockId(i)];
      if (!block.parent.valid() || OpView(module_, block.parent).kind() != OpKind::kStage) continue;
      const Op& stage = module_[block.parent];
      for (size_t n = 0; n < std::min(block.arguments.size(), stage.operands.size()); ++n) {
        alias(block.arguments[n], stage.operands[n].value);
      }
      for (size_t n = 0; n < std::min(block.results.size(), stage.results.size()); ++n) {
        alias(stage.results[n], block.results[n]);
      }
    }
  }

  ValueId Real(ValueId value) const {
    while (same_as_.covers(value) && same_as_[value].valid()) value = same_as_[value];
    return value;
  }

  // The op that makes `value` at run time, or an invalid id.
  OpId Maker(ValueId value) const {
    const OpId op = module_[Real(value)].producer;
    return op.valid() && state_.placement[op] != kNoBackend ? op : OpId();
  }

  int32_t TensorOf(ValueId name) {
    const ValueId id = Real(name);
    if (tensor_of_[id] == kNoIndex) {
      tensor_of_[id] = static_cast<int32_t>(plan_.tensors.size());
      const OpId maker = Maker(id);
      plan_.tensors.push_back({module_[id].name, module_[id].type,
                               maker.valid() ? index_.Of(module_, maker) : kNoIndex,
                               IsWeight(module_, id)});
    }
    return tensor_of_[id];
  }

  // Tensors between the parts of one layer are not the layer's.
  void Connect(OpId id) {
    const int32_t position = index_.Of(module_, id);
    PlanOp& layer = plan_.ops[position];
    const Uses& uses = state_.graph().uses;
    const auto is_part = [&](OpId other) {
      return other.valid() && !module_[other].origins.empty() &&
             index_.Of(module_, other) == position;
    };
    for (const Operand& operand : module_[id].operands) {
      if (IsParameter(module_, operand.value) || is_part(Maker(operand.value))) continue;
      layer.inputs.push_back(TensorOf(operand.value));
    }
    for (const ValueId result : module_[id].results) {
      const bool internal = !uses.is_returned(result) && !uses.users(result).empty() &&
                            llvm::all_of(uses.users(result), is_part);
      if (!internal) layer.outputs.push_back(TensorOf(result));
    }
  }

  void AddSwitches() {
    if (state_.segments.size() <= 1) return;
    IdMap<ValueId, BackendSet> delivered(module_.num_values());  // a device by its first backend
    for (size_t i = 1; i < state_.segments.size(); ++i) {
      const Run& left = state_.segments[i - 1];
      const Run& run = state_.segments[i];
      const Device device = state_.DeviceOf(run.backend);
      const BackendId receiver = state_.BackendOn(device, state_.all_backends());
      if (left.function == run.function && state_.DeviceOf(left.backend) != device) {
        plan_.switches.push_back(
            {.segment = static_cast<int32_t>(i),
             .from = state_.DeviceOf(left.backend),
             .to = device,
             .at = index_.Of(module_, run.ops.front()),
             .bytes = 0,
             .cause = plan_.segments[device == plan_.accelerator ? i - 1 : i].cause,
             .ms = state_.info().EstimatedEntryMs(run.backend)});
      }
      for (const OpId op : run.ops) {
        for (const Operand& operand : module_[op].operands) {
          const OpId maker = Maker(operand.value);
          BackendSet& receivers = delivered[Real(operand.value)];
          if (!maker.valid() || state_.DeviceOf(state_.placement[maker]) == device ||
              receivers.contains(receiver) || plan_.switches.empty()) {
            continue;
          }
          receivers.insert(receiver);
          AddToLastSwitch(TensorOf(operand.value), plan_);
          if (state_.info().estimates_transfers) {
            plan_.switches.back().ms += state_.target().TransferLatency(
                module_[Real(operand.value)].type.bytes().value_or(0));
          }
        }
      }
    }
  }

  PlanState& state_;
  const Module& module_;
  const LayerIndex& index_;
  Plan& plan_;
  IdMap<ValueId, int32_t> tensor_of_;
  IdMap<ValueId, ValueId> same_as_;
};

}  // namespace

void FindSwitches(Plan& plan) {
  plan.switches.clear();
  plan.totals.crossing_bytes = 0;
  std::vector<DeviceSet> delivered(plan.tensors.size());
  for (int32_t id = 1; id < std::ssize(plan.segments); ++id) {
    const Segment& left = plan.segments[id - 1];
    const Segment& segment = plan.segments[id];
    if (left.function == segment.function && left.device != segment.device) {
      plan.switches.push_back(
          {.segment = id,
           .from = left.device,
           .to = segment.device,
           .at = segment.ops.front(),
           .bytes = 0,
           .cause = segment.device == plan.accelerator ? left.cause : segment.cause});
    }
    for (const int32_t op : segment.ops) {
      for (const int32_t input : plan.ops[op].inputs) {
        const int32_t maker = plan.tensors[input].producer;
        if (maker == kNoIndex || plan.ops[maker].device == segment.device ||
            delivered[input].contains(segment.device) || plan.switches.empty()) {
          continue;
        }
        delivered[input].insert(segment.device);
        AddToLastSwitch(input, plan);
      }
    }
  }
}

void AddFlow(PlanState& state, const LayerIndex& index, Plan& plan) {
  FlowBuilder(state, index, plan).Build();
}

}  // namespace seamline
