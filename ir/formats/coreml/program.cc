#include "ir/formats/coreml/program.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil_values.h"
#include "ir/formats/coreml/operation.h"
#include "ir/formats/coreml/program_builder.h"
#include "ir/formats/coreml/wire.h"
#include "ir/ops/op_view.h"

namespace seamline::coreml {
namespace {

using Entries = std::map<std::string_view, std::string_view>;

Result<Entries> ReadMap(const Message& message, uint32_t number) {
  Entries entries;
  for (const std::string_view bytes : message.All(number)) {
    SL_ASSIGN(const Message entry, Message::Parse(bytes));
    entries[entry.Bytes(fields::entry::kKey)] = entry.Bytes(fields::entry::kValue);
  }
  return entries;
}

// Ops are read one at a time, in place. The program is never in memory as a whole, other than as
// IR.
class ProgramImporter {
 public:
  ProgramImporter(Destination destination, const Location& location, ProgramLayout* layout)
      : destination_(destination),
        builder_(destination.module()),
        values_(location),
        layout_(layout) {}

  Status ImportFunction(std::string_view name, std::string_view bytes, const Interface& interface) {
    SL_ASSIGN(const Message function, Message::Parse(bytes));
    const std::string_view opset = function.Bytes(fields::function::kOpset);
    SL_ASSIGN(const Entries bodies, ReadMap(function, fields::function::kBlockSpecializations));
    if (!bodies.contains(opset)) return Fail("has no body for its opset '{}'", opset);

    const Site site = destination_.Open(name);
    destination_.attributes().Set("opset", OpsetName(opset));
    SL_TRY(builder_.Enter(site));
    for (const std::string_view input : function.All(fields::function::kInputs)) {
      SL_TRY(ImportArgument(input));
    }
    DescribeInputs(interface, site.block, destination_);
    return ImportBlock(bodies.at(opset));
  }

 private:
  Status ImportArgument(std::string_view bytes) {
    OperationView::Named argument;
    if (!argument.Read(bytes)) return Damaged();
    const Result<SharedType> type = values_.DecodeType(argument.bytes);
    if (!type.ok()) return type.error().In(fmt::format("input '{}'", argument.name));
    return builder_.AddArgument(argument.name, *type);
  }

  // Fills the block that the builder has entered, and leaves it.
  Status ImportBlock(std::string_view bytes) {
    if (layout_ != nullptr) {
      layout_->blocks.resize(destination_.module().num_blocks());
      layout_->blocks[builder_.block()].bytes = bytes;
    }
    // Fields may come in any order, and each kind needs the names of the one before.
    using namespace fields::block;
    for (const uint32_t wanted : {kInputs, kOperations, kOutputs}) {
      Status status;
      const bool is_whole = ForEachDelimited(bytes, [&](uint32_t number, std::string_view field) {
        if (number != wanted) return true;
        status = wanted == kOperations ? ImportOperation(field)
                 : wanted == kInputs   ? ImportArgument(field)
                                       : builder_.AddBlockResult(field);
        return status.ok();
      });
      if (!is_whole) return status.ok() ? Damaged() : status;
    }
    builder_.Leave();
    return {};
  }

  Status ImportOperation(std::string_view bytes) {
    const int32_t position = builder_.position();
    OperationView operation;
    if (!operation.Read(bytes)) return Damaged().In(fmt::format("op {}", position));
    Status status =
        operation.type == "const" ? ImportConst(operation, bytes) : ImportOp(operation, bytes);
    if (status.ok()) return status;
    if (operation.outputs.empty()) return status.error().In(fmt::format("op {}", position));
    return status.error().In(
        fmt::format("op {} ({} '{}')", position, operation.type, operation.outputs[0].name));
  }

  Status ImportConst(const OperationView& operation, std::string_view bytes) {
    if (operation.outputs.size() != 1) return Fail("a const must have one result");
    for (const OperationView::Named& attribute : operation.attributes) {
      if (attribute.name != "val") continue;
      SL_ASSIGN(TensorPtr tensor, values_.Decode(attribute.bytes));
      SL_ASSIGN(const ValueId value,
                builder_.AddConstant(operation.outputs[0].name, std::move(tensor)));
      Record({.bytes = bytes, .constant = value});
      return {};
    }
    return Fail("has no value");
  }

  Status ImportOp(const OperationView& operation, std::string_view bytes) {
    if (operation.type.empty()) return Fail("has no type");
    Statement statement;
    statement.type = operation.type;
    for (const OperationView::Binding& input : operation.inputs) {
      SL_ASSIGN(const ValueId value,
                input.has_value ? Inline(input.value) : builder_.Find(input.name));
      statement.arguments.push_back({input.parameter, value});
    }
    SL_TRY(ReadAttributes(operation, statement));
    for (const OperationView::Named& output : operation.outputs) {
      SL_ASSIGN(const SharedType type, values_.DecodeType(output.bytes));
      statement.outputs.push_back({output.name, type});
    }
    const OpId op = builder_.Add(statement);
    Record({.bytes = bytes, .op = op});
    for (const std::string_view block : operation.blocks) {
      SL_TRY(builder_.EnterBlockOf(op));
      SL_TRY(ImportBlock(block));
    }
    return builder_.Finish(op);
  }

  Status ReadAttributes(const OperationView& operation, Statement& statement) {
    if (operation.attributes.size() > kMaxAttributes) {
      return Fail("has more than {} attributes", kMaxAttributes);
    }
    std::map<std::string_view, Attribute> others;  // sorted, since a protobuf map has no order
    for (const auto& [key, bytes] : operation.attributes) {
      if (key == "name") {
        statement.name = StringValue(bytes);
      } else if (IsConstexpr(statement.type)) {
        SL_ASSIGN(const ValueId value, Inline(bytes));
        statement.arguments.push_back({key, value});
      } else {
        SL_ASSIGN(const TensorPtr tensor, values_.Decode(bytes));
        if (auto small = ToAttribute(*tensor)) others[key] = *std::move(small);
      }
    }
    for (auto& [name, value] : others) statement.attributes.Set(name, std::move(value));
    return {};
  }

  Result<ValueId> Inline(std::string_view bytes) {
    SL_ASSIGN(TensorPtr tensor, values_.Decode(bytes));
    return destination_.module().AddConstant("", std::move(tensor));
  }

  void Record(const ProgramLayout::Statement& statement) {
    if (layout_ != nullptr) layout_->blocks[builder_.block()].statements.push_back(statement);
  }

  Destination destination_;
  ProgramBuilder builder_;
  ValueDecoder values_;
  ProgramLayout* layout_;
};

}  // namespace

Result<size_t> DefaultFunction(const std::vector<std::string_view>& names,
                               std::string_view declared) {
  if (names.empty()) return Fail("the program has no functions");
  if (names.size() > kMaxFunctions) return Fail("has more than {} functions", kMaxFunctions);
  const auto found = std::ranges::find(names, declared.empty() ? "main" : declared);
  if (found != names.end()) return static_cast<size_t>(found - names.begin());
  if (!declared.empty()) return Fail("the default function '{}' does not exist", declared);
  return size_t{0};
}

Status ImportProgram(std::string_view bytes, const Description& description,
                     const Location& location, Destination destination, ProgramLayout* layout) {
  SL_ASSIGN(const Message program, Message::Parse(bytes));
  SL_ASSIGN(const Entries functions, ReadMap(program, fields::program::kFunctions));
  std::vector<std::string_view> names;
  for (const auto& [name, function] : functions) names.push_back(name);
  SL_ASSIGN(const size_t chosen,
            DefaultFunction(names, destination.wanted().empty() ? description.default_function
                                                                : destination.wanted()));

  destination.SetFormat("mlprogram");
  if (destination.is_whole()) destination.module().default_function = FunctionId(chosen);
  ProgramImporter importer(destination, location, layout);
  for (const auto& [name, function] : functions) {
    if (!destination.is_whole() && name != names[chosen]) continue;
    const Status status = importer.ImportFunction(name, function, description.Of(name));
    if (!status.ok()) return status.error().In(fmt::format("function '{}'", name));
  }
  return {};
}

}  // namespace seamline::coreml
