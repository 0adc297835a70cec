#include "targets/apple/latency/kernels.h"

#include <algorithm>
#include <cstdint>

#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

float BytesOn(Device device, Traffic traffic) {
  return device == kNeuralEngine ? 2 * traffic.elements : traffic.bytes;
}

double TensorBytes(const Value& value) {
  return value.type.kind == TypeKind::kTensor ? static_cast<double>(value.type.bytes().value_or(0))
                                              : 0;
}

double InterfaceBytes(const Graph& graph) {
  double bytes = 0;
  for (const FunctionId function : graph.functions) {
    const Block& body = graph.module[graph.module[function].body];
    for (const ValueId value : body.arguments) bytes += TensorBytes(graph.module[value]);
    for (const ValueId value : body.results) bytes += TensorBytes(graph.module[value]);
  }
  return bytes;
}

// Where an op has been put.
struct Slot {
  int32_t segment = -1;
  int32_t kernel = -1;
};

void FuseSegment(llvm::ArrayRef<OpId> ops, const Demands& demands, IdMap<OpId, Slot>& slots,
                 SegmentLoad& load) {
  load.kernels.reserve(ops.size());
  for (const OpId op : ops) {
    const Demand& demand = demands[op];
    if (demand.role < Demand::Role::kElementwise) continue;
    const Slot partner = demands.partner(op).valid() ? slots[demands.partner(op)] : Slot();
    const bool together = partner.segment == slots[op].segment;
    if (together && demand.role == Demand::Role::kKernel) continue;  // a pad
    const Kernel own = KernelOf(op, demand, load.device);
    if (!together || partner.kernel < 0) {
      slots[op].kernel = static_cast<int32_t>(load.kernels.size());
      load.kernels.push_back(own);
      continue;
    }
    slots[op].kernel = partner.kernel;
    Kernel& kernel = load.kernels[partner.kernel];
    kernel.stored_bytes += own.stored_bytes;
    kernel.state_bytes += own.state_bytes;
    // The tensor between them is neither written nor read.
    const float change = own.activation_bytes - (2 * BytesOn(load.device, demand.shared));
    kernel.activation_bytes = std::max(0.0F, kernel.activation_bytes + change);
  }
}

// A tensor is copied once to each other device that reads it.
void AddCopies(const Module& module, llvm::ArrayRef<TimedSegment> segments,
               const IdMap<OpId, Slot>& slots, Workload& workload) {
  IdMap<ValueId, uint8_t> copied_to(module.num_values());  // a bit for each device
  for (size_t i = 0; i < segments.size(); ++i) {
    SegmentLoad& load = workload.segments[i];
    const auto bit = static_cast<uint8_t>(1U << load.device.standard_position());
    for (const OpId op : segments[i].ops) {
      for (const Operand& operand : module[op].operands) {
        const Value& value = module[operand.value];
        const int32_t source = value.producer.valid() ? slots[value.producer].segment : -1;
        if (source < 0 || workload.segments[source].device == load.device ||
            (copied_to[operand.value] & bit) != 0) {
          continue;
        }
        copied_to[operand.value] |= bit;
        load.copied_bytes += TensorBytes(value);
      }
    }
  }
}

}  // namespace

Kernel KernelOf(OpId op, const Demand& demand, Device device) {
  // The CPU's matrix unit takes half as many fp32 numbers at a time.
  const float width = demand.is_fp32 && device == Device::kCpu ? 2 : 1;
  return {.op = op,
          .is_product = demand.is_product,
          .flops = demand.flops * width,
          .stored_bytes = demand.stored_bytes,
          .expanded_bytes = demand.expanded_bytes,
          .state_bytes = demand.state_bytes,
          .activation_bytes = BytesOn(device, demand.activations)};
}

Workload FindWorkload(const Graph& graph, const Demands& demands, const TargetInfo& info,
                      llvm::ArrayRef<TimedSegment> segments) {
  Workload workload{.interface_bytes = InterfaceBytes(graph)};
  workload.segments.reserve(segments.size());
  IdMap<OpId, Slot> slots(graph.module.num_ops());
  Device previous = Device::kCpu;
  for (const TimedSegment& segment : segments) {
    for (const OpId op : segment.ops) {
      slots[op].segment = static_cast<int32_t>(workload.segments.size());
    }
    const Device device = info.backends[segment.backend].device;
    workload.segments.push_back(
        {.device = device,
         .is_handover = device != previous && !device.is_host() && !previous.is_host()});
    FuseSegment(segment.ops, demands, slots, workload.segments.back());
    previous = device;
  }
  if (segments.size() > 1) AddCopies(graph.module, segments, slots, workload);
  return workload;
}

}  // namespace seamline::apple
