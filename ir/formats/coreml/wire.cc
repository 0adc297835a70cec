#include "ir/formats/coreml/wire.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstring>

namespace seamline::coreml {
Error Damaged() { return Fail("is truncated or damaged: it is not a whole protobuf message"); }

Result<Message> Message::Parse(std::string_view bytes) {
  // Bounds the memory that a file can claim with fields of two bytes each.
  constexpr size_t kMaxFields = size_t{1} << 22;
  Message message;
  while (!bytes.empty()) {
    if (message.fields_.size() == kMaxFields) {
      return Fail("has a protobuf message of more than {} fields", kMaxFields);
    }
    if (!TakeField(bytes, message.fields_.emplace_back())) return Damaged();
  }
  return message;
}

const Field* Message::Find(uint32_t number) const {
  for (const Field& field : llvm::reverse(fields_)) {
    if (field.number == number) return &field;
  }
  return nullptr;
}

int64_t Message::Int(uint32_t number) const {
  const Field* field = Find(number);
  return field != nullptr ? static_cast<int64_t>(field->integer) : 0;
}

float Message::Float(uint32_t number) const {
  const std::string_view bytes = Bytes(number);
  float value = 0;
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::string_view Message::Bytes(uint32_t number) const {
  const Field* field = Find(number);
  return field != nullptr ? field->bytes : std::string_view();
}

std::vector<std::string_view> Message::All(uint32_t number) const {
  std::vector<std::string_view> all;
  for (const Field& field : fields_) {
    if (field.number == number) all.push_back(field.bytes);
  }
  return all;
}

Result<std::vector<int64_t>> Message::Ints(uint32_t number) const {
  std::vector<int64_t> values;
  for (const Field& field : fields_) {
    if (field.number != number) continue;
    uint64_t value = field.integer;
    if (field.encoding == Field::Encoding::kVarint) values.push_back(static_cast<int64_t>(value));
    for (std::string_view packed = field.bytes; !packed.empty();) {
      if (!TakeVarint(packed, value)) return Damaged();
      values.push_back(static_cast<int64_t>(value));
    }
  }
  return values;
}

std::string_view Message::Packed(uint32_t number, std::string& storage) const {
  const std::vector<std::string_view> runs = All(number);
  if (runs.size() == 1) return runs.front();
  for (const std::string_view run : runs) storage += run;
  return storage;
}

void AppendOthers(std::string& out, const Message& message, llvm::ArrayRef<uint32_t> replaced) {
  for (const Field& field : message.fields()) {
    if (!llvm::is_contained(replaced, field.number)) out += field.whole;
  }
}

std::string Wrap(uint32_t number, std::string_view bytes) {
  std::string message;
  AppendBytes(message, number, bytes);
  return message;
}

}  // namespace seamline::coreml
