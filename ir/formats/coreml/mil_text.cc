#include "ir/formats/coreml/mil_text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/formats/coreml/mil_literals.h"
#include "ir/formats/coreml/program.h"
#include "ir/formats/coreml/program_builder.h"
#include "ir/ops/op_view.h"
#include "ir/support/files.h"

namespace seamline::coreml {
namespace {

using NamedLiterals = llvm::SmallVector<std::pair<std::string_view, Literal>, 2>;

std::optional<Attribute> Small(const Literal& literal) {
  return literal.tensor != nullptr ? ToAttribute(*literal.tensor) : std::nullopt;
}

std::string StringIn(const Literal& literal) {
  return AsString(Small(literal).value_or(false)).value_or("");
}

Dims DimsOf(const Literal& literal) {
  Dims dims;
  for (const int64_t dim : AsInts(Small(literal).value_or(0.0)).value_or(std::vector<int64_t>())) {
    dims.push_back(std::max(dim, kUnknownDim));
  }
  return dims;
}

// The keys and values of a dictionary; nothing for another literal.
std::vector<std::pair<std::string, const Literal*>> EntriesOf(const Literal& literal) {
  std::vector<std::pair<std::string, const Literal*>> entries;
  for (size_t i = 0; literal.is_dictionary && i + 1 < literal.items.size(); i += 2) {
    entries.emplace_back(StringIn(literal.items[i]), &literal.items[i + 1]);
  }
  return entries;
}

void SetAttribute(Attributes& attributes, std::string_view name, const Literal& literal) {
  if (auto value = Small(literal)) attributes.Set(name, *std::move(value));
  for (const auto& [key, item] : EntriesOf(literal)) {
    if (std::cmp_greater(attributes.end() - attributes.begin(), kMaxAttributes)) return;
    if (auto value = Small(*item)) {
      attributes.Set(fmt::format("{}.{}", name, key), *std::move(value));
    }
  }
}

// The compiler files each combination of shapes under a hash. Put the smallest first instead.
std::vector<const Literal*> CombinationsBySize(const Literal& enumerated) {
  std::vector<std::pair<int64_t, const Literal*>> sized;
  for (const auto& [hash, combination] : EntriesOf(enumerated)) {
    int64_t size = 0;
    for (const auto& [name, shape] : EntriesOf(*combination)) {
      size = AddDims(size, Product(DimsOf(*shape)));
    }
    sized.emplace_back(size, combination);
  }
  std::ranges::stable_sort(sized, {}, [](const auto& item) { return item.first; });
  std::vector<const Literal*> combinations;
  combinations.reserve(sized.size());
  for (const auto& [size, combination] : sized) combinations.push_back(combination);
  return combinations;
}

// The FlexibleShapeInformation attribute: pairs of a label and a dictionary.
llvm::StringMap<FlexibleInput> ReadFlexibleShapes(const Literal& information) {
  llvm::StringMap<FlexibleInput> inputs;
  for (const Literal& part : information.items) {
    if (part.items.size() != 2) continue;
    const std::string label = StringIn(part.items[0]);
    if (label == "EnumeratedShapes") {
      for (const Literal* combination : CombinationsBySize(part.items[1])) {
        for (const auto& [name, shape] : EntriesOf(*combination)) {
          inputs[name].enumerated.push_back(DimsOf(*shape));
        }
      }
    }
    for (const auto& [name, value] : EntriesOf(part.items[1])) {
      if (label == "DefaultShapes") inputs[name].default_shape = DimsOf(*value);
      if (label != "RangeDims") continue;
      for (const Literal& range : value->items) {
        const Dims bounds = DimsOf(range);
        if (bounds.size() == 2) inputs[name].ranges.push_back({bounds[0], bounds[1]});
      }
    }
  }
  return inputs;
}

class MilParser {
 public:
  MilParser(std::string_view text, std::string_view file, const Location& location,
            Destination destination)
      : in_(text, file, location),
        destination_(destination),
        module_(destination.module()),
        builder_(module_) {}

  // The names of the functions.
  Result<std::vector<std::string_view>> ParseProgram(const Description& description) {
    in_.Expect("program");
    in_.Expect('(');
    in_.Word();
    in_.Expect(')');
    for (const auto& [name, value] : ParseAttributes())
      SetAttribute(module_.attributes, name, value);
    in_.Expect('{');
    std::vector<std::string_view> names;
    do {
      if (!destination_.is_whole() && !names.empty()) {
        in_.FailHere("a stage of a pipeline, or a delegate, has one function");
      }
      in_.Expect("func");
      names.push_back(in_.Word());
      ParseFunction(names.back(), description.Of(names.back()));
    } while (in_.PeekWord() == "func");
    in_.Expect('}');
    if (!in_.AtEnd()) in_.FailHere("expected the end of the file");
    if (in_.error()) return *in_.error();
    return names;
  }

 private:
  template <typename T>
  bool Check(size_t position, const Result<T>& result) {
    if (!result.ok()) in_.FailAt(position, result.error().message);
    return result.ok();
  }

  void ParseFunction(std::string_view name, const Interface& interface) {
    const Site site = destination_.Open(name);
    in_.Expect('<');
    destination_.attributes().Set("opset", OpsetName(in_.Word()));
    in_.Expect('>');
    if (!Check(in_.Position(), builder_.Enter(site))) return;
    ParseArguments();
    for (const auto& [key, value] : ParseAttributes()) {
      if (key == "FlexibleShapeInformation") AddFlexibleInputs(site.block, value);
      SetAttribute(destination_.attributes(), key, value);
    }
    DescribeInputs(interface, site.block, destination_, /*with_shapes=*/false);
    ParseBody();
    in_.Expect(';');
  }

  void AddFlexibleInputs(BlockId body, const Literal& information) {
    llvm::StringMap<FlexibleInput> inputs = ReadFlexibleShapes(information);
    for (const ValueId argument : module_[body].arguments) {
      const auto found = inputs.find(module_[argument].name);
      if (found == inputs.end()) continue;
      FlexibleInput input = std::move(found->second);
      input.value = argument;
      if (std::cmp_not_equal(input.ranges.size(), module_[argument].type.rank())) {
        input.ranges.clear();
      }
      destination_.AddFlexibleInput(std::move(input));
    }
  }

  void ParseArguments() {
    in_.Expect('(');
    for (bool first = true; in_.NextItem(')', first);) {
      const SharedType type = in_.ParseType();
      const size_t position = in_.Position();
      Check(position, builder_.AddArgument(in_.Word(), type));
    }
  }

  // That of a statement called "name" goes to `own_name`.
  NamedLiterals ParseAttributes(SharedString* own_name = nullptr) {
    NamedLiterals attributes;
    if (!in_.Accept('[')) return attributes;
    for (bool first = true; in_.NextItem(']', first);) {
      if (attributes.size() == kMaxAttributes) {
        in_.FailHere(fmt::format("there are more than {} attributes", kMaxAttributes));
      }
      const std::string_view name = in_.Word();
      in_.Expect('=');
      if (own_name == nullptr || name != "name") {
        attributes.emplace_back(name, in_.ParseValue());
      } else if (const std::optional<std::string_view> plain = in_.TakePlainString()) {
        *own_name = *plain;
      } else {
        *own_name = StringIn(in_.ParseValue());
      }
    }
    return attributes;
  }

  // Fills the block that the builder has entered, and leaves it.
  void ParseBody() {
    in_.Expect('{');
    while (!in_.AtEnd() && in_.Peek() != '}') ParseStatement();
    for (const char token : {'}', '-', '>', '('}) in_.Expect(token);
    for (bool first = true; in_.NextItem(')', first);) {
      const size_t position = in_.Position();
      Check(position, builder_.AddBlockResult(in_.Word()));
    }
    builder_.Leave();
  }

  void ParseStatement() {
    const size_t start = in_.Position();
    Statement statement;
    if (in_.AtType()) {
      for (bool first = true; in_.NextItem('=', first);) {
        const SharedType type = in_.ParseType();
        statement.outputs.push_back({in_.Word(), type});
      }
    }
    statement.type = in_.Word();
    if (in_.Accept('<')) {
      in_.Word();
      in_.Expect('>');
    }
    ParseOperands(statement);
    const NamedLiterals attributes = ParseAttributes(&statement.name);
    if (in_.error()) return;
    if (statement.type == "const") {
      AddConstant(start, statement, attributes);
    } else {
      AddOp(start, statement, attributes);
    }
    in_.Expect(';');
  }

  void ParseOperands(Statement& statement) {
    in_.Expect('(');
    for (bool first = true; in_.NextItem(')', first);) {
      const std::string_view parameter = in_.Word();
      in_.Expect('=');
      if (!in_.Accept('(')) {
        statement.arguments.push_back({parameter, ParseOperand()});
        continue;
      }
      for (bool first_item = true; in_.NextItem(')', first_item);) {
        statement.arguments.push_back({parameter, ParseOperand()});
      }
    }
  }

  ValueId ParseOperand() {
    if (in_.AtType()) return module_.AddConstant("", Contents(in_.ParseValue()));
    const size_t position = in_.Position();
    const Result<ValueId> value = builder_.Find(in_.Word());
    return Check(position, value) ? *value : ValueId();
  }

  static TensorPtr Contents(const Literal& literal) {
    if (literal.tensor != nullptr) return literal.tensor;
    return std::make_shared<const Tensor>(Tensor::Absent({.kind = TypeKind::kOpaque}));
  }

  void AddConstant(size_t start, const Statement& statement, const NamedLiterals& attributes) {
    const auto* value =
        llvm::find_if(attributes, [](const auto& item) { return item.first == "val"; });
    if (value == attributes.end() || statement.outputs.size() != 1) {
      return in_.FailAt(start, "a const must have one result and a value");
    }
    Check(start, builder_.AddConstant(statement.outputs.front().name, Contents(value->second)));
  }

  void AddOp(size_t start, Statement& statement, const NamedLiterals& attributes) {
    for (const auto& [name, value] : attributes) {
      if (IsConstexpr(statement.type) && value.tensor != nullptr) {
        statement.arguments.push_back({name, module_.AddConstant("", value.tensor)});
      } else {
        SetAttribute(statement.attributes, name, value);
      }
    }
    const OpId op = builder_.Add(statement);
    while (!in_.AtEnd() && in_.Peek() != ';' && !in_.AtType()) {
      if (in_.Peek() != '(') in_.Word();  // a label
      if (!Check(in_.Position(), builder_.EnterBlockOf(op))) return;
      ParseArguments();
      ParseBody();
    }
    Check(start, builder_.Finish(op));
  }

  MilScanner in_;
  Destination destination_;
  Module& module_;
  ProgramBuilder builder_;
};

}  // namespace

bool LooksLikeMilText(std::string_view bytes) {
  constexpr size_t kHeadBytes = 256;
  const Result<std::string> head = DecodeText(bytes.substr(0, kHeadBytes));
  if (!head.ok()) return false;
  MilScanner scanner(*head, "", {});
  return scanner.Word() == "program" && scanner.Accept('(');
}

Status ImportMilText(std::string_view text, std::string_view file, const Description& description,
                     const Location& location, Destination destination) {
  destination.SetFormat("mlprogram");
  SL_ASSIGN(const auto names,
            MilParser(text, file, location, destination).ParseProgram(description));
  const Result<size_t> chosen = DefaultFunction(names, description.default_function);
  if (!chosen.ok()) return chosen.error().In(file);
  if (destination.is_whole()) destination.module().default_function = FunctionId(*chosen);
  return {};
}

Result<Module> ParseMilText(std::string_view text, const std::string& file) {
  const std::string folder = std::filesystem::path(file).parent_path().string();
  Module module;
  SL_TRY(ImportMilText(text, file, {}, {folder, folder}, Destination(module)));
  return module;
}

}  // namespace seamline::coreml
