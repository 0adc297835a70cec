#include "ir/formats/coreml/wire.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace seamline::coreml {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
constexpr int kTypeBits = 3;

bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  if (bytes.empty()) return false;
  const auto* begin = reinterpret_cast<const uint8_t*>(bytes.data());
  constexpr size_t kLongest = 10;
  unsigned size = 0;
  const char* error = nullptr;
  value = llvm::decodeULEB128(begin, &size, begin + std::min(bytes.size(), kLongest), &error);
  bytes.remove_prefix(size);
  return error == nullptr;
}

bool TakeBytes(std::string_view& bytes, uint64_t size, Field::Encoding encoding, Field& field) {
  if (size > bytes.size()) return false;
  field.encoding = encoding;
  field.bytes = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return true;
}

bool TakePayload(std::string_view& bytes, uint64_t wire_type, Field& field) {
  uint64_t size = 0;
  switch (wire_type) {
    case kVarint:
      return TakeVarint(bytes, field.integer);
    case kFixed32:
      return TakeBytes(bytes, sizeof(float), Field::Encoding::kFixed, field);
    case kFixed64:
      return TakeBytes(bytes, sizeof(double), Field::Encoding::kFixed, field);
    case kDelimited:
      return TakeVarint(bytes, size) && TakeBytes(bytes, size, Field::Encoding::kDelimited, field);
    default:
      return false;
  }
}

}  // namespace

bool TakeField(std::string_view& bytes, Field& field) {
  const std::string_view start = bytes;
  uint64_t tag = 0;
  field = {};
  if (!TakeVarint(bytes, tag) || tag > UINT32_MAX) return false;
  field.number = static_cast<uint32_t>(tag >> kTypeBits);
  if (field.number == 0 || !TakePayload(bytes, tag % (1 << kTypeBits), field)) return false;
  field.whole = start.substr(0, start.size() - bytes.size());
  return true;
}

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

void AppendVarint(std::string& out, uint64_t value) {
  std::array<uint8_t, 10> bytes{};
  out.append(bytes.begin(), bytes.begin() + llvm::encodeULEB128(value, bytes.data()));
}

void AppendInt(std::string& out, uint32_t number, int64_t value) {
  AppendVarint(out, (uint64_t{number} << kTypeBits) | kVarint);
  AppendVarint(out, static_cast<uint64_t>(value));
}

void AppendBytes(std::string& out, uint32_t number, std::string_view bytes) {
  AppendVarint(out, (uint64_t{number} << kTypeBits) | kDelimited);
  AppendVarint(out, bytes.size());
  out += bytes;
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
