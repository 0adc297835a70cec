#include "ir/formats/onnx/outline.h"

#include <google/protobuf/io/coded_stream.h>

#include <limits>
#include <optional>
#include <string>

#include "ir/formats/onnx/model.pb.h"
#include "ir/formats/protobuf_field.h"
#include "ir/module.h"

namespace seamline::onnx {
namespace {

using Field = ProtobufField;
using enum Field::Encoding;

// A graph, a node and an attribute per level of nesting, and room for the types in the last.
constexpr int kMaxMessageDepth = 3 * kMaxBlockDepth + 16;
// Shapes, axes and the like are shorter than this.
constexpr size_t kLongestCopiedRun = 1024;
constexpr size_t kLengthBytes = 5;

// The messages through which a tensor can be reached.
enum class Message : uint8_t { kModel, kFunction, kGraph, kNode, kAttribute, kSparse, kTensor };

std::optional<Message> MessageIn(Message parent, uint64_t field) {
  struct Edge {
    Message parent;
    uint64_t field;
    Message child;
  };
  using enum Message;
  static constexpr Edge kEdges[] = {
      {kModel, pb::ModelProto::kGraphFieldNumber, kGraph},
      {kModel, pb::ModelProto::kFunctionsFieldNumber, kFunction},
      {kFunction, pb::FunctionProto::kNodeFieldNumber, kNode},
      {kFunction, pb::FunctionProto::kAttributeProtoFieldNumber, kAttribute},
      {kGraph, pb::GraphProto::kNodeFieldNumber, kNode},
      {kGraph, pb::GraphProto::kInitializerFieldNumber, kTensor},
      {kGraph, pb::GraphProto::kSparseInitializerFieldNumber, kSparse},
      {kNode, pb::NodeProto::kAttributeFieldNumber, kAttribute},
      {kAttribute, pb::AttributeProto::kTFieldNumber, kTensor},
      {kAttribute, pb::AttributeProto::kTensorsFieldNumber, kTensor},
      {kAttribute, pb::AttributeProto::kGFieldNumber, kGraph},
      {kAttribute, pb::AttributeProto::kGraphsFieldNumber, kGraph},
      {kAttribute, pb::AttributeProto::kSparseTensorFieldNumber, kSparse},
      {kSparse, pb::SparseTensorProto::kValuesFieldNumber, kTensor},
      {kSparse, pb::SparseTensorProto::kIndicesFieldNumber, kTensor},
  };
  for (const Edge& edge : kEdges) {
    if (edge.parent == parent && edge.field == field) return edge.child;
  }
  return std::nullopt;
}

bool HoldsNumbers(uint64_t field) {
  using T = pb::TensorProto;
  return field == T::kRawDataFieldNumber || field == T::kFloatDataFieldNumber ||
         field == T::kDoubleDataFieldNumber || field == T::kInt32DataFieldNumber ||
         field == T::kInt64DataFieldNumber || field == T::kUint64DataFieldNumber;
}

// Long fields that nothing reads: a model's training graphs, and a sparse tensor's indices.
bool IsUnread(Message message, uint64_t field) {
  return (message == Message::kModel && field == 20) || (message == Message::kSparse && field == 2);
}

class Outliner {
 public:
  Outliner(std::string_view file, Unread unread) : file_(file), unread_(unread) {}

  const std::string& outline() const { return outline_; }

  Status Copy(Message message, std::string_view bytes, int depth) {
    if (depth > kMaxMessageDepth) return Fail("subgraphs nest deeper than {}", kMaxBlockDepth);
    while (!bytes.empty()) {
      const std::string_view rest = bytes;
      Field field;
      if (!TakeField(bytes, field)) {
        const bool cut = depth == 0 && (field.truncated || bytes.empty());
        return Fail("the ONNX file is {} in the field at byte {}", cut ? "truncated" : "corrupt",
                    rest.data() - file_.data());
      }
      SL_TRY(CopyField(message, field, depth));
    }
    return {};
  }

 private:
  Status CopyField(Message message, const Field& field, int depth) {
    const bool in_tensor = message == Message::kTensor;
    if ((unread_ == Unread::kDrop && IsUnread(message, field.number)) ||
        (in_tensor && field.number == pb::TensorProto::kLeftInFileFieldNumber)) {
      return {};
    }
    if (in_tensor && HoldsNumbers(field.number) && field.bytes.size() > kLongestCopiedRun) {
      const uint64_t offset = field.bytes.data() - file_.data();
      for (const uint64_t value : {uint64_t{field.number}, offset, uint64_t{field.bytes.size()}}) {
        AppendInt(outline_, pb::TensorProto::kLeftInFileFieldNumber, static_cast<int64_t>(value));
      }
      return {};
    }
    const std::optional<Message> child = MessageIn(message, field.number);
    if (!child || field.encoding != kDelimited) {
      outline_ += field.whole;
      return {};
    }
    // The length is not known yet, so it gets a varint of fixed width.
    AppendDelimitedTag(outline_, field.number);
    outline_.append(kLengthBytes, '\0');
    const size_t start = outline_.size();
    SL_TRY(Copy(*child, field.bytes, depth + 1));
    size_t length = outline_.size() - start;
    for (size_t at = start - kLengthBytes; at < start; ++at, length >>= 7) {
      outline_[at] = static_cast<char>((length & 0x7f) | (at + 1 < start ? 0x80 : 0));
    }
    return {};
  }

  std::string_view file_;
  Unread unread_;
  std::string outline_;
};

}  // namespace

bool LooksLikeOnnx(std::string_view file) {
  // Core ML models also open with a version in field 1, but have no field 7.
  bool has_version = false;
  for (Field field; TakeField(file, field) || field.truncated;) {
    if (field.number > pb::ModelProto::kFunctionsFieldNumber) return false;
    if (field.number == pb::ModelProto::kGraphFieldNumber) {
      return has_version && field.encoding == kDelimited;
    }
    if (field.truncated) break;
    has_version |=
        field.number == pb::ModelProto::kIrVersionFieldNumber && field.encoding == kVarint;
  }
  return false;
}

Status ParseOutline(std::string_view file, pb::ModelProto& model, Unread unread) {
  Outliner outliner(file, unread);
  SL_TRY(outliner.Copy(Message::kModel, file, 0));
  const std::string& outline = outliner.outline();
  if (outline.size() > size_t{std::numeric_limits<int>::max()}) {
    return Fail("the ONNX graph passes 2 GiB even without its weights");
  }
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(outline.data()),
                                                static_cast<int>(outline.size()));
  stream.SetRecursionLimit(kMaxMessageDepth);
  if (!model.ParseFromCodedStream(&stream)) return Fail("the ONNX file is corrupt");
  return {};
}

}  // namespace seamline::onnx
