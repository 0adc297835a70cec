#include "ir/formats/npy/npy.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "ir/eval/fold.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

// The header is a Python dictionary. This is what follows a key's colon.
llvm::StringRef After(llvm::StringRef header, llvm::StringRef key) {
  return header.split(key).second.split(':').second.ltrim();
}

// From a byte order, a kind and a size in bytes, as in "<f4".
Result<DType> ParseDescription(llvm::StringRef text) {
  const std::string bits = std::to_string(8 * (ParseInt(text.substr(2)).value_or(0) % 16));
  const llvm::StringRef kind = text.substr(1, 1);
  std::optional<DType> dtype;
  if (kind == "b" && bits == "8") dtype = DType::kBool;
  if (kind == "f") dtype = ParseDType("fp" + bits);
  if (kind == "i") dtype = ParseDType("int" + bits);
  if (kind == "u") dtype = ParseDType("uint" + bits);
  if (!dtype || text.size() != 3) return Fail("holds something other than plain numbers or bools");
  return *dtype;
}

Result<Dims> ParseShape(llvm::StringRef text) {
  if (!text.consume_front("(") || !text.contains(')')) return Fail("its header has no shape");
  Dims dims;
  for (const std::string& size : Split(text.split(')').first, ',')) {
    dims.push_back(ParseInt(size).value_or(kUnknownDim));
  }
  return dims;
}

// Of version 1, padded so that the data is aligned.
std::string NpyHeader(std::string_view description, const Dims& dims) {
  std::string shape;
  for (const int64_t dim : dims) shape += fmt::format("{}, ", dim);
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", description, shape);
  constexpr size_t kPrefix = 10;
  text.append(63 - (kPrefix + text.size()) % 64, ' ') += '\n';
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace

Result<Tensor> ParseNpy(std::string_view bytes) {
  constexpr size_t kLengthAt = 8;
  if (bytes.starts_with("PK")) return Fail("is a .npz archive; save one array with numpy.save");
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < kLengthAt + 4) {
    return Fail("is not a .npy file");
  }
  const int version = static_cast<uint8_t>(bytes[6]);
  if (version < 1 || version > 3) return Fail("has the unknown .npy version {}", version);
  const size_t header_at = kLengthAt + (version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], header_at - kLengthAt);
  if (length > bytes.size() - header_at) return Fail("ends inside its header");
  const llvm::StringRef header = bytes.substr(header_at, length);

  const llvm::StringRef description = After(header, "'descr'").substr(1).split('\'').first;
  SL_ASSIGN(const DType dtype, ParseDescription(description));
  SL_ASSIGN(const Dims dims, ParseShape(After(header, "'shape'")));
  Type type = Type::Tensor(dtype, dims);
  std::string data(bytes.substr(header_at + length));
  if (std::cmp_not_equal(type.bytes().value_or(-1), data.size())) {
    return Fail("has {} bytes of data, which is not the size of {}", data.size(), type.ToString());
  }
  const int width = BitWidth(dtype) / 8;
  for (auto at = data.begin(); description[0] == '>' && at != data.end(); at += width) {
    std::reverse(at, at + width);
  }
  if (!std::string_view(After(header, "'fortran_order'")).starts_with("True")) {
    return Tensor::FromBytes(type, std::move(data));
  }
  std::ranges::reverse(type.dims);
  Dims perm;
  for (int axis = type.rank(); axis-- > 0;) perm.push_back(axis);
  return TransposeTensor(Tensor::FromBytes(type, std::move(data)), perm);
}

Result<std::string> FormatNpy(const Tensor& tensor) {
  const Type& type = tensor.type();
  if (type.dtype == DType::kString) {
    SL_ASSIGN(const std::vector<std::string> strings, tensor.Strings());
    std::wstring wide;
    static_assert(sizeof(wchar_t) == 4);
    if (strings.size() != 1 || !llvm::ConvertUTF8toWide(strings[0], wide)) {
      return Fail("a .npy file takes one string, in UTF-8");
    }
    wide.resize(std::max<size_t>(wide.size(), 1));
    return NpyHeader(fmt::format("<U{}", wide.size()), type.dims)
        .append(reinterpret_cast<const char*>(wide.data()), 4 * wide.size());
  }
  const char kind = type.dtype == DType::kBool    ? 'b'
                    : IsFloat(type.dtype)         ? 'f'
                    : IsSignedInteger(type.dtype) ? 'i'
                                                  : 'u';
  const std::string description = fmt::format("<{}{}", kind, BitWidth(type.dtype) / 8);
  if (const Result<DType> read = ParseDescription(description); !read.ok() || *read != type.dtype) {
    return Fail("a .npy file cannot hold {}", DTypeName(type.dtype));
  }
  SL_ASSIGN(const std::string_view bytes, tensor.Bytes());
  return NpyHeader(description, type.dims).append(bytes);
}

Result<Tensor> ReadNpy(const std::string& path) {
  SL_ASSIGN(const auto file, MappedFile::Open(path));
  Result<Tensor> tensor = ParseNpy(file->bytes());
  if (!tensor.ok()) return tensor.error().In(path);
  return tensor;
}

}  // namespace seamline
