// Shorthands for the tests of the rule language.
#pragma once

#include <string>
#include <string_view>

#include "patterns/rules.h"
#include "tests/support/testing.h"

namespace seamline {

// The first two lines of a rule file.
inline const std::string kPreamble = "version 1\ndialect mil\n";

// For a chip with an `npu` and a `cpu`, whose `max_width` is 15.
inline RuleSet EmptyRules() {
  RuleSet rules;
  rules.SetPlaces({"npu", "cpu", "blas"});
  rules.SetChipValue("max_width", int64_t{15});
  return rules;
}

inline RuleSet Rules(std::string_view text) {
  RuleSet rules = EmptyRules();
  Ok(rules.Add(kPreamble + std::string(text), "t.rules"));
  return rules;
}

inline std::string Explain(const RuleSet& rules, std::string_view name, const Module& module,
                           std::string_view output) {
  return Ok(ExplainMatch(rules, name, module, Uses(module), OpNamed(module, output))).text;
}

// Each match as its rule and the results of its ops: "pair(a b) pair(c d)".
inline std::string Composites(std::string_view rules, const Module& module) {
  std::string text;
  for (const CompositeMatch& match :
       Ok(FindComposites(Rules(rules), module, Uses(module), module.default_function))) {
    text += (text.empty() ? "" : " ") + match.name;
    for (const OpId op : match.ops) {
      text += (op == match.ops[0] ? "(" : " ") + module[module[op].results[0]].name;
    }
    text += ")";
  }
  return text;
}

}  // namespace seamline
