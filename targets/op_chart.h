// What a target's rules say about each op type on each device, apart from any model.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/support/symbol.h"
#include "passes/target/target.h"
#include "patterns/verdict.h"

namespace seamline {

struct OpChart {
  enum class Support : uint8_t { kUnknown, kNo, kLimited, kYes };

  // One thing that a rule objects to in some uses of an op.
  struct Limit {
    bool IsSame(const Limit& other) const { return rule == other.rule && text == other.text; }

    std::string text;  // with "…" for a value that only a model can give
    Evidence evidence = Evidence::kInferred;
    std::string source;
    Device device = Device::kCpu;
    std::string rule = "recorded";
    std::string source_text;  // the rule's conditions, as the planner applies them
    std::string fix;
    std::string gravity;  // of a hazard: how surely it strikes, or "blocks the model"
  };

  // A hazard or a blocker, which changes no op's support.
  struct Hazard {
    Limit about;
    std::vector<Symbol> ops;  // empty for most ops
  };

  struct Cell {
    Support support = Support::kUnknown;
    Evidence evidence = Evidence::kUnknown;
    std::string source;
    std::vector<Limit> limits;
    // Distinct ops of this type on record for this very chip.
    int64_t accepted_samples = 0;
    int64_t refused_samples = 0;
  };

  struct Row {
    Symbol type;
    std::vector<Cell> cells;  // as `devices`
  };

  TargetInfo info;
  std::vector<Device> devices;  // the host first
  std::vector<Row> rows;        // by dialect, then by name
  std::vector<Limit> general;   // those that hold for most ops, and so are in no cell
  std::vector<Hazard> hazards;
};

// Rules whose names start with `ignored_prefix` are left out.
OpChart MakeOpChart(const Target& target, std::string_view ignored_prefix = {});

}  // namespace seamline
