// Parsing an ONNX file without touching its weights.
//
// Protobuf copies every byte that it parses, and stops at 2 GiB. So the file is first reduced to an
// outline: the same messages, with each long run of tensor values replaced by its place in the
// file.
#pragma once

#include <string_view>

#include "ir/support/result.h"

namespace seamline::onnx {
namespace pb {
class ModelProto;
}

// Whether the file's first fields are those of an ONNX model. A truncated one passes.
bool LooksLikeOnnx(std::string_view file);

// Only a model that will be written needs its training graphs and the indices of sparse tensors.
enum class Unread : bool { kDrop, kKeep };

Status ParseOutline(std::string_view file, pb::ModelProto& model, Unread unread = Unread::kDrop);

}  // namespace seamline::onnx
