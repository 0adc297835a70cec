// Where each op came from, as the converter knew it and seamline.save_source_map saved it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "ir/support/result.h"
#include "passes/plan/plan.h"

namespace seamline {

class SourceMap {
 public:
  static Result<std::shared_ptr<const SourceMap>> Read(const std::string& path);

  // Replaces the guesses of the ops that it knows. Names change with every export, so a map of
  // another export is an error rather than a source of wrong answers.
  Status Apply(Plan& plan) const;

 private:
  struct Entry {
    std::string type;
    std::optional<Symbol> module;  // null if the converter did not know; empty for the top level
    Symbol location;
  };

  const Entry* Find(const Layer& layer) const;

  std::string path_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;  // by function and output
};

}  // namespace seamline
