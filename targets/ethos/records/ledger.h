// Collects what Vela says about the operators of a model, and turns it into a Record.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.h"
#include "ir/ops/op_view.h"
#include "ir/support/result.h"
#include "passes/target/record.h"

namespace seamline::ethos {

class Ledger {
 public:
  struct Entry {
    std::optional<Device> device;
    bool unknown = false;  // The record cannot tell, whatever is true of the rest.
    std::string message;
    std::optional<double> cycles;
    double macs = 0;
  };

  // Fails unless the source comes with a TFLite model.
  static Result<Ledger> Open(const RecordSource& source);

  const Module& module() const { return *module_; }
  Entry& operator[](OpId op) { return entries_[op]; }

  // `type` is a builtin's name, or Vela's own, as in "AvgPool".
  bool HasType(OpId op, std::string_view type) const;
  const std::vector<OpId>& OfType(std::string_view type) const;
  // The op that Vela means by a type and the name of a result, or an invalid id. Of several, one
  // without a device comes first. The name may be that of a reshape or a concatenation after it.
  OpId Find(std::string_view type, std::string_view name) const;

  // Ops without an entry are on `rest`, or left out if that is null. Those that the compiler drops
  // have no device.
  Record Finish(std::optional<Device> rest) const;

 private:
  explicit Ledger(const Module& module);
  OpId Behind(OpId op, std::string_view type) const;

  const Module* module_;
  IdMap<OpId, Entry> entries_;
  std::map<std::string, std::vector<OpId>, std::less<>> by_result_;
  std::map<std::string, std::vector<OpId>> by_type_;
};

// What Vela calls a tensor without a name.
inline constexpr std::string_view kUnnamed = "<unnamed>";

// Whether Vela may do `op` as part of a neighbour, and then never mention it.
bool MayBeMergedAway(const OpView& op);

Error AnotherModel(std::string_view type, std::string_view name);

}  // namespace seamline::ethos
