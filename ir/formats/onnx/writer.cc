#include "ir/formats/onnx/writer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/onnx/outline.h"
#include "ir/formats/onnx/patch.h"
#include "ir/formats/onnx/provenance.h"
#include "ir/formats/onnx/tensors.h"
#include "ir/formats/protobuf_field.h"
#include "ir/ops/onnx/onnx_ops.h"
#include "ir/support/files.h"
#include "ir/support/memory.h"
#include "ir/support/on_exit.h"
#include "ir/support/strings.h"

namespace seamline::onnx {
namespace {

// The key in the model's metadata. Its value is the version of the digest, and the digest.
constexpr std::string_view kDigestKey = "seamline.external_data";

using TensorVisitor = llvm::function_ref<Status(pb::TensorProto&)>;

Status VisitTensors(pb::GraphProto& graph, TensorVisitor visit);

Status VisitTensors(pb::SparseTensorProto& sparse, TensorVisitor visit) {
  if (sparse.has_indices()) SL_TRY(visit(*sparse.mutable_indices()));
  return visit(*sparse.mutable_values());
}

Status VisitTensors(pb::NodeProto& node, TensorVisitor visit) {
  for (pb::AttributeProto& each : *node.mutable_attribute()) {
    if (each.has_t()) SL_TRY(visit(*each.mutable_t()));
    if (each.has_sparse_tensor()) SL_TRY(VisitTensors(*each.mutable_sparse_tensor(), visit));
    if (each.has_g()) SL_TRY(VisitTensors(*each.mutable_g(), visit));
    for (pb::TensorProto& tensor : *each.mutable_tensors()) SL_TRY(visit(tensor));
    for (pb::GraphProto& graph : *each.mutable_graphs()) SL_TRY(VisitTensors(graph, visit));
  }
  return {};
}

Status VisitTensors(pb::GraphProto& graph, TensorVisitor visit) {
  for (pb::TensorProto& tensor : *graph.mutable_initializer()) SL_TRY(visit(tensor));
  for (auto& sparse : *graph.mutable_sparse_initializer()) SL_TRY(VisitTensors(sparse, visit));
  for (pb::NodeProto& node : *graph.mutable_node()) SL_TRY(VisitTensors(node, visit));
  return {};
}

template <typename Entries>
std::optional<std::string> EntryOf(const Entries& entries, std::string_view key) {
  for (const pb::StringStringEntryProto& entry : entries) {
    if (entry.key() == key) return entry.value();
  }
  return std::nullopt;
}

void SetEntry(pb::StringStringEntryProto& entry, std::string_view key, const std::string& value) {
  entry.set_key(std::string(key));
  entry.set_value(value);
}

Result<std::string> DataPathOf(const pb::TensorProto& tensor, const std::string& model) {
  const std::string folder = std::filesystem::path(model).parent_path().string();
  return ResolveInside(folder, folder, EntryOf(tensor.external_data(), "location").value_or(""));
}

bool IsThere(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error);
}

std::string DataDigest(std::string_view bytes) {
  return fmt::format("1:{:016x}", StableHash(bytes));
}

// Null unless `path` is an ONNX model.
std::optional<pb::ModelProto> OutlineAt(const std::string& path) {
  // Opening a pipe would take from it what its reader is waiting for.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  const auto file = MappedFile::Open(path);
  pb::ModelProto model;
  if (!file.ok() || !LooksLikeOnnx((*file)->bytes()) ||
      !ParseOutline((*file)->bytes(), model, Unread::kKeep).ok()) {
    return std::nullopt;
  }
  return model;
}

// Gives the tensors of an outline their values back, or a place in the new data file.
class WeightMover {
 public:
  WeightMover(std::string_view file, std::string source, std::string location, bool has_data_file)
      : file_(file),
        source_(std::move(source)),
        location_(std::move(location)),
        has_data_file_(has_data_file) {}

  const std::string& data() const { return data_; }
  bool uses_data_file() const { return uses_data_file_; }
  const std::string& missing_file() const { return missing_file_; }

  Status Move(pb::TensorProto& tensor) {
    // Shape inference does not look into data files, so shapes and the like stay in the model.
    constexpr size_t kLargestInline = 1024;
    if (tensor.data_location() == kExternalLocation) return MoveExternal(tensor);
    const auto& runs = tensor.left_in_file();
    for (int i = 0; i + 2 < runs.size(); i += 3) {
      const std::string_view bytes = file_.substr(runs[i + 1], runs[i + 2]);
      if (runs[i] == pb::TensorProto::kRawDataFieldNumber) {
        tensor.set_raw_data(std::string(bytes));
      } else {
        AppendBytes(*tensor.mutable_unknown_fields(), static_cast<uint32_t>(runs[i]), bytes);
      }
    }
    tensor.clear_left_in_file();
    if (has_data_file_ && tensor.raw_data().size() > kLargestInline) {
      Locate(tensor, Append(tensor.raw_data()), tensor.raw_data().size());
    }
    return {};
  }

 private:
  Status MoveExternal(pb::TensorProto& tensor) {
    SL_ASSIGN(const std::string path, DataPathOf(tensor, source_));
    if (!IsThere(path)) {
      missing_file_ = FileName(path);
      return {};
    }
    std::shared_ptr<const MappedFile>& file = files_[path];
    if (file == nullptr) {
      SL_ASSIGN(file, MappedFile::Open(path));
    }
    const auto number = [&](std::string_view key) {
      return ParseInt(EntryOf(tensor.external_data(), key).value_or(""));
    };
    const Type type =
        Type::Tensor(DTypeOf(tensor.data_type()), Dims(tensor.dims().begin(), tensor.dims().end()));
    const int64_t size = std::ssize(file->bytes());
    const int64_t offset = number("offset").value_or(0);
    const int64_t length = number("length").value_or(type.bytes().value_or(-1));
    if (offset < 0 || length < 0 || offset > size || length > size - offset) {
      return Fail("{}: is truncated: it has {} bytes, which do not hold the weight '{}'", path,
                  size, tensor.name());
    }
    const std::string_view bytes = file->bytes().substr(offset, length);
    const auto [place, is_new] = offsets_.try_emplace({bytes.data(), bytes.size()});
    if (is_new) place->second = Append(bytes);
    Locate(tensor, place->second, bytes.size());
    return {};
  }

  // A runtime can map a weight that starts on a page.
  size_t Append(std::string_view bytes) {
    constexpr size_t kLargePage = 16384;
    const size_t alignment = bytes.size() >= 64 * kLargePage ? kLargePage : 64;
    const size_t offset = (data_.size() + alignment - 1) / alignment * alignment;
    data_.resize(offset);
    data_ += bytes;
    return offset;
  }

  void Locate(pb::TensorProto& tensor, size_t offset, size_t length) {
    uses_data_file_ = true;
    tensor.clear_raw_data();
    tensor.clear_external_data();
    tensor.set_data_location(kExternalLocation);
    SetEntry(*tensor.add_external_data(), "location", location_);
    SetEntry(*tensor.add_external_data(), "offset", std::to_string(offset));
    SetEntry(*tensor.add_external_data(), "length", std::to_string(length));
  }

  std::string_view file_;
  std::string source_;
  std::string location_;
  bool has_data_file_;
  std::map<std::string, std::shared_ptr<const MappedFile>> files_;
  std::map<std::pair<const char*, size_t>, size_t> offsets_;  // tied weights stay tied
  std::string data_;
  bool uses_data_file_ = false;
  std::string missing_file_;
};

Status CheckReplaceable(const std::string& data_path, const std::string& model_path) {
  if (!IsThere(data_path)) return {};
  const std::optional<pb::ModelProto> old = OutlineAt(model_path);
  const auto data = MappedFile::Open(data_path);
  if (old && data.ok() &&
      EntryOf(old->metadata_props(), kDigestKey) == DataDigest((*data)->bytes())) {
    return {};
  }
  return Fail(
      "{}: its weights would replace {}, which Seamline did not write for it; move that file or "
      "choose another name",
      model_path, FileName(data_path));
}

// An old model must never be left beside new data, which it would misread without a word.
Status WriteBoth(const Output& model_file, std::string_view model, const Output& data_file,
                 std::string_view data) {
  sigset_t interrupts;
  sigset_t previous;
  sigemptyset(&interrupts);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) sigaddset(&interrupts, signal);
  pthread_sigmask(SIG_BLOCK, &interrupts, &previous);
  const OnExit unblock([&] { pthread_sigmask(SIG_SETMASK, &previous, nullptr); });
  SL_TRY(data_file.Write(data));
  Status status = model_file.Write(model);
  if (std::error_code error; !status.ok()) std::filesystem::remove(data_file.name(), error);
  return status;
}

std::string WarningAbout(const Output& output, const Patched& patched, const WeightMover& mover) {
  std::vector<std::string> warnings;
  if (!mover.missing_file().empty()) {
    warnings.push_back(fmt::format("{} lacks weights, as its source does: it needs '{}' beside it",
                                   output.name(), mover.missing_file()));
  }
  if (const size_t lost = patched.lost_inputs.size(); lost > 0) {
    warnings.push_back(fmt::format(
        "{} no longer takes the optional input '{}'{}, as nothing reads it", output.name(),
        patched.lost_inputs.front(), lost > 1 ? fmt::format(" or {} more", lost - 1) : ""));
  }
  return Printable(Join(warnings, "; "));
}

Result<std::string> WritePatched(const Module& module, const std::string& source,
                                 const Output& output) {
  const auto file = MappedFile::Open(source);
  if (!file.ok() || !LooksLikeOnnx((*file)->bytes())) {
    return Fail("{}: can be written only from an ONNX file, and {} is not one", output.name(),
                source);
  }
  pb::ModelProto outline;
  SL_TRY(ParseOutline((*file)->bytes(), outline, Unread::kKeep));
  SL_ASSIGN(const Provenance provenance, TraceImport(outline, TensorReader(*file, source)));
  Result<Patched> patched = Patch(outline, provenance, module);
  if (!patched.ok()) return patched.error().In(output.name());
  pb::ModelProto& model = patched->model;

  const std::vector<std::string> old_data = DataFilesOf(source);
  const std::string data_path = output.name() + ".data";
  WeightMover mover((*file)->bytes(), source, FileName(data_path), llvm::any_of(old_data, IsThere));
  SL_TRY(VisitTensors(*model.mutable_graph(),
                      [&](pb::TensorProto& tensor) { return mover.Move(tensor); }));
  auto& metadata = *model.mutable_metadata_props();
  const auto is_digest = [](const auto& entry) { return entry.key() == kDigestKey; };
  metadata.erase(std::remove_if(metadata.begin(), metadata.end(), is_digest), metadata.end());
  if (mover.uses_data_file()) SetEntry(*metadata.Add(), kDigestKey, DataDigest(mover.data()));
  if (model.ByteSizeLong() > size_t{std::numeric_limits<int>::max()}) {
    return Fail("{}: would pass ONNX's limit of 2 GiB; save the source with external data first",
                output.name());
  }
  if (mover.uses_data_file()) {
    std::vector<std::string> inputs = old_data;
    inputs.push_back(source);
    SL_ASSIGN(const Output data_file, Output::File(data_path, inputs));
    SL_TRY(CheckReplaceable(data_path, output.name()));
    SL_TRY(WriteBoth(output, model.SerializeAsString(), data_file, mover.data()));
  } else {
    SL_TRY(output.Write(model.SerializeAsString()));
  }
  return WarningAbout(output, *patched, mover);
}

}  // namespace

Result<std::string> WriteModel(const Module& module, const std::string& source,
                               const Output& output) {
  return WithinMemory(output.name(), [&] { return WritePatched(module, source, output); });
}

std::vector<std::string> DataFilesOf(const std::string& path) {
  std::optional<pb::ModelProto> model = OutlineAt(path);
  if (!model) return {};
  std::set<std::string> locations;
  std::set<std::string> files;
  const auto note = [&](pb::TensorProto& tensor) {
    const auto location = EntryOf(tensor.external_data(), "location");
    if (location && locations.insert(*location).second) {
      if (const Result<std::string> file = DataPathOf(tensor, path); file.ok()) files.insert(*file);
    }
    return Status();
  };
  (void)VisitTensors(*model->mutable_graph(), note);
  for (pb::FunctionProto& function : *model->mutable_functions()) {
    for (pb::NodeProto& node : *function.mutable_node()) (void)VisitTensors(node, note);
  }
  return {files.begin(), files.end()};
}

}  // namespace seamline::onnx
