// Imports a Core ML model of any type from its protobuf form: the content of a .mlmodel file.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "ir/formats/coreml/blob_file.h"
#include "ir/formats/coreml/destination.h"
#include "ir/formats/coreml/program.h"
#include "ir/support/files.h"
#include "ir/support/result.h"

namespace seamline::coreml {

struct ModelFile {
  std::shared_ptr<const MappedFile> file;
  Location location;
};

// Whether the bytes start as a Core ML model does, even a truncated one. An ONNX model, which is
// bare protobuf too, does not.
bool LooksLikeModel(std::string_view bytes);

Status ImportModel(const ModelFile& source, Destination destination,
                   ProgramLayout* layout = nullptr);
// `bytes` lie inside `source.file`.
Status ImportEmbeddedModel(std::string_view bytes, const ModelFile& source,
                           Destination destination);

}  // namespace seamline::coreml
