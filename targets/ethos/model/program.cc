#include "targets/ethos/model/program.h"

#include <algorithm>
#include <utility>

namespace seamline::ethos {
namespace {

constexpr size_t kLongestChain = 4;
constexpr int kChainInputs = 3;

// The input of `next` that is the whole result of `command` and of interest to nothing else, or -1.
int PrivateLink(const Program& program, const Command& command, const Command& next,
                const std::vector<BufferUse>& uses) {
  if (command.unit >= Unit::kTransfer || next.unit >= Unit::kResize) return -1;
  const Access& result = command.output();
  if (result.partial || !uses[result.buffer].is_private_link() || command.repeats != next.repeats ||
      program.buffers[next.output().buffer].persistent) {
    return -1;
  }
  for (size_t i = 0; i < next.inputs.size(); ++i) {
    if (next.inputs[i].buffer == result.buffer && !next.inputs[i].partial) {
      return static_cast<int>(i);
    }
  }
  return -1;
}

void TakeOutput(Command& command, const Command& next) {
  command.outputs[0].buffer = next.output().buffer;
  command.outputs[0].partial = next.output().partial;
}

bool FuseActivation(Command& command, const Command& next) {
  if (!next.only_activates || command.activation != OutputWork::kPlain) return false;
  command.activation = next.activation;
  command.table_bytes += next.table_bytes;
  TakeOutput(command, next);
  return true;
}

bool Chain(const Program& program, Command& command, const Command& next, int link) {
  if (next.unit != Unit::kElementwise || command.unit == Unit::kResize || command.reorders ||
      command.stages.size() >= kLongestChain || next.output().extent != command.output().extent) {
    return false;
  }
  const auto is_fetched = [&](const Access& access) {
    return !program.buffers[access.buffer].constant || access.extent.volume() > 1;
  };
  const Access* other = next.inputs.size() == 2 ? &next.inputs[1 - link] : nullptr;
  if (other != nullptr && is_fetched(*other)) {
    if (std::ranges::count_if(command.inputs, is_fetched) >= kChainInputs) return false;
    command.inputs.push_back(*other);
    ++command.chained_inputs;
  }
  command.stages.push_back(next.stages.front());
  command.activation = next.activation;
  TakeOutput(command, next);
  return true;
}

// Bricks need every user to agree on the width and depth, and are unknown to the CPU.
void MarkLinear(Program& program) {
  const std::vector<BufferUse> uses = FindUses(program);
  std::vector<const Extent*> seen(program.buffers.size());
  const auto visit = [&](const Command& command, const Access& access) {
    Buffer& buffer = program.buffers[access.buffer];
    if (uses[access.buffer].host || buffer.constant || command.unit == Unit::kTransfer ||
        (command.unit == Unit::kReduceSum && &access == &command.input() &&
         buffer.element_bytes == 4)) {
      buffer.linear = true;
    }
    const Extent* view = access.partial ? &buffer.extent : &access.extent;
    const Extent*& first = seen[access.buffer];
    if (first == nullptr) first = view;
    if (first->w != view->w || first->c != view->c) buffer.linear = true;
  };
  for (const Command& command : program.commands) {
    for (const Access& access : command.inputs) visit(command, access);
    for (const Access& access : command.outputs) visit(command, access);
  }
}

}  // namespace

std::vector<BufferUse> FindUses(const Program& program) {
  std::vector<BufferUse> uses(program.buffers.size());
  for (size_t index = 0; index < program.commands.size(); ++index) {
    const Command& command = program.commands[index];
    const auto touch = [&](const Access& access) -> BufferUse& {
      const Buffer& buffer = program.buffers[access.buffer];
      BufferUse& use = uses[access.buffer];
      if (use.first < 0) use.first = static_cast<int>(index);
      use.last = static_cast<int>(index);
      use.npu |= command.unit != Unit::kHost;
      use.host |= command.unit == Unit::kHost || buffer.graph_input || buffer.graph_output ||
                  buffer.persistent;
      return use;
    };
    for (const Access& access : command.inputs) ++touch(access).readers;
    for (const Access& access : command.outputs) ++touch(access).writers;
  }
  return uses;
}

const Access& MainInput(const Program& program, const Command& command) {
  const Access& first = command.input();
  const bool second = command.unit == Unit::kElementwise && command.own_inputs() == 2 &&
                      (program.buffers[first.buffer].constant ||
                       first.extent.volume() < command.inputs[1].extent.volume());
  return command.inputs[second ? 1 : 0];
}

void Pack(const Accelerator& npu, Program& program) {
  const std::vector<BufferUse> uses = FindUses(program);
  std::vector<Command> packed;
  packed.reserve(program.commands.size());
  for (Command& next : program.commands) {
    if (next.unit != Unit::kHost) {
      next.stages = {{program.buffers[next.input().buffer].element_bytes,
                      program.buffers[next.output().buffer].element_bytes,
                      next.unit == Unit::kElementwise && next.inputs.size() == 2,
                      next.work == OutputWork::kDivide}};
    }
    const int link = packed.empty() ? -1 : PrivateLink(program, packed.back(), next, uses);
    const bool merged = link >= 0 && (FuseActivation(packed.back(), next) ||
                                      (npu.is_u85() && Chain(program, packed.back(), next, link)));
    if (!merged) packed.push_back(std::move(next));
  }
  program.commands = std::move(packed);
  MarkLinear(program);
}

}  // namespace seamline::ethos
