#include "ir/formats/onnx/node_order.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <numeric>
#include <string>

namespace seamline::onnx {
namespace {

using Names = std::vector<llvm::StringRef>;

void AppendReads(const pb::NodeProto& node, Names& names);

void AppendCaptures(const pb::GraphProto& graph, Names& names) {
  llvm::DenseSet<llvm::StringRef> local;
  Names reads;
  for (const auto& input : graph.input()) local.insert(input.name());
  for (const auto& tensor : graph.initializer()) local.insert(tensor.name());
  for (const auto& output : graph.output()) reads.emplace_back(output.name());
  for (const pb::NodeProto& node : graph.node()) {
    local.insert(node.output().begin(), node.output().end());
    AppendReads(node, reads);
  }
  for (const llvm::StringRef name : reads) {
    if (local.insert(name).second) names.push_back(name);
  }
}

void AppendReads(const pb::NodeProto& node, Names& names) {
  names.insert(names.end(), node.input().begin(), node.input().end());
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) AppendCaptures(attribute.g(), names);
    for (const pb::GraphProto& graph : attribute.graphs()) AppendCaptures(graph, names);
  }
}

}  // namespace

Result<std::vector<int>> OrderNodes(const Nodes& nodes,
                                    llvm::function_ref<bool(llvm::StringRef)> is_bound) {
  llvm::DenseMap<llvm::StringRef, int> producers(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (name.empty() || (producers.try_emplace(name, i).second && !is_bound(name))) continue;
      std::vector<int> as_written(nodes.size());
      std::iota(as_written.begin(), as_written.end(), 0);
      return as_written;
    }
  }
  enum class State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(nodes.size());
  std::vector<int> order;
  std::vector<int> stack;
  for (int i = nodes.size(); i-- > 0;) stack.push_back(i);
  Names reads;
  while (!stack.empty()) {
    const int node = stack.back();
    if (states[node] != State::kNew) {
      if (states[node] == State::kOpen) order.push_back(node);
      states[node] = State::kDone;
      stack.pop_back();
      continue;
    }
    states[node] = State::kOpen;
    reads.clear();
    AppendReads(nodes[node], reads);
    for (const llvm::StringRef name : reads) {
      const auto producer = producers.find(name);
      if (producer == producers.end() || states[producer->second] == State::kDone) continue;
      if (states[producer->second] == State::kOpen) {
        return Fail("the graph has a cycle through '{}'", name.str());
      }
      stack.push_back(producer->second);
    }
  }
  return order;
}

}  // namespace seamline::onnx
