// Protobuf messages read in place. Generated code copies all that it parses; the messages that hold
// weights or a whole model are read with this instead, so their bytes are never touched.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/formats/protobuf_field.h"
#include "ir/support/result.h"

namespace seamline::coreml {

using Field = ProtobufField;

// A view: the bytes must outlive it. A field that is not there reads as zero or empty.
class Message {
 public:
  static Result<Message> Parse(std::string_view bytes);

  llvm::ArrayRef<Field> fields() const { return fields_; }
  // The last of that number, as protobuf has it.
  const Field* Find(uint32_t number) const;
  bool Has(uint32_t number) const { return Find(number) != nullptr; }

  int64_t Int(uint32_t number) const;
  float Float(uint32_t number) const;
  std::string_view Bytes(uint32_t number) const;
  Result<Message> Child(uint32_t number) const { return Parse(Bytes(number)); }

  // Repeated fields. Numbers may be packed or not.
  std::vector<std::string_view> All(uint32_t number) const;
  Result<std::vector<int64_t>> Ints(uint32_t number) const;
  // Floats or doubles as they are stored. It is a view where they are packed in one run, and
  // otherwise a view of `storage`.
  std::string_view Packed(uint32_t number, std::string& storage) const;

 private:
  llvm::SmallVector<Field, 6> fields_;
};

// The error for bytes that are no message.
Error Damaged();

// Parses `bytes` with generated code.
template <typename Generated>
Status ParseInto(std::string_view bytes, Generated& message) {
  if (bytes.size() > INT32_MAX) return Fail("has a protobuf message of over 2 GiB");
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return Damaged();
  return {};
}

// Copies the fields of `message`, but for those `replaced`.
void AppendOthers(std::string& out, const Message& message, llvm::ArrayRef<uint32_t> replaced);
// A message of that one field.
std::string Wrap(uint32_t number, std::string_view bytes);

}  // namespace seamline::coreml
