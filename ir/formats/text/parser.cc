#include "ir/formats/text/parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <algorithm>

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "ir/formats/text/scanner.h"
#include "ir/infer.h"
#include "ir/ops/op_view.h"
#include "ir/support/files.h"
#include "ir/support/strings.h"
#include "ir/verifier.h"

namespace seamline {
namespace {

// "%name~2: type quant(...)", before it is defined.
struct Declaration {
  size_t position = 0;
  std::string name;
  std::string key;  // the name with its suffix
  std::optional<Type> type;
  std::shared_ptr<const Quantization> quantization;
};

class Parser {
 public:
  Parser(std::string_view text, std::string_view file) : in_(text, file), file_(file) {}

  Result<Module> Run() {
    ParseHeader();
    while (!in_.AtEnd()) ParseFunction();
    if (in_.error()) return *in_.error();
    if (default_name_) module_.default_function = module_.FindFunction(*default_name_);
    if (const Status status = Finish(); !status.ok()) return status.error().In(file_);
    return std::move(module_);
  }

 private:
  Status Finish() {
    SL_TRY(Verify(module_));
    return untyped_.empty() ? Status() : InferTypes(module_, untyped_);
  }

  void ParseHeader() {
    if (in_.Accept("seamline-ir")) {
      const size_t position = in_.Position();
      if (const int64_t version = in_.Int(); version < 1 || version > kTextIrVersion) {
        in_.FailAt(position, fmt::format("this is text IR version {}, and this Seamline reads up "
                                         "to version {}",
                                         version, kTextIrVersion));
      }
    }
    module_.format = "mlprogram";
    while (!in_.AtEnd() && in_.PeekWord() != "func") {
      if (in_.Accept("format")) {
        module_.format = in_.Name();
      } else if (in_.Accept("default")) {
        default_name_ = in_.Name();
      } else if (in_.Accept("note")) {
        module_.notes.push_back(in_.String());
      } else if (in_.Accept("layers")) {
        ParseLayers();
      } else if (in_.Accept("@")) {
        ParseAttribute(module_.attributes);
      } else {
        in_.FailHere("expected 'func'");
      }
    }
  }

  int32_t ParseIndex() {
    const size_t position = in_.Position();
    const int64_t index = in_.Int();
    if (index >= 0 && index < std::numeric_limits<int32_t>::max() / 2) {
      return static_cast<int32_t>(index);
    }
    in_.FailAt(position, "this index is out of range");
    return 0;
  }

  void ParseLayers() {
    has_layer_table_ = true;
    in_.Expect("{");
    while (!in_.error() && !in_.Accept("}")) {
      in_.Expect(std::to_string(module_.num_layers()));
      in_.Expect(":");
      Layer layer;
      layer.type = Symbol(in_.Name());
      layer.output = in_.String();
      in_.Expect("in");
      layer.function = Symbol(in_.Name());
      if (in_.Accept("path")) layer.path = Symbol(in_.String());
      in_.Expect("at");
      layer.index = ParseIndex();
      if (in_.Accept("name")) layer.name = in_.String();
      module_.AddLayer(std::move(layer));
    }
  }

  void ParseAttribute(Attributes& attributes) {
    const std::string name = in_.Name();
    in_.Expect(":");
    attributes.Set(name, in_.Literal());
  }

  void ParseFunction() {
    in_.Expect("func");
    function_ = module_.AddFunction(in_.Name());
    names_ = llvm::StringMap<ValueId>();  // clearing takes as long as the largest function did
    ParseBlock(module_[function_].body, Symbol(), 0);
  }

  void ParseBlock(BlockId block, Symbol path, int depth) {
    if (depth > kMaxBlockDepth)
      in_.FailHere(fmt::format("blocks nest deeper than {}", kMaxBlockDepth));
    const size_t outer_names = scope_.size();
    in_.Expect("(");
    for (bool first = true; in_.NextItem(')', first);) {
      Declaration argument = ParseDeclaration(true);
      Define(argument, module_.AddArgument(block, argument.name, argument.type.value_or(Type())));
    }
    in_.Expect("{");
    int32_t index = 0;
    while (!in_.error() && !in_.Accept("return")) {
      if (in_.Accept("const")) {
        ParseConstant();
      } else if (depth == 0 && in_.Accept("@")) {
        ParseAttribute(module_[function_].attributes);
      } else if (depth == 0 && in_.Accept("flexible")) {
        ParseFlexible();
      } else if (in_.AtEnd() || in_.Peek() == '}') {
        in_.FailHere("expected 'return' at the end of the block");
      } else {
        ParseOp(block, path, index, depth);
      }
    }
    for (bool first = true; in_.NextItem('}', first);) module_[block].results.push_back(ParseUse());
    for (; scope_.size() > outer_names; scope_.pop_back()) names_.erase(scope_.back());
  }

  std::vector<int64_t> ParseInts() {
    const size_t position = in_.Position();
    std::optional<std::vector<int64_t>> ints = AsInts(in_.Literal());
    if (!ints) in_.FailAt(position, "expected a list of integers");
    return ints.value_or(std::vector<int64_t>());
  }

  Dims ParseDims() {
    const std::vector<int64_t> dims = ParseInts();
    return {dims.begin(), dims.end()};
  }

  void ParseFlexible() {
    FlexibleInput input;
    input.value = ParseUse();
    if (in_.Accept("default")) input.default_shape = ParseDims();
    while (in_.Accept("range")) input.ranges.push_back({in_.Int(), in_.Int()});
    while (in_.Accept("shape")) input.enumerated.push_back(ParseDims());
    while (in_.Accept("symbol")) input.symbols.push_back(in_.String());
    module_[function_].flexible_inputs.push_back(std::move(input));
  }

  Declaration ParseName() {
    Declaration declaration{.position = in_.Position()};
    in_.Expect("%");
    if (in_.Peek() != '~') declaration.name = in_.Name();
    declaration.key = fmt::format("{}~{}", declaration.name, in_.Accept("~") ? in_.Int() : 0);
    return declaration;
  }

  Declaration ParseDeclaration(bool needs_type) {
    Declaration declaration = ParseName();
    if (needs_type) in_.Expect(":");
    if (needs_type || in_.Accept(":")) declaration.type = in_.ParseType();
    if (in_.Accept("quant")) {
      Quantization quantization;
      const size_t position = in_.Position();
      const std::optional<std::vector<double>> scales = AsDoubles(in_.Literal());
      if (!scales) in_.FailAt(position, "expected a list of scales");
      quantization.scales = scales.value_or(std::vector<double>());
      quantization.zero_points = ParseInts();
      if (in_.Accept("axis")) quantization.axis = in_.Int();
      declaration.quantization = std::make_shared<const Quantization>(std::move(quantization));
    }
    return declaration;
  }

  void Define(const Declaration& declaration, ValueId value) {
    module_[value].quantization = declaration.quantization;
    if (!names_.try_emplace(declaration.key, value).second) {
      in_.FailAt(declaration.position, fmt::format("'{}' is already defined", declaration.name));
    }
    // A constant stays visible to the end of the function.
    if (!module_[value].is_constant()) scope_.push_back(declaration.key);
  }

  void ParseConstant() {
    const Declaration declaration = ParseDeclaration(true);
    const Type type = declaration.type.value_or(Type());
    Tensor tensor = in_.Accept("=") ? ParseContents(type) : Tensor::Absent(type);
    Define(declaration, module_.AddConstant(declaration.name, std::move(tensor)));
  }

  Tensor ParseContents(const Type& type) {
    const size_t position = in_.Position();
    if (in_.Accept("hex")) {
      std::string bytes;
      if (!llvm::tryGetFromHex(in_.String(), bytes))
        in_.FailAt(position, "these are not hex digits");
      Tensor tensor = Tensor::FromBytes(type, std::move(bytes));
      if (const auto read = tensor.Bytes(); !read.ok()) in_.FailAt(position, read.error().message);
      return tensor;
    }
    const Attribute literal = in_.Literal();
    const auto fits = [&](size_t count) {
      return !type.elements() || std::cmp_equal(count, *type.elements());
    };
    if (type.dtype == DType::kString) {
      std::vector<std::string> strings;
      if (const auto* list = std::get_if<std::vector<std::string>>(&literal)) strings = *list;
      if (const auto* one = std::get_if<std::string>(&literal)) strings = {*one};
      if (fits(strings.size())) return Tensor::FromStrings(type, std::move(strings));
    } else if (const auto ints = AsInts(literal); ints && fits(ints->size())) {
      return Tensor::FromInts(type, *ints);
    } else if (const auto reals = AsDoubles(literal);
               reals && IsFloat(type.dtype) && fits(reals->size())) {
      return Tensor::FromDoubles(type, *reals);
    }
    in_.FailAt(position, fmt::format("these values do not make a {}", type.ToString()));
    return Tensor::Absent(type);
  }

  // A name, a typed constant as in fp16[](0.5), or a plain literal.
  ValueId ParseUse() {
    if (ParseDType(in_.PeekWord())) {
      const Type type = in_.ParseType();
      in_.Expect("(");
      Tensor tensor = ParseContents(type);
      in_.Expect(")");
      return module_.AddConstant("", std::move(tensor));
    }
    if (in_.Peek() != '%') {
      const size_t position = in_.Position();
      // An attribute holds such a list as integers.
      const bool lists_bools =
          in_.Accept("[") && (in_.PeekWord() == "true" || in_.PeekWord() == "false");
      in_.Rewind(position);
      const Attribute literal = in_.Literal();
      const std::vector<int64_t> ints = AsInts(literal).value_or(std::vector<int64_t>());
      if (lists_bools) {
        if (ints.empty() || std::ranges::any_of(ints, [](int64_t n) { return n < 0 || n > 1; })) {
          in_.FailAt(position, "this list mixes bools with other values");
        }
        Type type = ToTensor(ints).type();
        type.dtype = DType::kBool;
        return module_.AddConstant("", Tensor::FromInts(type, ints));
      }
      for (const int64_t value : ints) {
        if (!std::in_range<int32_t>(value))
          in_.FailAt(position, "too large for int32; give a type");
      }
      return module_.AddConstant("", ToTensor(literal));
    }
    const Declaration use = ParseName();
    const auto found = names_.find(use.key);
    if (found != names_.end()) return found->second;
    in_.FailAt(use.position, fmt::format("'{}' is not defined", use.name));
    return {};
  }

  // The "name:" before an argument, if there is one.
  std::optional<std::string> ParseLabel() {
    const size_t position = in_.Position();
    if (in_.Peek() != '"' && in_.PeekWord().empty()) return std::nullopt;
    std::string label = in_.Name();
    if (in_.Accept(":")) return label;
    in_.Rewind(position);
    return std::nullopt;
  }

  void ParseArguments(Op& op) {
    const OpInfo* info = FindOpInfo(op.type);
    size_t position = 0;
    in_.Expect("(");
    for (bool first = true; in_.NextItem(')', first);) {
      if (in_.Accept("@")) {
        ParseAttribute(op.attributes);
      } else if (const std::optional<std::string> label = ParseLabel()) {
        op.operands.push_back({Symbol(*label), ParseUse()});
      } else {
        const Param* param = info != nullptr ? info->PositionalParam(position++) : nullptr;
        if (info != nullptr && param == nullptr) in_.FailHere("one operand too many");
        op.operands.push_back({param != nullptr ? param->name : Symbol("inputs"), ParseUse()});
      }
    }
  }

  void ParseOp(BlockId block, Symbol path, int32_t& index, int depth) {
    llvm::SmallVector<Declaration, 1> results;
    for (bool first = true; (!first || in_.Peek() == '%') && in_.NextItem('=', first);) {
      results.push_back(ParseDeclaration(false));
    }
    const size_t position = in_.Position();
    Op op{.type = Symbol(in_.Name())};
    if (op.type.dialect().empty())
      in_.FailAt(position, "expected an op with its dialect, as in mil.relu");
    ParseArguments(op);
    if (in_.Accept("at")) index = ParseIndex();
    const std::string name = in_.Accept("name") ? in_.String() : "";
    if (has_layer_table_ && in_.Accept("from")) {
      for (const int64_t layer : ParseInts()) {
        op.origins.push_back(std::in_range<uint32_t>(layer) ? LayerId(layer) : LayerId());
      }
    }

    const OpId id = module_.AppendOp(block, std::move(op));
    for (const Declaration& result : results) {
      module_.AddResult(id, result.name, result.type.value_or(Type()));
      if (!result.type && (untyped_.empty() || untyped_.back() != function_)) {
        untyped_.push_back(function_);
      }
    }
    const bool is_stage = OpView(module_, id).kind() == OpKind::kStage;
    if (!has_layer_table_ && !is_stage) {
      module_.AddLayer(id, module_[function_].name, path, index, name);
    }
    for (size_t number = 0; in_.Accept("block"); ++number) {
      ParseBlock(module_.AddBlock(id),
                 is_stage ? StagePath(path, index) : NestedPath(path, index, number), depth + 1);
    }
    for (size_t i = 0; i < results.size(); ++i) Define(results[i], module_[id].results[i]);
    ++index;
  }

  text::Scanner in_;
  std::string_view file_;
  Module module_;
  FunctionId function_;
  llvm::StringMap<ValueId> names_;
  std::vector<std::string> scope_;  // the keys of names_ that end with their block
  std::vector<FunctionId> untyped_;
  std::optional<std::string> default_name_;
  bool has_layer_table_ = false;
};

}  // namespace

bool LooksLikeTextIr(std::string_view bytes) {
  constexpr size_t kRoomForComments = 8192;
  const Result<std::string> head = DecodeText(bytes.substr(0, kRoomForComments));
  if (!head.ok()) return false;
  text::Scanner scanner(*head, "");
  return scanner.Accept("seamline-ir") || scanner.Accept("func");
}

Result<Module> ParseTextIr(std::string_view text, std::string_view file) {
  return Parser(text, file).Run();
}

}  // namespace seamline
