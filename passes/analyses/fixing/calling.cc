#include "passes/analyses/fixing/calling.h"

#include <variant>

#include "ir/support/fmt.h"

namespace seamline {

Calling Calling::Of(const Function& function) {
  const Attributes& facts = function.attributes;
  Calling calling{.original = facts.String("case_of").value_or(""),
                  .stands_for = facts.Int("stands_for") == 1};
  if (const std::optional<std::string> input = facts.String("context_input")) {
    const Attribute* fill = facts.Find("context_fill");
    calling.context = {.input = *input,
                       .axis = facts.Int("context_axis").value_or(0),
                       .fill = fill != nullptr ? AsDouble(*fill).value_or(0) : 0,
                       .tokens = facts.Int("context_tokens").value_or(1),
                       .position = facts.String("position_input").value_or("")};
  }
  for (size_t i = 0;; ++i) {
    const std::optional<std::string> whole = facts.String(fmt::format("whole_{}", i));
    const auto* names =
        std::get_if<std::vector<std::string>>(facts.Find(fmt::format("parts_{}", i)));
    if (!whole || names == nullptr) return calling;
    calling.parts.push_back({*whole, facts.Int(fmt::format("axis_{}", i)).value_or(0), *names});
  }
}

void Calling::StoreIn(Function& function) const {
  Attributes& facts = function.attributes;
  if (!original.empty()) {
    facts.Set("case_of", original);
    facts.Set("stands_for", stands_for);
  }
  if (context) {
    facts.Set("context_input", context->input);
    facts.Set("context_axis", context->axis);
    facts.Set("context_fill", context->fill);
    facts.Set("context_tokens", context->tokens);
    facts.Set("position_input", context->position);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    facts.Set(fmt::format("whole_{}", i), parts[i].whole);
    facts.Set(fmt::format("axis_{}", i), parts[i].axis);
    facts.Set(fmt::format("parts_{}", i), parts[i].names);
  }
}

}  // namespace seamline
