#include "ir/formats/coreml/operation.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/protobuf_field.h"

namespace seamline::coreml {
namespace {

static_assert(fields::entry::kKey == fields::named_value_type::kName &&
              fields::entry::kValue == fields::named_value_type::kType);

bool ReadBinding(std::string_view message, OperationView::Binding& binding) {
  return ForEachDelimited(message, [&](uint32_t number, std::string_view bytes) {
    if (number == fields::binding::kName) binding.name = bytes;
    if (number == fields::binding::kValue) binding.value = bytes;
    binding.has_value |= number == fields::binding::kValue;
    return true;
  });
}

// An entry of the map of inputs.
bool ReadInput(std::string_view entry, llvm::SmallVectorImpl<OperationView::Binding>& inputs) {
  const auto add = [&](uint32_t number, std::string_view bytes) {
    return number != fields::argument::kArguments || ReadBinding(bytes, inputs.emplace_back());
  };
  const size_t first = inputs.size();
  std::string_view parameter;
  const bool is_whole = ForEachDelimited(entry, [&](uint32_t number, std::string_view bytes) {
    if (number == fields::entry::kKey) parameter = bytes;
    return number != fields::entry::kValue || ForEachDelimited(bytes, add);
  });
  for (auto& binding : llvm::drop_begin(inputs, first)) binding.parameter = parameter;
  return is_whole;
}

}  // namespace

bool OperationView::Named::Read(std::string_view message) {
  return ForEachDelimited(message, [&](uint32_t number, std::string_view payload) {
    if (number == fields::entry::kKey) name = payload;
    if (number == fields::entry::kValue) bytes = payload;
    return true;
  });
}

bool OperationView::Read(std::string_view message) {
  return ForEachDelimited(message, [&](uint32_t number, std::string_view bytes) {
    switch (number) {
      case fields::operation::kType:
        type = bytes;
        return true;
      case fields::operation::kInputs:
        return ReadInput(bytes, inputs);
      case fields::operation::kOutputs:
        return outputs.emplace_back().Read(bytes);
      case fields::operation::kBlocks:
        blocks.push_back(bytes);
        return true;
      case fields::operation::kAttributes:
        return attributes.emplace_back().Read(bytes);
      default:
        return true;
    }
  });
}

}  // namespace seamline::coreml
