// The matcher and the composite finder against brute force, on small random graphs.
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "ir/support/strings.h"
#include "tests/patterns/rules_testing.h"

namespace seamline {
namespace {

using Random = std::mt19937;

// Nodes 0 and 1 are the inputs. Only `add` commutes.
struct Node {
  std::string type;
  std::vector<int> operands;
};
using Dag = std::vector<Node>;

std::string RandomType(Random& random) { return std::vector{"relu", "add", "sub"}[random() % 3]; }
size_t Arity(const std::string& type) { return type == "relu" ? 1 : 2; }

Dag RandomDag(Random& random, int ops) {
  Dag dag(2);
  for (int i = 2; i < ops + 2; ++i) {
    Node node{RandomType(random), {}};
    while (node.operands.size() < Arity(node.type)) {
      node.operands.push_back(std::max(0, i - 1 - static_cast<int>(random() % 5)));
    }
    dag.push_back(node);
  }
  return dag;
}

Module ToModule(const Dag& dag) {
  std::string text = "func main(%n0: fp16[1], %n1: fp16[1]) {\n";
  for (size_t i = 2; i < dag.size(); ++i) {
    std::vector<std::string> operands;
    for (const int operand : dag[i].operands) operands.push_back(fmt::format("%n{}", operand));
    text += fmt::format("%n{}: fp16[1] = mil.{}({})\n", i, dag[i].type, Join(operands, ", "));
  }
  return Ir(fmt::format("{}return %n{}\n}}", text, dag.size() - 1));
}

// An op type, "|", or the name of a capture.
struct Tree {
  std::string Text() const {
    std::vector<std::string> parts;
    parts.reserve(children.size());
    for (const Tree& child : children) parts.push_back(child.Text());
    if (head == "|") return "(" + Join(parts, " | ") + ")";
    return children.empty() ? head : head + (optional ? "?(" : "(") + Join(parts, ", ") + ")";
  }

  std::string head;
  std::vector<Tree> children;
  bool optional = false;
};

Tree RandomTree(Random& random, int depth, bool is_root) {
  if (!is_root && (depth == 0 || random() % 3 == 0)) return {random() % 2 == 0 ? "p" : "q", {}};
  const bool either = !is_root && random() % 4 == 0;
  Tree tree{either ? "|" : RandomType(random), {}, !is_root && random() % 4 == 0};
  while (tree.children.size() < Arity(tree.head))
    tree.children.push_back(RandomTree(random, depth - 1, false));
  return tree;
}

// Whether `tree` matches when each capture is given in advance, which leaves nothing to undo.
bool Holds(const Tree& tree, const Dag& dag, int at, const std::map<std::string, int>& captures) {
  const auto holds = [&](size_t child, int node) {
    return Holds(tree.children[child], dag, node, captures);
  };
  if (tree.children.empty()) return captures.at(tree.head) == at;
  if (tree.head == "|") return holds(0, at) || holds(1, at);
  if (tree.optional && holds(0, at)) return true;
  if (dag[at].type != tree.head) return false;
  const std::vector<int>& in = dag[at].operands;
  if (in.size() == 1) return holds(0, in[0]);
  return (holds(0, in[0]) && holds(1, in[1])) ||
         (tree.head == "add" && holds(0, in[1]) && holds(1, in[0]));
}

bool HoldsForSomeCaptures(const Tree& tree, const Dag& dag, int at) {
  for (int p = 0; p < at; ++p) {
    for (int q = 0; q < at; ++q) {
      if (Holds(tree, dag, at, {{"p", p}, {"q", q}})) return true;
    }
  }
  return false;
}

TEST(MatchProperty, FindsAMatchWheneverSomeCapturesGiveOne) {
  Random random(7);
  std::map<bool, int> seen;
  for (int round = 0; round < 300; ++round) {
    const Dag dag = RandomDag(random, 7);
    const Tree tree = RandomTree(random, 3, true);
    const Module module = ToModule(dag);
    const Uses uses(module);
    const RuleSet rules = Rules("support s { match " + tree.Text() + " }");
    SupportChecker checker(rules, {{"npu", "npu"}}, module, uses);
    for (int at = 2; std::cmp_less(at, dag.size()); ++at) {
      const bool expected = HoldsForSomeCaptures(tree, dag, at);
      ++seen[expected];
      ASSERT_EQ(checker.Check(OpId(at - 2), 0) == Verdict::kSupported, expected)
          << "round " << round << ": " << tree.Text() << " at n" << at;
    }
  }
  EXPECT_GT(seen[true], 200);
  EXPECT_GT(seen[false], 200);
}

// With each node replaced by its group, by Warshall's closure.
bool HasCycle(const Dag& dag, const std::vector<int>& group) {
  std::vector reaches(dag.size(), std::vector<char>(dag.size()));
  for (size_t to = 0; to < dag.size(); ++to) {
    for (const int from : dag[to].operands) {
      if (group[from] != group[to]) reaches[group[from]][group[to]] = 1;
    }
  }
  for (size_t via = 0; via < dag.size(); ++via) {
    for (std::vector<char>& row : reaches) {
      for (size_t to = 0; to < dag.size() && row[via] != 0; ++to) {
        if (reaches[via][to] != 0) row[to] = 1;
      }
    }
    if (reaches[via][via] != 0) return true;
  }
  return false;
}

TEST(CompositeProperty, RefusesExactlyTheMatchesThatWouldMakeACycle) {
  Random random(11);
  int cycles = 0;
  for (int round = 0; round < 300; ++round) {
    const Dag dag = RandomDag(random, 14);
    std::vector<int> group(dag.size());
    std::iota(group.begin(), group.end(), 0);
    std::vector<bool> claimed = {true, true};
    claimed.resize(dag.size());
    std::string expected;
    for (int root = static_cast<int>(dag.size()) - 1; root >= 2; --root) {
      const int first = dag[root].operands[0];
      if (dag[root].type != "sub" || claimed[root] || claimed[first]) continue;
      group[first] = root;
      if (HasCycle(dag, group)) {
        group[first] = first;
        ++cycles;
        continue;
      }
      claimed[root] = claimed[first] = true;
      expected = fmt::format("c(n{} n{}){}{}", first, root, expected.empty() ? "" : " ", expected);
    }
    ASSERT_EQ(Composites("composite c { match sub(_()) escapes }", ToModule(dag)), expected)
        << "round " << round;
  }
  EXPECT_GT(cycles, 50);
}

}  // namespace
}  // namespace seamline
