#include "ir/formats/protobuf_field.h"

#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <array>

namespace seamline {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
constexpr int kTypeBits = 3;

bool TakeBytes(std::string_view& bytes, uint64_t size, ProtobufField::Encoding encoding,
               ProtobufField& field) {
  field.encoding = encoding;
  field.truncated = size > bytes.size();
  if (field.truncated) return false;
  field.bytes = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return true;
}

bool TakePayload(std::string_view& bytes, uint64_t wire_type, ProtobufField& field) {
  uint64_t size = 0;
  switch (wire_type) {
    case kVarint:
      return TakeVarint(bytes, field.integer);
    case kFixed32:
      return TakeBytes(bytes, sizeof(float), ProtobufField::Encoding::kFixed, field);
    case kFixed64:
      return TakeBytes(bytes, sizeof(double), ProtobufField::Encoding::kFixed, field);
    case kDelimited:
      return TakeVarint(bytes, size) &&
             TakeBytes(bytes, size, ProtobufField::Encoding::kDelimited, field);
    default:
      return false;
  }
}

}  // namespace

bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  if (bytes.empty()) return false;
  const auto* begin = reinterpret_cast<const uint8_t*>(bytes.data());
  if (*begin < 0x80) {  // as nearly all tags and lengths are
    value = *begin;
    bytes.remove_prefix(1);
    return true;
  }
  constexpr size_t kLongest = 10;
  unsigned size = 0;
  const char* error = nullptr;
  value = llvm::decodeULEB128(begin, &size, begin + std::min(bytes.size(), kLongest), &error);
  bytes.remove_prefix(size);
  return error == nullptr;
}

bool TakeField(std::string_view& bytes, ProtobufField& field) {
  const std::string_view start = bytes;
  uint64_t tag = 0;
  field = {};
  if (!TakeVarint(bytes, tag) || tag > UINT32_MAX) return false;
  field.number = static_cast<uint32_t>(tag >> kTypeBits);
  if (field.number == 0 || !TakePayload(bytes, tag % (1 << kTypeBits), field)) return false;
  field.whole = start.substr(0, start.size() - bytes.size());
  return true;
}

void AppendVarint(std::string& out, uint64_t value) {
  std::array<uint8_t, 10> bytes{};
  out.append(bytes.begin(), bytes.begin() + llvm::encodeULEB128(value, bytes.data()));
}

void AppendInt(std::string& out, uint32_t number, int64_t value) {
  AppendVarint(out, (uint64_t{number} << kTypeBits) | kVarint);
  AppendVarint(out, static_cast<uint64_t>(value));
}

void AppendDelimitedTag(std::string& out, uint32_t number) {
  AppendVarint(out, (uint64_t{number} << kTypeBits) | kDelimited);
}

void AppendBytes(std::string& out, uint32_t number, std::string_view bytes) {
  AppendDelimitedTag(out, number);
  AppendVarint(out, bytes.size());
  out += bytes;
}

}  // namespace seamline
