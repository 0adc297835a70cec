// The tokens, types and values of MIL text.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/coreml/blob_file.h"
#include "ir/shared_type.h"
#include "ir/support/cursor.h"
#include "ir/support/result.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline::coreml {

// A value of any type. The items of a dictionary are its keys and values in turn.
struct Literal {
  bool is_dictionary = false;
  TensorPtr tensor;  // null for tuples, dictionaries, and lists of other than scalars
  std::vector<Literal> items;
};

class MilScanner : public Cursor {
 public:
  MilScanner(std::string_view text, std::string_view file, Location location)
      : Cursor(text, file, {.word_marks = "_@.-+", .is_generated = true}),
        blobs_(std::move(location)) {}

  // A name or a number.
  std::string_view Word() {
    const std::string_view word = PeekWord();
    if (word.empty()) FailHere("expected a name or a number");
    position_ += word.size();
    return word;
  }

  // Whether a type comes next, rather than a variable or an op.
  bool AtType();
  SharedType ParseType();
  Literal ParseValue() { return ParseValue(0); }
  // A string as the compiler writes an op's name, without making a tensor of it. For anything else,
  // null, and nothing is taken.
  std::optional<std::string_view> TakePlainString();

 private:
  // A type with the parts that the IR's types leave out, since they steer the parsing of a value.
  struct Shape {
    enum class Kind : uint8_t { kTensor, kList, kTuple, kDictionary };

    Kind kind = Kind::kTensor;
    Type type;
    std::vector<Shape> parts;
  };
  struct Elements {
    std::vector<int64_t> ints;
    std::vector<double> floats;
    std::vector<std::string> strings;
  };

  bool TooDeep(int depth);
  std::optional<SharedType> TakeKnownType();
  Shape ParseShape(int depth);
  Shape ParseNewShape(int depth);
  Type ParseTensorType(bool buffer);
  DType ParseElementType();
  int64_t ParseDim();
  Dims ParseDims();

  Literal ParseValue(int depth);
  Literal ParseLiteral(const Shape& shape, int depth);
  Literal ParseCollection(const Shape& shape, int depth);
  Tensor ParseTensor(Type type);
  Tensor ParseBlob(Type type);
  void ParseElements(DType dtype, Elements& elements, int depth);
  std::string String();

  BlobFiles blobs_;
  // The types of tensors, by their text. A model spells few, each of them often.
  llvm::DenseMap<llvm::StringRef, SharedType> types_;
};

}  // namespace seamline::coreml
