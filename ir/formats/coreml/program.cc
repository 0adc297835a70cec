#include "ir/formats/coreml/program.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "ir/formats/coreml/fields.h"
#include "ir/formats/coreml/mil.pb.h"
#include "ir/formats/coreml/mil_values.h"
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

// Ops are parsed one at a time into the same message, which soon stops allocating. The program is
// never in memory as a whole, other than as IR.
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
    pb::NamedValueType argument;
    SL_TRY(ParseInto(bytes, argument));
    Result<Type> type = values_.DecodeType(argument.type());
    if (!type.ok()) return type.error().In(fmt::format("input '{}'", argument.name()));
    return builder_.AddArgument(argument.name(), *std::move(type));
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
      for (std::string_view rest = bytes; !rest.empty();) {
        Field field;
        if (!TakeField(rest, field)) return Damaged();
        if (field.number != wanted) continue;
        SL_TRY(wanted == kOperations ? ImportOperation(field.bytes)
               : wanted == kInputs   ? ImportArgument(field.bytes)
                                     : builder_.AddBlockResult(field.bytes));
      }
    }
    builder_.Leave();
    return {};
  }

  Status ImportOperation(std::string_view bytes) {
    const int32_t position = builder_.position();
    Status status = ParseInto(bytes, operation_);
    if (status.ok()) status = operation_.type() == "const" ? ImportConst(bytes) : ImportOp(bytes);
    if (status.ok()) return status;
    // Nested blocks have used the message since.
    if (!ParseInto(bytes, operation_).ok() || operation_.outputs().empty()) {
      return status.error().In(fmt::format("op {}", position));
    }
    return status.error().In(
        fmt::format("op {} ({} '{}')", position, operation_.type(), operation_.outputs(0).name()));
  }

  Status ImportConst(std::string_view bytes) {
    if (operation_.outputs_size() != 1) return Fail("a const must have one result");
    for (const pb::Operation::Attribute& attribute : operation_.attributes()) {
      if (attribute.key() != "val") continue;
      SL_ASSIGN(TensorPtr tensor, values_.Decode(attribute.value()));
      SL_ASSIGN(const ValueId value,
                builder_.AddConstant(operation_.outputs(0).name(), std::move(tensor)));
      Record({.bytes = bytes, .constant = value});
      return {};
    }
    return Fail("has no value");
  }

  Status ImportOp(std::string_view bytes) {
    if (operation_.type().empty()) return Fail("has no type");
    Statement statement{.type = operation_.type()};
    SL_TRY(ReadInputs(statement));
    SL_TRY(ReadAttributes(statement));
    for (const pb::NamedValueType& output : operation_.outputs()) {
      SL_ASSIGN(Type type, values_.DecodeType(output.type()));
      statement.outputs.push_back({output.name(), std::move(type)});
    }
    const OpId op = builder_.Add(statement);
    Record({.bytes = bytes, .op = op});
    if (!operation_.blocks().empty()) {
      operation_ = {};  // or each level of nesting would hold a copy of all that is inside it
      SL_ASSIGN(const Message message, Message::Parse(bytes));
      for (const std::string_view block : message.All(fields::operation::kBlocks)) {
        SL_TRY(builder_.EnterBlockOf(op));
        SL_TRY(ImportBlock(block));
      }
    }
    return builder_.Finish(op);
  }

  Status ReadInputs(Statement& statement) {
    for (const pb::Operation::Input& input : operation_.inputs()) {
      for (const pb::Argument::Binding& binding : input.value().arguments()) {
        SL_ASSIGN(const ValueId value,
                  binding.has_value() ? Inline(binding.value()) : builder_.Find(binding.name()));
        statement.arguments.push_back({input.key(), value});
      }
    }
    return {};
  }

  Status ReadAttributes(Statement& statement) {
    if (std::cmp_greater(operation_.attributes_size(), kMaxAttributes)) {
      return Fail("has more than {} attributes", kMaxAttributes);
    }
    std::map<std::string_view, Attribute> others;  // sorted, since a protobuf map has no order
    for (const pb::Operation::Attribute& attribute : operation_.attributes()) {
      if (attribute.key() == "name") {
        statement.name = StringValue(attribute.value());
      } else if (IsConstexpr(statement.type)) {
        SL_ASSIGN(const ValueId value, Inline(attribute.value()));
        statement.arguments.push_back({attribute.key(), value});
      } else {
        SL_ASSIGN(const TensorPtr tensor, values_.Decode(attribute.value()));
        if (auto small = ToAttribute(*tensor)) others[attribute.key()] = *std::move(small);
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
  pb::Operation operation_;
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
