// What the page says of a plan, in words. It opens with a verdict and the answers to three
// questions: what is wrong, how sure that is, and what to do. Each command tells its own story.
// All text is raw; what stands between backticks is shown as code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "passes/plan/plan.h"
#include "tools/report/text/table.h"

namespace seamline {

struct Comparison;
struct Diff;
struct Fix;
struct FixChanges;
struct FixCheck;

// The ops that a click lists.
struct OpLink {
  std::vector<int32_t> ops;
  std::optional<size_t> plan;  // its position on the page, unless it is the story's own
};

struct Answer {
  std::string text;
  OpLink link;
};

struct StoryItem {
  using Fields = std::vector<std::pair<std::string, std::string>>;  // empty texts are left out

  // Its sentence, its fix and its evidence.
  void AddRefusal(const Refusal& refusal);
  // The modules and the source line of its ops.
  void AddPlace(const Plan& of);

  std::string title;
  std::string tag;
  Tone tone = Tone::kPlain;  // of the tag
  std::string figure;
  std::string text;
  Fields fields;
  Fields details;  // folded away at first
  OpLink link;
};

// Left out if it has no items, table or code.
struct StorySection {
  std::string heading;
  std::vector<StoryItem> items;
  std::string intro;
  std::optional<Table> table;
  std::string code;
  bool folded = false;
};

struct Story {
  // Where PlanStory puts the causes, among `sections`.
  static constexpr size_t kCauses = 1;

  std::string title;
  std::string target;
  std::string headline;
  Tone tone = Tone::kPlain;
  std::vector<std::string> warnings;  // beside the headline
  Answer wrong;
  Answer sure;
  Answer next;
  std::optional<Table> totals;  // before and after, in place of the plan's own
  std::vector<StorySection> sections;
  std::vector<std::string> notes;

  // These have an entry for each op, or none.
  std::vector<std::string> changes;  // what sets it apart from its twin
  std::vector<int32_t> twins;        // the same op in the page's other plan, or kNoIndex
  Tone change_tone = Tone::kPlain;
  const Diff* diff = nullptr;
};

Story PlanStory(const Plan& plan);
// `plan` is one of the diff's two.
Story DiffStory(const Diff& diff, const Plan& plan);

// For a page whose first plan is before, and whose second is after.
struct StoryPair {
  Story before;
  Story after;
};
StoryPair ComparisonStories(const Comparison& comparison);
// `check` is null if no model was to be written.
StoryPair FixStories(const Fix& fix, const FixChanges& changes, const FixCheck* check);

// `text` with a capital and a full stop. A first word such as "layer_norm" stays as it is.
std::string Sentence(std::string_view text);

}  // namespace seamline
