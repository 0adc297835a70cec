// Protobuf's wire format, one field at a time, for the readers that must not copy weights.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace seamline {

struct ProtobufField {
  enum class Encoding : uint8_t { kVarint, kFixed, kDelimited };

  uint32_t number = 0;
  Encoding encoding = Encoding::kVarint;
  bool truncated = false;  // its bytes run past the end
  uint64_t integer = 0;    // of a varint
  std::string_view bytes;  // of the others
  std::string_view whole;  // with its tag, for copying
};

// Each reads the front of `bytes` and removes it. False if it is cut short or malformed; a field
// that is only `truncated` still has its number and encoding.
bool TakeVarint(std::string_view& bytes, uint64_t& value);
bool TakeField(std::string_view& bytes, ProtobufField& field);

// Calls `visit` with the number and bytes of each delimited field, and passes over the others.
// False if the message is damaged, or `visit` gives false.
bool ForEachDelimited(std::string_view message, auto&& visit) {
  while (!message.empty()) {
    // Nearly all fields have a tag and a length of one byte each.
    const auto tag = static_cast<uint8_t>(message[0]);
    const size_t size = message.size() > 1 ? static_cast<uint8_t>(message[1]) : 0x80;
    uint32_t number = tag >> 3U;
    std::string_view bytes;
    if ((tag & 0x87U) == 2 && number != 0 && size < 0x80 && size + 2 <= message.size()) {
      bytes = {message.data() + 2, size};
      message.remove_prefix(size + 2);
    } else {
      ProtobufField field;
      if (!TakeField(message, field)) return false;
      if (field.encoding != ProtobufField::Encoding::kDelimited) continue;
      number = field.number;
      bytes = field.bytes;
    }
    if (!visit(number, bytes)) return false;
  }
  return true;
}

// Writing, by appending to the bytes of a message.
void AppendVarint(std::string& out, uint64_t value);
void AppendInt(std::string& out, uint32_t number, int64_t value);
// The tag of a delimited field, which its length must follow.
void AppendDelimitedTag(std::string& out, uint32_t number);
void AppendBytes(std::string& out, uint32_t number, std::string_view bytes);

}  // namespace seamline
