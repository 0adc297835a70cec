#include "passes/analyses/baseline/saved_graph.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "ir/formats/text/scanner.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "passes/plan/guess_sources.h"

namespace seamline::baseline {
namespace {

// What stands in place of a register for a tensor that no op before it makes.
constexpr std::string_view kWeightMark = "const";
constexpr std::string_view kArgumentMark = "arg";

std::string SizeText(int64_t size) { return size < 0 ? "?" : std::to_string(size); }

std::string WithName(const std::string& mention, std::string_view name) {
  return name.empty() ? mention : fmt::format("{} {}", mention, name);
}

Result<Type> TypeAtSizes(std::string_view written, const nlohmann::json& sizes) {
  std::string text;
  for (size_t at = 0; (at = written.find('~')) != std::string_view::npos;) {
    const size_t end = std::min(written.find_first_of(",]", at), written.size());
    const nlohmann::json& size = Member(sizes, written.substr(at, end - at));
    if (!size.is_number_integer()) return Damaged("sizes");
    text += fmt::format("{}{}", written.substr(0, at), SizeText(size.get<int64_t>()));
    written.remove_prefix(end);
  }
  text += written;
  text::Scanner scanner(text, "");
  Type type = scanner.ParseType();
  if (scanner.error()) return Fail("the baseline is damaged: {} is not a type", Quote(text));
  return type;
}

}  // namespace

Error Damaged(std::string_view key) {
  return Fail("the baseline is damaged at \"{}\"; save a new one with --save-baseline", key);
}

bool HaveOneGraph(const Plan& a, const Plan& b) {
  const auto tensor = [](const PlanTensor& one) {
    return std::tuple(std::string_view(one.name), one.is_weight, one.type.kind, one.type.dtype,
                      one.type.rank());
  };
  const auto op = [](const PlanOp& one) {
    return std::tie(one.layer.type, one.layer.function, one.layer.path, one.layer.index, one.inputs,
                    one.outputs, one.source);
  };
  return a.functions == b.functions && a.inputs == b.inputs && a.outputs == b.outputs &&
         std::ranges::equal(a.tensors, b.tensors, {}, tensor, tensor) &&
         std::ranges::equal(a.ops, b.ops, {}, op, op);
}

GraphWriter::GraphWriter(llvm::ArrayRef<const Plan*> plans)
    : plans_(plans),
      plan_(*plans.front()),
      last_reader_(plan_.tensors.size(), kNoIndex),
      register_(plan_.tensors.size(), kNoIndex),
      is_kept_(plan_.tensors.size()) {
  for (int32_t i = 0; i < std::ssize(plan_.ops); ++i) {
    for (const int32_t input : plan_.ops[i].inputs) last_reader_[input] = i;
  }
  for (const int32_t output : plan_.outputs) {
    last_reader_[output] = std::numeric_limits<int32_t>::max();
  }
}

std::string GraphWriter::TypeText(int32_t tensor) {
  const Type& type = plan_.tensors[tensor].type;
  std::string text = type.ToString();
  std::vector<std::string> dims;
  std::vector<int64_t> sizes(plans_.size());
  for (int axis = 0; axis < type.rank(); ++axis) {
    for (size_t i = 0; i < plans_.size(); ++i)
      sizes[i] = plans_[i]->tensors[tensor].type.dims[axis];
    dims.push_back(SizeText(sizes.front()));
    if (llvm::is_splat(sizes)) continue;
    std::string& symbol = symbols_[sizes];
    if (symbol.empty()) {
      const int count = ++symbols_of_size_[sizes.front()];
      symbol = fmt::format("~{}{}", dims.back(), count > 1 ? fmt::format("#{}", count) : "");
    }
    dims.back() = symbol;
  }
  const size_t open = text.find('[');
  if (dims.empty() || open == std::string::npos) return text;
  return text.replace(open + 1, text.find(']') - open - 1, Join(dims, ","));
}

std::string GraphWriter::Define(int32_t tensor, int32_t position) {
  constexpr int32_t kLong = 16;  // ops
  is_kept_[tensor] = last_reader_[tensor] > position + kLong;
  Registers& registers = is_kept_[tensor] ? kept_ : brief_;
  if (registers.free.empty()) registers.free.push(registers.count++);
  register_[tensor] = registers.free.top();
  registers.free.pop();
  return fmt::format("{} {}", Mention(tensor), TypeText(tensor));
}

std::string GraphWriter::Mention(int32_t tensor) {
  if (register_[tensor] != kNoIndex)
    return fmt::format("%{}{}", is_kept_[tensor] ? "k" : "", register_[tensor]);
  return fmt::format("{} {}", plan_.tensors[tensor].is_weight ? kWeightMark : kArgumentMark,
                     TypeText(tensor));
}

void GraphWriter::ReleaseAfter(int32_t position, llvm::ArrayRef<int32_t> tensors) {
  for (const int32_t tensor : tensors) {
    if (register_[tensor] != kNoIndex && last_reader_[tensor] <= position) {
      (is_kept_[tensor] ? kept_ : brief_).free.push(std::exchange(register_[tensor], kNoIndex));
    }
  }
}

Json GraphWriter::Inputs() {
  Json list = Json::array();
  for (const int32_t input : plan_.inputs) {
    list.push_back(WithName(Define(input, 0), plan_.tensors[input].name));
  }
  return list;
}

Json GraphWriter::Op(int32_t position) {
  const PlanOp& op = plan_.ops[position];
  const Layer& layer = op.layer;
  const Layer* previous = position > 0 ? &plan_.ops[position - 1].layer : nullptr;
  Json line = {{"op", layer.type.base()}};
  // A converter numbers the names that it makes up, and anew with each export.
  if (!layer.output.empty() && llvm::none_of(layer.output.str(), llvm::isDigit)) {
    line["name"] = layer.output.str();
  }
  if (!op.source.empty()) line[op.source_is_guess ? "near" : "module"] = op.source.str();
  if (previous == nullptr || previous->function != layer.function) {
    line["function"] = layer.function.str();
    if (op.subgraph != kNoIndex) line["subgraph"] = op.subgraph;
  }
  if (layer.path != (previous != nullptr ? previous->path : Symbol()))
    line["path"] = layer.path.str();
  int32_t& next = next_index_[{layer.function.id(), layer.path.id()}];
  if (layer.index != next) line["skip"] = layer.index - next;
  next = layer.index + 1;

  for (const int32_t input : op.inputs) {
    const PlanTensor& tensor = plan_.tensors[input];
    const bool is_telling = tensor.is_weight && !WeightOwner(tensor.name).empty();
    line["in"].push_back(WithName(Mention(input), is_telling ? std::string_view(tensor.name) : ""));
  }
  ReleaseAfter(position, op.inputs);
  for (const int32_t output : op.outputs) line["out"].push_back(Define(output, position));
  ReleaseAfter(position, op.outputs);
  return line;
}

Json GraphWriter::Outputs() {
  Json list = Json::array();
  for (const int32_t output : plan_.outputs) {
    list.push_back(WithName(Mention(output), plan_.tensors[output].name));
  }
  return list;
}

Json GraphWriter::Sizes(size_t plan) const {
  nlohmann::json sizes = nlohmann::json::object();  // which sorts them
  for (const auto& [values, symbol] : symbols_) sizes[symbol] = values[plan];
  return sizes;
}

Status SavedGraph::Read(const nlohmann::json& graph) {
  for (const char* list : {"functions", "inputs", "ops", "outputs"}) {
    if (!Member(graph, list).is_array()) return Damaged(list);
  }
  for (const nlohmann::json& name : graph["functions"]) shared_.functions.push_back(TextOf(name));
  if (shared_.functions.empty()) return Damaged("functions");
  for (const nlohmann::json& mention : graph["inputs"]) {
    SL_ASSIGN(shared_.inputs.emplace_back(), ReadTensor(mention, true));
    shared_.tensors.back().is_input = true;
  }
  shared_.ops.reserve(graph["ops"].size());
  for (const nlohmann::json& line : graph["ops"]) SL_TRY(ReadOp(line));
  for (const nlohmann::json& mention : graph["outputs"]) {
    SL_ASSIGN(const int32_t output, ReadTensor(mention, false));
    shared_.outputs.push_back(output);
    shared_.tensors[output].is_output = true;
    if (TextOf(mention).find(' ') == std::string::npos) shared_.tensors[output].name = {};
  }
  return {};
}

Status SavedGraph::ReadOp(const nlohmann::json& line) {
  PlanOp op;
  if (!shared_.ops.empty()) {
    op.layer.function = shared_.ops.back().layer.function;
    op.layer.path = shared_.ops.back().layer.path;
    op.subgraph = shared_.ops.back().subgraph;
  }
  if (!Member(line, "op").is_string()) return Damaged("op");
  op.layer.type = Symbol("saved." + TextOf(line["op"]));
  op.layer.output = TextOf(Member(line, "name"));
  op.source = Symbol(TextOf(Member(line, {"module", "near"})));
  op.source_is_guess = line.contains("near");
  if (line.contains("path")) op.layer.path = Symbol(TextOf(line["path"]));
  if (line.contains("function")) {
    op.layer.function = Symbol(TextOf(line["function"]));
    op.subgraph = static_cast<int32_t>(CountOf(Member(line, "subgraph")).value_or(kNoIndex));
  }
  int32_t& next = next_index_[{op.layer.function.id(), op.layer.path.id()}];
  const double index = next + NumberOf(Member(line, "skip")).value_or(0);
  if (index < 0 || index >= std::numeric_limits<int32_t>::max()) return Damaged("skip");
  op.layer.index = static_cast<int32_t>(index);
  next = op.layer.index + 1;

  for (const nlohmann::json& mention : Member(line, "in")) {
    SL_ASSIGN(const int32_t input, ReadTensor(mention, false));
    op.inputs.push_back(input);
  }
  for (const nlohmann::json& mention : Member(line, "out")) {
    SL_ASSIGN(const int32_t output, ReadTensor(mention, true));
    op.outputs.push_back(output);
    shared_.tensors.back().producer = static_cast<int32_t>(shared_.ops.size());
    shared_.tensors.back().name = DisplayName(op);
  }
  shared_.ops.push_back(std::move(op));
  return {};
}

Result<int32_t> SavedGraph::ReadTensor(const nlohmann::json& mention, bool defines) {
  const std::string text = TextOf(mention);
  const auto [head, rest] = llvm::StringRef(text).split(' ');
  const bool is_weight = std::string_view(head) == kWeightMark;
  if (!defines && !is_weight && std::string_view(head) != kArgumentMark) {
    const auto found = registers_.find(head);
    if (found == registers_.end()) return Damaged(text);
    if (!rest.empty()) shared_.tensors[found->second].name = rest.str();
    return found->second;
  }
  const auto [type, name] = rest.split(' ');
  const auto [entry, added] = type_positions_.try_emplace(type, types_.size());
  if (added) types_.push_back(type.str());
  type_of_.push_back(entry->second);
  const auto tensor = static_cast<int32_t>(shared_.tensors.size());
  shared_.tensors.push_back({.name = name.str(), .is_weight = is_weight});
  if (defines) registers_[head] = tensor;
  return tensor;
}

Status SavedGraph::FillTensors(const nlohmann::json& sizes, size_t count, Plan& plan) const {
  plan.functions = shared_.functions;
  plan.inputs = shared_.inputs;
  plan.tensors = llvm::ArrayRef<PlanTensor>(shared_.tensors).take_front(count).vec();
  std::vector<SharedType> types;  // which are listed in the order of their first use
  for (size_t i = 0; i < count; ++i) {
    if (type_of_[i] == types.size()) {
      SL_ASSIGN(types.emplace_back(), TypeAtSizes(types_[type_of_[i]], sizes));
    }
    plan.tensors[i].type = types[type_of_[i]];
  }
  return {};
}

Status SavedGraph::FillInputs(const nlohmann::json& sizes, Plan& plan) const {
  return FillTensors(sizes, shared_.inputs.size(), plan);
}

Status SavedGraph::FillAll(const nlohmann::json& sizes, Plan& plan) const {
  plan.ops = shared_.ops;
  plan.outputs = shared_.outputs;
  return FillTensors(sizes, shared_.tensors.size(), plan);
}

}  // namespace seamline::baseline
