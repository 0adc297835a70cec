// What a family of targets brings. registry.cc lists the families.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/support/result.h"
#include "passes/pass_manager.h"
#include "passes/target/record.h"
#include "passes/target/target.h"
#include "targets/op_chart.h"

namespace seamline {

struct TargetOptions {
  std::string name;   // or the path of a description
  std::string os;     // empty for the newest
  std::string units;  // as typed; empty for the target's first choice
  std::vector<std::string> rule_files;
  std::vector<std::string> profiles;
  // What only one family understands, by the name of its flag: "memory-mode", "vela-version".
  std::map<std::string, std::string> settings;
  // The model to be planned, if it is known. It is read only while the target is being made.
  const Module* model = nullptr;
};

struct TargetSetting {
  std::string_view name;
  std::string_view help;
  std::string_view also_for = {};  // another family that takes it
};

// A line of `seamline targets`.
struct TargetEntry {
  std::string name;
  std::string family;
  std::string title;
  std::string evidence;
  std::vector<std::string> aliases;  // as the phones that have a chip
};

// Only the first three are needed.
struct TargetFamily {
  std::string_view name;
  // Every name that `make` takes, in lower case, in the order to list them.
  std::function<std::vector<std::string>()> names;
  // With its own rules and any profiles; MakeTarget adds the user's rule files.
  std::function<Result<std::unique_ptr<Target>>(const TargetOptions&)> make;

  std::vector<TargetSetting> settings;  // each becomes a flag
  bool takes_profiles = false;
  // The target for a model of each Module::format; under "", for a model of any other.
  std::map<std::string_view, std::string_view> default_for;
  // For a format whose files name their own hardware: makes the target for TargetOptions::model,
  // whichever family's chip the options name.
  std::map<std::string_view, Result<std::unique_ptr<Target>> (*)(TargetOptions)> hosts;
  // The family's own ways of spelling a name, given one in lower case with dashes between words.
  std::string (*normalise)(std::string name) = nullptr;
  std::vector<ComputeUnits> unit_choices;  // for completing --units

  // Every target can use these, whatever its family.
  std::vector<PassInfo> passes;
  std::vector<Lowering> lowerings;
  // Called for a target of any family, before the user's rules are added: a family whose runtime
  // stands in front of others gives them its rewrites.
  Status (*extend)(Target&) = nullptr;

  std::vector<RecordReader> record_readers;  // in the order in which they are tried
  bool reads_captures = false;  // else plain_record.h reads those, in the target's device names
  std::vector<std::string_view> record_bundles;  // the files that make a folder a record

  // In place of one entry per name, and of the chart that the rules alone give.
  Result<std::vector<TargetEntry>> (*list)() = nullptr;
  Result<OpChart> (*chart)(const Target&, const TargetOptions&) = nullptr;
  // The chips with rates of their own, which `diff` tries on a record that names none.
  std::vector<std::string> (*similar_targets)() = nullptr;
};

}  // namespace seamline
