#include "targets/apple/cost/edge_costs.h"

#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/delegates.h"
#include "ir/support/strings.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

// Below this, copying takes a few microseconds, and advice would be noise.
constexpr int64_t kWorthMentioning = int64_t{256} * 1024;
constexpr int64_t kAneRowBytes = 64;

// Inputs or outputs that share a fault.
struct Group {
  void Add(const Module& module, ValueId value, int64_t size, OpId op) {
    if (count++ == 0) first = module[value].name;
    bytes = AddDims(bytes, size);
    if (op.valid() && (ops.empty() || ops.back() != op)) ops.push_back(op);
  }
  std::string Names() const {
    return count == 1 ? fmt::format("'{}'", first)
                      : fmt::format("'{}' and {} more", first, count - 1);
  }

  std::string first;
  int64_t count = 0;
  int64_t bytes = 0;
  std::vector<OpId> ops;
};

class EdgeSurvey {
 public:
  EdgeSurvey(const Graph& graph, const TargetInfo& info, const Placement& placement)
      : module_(graph.module), uses_(graph.uses), info_(info), placement_(placement) {}

  void AddFunction(FunctionId function) {
    const Block& body = module_[module_[function].body];
    for (ValueId input : body.arguments) AddInput(input);
    for (ValueId output : body.results) AddOutput(output);
    FindCaches(body);
    is_delegate_ = IsDelegate(module_[function]);
  }

  void Report(Review& review) const {
    const auto total = [&](std::string_view key, std::string_view label, int64_t bytes) {
      if (bytes < 0) return;
      review.totals.push_back(
          {Symbol(key), Symbol(label), Figure::Unit::kBytes, static_cast<double>(bytes)});
    };
    total("input_bytes", "inputs per call", input_bytes_);
    total("output_bytes", "outputs per call", output_bytes_);
    total("edge_cast_bytes", "cast at the edges", AddDims(cast_in_.bytes, cast_out_.bytes));
    if (input_bytes_ < 0 || output_bytes_ < 0) {
      review.notes.emplace_back(
          "An input or output has no known size, so its bytes are uncounted.");
    }
    constexpr std::string_view kTyped = "coremltools guide, Model Input and Output Types";
    constexpr const char* kHalf = "export model.half(), with float16 example inputs";
    Advise(review, cast_in_, "fp32_inputs", "input {}: {} of fp32 is cast to fp16 on every call",
           is_delegate_ ? kHalf
                        : "convert with ct.TensorType(dtype=np.float16) inputs (iOS 16 or later)",
           kTyped);
    Advise(review, cast_out_, "fp32_outputs", "output {}: {} is cast to fp32 on every call",
           is_delegate_ ? kHalf
                        : "convert with ct.TensorType(dtype=np.float16) outputs (iOS 16 or later)",
           kTyped);
    Advise(review, caches_, "cache_as_input",
           "input {}: {} of what looks like a cache is copied in on every call",
           "keep it in a state (ct.StateType, iOS 18 or later)",
           "coremltools guide, Stateful Models", Evidence::kInferred);
    Advise(review, padding_, "narrow_last_axis",
           "{}: the ANE pads the last axis to 64 bytes, which adds {} to every call",
           "put a long axis last", "apple/coreai-models, neural_engine_rules.md");
  }

 private:
  static void Advise(Review& review, const Group& group, std::string rule, std::string_view format,
                     std::string fix, std::string_view source,
                     Evidence evidence = Evidence::kDocumented) {
    if (group.bytes < kWorthMentioning) return;
    const std::string bytes = FormatBytes(group.bytes);
    review.findings.push_back({FindingKind::kAdvice,
                               {.rule = std::move(rule),
                                .message = fmt::format(fmt::runtime(format), group.Names(), bytes),
                                .found = bytes,
                                .evidence = evidence,
                                .source = std::string(source),
                                .fix = std::move(fix)},
                               group.ops});
  }

  // A state stays where it is between calls.
  int64_t BytesOf(ValueId value) const {
    const Type& type = module_[value].type;
    const bool copied = type.kind == TypeKind::kTensor && type.dtype != DType::kString;
    return copied ? type.bytes().value_or(kUnknownDim) : 0;
  }

  bool IsCast(OpId id, DType from, DType to) const {
    if (!id.valid()) return false;
    const OpView op(module_, id);
    return op.kind() == OpKind::kCast && op.InputType("x").dtype == from &&
           op.ResultType().dtype == to;
  }

  bool OnAne(OpId op) const {
    return op.valid() && placement_[op] != kNoBackend &&
           info_.backends[placement_[op]].device == kNeuralEngine;
  }

  void AddPadding(ValueId value, OpId op) {
    const Type& type = module_[value].type;
    const int64_t bytes = BytesOf(value);
    if (!OnAne(op) || bytes <= 0 || type.rank() < 2) return;
    const int64_t rows = Product(llvm::ArrayRef<int64_t>(type.dims).drop_back());
    const int64_t padded = MultiplyDims(rows, kAneRowBytes);
    if (padded / 2 >= bytes) padding_.Add(module_, value, padded - bytes, op);
  }

  void AddInput(ValueId input) {
    input_bytes_ = AddDims(input_bytes_, BytesOf(input));
    const llvm::ArrayRef<OpId> users = uses_.users(input);
    if (users.empty()) return;
    AddPadding(input, users.front());
    if (llvm::all_of(users, [&](OpId op) { return IsCast(op, DType::kFp32, DType::kFp16); })) {
      cast_in_.Add(module_, input, BytesOf(input), users.front());
    }
  }

  void AddOutput(ValueId output) {
    output_bytes_ = AddDims(output_bytes_, BytesOf(output));
    const OpId producer = module_[output].producer;
    AddPadding(output, producer);
    if (IsCast(producer, DType::kFp16, DType::kFp32)) {
      cast_out_.Add(module_, output, BytesOf(output), producer);
    }
  }

  // A cache comes back changed by ops that only move or blend data, or gets one new slice per call.
  // So it is an input that no layer with weights reads, with an output of its shape but for one
  // axis.
  void FindCaches(const Block& body) {
    std::map<std::vector<int64_t>, int> spare_outputs;
    for (ValueId output : body.results) {
      for (auto& pattern : ShapesButOneAxis(module_[output].type)) ++spare_outputs[pattern];
    }
    for (ValueId input : body.arguments) {
      if (BytesOf(input) <= 0 || !IsOnlyRearranged(input)) continue;
      for (const auto& pattern : ShapesButOneAxis(module_[input].type)) {
        const auto found = spare_outputs.find(pattern);
        if (found == spare_outputs.end() || found->second == 0) continue;
        --found->second;
        caches_.Add(module_, input, BytesOf(input), uses_.users(input).front());
        break;
      }
    }
  }

  // The channel axis must match: images in and masks out differ just there.
  static std::vector<std::vector<int64_t>> ShapesButOneAxis(const Type& type) {
    std::vector<std::vector<int64_t>> patterns;
    if (!IsFloat(type.dtype)) return patterns;
    for (int axis = 2; axis < type.rank(); ++axis) {
      patterns.emplace_back(type.dims.begin(), type.dims.end())[axis] = 0;
    }
    return patterns;
  }

  bool IsOnlyRearranged(ValueId value) const {
    llvm::ArrayRef<OpId> users = uses_.users(value);
    if (users.size() == 1 && IsCast(users.front(), DType::kFp32, DType::kFp16)) {
      users = uses_.users(module_[users.front()].results.front());
    }
    return !users.empty() && llvm::all_of(users, [&](OpId id) {
      const OpKind kind = OpView(module_, id).kind();
      return kind == OpKind::kSlice || kind == OpKind::kConcat || kind == OpKind::kScatter;
    });
  }

  const Module& module_;
  const Uses& uses_;
  const TargetInfo& info_;
  const Placement& placement_;
  bool is_delegate_ = false;  // of an ExecuTorch program, whose author never calls coremltools
  int64_t input_bytes_ = 0;
  int64_t output_bytes_ = 0;
  Group cast_in_;
  Group cast_out_;
  Group caches_;
  Group padding_;
};

}  // namespace

void AssessEdges(const Graph& graph, const TargetInfo& info, const Placement& placement,
                 Review& review) {
  EdgeSurvey survey(graph, info, placement);
  for (FunctionId function : graph.functions) survey.AddFunction(function);
  survey.Report(review);
}

}  // namespace seamline::apple
