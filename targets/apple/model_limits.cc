#include "targets/apple/model_limits.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "ir/support/strings.h"
#include "ir/weights.h"
#include "targets/apple/os.h"

namespace seamline::apple {
namespace {

constexpr int64_t kPhoneWeightBytes = 1'000'000'000;
constexpr int64_t kLargestResidentBytes = 1'950'000'000;
constexpr size_t kMaxEnumeratedShapes = 128;

const FlexibleInput* FindOffDefault(const Module& module, FunctionId function) {
  for (const FlexibleInput& input : module[function].flexible_inputs) {
    const Type& type = module[input.value].type;
    if (input.enumerated.empty() && input.default_shape && type.is_static() &&
        type.dims != *input.default_shape) {
      return &input;
    }
  }
  return nullptr;
}

void Add(Review& review, FindingKind kind, Refusal about) {
  review.findings.push_back({kind, std::move(about), {}});
}

int64_t MostWeightBytes(bool is_phone) {
  return is_phone ? kPhoneWeightBytes : kLargestResidentBytes;
}

void AssessSize(const Graph& graph, bool is_phone, Review& review) {
  const int64_t bytes = StoredWeightBytes(graph.module, graph.functions);
  const int64_t limit = MostWeightBytes(is_phone);
  if (bytes <= limit) return;
  Add(review, FindingKind::kHazard,
      {.rule = "oversized_model",
       .message = fmt::format("{} of weights is more than {}", FormatBytes(bytes),
                              is_phone ? "the 1 GB that Apple advises for an iPhone's ANE"
                                       : "any model known to stay on a Mac's ANE (1.95 GB)"),
       .found = FormatBytes(bytes),
       .limit = FormatBytes(limit),
       .evidence = is_phone ? Evidence::kDocumented : Evidence::kInferred,
       .certainty = Certainty::kPossible,
       .source =
           is_phone ? "coremltools guide, MLModel Utilities" : "kasper0406/stablehlo-coreml#110",
       .fix = "palettise the weights, or cut the model with ct.models.utils.bisect_model"});
}

void AssessShapes(const Module& module, FunctionId function, bool advise, Review& review) {
  for (const FlexibleInput& input : module[function].flexible_inputs) {
    const std::string& name = module[input.value].name;
    if (input.enumerated.size() > kMaxEnumeratedShapes) {
      Add(review, FindingKind::kHazard,
          {.rule = "too_many_shapes",
           .message = fmt::format("input '{}' lists {} shapes, and Core ML prepares at most {}",
                                  name, input.enumerated.size(), kMaxEnumeratedShapes),
           .found = std::to_string(input.enumerated.size()),
           .limit = std::to_string(kMaxEnumeratedShapes),
           .evidence = Evidence::kDocumented,
           .certainty = Certainty::kLikely,
           .source = "coremltools guide, Flexible Input Shapes"});
    }
    if (!advise || !input.enumerated.empty() || input.ranges.empty()) continue;
    advise = false;
    Add(review, FindingKind::kAdvice,
        {.rule = "range_shapes",
         .message = fmt::format("input '{}' takes a range of shapes, and only its default shape "
                                "reaches the ANE",
                                name),
         .evidence = Evidence::kMeasured,
         .source = "apple/coremltools#2370",
         .fix = "use ct.EnumeratedShapes"});
  }
}

}  // namespace

void RefuseOtherShapes(const Graph& graph, BackendId ane, SupportTable& support) {
  const Module& module = graph.module;
  for (FunctionId function : graph.functions) {
    const FlexibleInput* input = FindOffDefault(module, function);
    if (input == nullptr) continue;
    const Refusal refusal{
        .rule = "range_shape_off_default",
        .message = fmt::format("input '{}' takes a range of shapes, and only its default shape "
                               "reaches the ANE",
                               module[input->value].name),
        .found = FormatDims(module[input->value].type.dims),
        .limit = FormatDims(*input->default_shape),
        .evidence = Evidence::kMeasured,
        .source = "apple/coremltools#2370",
        .fix = "use ct.EnumeratedShapes"};
    for (OpId op : module.Walk(module[function].body)) {
      if (support[op].backends.contains(ane)) support.Refuse(op, ane, refusal);
    }
  }
}

bool IsOversized(const Graph& graph, const Chip& chip) {
  return StoredWeightBytes(graph.module, graph.functions) > MostWeightBytes(chip.is_phone());
}

void AssessOs(const Graph& graph, int os, Review& review) {
  int needed = 0;
  // Every function is compiled, whichever one is planned.
  std::vector<std::string> names = graph.module.omitted.opsets;
  for (FunctionId function : graph.module.functions()) {
    names.push_back(graph.module[function].attributes.String("opset").value_or(""));
  }
  for (const std::string& name : names) {
    const Result<int> opset = ParseOs(name);
    if (opset.ok()) needed = std::max(needed, *opset);
  }
  const int64_t specification = graph.module.attributes.Int("specification_version").value_or(0);
  needed = std::max(needed, OsOfSpecification(specification));
  if (needed <= os) return;
  Add(review, FindingKind::kBlocker,
      {.rule = "needs_newer_os",
       .message = fmt::format("the model needs {}, so {} cannot load it", DescribeOs(needed),
                              DescribeOs(os)),
       .found = fmt::format("ios{}", needed),
       .limit = fmt::format("ios{}", os),
       .evidence = Evidence::kDocumented,
       .source = "coremltools, minimum_deployment_target",
       .fix = fmt::format("convert with minimum_deployment_target=ct.target.iOS{}", os)});
}

void AssessSizeAndShapes(const Graph& graph, const Chip& chip, bool uses_ane, Review& review) {
  AssessSize(graph, chip.is_phone(), review);
  for (FunctionId function : graph.functions) {
    AssessShapes(graph.module, function, uses_ane, review);
  }
}

}  // namespace seamline::apple
