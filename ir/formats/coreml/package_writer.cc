#include "ir/formats/coreml/package_writer.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "ir/formats/coreml/baseline.h"
#include "ir/formats/coreml/compiled.h"
#include "ir/formats/coreml/description.h"
#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/model_writer.h"
#include "ir/formats/coreml/package.h"
#include "ir/formats/coreml/weight_writer.h"
#include "ir/formats/coreml/wire.h"
#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::coreml {
namespace {

namespace fs = std::filesystem;
using Mode = WeightWriter::Mode;
using nlohmann::json;

constexpr std::string_view kModelPath = "Data/com.apple.CoreML/model.mlmodel";

Status Check(const std::error_code& error, const fs::path& path) {
  if (!error) return {};
  return Fail("cannot write {}: {}", path.filename().string(), Lowercase(error.message()));
}

Status MakeFolderFor(const fs::path& file) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  return Check(error, file);
}

// The weights that a set of constants refers to.
struct Stock {
  void Add(const Tensor& tensor) {
    const BlobFile* file = BlobFileOf(tensor);
    if (file == nullptr) return;
    const uint64_t offset = tensor.external()->offset;
    blobs.emplace(file->name(), offset);
    if (!files.contains(file->name())) {
      files[file->name()] = file->path().ok() ? *file->path() : "";
      is_missing |= !file->Contents().ok();
    }
    const auto size = static_cast<uint64_t>(tensor.type().bytes().value_or(0));
    end = std::max(end, offset + sizeof(BlobRecord) + size);
  }

  std::set<std::pair<std::string, uint64_t>> blobs;
  std::map<std::string, std::string> files;  // by the model's name for it, its path
  uint64_t end = 0;
  bool is_missing = false;
};

// One package in the making.
class PackageWriter {
 public:
  // `package` is the source if its other files are to be copied, else empty.
  PackageWriter(const Module& module, const Baseline& baseline, std::string package)
      : package_(std::move(package)), has_several_(module.num_functions() > 1) {
    const Module& original = baseline.original();
    for (size_t i = 0; i < module.num_values(); ++i) {
      const ValueId value(i);
      if (i < original.num_values() && original[value].is_constant()) {
        before_.Add(*original[value].constant);
      }
      if (!module[value].is_constant() || !baseline.IsKept(value)) continue;
      const Tensor& tensor = *module[value].constant;
      now_.Add(tensor);
      has_blank_ |= !tensor.in_memory() && tensor.external() == nullptr && !baseline.IsSame(value);
    }
    const bool had_no_file = original.num_functions() > 0 && before_.files.empty();
    if (has_blank_ || now_.is_missing || before_.is_missing || had_no_file) {
      mode_ = Mode::kWeightless;
    } else if (!package_.empty() && now_.blobs == before_.blobs) {
      mode_ = Mode::kAppend;
    }
  }

  // Whether a new constant has no values.
  bool has_blank() const { return has_blank_; }

  template <typename Encode>
  Status Write(const fs::path& folder, Encode encode) {
    fs::path model_path = kModelPath;
    if (!package_.empty()) {
      SL_ASSIGN(const fs::path root, RootModelPath(package_));
      model_path = root.lexically_relative(fs::path(package_).lexically_normal());
      SL_TRY(CopyOtherFiles(folder, root));
    }
    const fs::path weight_path = model_path.parent_path() / kWeightFile;
    std::error_code absent;
    const uintmax_t size = fs::file_size(folder / weight_path, absent);
    WeightWriter weights(mode_,
                         mode_ == Mode::kWeightless ? std::max(now_.end, before_.end)
                         : absent                   ? 0
                                                    : size,
                         has_several_);

    SL_ASSIGN(const std::string model, encode(weights));
    if (model.size() > INT32_MAX) return Fail("the model file would pass protobuf's 2 GiB");
    SL_TRY(MakeFolderFor(folder / model_path));
    SL_TRY(PutFile((folder / model_path).string(), model));
    if (weights.has_blobs()) {
      SL_TRY(MakeFolderFor(folder / weight_path));
      SL_TRY(weights.Write((folder / weight_path).string()));
    }
    return WriteManifest(folder, model_path, weights.has_blobs());
  }

 private:
  // All but the model file and, if they are written anew, the weight files.
  Status CopyOtherFiles(const fs::path& folder, const fs::path& model) const {
    std::set<fs::path> skipped = {model};
    for (const auto& [name, path] : before_.files) {
      if (mode_ == Mode::kFresh) skipped.insert(path);
    }
    std::error_code error;
    for (fs::recursive_directory_iterator entry(package_, error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      const fs::path copy = folder / entry->path().lexically_relative(package_);
      std::error_code failure;
      if (entry->is_directory(failure)) {
        fs::create_directory(copy, failure);
      } else if (entry->is_regular_file(failure) &&
                 !skipped.contains(entry->path().lexically_normal()) &&
                 fs::copy_file(entry->path(), copy, failure)) {
        fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add, failure);
      }
      // A link to weights that were never fetched is as good as no weights.
      if (failure != std::errc::no_such_file_or_directory) SL_TRY(Check(failure, copy));
    }
    if (error) return Fail("cannot read {}: {}", package_, Lowercase(error.message()));
    return {};
  }

  // The identifiers need only be unique within the package, and fixed ones keep the bytes the same.
  Status WriteManifest(const fs::path& folder, const fs::path& model, bool has_weights) const {
    const std::string path = (folder / "Manifest.json").string();
    json manifest = {{"fileFormatVersion", "1.0.0"}};
    if (!package_.empty()) {
      SL_ASSIGN(manifest, ReadJsonFile(path));
    }
    bool changed = false;
    const auto list = [&](const char* identifier, const fs::path& item, const char* description) {
      const std::string relative = item.lexically_relative("Data").string();
      json& entries = manifest["itemInfoEntries"];
      for (const json& entry : entries) {
        if (TextOf(Member(entry, "path")) == relative) return;
      }
      entries[identifier] = {{"author", "com.apple.CoreML"},
                             {"description", description},
                             {"name", item.filename().string()},
                             {"path", relative}};
      changed = true;
    };
    if (package_.empty()) {
      constexpr const char* kRoot = "5EA311E0-0000-4000-8000-000000000001";
      manifest["rootModelIdentifier"] = kRoot;
      list(kRoot, model, "CoreML Model Specification");
    }
    if (has_weights) {
      list("5EA311E0-0000-4000-8000-000000000002", model.parent_path() / "weights",
           "CoreML Model Weights");
    }
    return changed ? PutFile(path, manifest.dump(4) + "\n") : Status();
  }

  std::string package_;
  bool has_several_;  // functions
  Stock before_;
  Stock now_;
  bool has_blank_ = false;
  Mode mode_ = Mode::kFresh;
};

// Null unless `source` is in protobuf.
Result<std::optional<ModelFile>> OpenSource(const std::string& source) {
  if (source.empty() || IsCompiledModel(source)) return std::nullopt;
  SL_ASSIGN(ModelFile file, OpenModelFile(source));
  if (!IsPackage(source) && !LooksLikeModel(file.file->bytes())) return std::nullopt;
  return file;
}

Status CheckWritable(const Module& module, bool has_protobuf) {
  if (module.num_functions() > size_t{kMaxFunctions}) {
    return Fail("it would have more than the {} functions that Seamline reads of a package",
                kMaxFunctions);
  }
  if (module.format.empty() || module.format == "mlprogram") return {};
  if (module.format == "pipeline" && has_protobuf) return {};
  return Fail(
      "only an ML Program can be written as a package, and this model's format is {}; convert it "
      "with coremltools, using convert_to=\"mlprogram\"",
      module.format == "pipeline" ? "a compiled pipeline" : module.format);
}

}  // namespace

Status WritePart(const Module& part, const std::string& source, const std::string& folder) {
  SL_ASSIGN(const std::optional<ModelFile> file, OpenSource(source));
  std::string description = source.empty() ? "" : CompiledDescription(source);
  if (file) {
    SL_ASSIGN(const Message model, Message::Parse(file->file->bytes()));
    description = model.Bytes(fields::model::kDescription);
  }
  SL_ASSIGN(const Baseline nothing, Baseline::Load(part, nullptr));
  return PackageWriter(part, nothing, "").Write(folder, [&](WeightWriter& weights) {
    return WriteNewModel(part, description, nothing, weights);
  });
}

Status WritePackage(const Module& module, const std::string& source, const Output& output) {
  SL_ASSIGN(const std::optional<ModelFile> file, OpenSource(source));
  return output.Fill([&](const std::string& folder) -> Status {
    SL_TRY(CheckWritable(module, file.has_value()));
    if (!file) return WritePart(module, source, folder);
    const Result<Baseline> baseline = Baseline::Load(module, &*file);
    if (!baseline.ok()) return baseline.error().In(source);
    PackageWriter writer(module, *baseline, IsPackage(source) ? source : "");
    if (writer.has_blank()) return Fail("a rewrite needs the model's weights, which are missing");
    return writer.Write(folder, [&](WeightWriter& weights) {
      return RewriteModel(module, file->file->bytes(), *baseline, weights);
    });
  });
}

}  // namespace seamline::coreml
