// Drawing single ops. A view says which ops get a node, alone or folded together, and the canvas
// then draws the tensors that flow between those nodes.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/diagram/picture.h"
#include "tools/report/plan/side.h"

namespace seamline::diagram {

// Add nodes in order of execution.
class OpCanvas {
 public:
  OpCanvas(Picture& picture, const Side& side);

  // Draws each op, inside frames for its segment and its composite.
  void AddOps(llvm::ArrayRef<int32_t> ops);
  // One node for several ops of one segment.
  void AddFold(llvm::ArrayRef<int32_t> ops);
  // One node, in no segment, for ops that the view leaves out.
  void AddGap(llvm::ArrayRef<int32_t> ops);
  // `copy` is a later round of `original`, whose node then stands for both.
  void AddCopy(int32_t copy, int32_t original);

  void OpenRepeat(size_t count);
  void CloseRepeat();

  // This op stands out, and says more.
  void Focus(int32_t op) { focus_ = op; }

  // Draws the edges, and the model's inputs and outputs that they reach.
  void Finish();

 private:
  struct Node {
    Graph::Node handle = nullptr;
    std::optional<Device> device;
    std::vector<int32_t> ops;
    size_t part = 0;  // which has the copies of `ops` too
  };
  struct Edge {
    int32_t from = 0;
    int32_t to = 0;
    std::vector<int32_t> tensors;
  };

  // Closes and opens frames, so that the next node lies in these; kNoIndex for none.
  void Enter(int32_t segment, int32_t composite);
  // For the node that the picture's last part was made for.
  void AddNode(llvm::ArrayRef<int32_t> ops, std::optional<Device> device, Graph::Node handle);
  std::string OpLabel(int32_t op) const;
  std::vector<Edge> Edges() const;  // in the order of their heads
  // Keeps each segment below the one before it, with unseen edges. Returns each node's rank.
  std::vector<int> StackSegments(const std::vector<Edge>& edges);
  // The ops that write and read what an edge carries, in all rounds.
  std::vector<int32_t> CrossingOps(const Edge& edge) const;
  void DrawEdge(const Edge& edge);
  void DrawEnds();

  Picture& picture_;
  const Side& side_;
  const Plan& plan_;
  std::vector<Node> nodes_;
  std::vector<int32_t> node_of_;  // by op
  int32_t segment_ = kNoIndex;
  int32_t composite_ = kNoIndex;
  int32_t focus_ = kNoIndex;
};

}  // namespace seamline::diagram
