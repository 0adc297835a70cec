#include "patterns/datum.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

namespace seamline::rules {

Datum Datum::List(llvm::ArrayRef<Datum> items) {
  Datum list(Kind::kItems, items.data(), items.size());
  for (const Datum& item : items) list.depth_ = std::max<uint8_t>(list.depth_, item.depth_ + 1);
  return list;
}

std::string_view Datum::noun() const {
  if (is_list()) return "a list";
  if (is_tensor()) return "a tensor";
  if (is_op()) return "an op";
  if (is_string()) return "a string";
  if (kind_ == Kind::kBool) return "a boolean";
  if (is_number()) return is_integer() ? "an integer" : "a float";
  return is_unknown() ? "an unknown" : "none";
}

Datum Datum::operator[](size_t index) const {
  if (kind_ == Kind::kItems) return static_cast<const Datum*>(data_)[index];
  if (kind_ == Kind::kFloats) return Float(static_cast<const double*>(data_)[index]);
  const int64_t value = static_cast<const int64_t*>(data_)[index];
  return kind_ == Kind::kDims ? Dim(value) : Int(value);
}

Datum Datum::Slice(size_t begin, size_t end) const {
  static_assert(sizeof(int64_t) == sizeof(double));
  const size_t stride = kind_ == Kind::kItems ? sizeof(Datum) : sizeof(int64_t);
  Datum slice(kind_, static_cast<const char*>(data_) + begin * stride, end - begin);
  slice.depth_ = depth_;
  return slice;
}

Datum Arena::String(std::string_view text) {
  const llvm::ArrayRef<char> copy = Copy(llvm::ArrayRef<char>(text.data(), text.size()));
  return Datum::String({copy.data(), copy.size()});
}

Datum Arena::View(const Attribute& attribute) {
  if (const auto* text = std::get_if<std::string>(&attribute)) return Datum::String(*text);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute)) return Datum::Ints(*list);
  if (const auto* list = std::get_if<std::vector<double>>(&attribute)) return Datum::Floats(*list);
  return Own(attribute);
}

Datum Arena::Own(const Attribute& attribute) {
  struct Copier {
    Datum operator()(bool value) const { return Datum::Bool(value); }
    Datum operator()(int64_t value) const { return Datum::Int(value); }
    Datum operator()(double value) const { return Datum::Float(value); }
    Datum operator()(const std::string& text) const { return arena->String(text); }
    Datum operator()(const std::vector<int64_t>& list) const {
      return Datum::Ints(arena->Copy<int64_t>(list));
    }
    Datum operator()(const std::vector<double>& list) const {
      return Datum::Floats(arena->Copy<double>(list));
    }
    Datum operator()(const std::vector<std::string>& list) const {
      llvm::SmallVector<Datum> items;
      for (const std::string& text : list) items.push_back(arena->String(text));
      return arena->List(items);
    }

    Arena* arena;
  };
  return std::visit(Copier{this}, attribute);
}

}  // namespace seamline::rules
