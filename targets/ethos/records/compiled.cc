#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "ir/formats/tflite/import.h"
#include "ir/ops/op_view.h"
#include "ir/support/strings.h"
#include "targets/ethos/flow.h"
#include "targets/ethos/records/ledger.h"
#include "targets/ethos/records/readers.h"

namespace seamline::ethos {
namespace {

// The command stream opens with "COP1", a record header and the NPU's configuration register.
std::string AcceleratorOf(const OpView& op) {
  const Tensor* stream = op.Constant("xs");
  const Result<std::string_view> bytes = stream != nullptr ? stream->Bytes() : Error();
  if (!bytes.ok() || bytes->size() < 12 || !bytes->starts_with("COP1") || (*bytes)[4] != 1) {
    return "";
  }
  uint32_t config = 0;
  std::memcpy(&config, bytes->data() + 8, sizeof config);
  const uint32_t product = config >> 28;
  if (product > 2) return "";
  return fmt::format("ethos-u{}-{}",
                     product == 0   ? 55
                     : product == 1 ? 65
                                    : 85,
                     1 << (config & 15));
}

// What compiling leaves unchanged of a subgraph's interface, and of an op that stays on the CPU.
std::string Fingerprint(const Module& module, llvm::ArrayRef<ValueId> values) {
  std::string text;
  for (const ValueId value : values) {
    const Type& type = module[value].type;
    if (type.kind == TypeKind::kTensor) {
      text += fmt::format("{}x{} ", DTypeName(type.dtype), type.elements().value_or(-1));
    }
  }
  return text;
}

std::string Kind(const Module& module, OpId op) {
  return fmt::format("{} {}", module[op].type.str(),
                     OpView(module, op).String("custom_code").value_or(""));
}

std::string ResultName(const Module& module, OpId op) {
  return module[op].results.empty() ? "" : module[module[op].results[0]].name;
}

// Pairs ops by the names of their results, then those that lost their names by type and size.
Status MarkSurvivors(const Module& compiled, const Block& block, const Block& source,
                     Ledger& ledger) {
  const Module& module = ledger.module();
  std::vector<OpId> left;
  for (const OpId op : block.ops) {
    if (!IsPrecompiled({compiled, op})) left.push_back(op);
  }
  for (const bool by_name : {true, false}) {
    const auto key = [&](const Module& owner, OpId op) {
      return Kind(owner, op) + (by_name ? ResultName(owner, op) + " " : "") +
             Fingerprint(owner, owner[op].results);
    };
    std::map<std::string, std::vector<OpId>> candidates;
    for (const OpId op : llvm::reverse(source.ops)) {
      if (!ledger[op].device) candidates[key(module, op)].push_back(op);
    }
    std::erase_if(left, [&](OpId op) {
      std::vector<OpId>& same = candidates[key(compiled, op)];
      if (same.empty()) return false;
      ledger[same.back()].device = Device::kCpu;
      same.pop_back();
      return true;
    });
  }
  if (!left.empty()) {
    return AnotherModel(compiled[left[0]].type.base(), ResultName(compiled, left[0]));
  }
  return {};
}

}  // namespace

Result<std::optional<Record>> ReadCompiledModel(const RecordSource& source) {
  if (!tflite::LooksLikeTflite(source.bytes)) return std::nullopt;
  SL_ASSIGN(Ledger ledger, Ledger::Open(source));
  SL_ASSIGN(const Module compiled, tflite::Import(source.bytes, nullptr));
  const Module& module = ledger.module();
  if (compiled.attributes.Int("arena_planned") != 1) {
    return Fail("is a TFLite model that Vela has not compiled; give the *_vela.tflite");
  }
  if (compiled.num_functions() != module.num_functions()) {
    return Fail("this is Vela's output for another model: it has {}, not {}",
                Plural(static_cast<int64_t>(compiled.num_functions()), "subgraph"),
                module.num_functions());
  }
  for (const FunctionId function : module.functions()) {
    const Block& after = compiled[compiled[function].body];
    const Block& before = module[module[function].body];
    if (Fingerprint(compiled, after.arguments) != Fingerprint(module, before.arguments) ||
        Fingerprint(compiled, after.results) != Fingerprint(module, before.results)) {
      return Fail(
          "this is Vela's output for another model: subgraph {} has other inputs or outputs",
          function.index);
    }
    SL_TRY(MarkSurvivors(compiled, after, before, ledger));
  }
  Record record = ledger.Finish(Device::kNpu);
  for (size_t i = 0; i < compiled.num_ops() && record.chip.empty(); ++i) {
    if (const OpView op(compiled, OpId(i)); IsPrecompiled(op)) record.chip = AcceleratorOf(op);
  }
  return record;
}

}  // namespace seamline::ethos
