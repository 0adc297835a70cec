#include "passes/plan/source_map.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

// Renaming a model's outputs, or compressing it, changes a few names after the map is saved.
constexpr double kLeastKnown = 0.9;

}  // namespace

Result<std::shared_ptr<const SourceMap>> SourceMap::Read(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  const Result<nlohmann::json> parsed = ParseJsonInput(text);
  if (!parsed.ok()) return parsed.error().In(path);
  const nlohmann::json& document = *parsed;
  if (const Status status = CheckSchema(document); !status.ok()) return status.error().In(path);
  const nlohmann::json& ops = Member(document, "source_map");
  if (!ops.is_array()) return Fail("{}: not a source map: it has no \"source_map\" list", path);
  auto map = std::make_shared<SourceMap>();
  map->path_ = path;
  for (const nlohmann::json& op : ops) {
    Entry entry{.type = TextOf(Member(op, "op"))};
    if (Member(op, "module").is_string()) entry.module = Symbol(TextOf(Member(op, "module")));
    std::string location = TextOf(Member(op, "file"));
    const std::optional<int64_t> line = CountOf(Member(op, "line"));
    if (line && !location.empty()) location += fmt::format(":{}", *line);
    entry.location = Symbol(location);
    map->entries_[{TextOf(Member(op, "function")), TextOf(Member(op, "output"))}] =
        std::move(entry);
  }
  return map;
}

const SourceMap::Entry* SourceMap::Find(const Layer& layer) const {
  // A model that was merged into a multifunction package was "main" when it was converted.
  for (const std::string_view function : {layer.function.str(), std::string_view("main")}) {
    const auto found = entries_.find({std::string(function), layer.output});
    if (found != entries_.end() && found->second.type == layer.type.base()) return &found->second;
  }
  return nullptr;
}

Status SourceMap::Apply(Plan& plan) const {
  int64_t named = 0;
  std::vector<const PlanOp*> missing;
  for (PlanOp& op : plan.ops) {
    if (op.layer.output.empty()) continue;
    ++named;
    const Entry* entry = Find(op.layer);
    if (entry == nullptr) {
      missing.push_back(&op);
      continue;
    }
    op.source_location = entry->location;
    if (!entry->module) continue;
    op.source = *entry->module;
    op.source_is_guess = false;
  }
  if (missing.empty()) return {};
  const std::string lack =
      fmt::format("lacks {} of {}, first {} '{}'", missing.size(), Plural(named, "op"),
                  missing.front()->layer.type.base(), missing.front()->layer.output);
  if (static_cast<double>(named - std::ssize(missing)) < kLeastKnown * static_cast<double>(named)) {
    return Fail("{} is the source map of another export: it {}", path_, lack);
  }
  plan.notes.push_back(fmt::format("The source map {}; their modules are guessed.", lack));
  return {};
}

}  // namespace seamline
