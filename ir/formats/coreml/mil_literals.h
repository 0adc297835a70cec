// The tokens, types and values of MIL text. The first error sticks, and from then on the input
// looks exhausted, so loops end without a check after every step.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/coreml/blob_file.h"
#include "ir/result.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace seamline::coreml {

// A value of any type. The items of a dictionary are its keys and values in turn.
struct Literal {
  bool is_dictionary = false;
  TensorPtr tensor;  // null for tuples, dictionaries, and lists of other than scalars
  std::vector<Literal> items;
};

class MilScanner {
 public:
  MilScanner(std::string_view text, std::string_view file, Location location)
      : text_(text), file_(file), blobs_(std::move(location)) {}

  // The offset of the next token.
  size_t Position();
  char Peek() { return error_ || Position() == text_.size() ? '\0' : text_[position_]; }
  bool AtEnd() { return error_ || Position() == text_.size(); }
  bool Accept(char token);
  void Expect(char token);
  void ExpectWord(std::string_view word);
  // For `for (bool first = true; NextItem(')', first);)`: eats the comma, or the closing token.
  bool NextItem(char closing, bool& first);

  // A name or a number.
  std::string_view Word();
  std::string_view PeekWord();

  // Whether a type comes next, rather than a variable or an op.
  bool AtType();
  Type ParseType() { return ParseShape(0).type; }
  Literal ParseValue() { return ParseValue(0); }

  void FailAt(size_t position, std::string_view message);
  void FailHere(std::string_view message) { FailAt(Position(), message); }
  const std::optional<Error>& error() const { return error_; }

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
  Shape ParseShape(int depth);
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

  std::string_view text_;
  std::string_view file_;
  BlobFiles blobs_;
  size_t position_ = 0;
  std::optional<Error> error_;
};

}  // namespace seamline::coreml
