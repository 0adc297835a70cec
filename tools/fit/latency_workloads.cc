// For latency.py: plans each request on standard input, and prints the workload that the latency
// model prices, with the price. Both are JSON, one to a line.
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "ir/formats/load.h"
#include "passes/partition/partition.h"
#include "passes/pass_manager.h"
#include "passes/planner.h"
#include "targets/apple/latency/kernels.h"
#include "targets/registry.h"

namespace seamline {
namespace {

using nlohmann::json;

json Describe(const apple::Workload& workload) {
  json segments = json::array();
  for (const apple::SegmentLoad& segment : workload.segments) {
    json kernels = json::array();
    for (const apple::Kernel& kernel : segment.kernels) {
      kernels.push_back({kernel.is_product, kernel.flops, kernel.stored_bytes,
                         kernel.expanded_bytes, kernel.state_bytes, kernel.activation_bytes});
    }
    segments.push_back({{"device", DeviceName(segment.device)},
                        {"is_handover", segment.is_handover},
                        {"copied_bytes", segment.copied_bytes},
                        {"kernels", std::move(kernels)}});
  }
  return {{"interface_bytes", workload.interface_bytes}, {"segments", std::move(segments)}};
}

Result<json> Answer(const json& request) {
  SL_ASSIGN(Module module, LoadModel(request.at("model")));
  SL_ASSIGN(const std::unique_ptr<Target> target,
            MakeTarget({.name = request.at("chip"), .units = request.at("units")}));
  PlanOptions options;
  for (const auto& shape : request.at("shapes").items()) {
    for (const json& size : shape.value()) options.shapes[shape.key()].push_back(size);
  }
  SL_ASSIGN(std::vector<FunctionId> functions, SelectFunctions(module, options));
  PlanState state(InPlace{module}, *target, options, std::move(functions));
  PassManager passes(state);
  SL_TRY(PrepareModel(state, passes));
  SL_TRY(passes.Run(TargetPipeline(*target)));
  SL_TRY(passes.Reach(Stage::kScheduled));

  std::vector<TimedSegment> segments;
  segments.reserve(state.segments.size());
  for (const Run& run : state.segments) segments.push_back({run.backend, run.ops});
  json answer = Describe(
      apple::FindWorkload(state.graph(), apple::Demands(state.graph()), state.info(), segments));
  answer["ms"] = RoughLatency(state, state.segments).value_or(0);
  return answer;
}

}  // namespace
}  // namespace seamline

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    const auto answer = seamline::Answer(nlohmann::json::parse(line));
    if (!answer.ok()) {
      std::cerr << answer.error().message << '\n';
      return 1;
    }
    std::cout << *answer << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
