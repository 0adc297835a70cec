#include "ir/formats/executorch/import.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>
#include <utility>
#include <vector>

#include "ir/formats/executorch/container.h"
#include "ir/formats/executorch/etrecord.h"
#include "ir/formats/executorch/function_builder.h"
#include "ir/formats/executorch/method.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

std::string DescribeConstantMethod(const Method& method) {
  std::vector<std::string> values = method.returned_literals;
  for (const size_t datum : method.outputs) values.push_back(method.data[datum].type.ToString());
  return fmt::format("{} = {}", method.name, Join(values, ", "));
}

Result<Provenance> ReadProvenance(const EtRecord& record, const Method& method) {
  SL_ASSIGN(std::optional<EdgeMethod> graph, record.ReadMethod(method.name));
  Result<Attribution> attribution =
      graph ? AttributeNodes(method, *graph) : Fail("it has no such method");
  if (!attribution.ok()) return attribution.error().In(kOtherProgram);
  return Provenance{*std::move(graph), *std::move(attribution)};
}

class ProgramImporter {
 public:
  ProgramImporter(Container& container, const EtRecord* record, std::string record_path)
      : container_(container), record_(record), record_path_(std::move(record_path)) {}

  Result<Module> Run() && {
    const auto* methods = container_.program().methods();
    for (uint32_t i = 0; i < Size(methods); ++i) {
      if (const Status status = ImportMethod(*methods->Get(i)); !status.ok())
        return status.error().In(fmt::format("method '{}'", BytesOf(methods->Get(i)->name())));
    }
    if (module_.num_functions() == 0)
      return Fail("holds no network: no method of it computes anything");
    module_.format = kFormat;
    if (const FunctionId usual = module_.FindFunction("forward"); usual.valid())
      module_.default_function = usual;
    if (!constants_.empty()) module_.attributes.Set(kConstantMethodsAttribute, constants_);
    return std::move(module_);
  }

 private:
  void Note(std::string_view note) {
    if (!note.empty() && !llvm::is_contained(module_.notes, note)) module_.notes.emplace_back(note);
  }

  Status ImportMethod(const wire::Method& wire) {
    SL_ASSIGN(const Method method, ReadMethod(wire, container_));
    if (method.calls.empty() && method.inputs.empty()) {
      constants_.push_back(DescribeConstantMethod(method));
      return {};
    }
    std::optional<Provenance> provenance;
    if (record_ != nullptr) {
      Result<Provenance> read = ReadProvenance(*record_, method);
      if (!read.ok()) return read.error().In(record_path_);
      provenance = *std::move(read);
      provenance->file = record_path_;
      for (const auto& [call, nodes] : llvm::zip(method.calls, provenance->attribution.nodes)) {
        if (call.delegate == nullptr || !nodes.empty()) continue;
        Note(
            "The ETRecord does not tell the ops of every delegate. That is so in a branch, among "
            "nodes that share a handle, and if it was saved after partitioning and not by "
            "generate_etrecord=True.");
      }
    }
    if (method.has_outside_weights)
      Note("Some weights are in a .ptd file, which the app must load too.");
    if (method.has_jumps) Note("Every branch and loop body counts once, whichever of them runs.");
    if (method.has_bounds) {
      Note(
          "Some sizes are dynamic: kernels are shown at their upper bounds, a Core ML delegate at "
          "its default shapes unless --shape names its input, and other delegated ops at the "
          "example's.");
    }
    for (const Call& call : method.calls) {
      if (call.delegate != nullptr) Note(call.delegate->note);
    }
    return BuildFunction(method, provenance ? &*provenance : nullptr, container_, module_);
  }

  Container& container_;
  const EtRecord* record_;
  std::string record_path_;
  Module module_;
  std::vector<std::string> constants_;
};

}  // namespace

bool LooksLikeProgram(std::string_view bytes) {
  const std::optional<std::string_view> mark = Within(bytes, 4, 4);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return mark && mark->starts_with("ET") && llvm::all_of(mark->substr(2), is_digit);
}

Result<Module> Import(std::shared_ptr<const MappedFile> file, const std::string& etrecord) {
  SL_ASSIGN(Container container, Container::Open(std::move(file)));
  if (etrecord.empty()) return ProgramImporter(container, nullptr, "").Run();
  SL_ASSIGN(auto record_file, MappedFile::Open(etrecord));
  const Result<EtRecord> record = EtRecord::Open(std::move(record_file));
  if (!record.ok()) return record.error().In(etrecord);
  return ProgramImporter(container, &*record, etrecord).Run();
}

}  // namespace seamline::executorch
