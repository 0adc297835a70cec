// What the page knows of each op, as columns of values.
#pragma once

#include <llvm/ADT/StringMap.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/page/story.h"

namespace seamline {

// JSON values, each kept once. Plans of one model share most of their columns and nearly all of
// their strings, so a page of four is little larger than a page of one.
class JsonPool {
 public:
  size_t Add(std::string_view json) {
    const auto [entry, added] = index_.try_emplace(json, index_.size());
    if (added) text_.append(text_.empty() ? "" : ",").append(json);
    return entry->second;
  }
  size_t AddText(std::string_view text) {
    const auto [entry, added] = texts_.try_emplace(text, 0);
    if (added) entry->second = Add(DumpJsonLine(Printable(text)));
    return entry->second;
  }
  std::string Array() const { return '[' + text_ + ']'; }

 private:
  llvm::StringMap<size_t> index_;
  llvm::StringMap<size_t> texts_;
  std::string text_;
};

// The `OpColumns` of page.d.ts, which refer to `pool`.
Json OpColumnsJson(const Plan& plan, const Story& story, JsonPool& pool);

}  // namespace seamline
