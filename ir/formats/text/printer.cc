#include "ir/formats/text/printer.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "ir/formats/text/parser.h"
#include "ir/formats/text/scanner.h"
#include "ir/ops/op_view.h"
#include "ir/support/limits.h"
#include "ir/support/strings.h"
#include "ir/uses.h"

namespace seamline {
namespace {

constexpr int64_t kMaxInlineElements = 8;
constexpr int64_t kMaxListedElements = 64;

std::string Name(std::string_view name) {
  return text::IsPlainName(name) ? std::string(name) : Quote(name);
}

std::string FormatInts(llvm::ArrayRef<int64_t> ints) { return FormatAttribute(ints.vec()); }

// Whether the ops' layers are just those that the parser gives ops of its own accord, starting at
// layer `next`. If so, the table of layers can be left out.
bool HasPlainLayers(const Module& module, Symbol function, BlockId block, Symbol path,
                    uint32_t& next) {
  int32_t index = 0;
  for (const OpId id : module[block].ops) {
    const Op& op = module[id];
    const bool is_stage = OpView(module, id).kind() == OpKind::kStage;
    if (op.origins.size() != (is_stage ? 0 : 1)) return false;
    if (!is_stage) {
      const Layer& layer = module[op.origins[0]];
      const std::string output = op.results.empty() ? "" : module[op.results[0]].name;
      if (op.origins[0].index != next++ || layer.function != function || layer.path != path ||
          layer.type != op.type || layer.output != output) {
        return false;
      }
      index = layer.index;
    }
    for (size_t i = 0; i < op.blocks.size(); ++i) {
      const Symbol nested = is_stage ? StagePath(path, index) : NestedPath(path, index, i);
      if (!HasPlainLayers(module, function, op.blocks[i], nested, next)) return false;
    }
    ++index;
  }
  return true;
}

bool HasPlainLayers(const Module& module) {
  uint32_t next = 0;
  for (const FunctionId id : module.functions()) {
    if (!HasPlainLayers(module, module[id].name, module[id].body, Symbol(), next)) return false;
  }
  return next == module.num_layers();
}

class Printer {
 public:
  Printer(const Module& module, TextDetail detail, size_t most_bytes)
      : module_(module),
        uses_(module),
        detail_(detail),
        plain_layers_(HasPlainLayers(module)),
        most_bytes_(most_bytes) {}

  // Null if it is too long.
  std::optional<std::string> Run() {
    Write("seamline-ir {}\nformat {}\n", kTextIrVersion, Quote(module_.format));
    if (module_.default_function.index != 0) {
      Write("default {}\n", Name(module_[module_.default_function].name.str()));
    }
    PrintAttributes(module_.attributes, "");
    for (const std::string& note : module_.notes) Write("note {}\n", Quote(note));
    if (!plain_layers_ && detail_ != TextDetail::kBrief) PrintLayers();
    for (const FunctionId id : module_.functions()) {
      // Clearing would keep the room of the largest function, and go over it for each other.
      labels_ = Labels();
      name_counts_ = llvm::StringMap<int>();
      Write("\nfunc {}", Name(module_[id].name.str()));
      PrintBlock(module_[id].body, "", &module_[id]);
      Write("\n");
    }
    if (is_cut_ || out_.size() > most_bytes_) return std::nullopt;
    return std::move(out_);
  }

 private:
  using Labels = llvm::DenseMap<uint32_t, std::string>;

  template <typename... Args>
  void Write(fmt::format_string<Args...> format, Args&&... args) {
    out_ += fmt::format(format, std::forward<Args>(args)...);
  }

  void PrintAttributes(const Attributes& attributes, std::string_view indent) {
    for (const auto& [name, value] : attributes) {
      Write("{}@{}: {}\n", indent, Name(name.str()), FormatAttribute(value));
    }
  }

  void PrintLayers() {
    Write("layers {{\n");
    for (size_t i = 0; i < module_.num_layers(); ++i) {
      const Layer& layer = module_[LayerId(i)];
      Write("  {}: {} {} in {}", i, Name(layer.type.str()), Quote(layer.output),
            Name(layer.function.str()));
      if (!layer.path.empty()) Write(" path {}", Quote(layer.path.str()));
      Write(" at {}", layer.index);
      if (!layer.name.empty()) Write(" name {}", Quote(layer.name));
      Write("\n");
    }
    Write("}}\n");
  }

  std::string Declare(ValueId id) {
    const Value& value = module_[id];
    const int count = ++name_counts_[value.name];
    std::string label = "%" + (value.name.empty() ? "" : Name(value.name));
    if (count > 1 || value.name.empty()) label += fmt::format("~{}", count);
    std::string text = fmt::format("{}: {}", label, value.type.ToString());
    if (const auto& quantization = value.quantization) {
      text += fmt::format(" quant {} {}", FormatAttribute(quantization->scales),
                          FormatInts(quantization->zero_points));
      if (quantization->axis != 0) text += fmt::format(" axis {}", quantization->axis);
    }
    labels_[id.index] = std::move(label);
    return text;
  }

  std::string DeclareAll(llvm::ArrayRef<ValueId> values) {
    std::vector<std::string> parts;
    for (const ValueId value : values) parts.push_back(Declare(value));
    return Join(parts, ", ");
  }

  // Null if the values are missing or left out.
  std::optional<std::string> Contents(const Tensor& tensor) {
    if (tensor.type().dtype == DType::kString) {
      const auto strings = tensor.Strings();
      if (!strings.ok()) return std::nullopt;
      return FormatAttribute(*strings);
    }
    if (tensor.type().elements().value_or(0) <= kMaxListedElements) {
      if (const auto values = ToAttribute(tensor)) return FormatAttribute(*values);
      if (const auto ints = tensor.Ints(); ints.ok()) return FormatAttribute(*ints);
      if (const auto reals = tensor.Doubles(); reals.ok()) return FormatAttribute(*reals);
    } else if (detail_ != TextDetail::kFull) {
      return std::nullopt;
    }
    const Result<std::string_view> bytes = tensor.Bytes();
    if (!bytes.ok()) return std::nullopt;
    is_cut_ = is_cut_ || out_.size() + 2 * bytes->size() > most_bytes_;
    if (is_cut_) return std::nullopt;
    return fmt::format("hex \"{}\"", llvm::toHex(llvm::StringRef(*bytes), true));
  }

  std::optional<std::string> InlineForm(ValueId id) const {
    const Value& value = module_[id];
    const bool anonymous = value.name.empty() && uses_.users(id).size() == 1;
    if ((!anonymous && detail_ != TextDetail::kBrief) || value.quantization != nullptr ||
        value.type.kind != TypeKind::kTensor ||
        value.type.elements().value_or(0) > kMaxInlineElements) {
      return std::nullopt;
    }
    const std::optional<Attribute> literal = ToAttribute(*value.constant);
    if (!literal) return std::nullopt;
    const bool says_its_type =
        ToTensor(*literal).type() == value.type && value.type.elements() != 0;
    if (says_its_type) return FormatAttribute(*literal);
    return fmt::format("{}({})", value.type.ToString(), FormatAttribute(*literal));
  }

  // How to refer to `id`. A constant is declared here, on the line before its first use.
  std::string Use(ValueId id, std::string_view indent) {
    const Value& value = module_[id];
    if (labels_.count(id.index) == 0) {
      if (!value.is_constant()) return "%<undefined>";  // only when printing a broken module
      if (std::optional<std::string> literal = InlineForm(id)) return *std::move(literal);
      Write("{}const {}", indent, Declare(id));
      if (const auto contents = Contents(*value.constant)) Write(" = {}", *contents);
      Write("\n");
    }
    return labels_[id.index];
  }

  void PrintFlexible(const FlexibleInput& input) {
    Write("  flexible {}", labels_[input.value.index]);
    if (input.default_shape) Write(" default {}", FormatInts(*input.default_shape));
    for (const auto& range : input.ranges) Write(" range {} {}", range.lower, range.upper);
    for (const Dims& shape : input.enumerated) Write(" shape {}", FormatInts(shape));
    for (const std::string& symbol : input.symbols) Write(" symbol {}", Quote(symbol));
    Write("\n");
  }

  void PrintBlock(BlockId id, const std::string& outer_indent, const Function* function) {
    const Block& block = module_[id];
    const std::string indent = outer_indent + "  ";
    Write("({}) {{\n", DeclareAll(block.arguments));
    if (function != nullptr) {
      PrintAttributes(function->attributes, indent);
      for (const FlexibleInput& input : function->flexible_inputs) PrintFlexible(input);
    }
    int32_t index = 0;
    for (const OpId op : block.ops) PrintOp(module_[op], indent, index);
    std::vector<std::string> results;
    results.reserve(block.results.size());
    for (const ValueId result : block.results) results.push_back(Use(result, indent));
    Write("{}return{}{}\n{}}}", indent, results.empty() ? "" : " ", Join(results, ", "),
          outer_indent);
  }

  void PrintProvenance(const Op& op, int32_t& index) {
    if (detail_ == TextDetail::kBrief || op.origins.empty()) return;
    if (!plain_layers_) {
      Dims layers;
      for (const LayerId layer : op.origins) layers.push_back(layer.index);
      Write(" from {}", FormatInts(layers));
      return;
    }
    const Layer& layer = module_[op.origins[0]];
    if (std::exchange(index, layer.index) != layer.index) Write(" at {}", layer.index);
    if (!layer.name.empty()) Write(" name {}", Quote(layer.name));
  }

  void PrintOp(const Op& op, const std::string& indent, int32_t& index) {
    std::vector<std::string> arguments;
    for (const Operand& operand : op.operands) {
      arguments.push_back(Name(operand.name.str()) + ": " + Use(operand.value, indent));
    }
    for (const auto& [name, value] : op.attributes) {
      arguments.push_back(fmt::format("@{}: {}", Name(name.str()), FormatAttribute(value)));
    }
    Write("{}{}{}{}({})", indent, DeclareAll(op.results), op.results.empty() ? "" : " = ",
          Name(op.type.str()), Join(arguments, ", "));
    PrintProvenance(op, index);
    ++index;
    for (const BlockId block : op.blocks) {
      Write(" block");
      PrintBlock(block, indent, nullptr);
    }
    Write("\n");
  }

  const Module& module_;
  Uses uses_;
  TextDetail detail_;
  bool plain_layers_;
  size_t most_bytes_;
  bool is_cut_ = false;  // a weight did not fit
  Labels labels_;
  llvm::StringMap<int> name_counts_;
  std::string out_;
};

}  // namespace

std::string PrintTextIr(const Module& module, TextDetail detail) {
  return *Printer(module, detail, std::numeric_limits<size_t>::max()).Run();
}

Result<std::string> PrintTextIrFile(const Module& module, TextDetail detail) {
  std::optional<std::string> text = Printer(module, detail, kMaxTextBytes).Run();
  if (text) return *std::move(text);
  return Fail(
      "it would pass the {} that Seamline reads of a text file; write the model in its own "
      "format{}",
      FormatBytes(kMaxTextBytes),
      detail == TextDetail::kFull ? ", or leave the weights out with --no-weights" : "");
}

}  // namespace seamline
