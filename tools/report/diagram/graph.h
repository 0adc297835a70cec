// A Graphviz graph, built with cgraph and rendered in process.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "ir/support/result.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Graphviz's.
struct Agraph_s;
struct Agnode_s;
// NOLINTEND(readability-identifier-naming)

namespace seamline::diagram {

class Graph {
 public:
  using Cluster = Agraph_s*;
  using Node = Agnode_s*;
  // A "label" is always one of Graphviz's HTML-like labels: build it with label.h. No other
  // attribute may hold text from a model.
  struct Attribute {
    const char* name;
    std::string value;
  };
  using Attributes = std::initializer_list<Attribute>;

  Graph();

  Cluster root() const { return root_.get(); }
  Cluster AddCluster(Cluster parent, Attributes attributes);
  Node AddNode(Cluster parent, Attributes attributes);
  void AddEdge(Node from, Node to, Attributes attributes);
  void Set(Cluster cluster, Attributes attributes);

  // `extension` is ".dot", ".svg", ".png" or ".pdf". The same graph gives the same bytes.
  Result<std::string> Render(std::string_view extension) &&;

 private:
  struct Close {
    void operator()(Agraph_s* graph) const;
  };

  void SetAll(void* object, Attributes attributes);

  std::unique_ptr<Agraph_s, Close> root_;
  int nodes_ = 0;
};

}  // namespace seamline::diagram
