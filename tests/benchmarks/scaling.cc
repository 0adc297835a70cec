// Time and peak memory of matching and of each strategy, at 10,000, 100,000 and 1,000,000 ops.
#include <benchmark/benchmark.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <random>
#include <string>
#include <vector>

#include "ir/uses.h"
#include "passes/planner.h"
#include "patterns/rules.h"
#include "targets/registry.h"

// Every allocation carries its size, so that the peak can be counted exactly and portably. LLVM's
// small vectors spill through malloc and are not seen; they seldom do.
namespace {

size_t live_bytes = 0;
size_t peak_bytes = 0;
constexpr size_t kHeader = alignof(std::max_align_t);

}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
  auto* block = static_cast<char*>(std::malloc(size + kHeader));
  if (block == nullptr) throw std::bad_alloc();
  *reinterpret_cast<size_t*>(block) = size;
  live_bytes += size;
  peak_bytes = std::max(peak_bytes, live_bytes);
  return block + kHeader;
}

[[gnu::noinline]] void operator delete(void* pointer) noexcept {
  if (pointer == nullptr) return;
  char* block = static_cast<char*>(pointer) - kHeader;
  live_bytes -= *reinterpret_cast<size_t*>(block);
  std::free(block);
}

void operator delete(void* pointer, size_t /*size*/) noexcept { operator delete(pointer); }

namespace seamline {
namespace {

// Residual blocks of conv, bias and relu, with a side branch, and in one block in four an op that
// the ANE refuses.
Module MakeNetwork(int64_t ops) {
  Module module;
  module.format = "mlprogram";
  const Function& main = module[module.AddFunction("main")];
  const Type type = Type::Tensor(DType::kFp16, {1, 64, 64, 64});
  const ValueId weight =
      module.AddConstant("w", Tensor::Absent(Type::Tensor(DType::kFp16, {64, 64, 1, 1})));
  const ValueId bias =
      module.AddConstant("b", Tensor::Absent(Type::Tensor(DType::kFp16, {64, 1, 1})));
  const auto add = [&](const char* name, ValueId x, const char* second = nullptr, ValueId y = {}) {
    Op op{.type = Symbol(name), .operands = {{Symbol("x"), x}}};
    if (second != nullptr) op.operands.push_back({Symbol(second), y});
    const OpId id = module.AppendOp(main.body, std::move(op));
    const ValueId result = module.AddResult(id, "v" + std::to_string(id.index), type);
    module.AddLayer(id, main.name, Symbol(), static_cast<int32_t>(id.index));
    return result;
  };
  std::mt19937 random(1);
  ValueId x = module.AddArgument(main.body, "x", type);
  while (static_cast<int64_t>(module.num_ops()) < ops) {
    const ValueId side = add(random() % 4 == 0 ? "mil.acos" : "mil.tanh", x);
    const ValueId branch = add("mil.sigmoid", x);
    const ValueId y =
        add("mil.relu", add("mil.add", add("mil.conv", x, "weight", weight), "y", bias));
    x = add("mil.add", add("mil.mul", add("mil.add", y, "y", side), "y", branch), "y", x);
  }
  module[main.body].results = {x};
  return module;
}

#ifdef __APPLE__
constexpr double kRssPerMib = 1 << 20;
#else
constexpr double kRssPerMib = 1 << 10;
#endif

struct Measurement {
  double seconds = -1;     // negative if the work failed
  double peak_mib = 0;     // allocated by the work
  double process_mib = 0;  // resident at most, the model included
};

// Once, in a new process, as the command does it. In a loop, small sizes would reuse memory that
// large ones must get from the system each time, and the sizes could not be compared.
template <typename Work>
Measurement MeasureOnce(int64_t ops, Work work) {
  Measurement measurement;
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return measurement;
  const pid_t child = fork();
  if (child == 0) {
    const Module module = MakeNetwork(ops);
    const size_t before = peak_bytes = live_bytes;
    const auto start = std::chrono::steady_clock::now();
    const auto result = work(module);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (result.ok())
      measurement = {time.count(), static_cast<double>(peak_bytes - before) / (1 << 20)};
    _exit(write(ends[1], &measurement, sizeof measurement) > 0 ? 0 : 1);
  }
  close(ends[1]);
  if (read(ends[0], &measurement, sizeof measurement) <= 0) measurement = {};
  close(ends[0]);
  rusage usage = {};
  if (child > 0) wait4(child, nullptr, 0, &usage);
  measurement.process_mib = static_cast<double>(usage.ru_maxrss) / kRssPerMib;
  return measurement;
}

template <typename Work>
void Measure(benchmark::State& state, Work work) {
  for ([[maybe_unused]] const auto iteration : state) {
    const Measurement measurement = MeasureOnce(state.range(0), work);
    if (measurement.seconds < 0) return state.SkipWithError("the work failed");
    state.SetIterationTime(measurement.seconds);
    state.counters["peak_MiB"] = measurement.peak_mib;
    state.counters["process_MiB"] = measurement.process_mib;
  }
}

void Matching(benchmark::State& state) {
  RuleSet rules;
  const Status status = rules.Add(R"(version 1 dialect mil
    composite conv_bias_relu { match relu?(add(conv(x, const), const)) where x.dtype == "fp16" }
    composite gate { match add(mul(_, sigmoid(x)), x) })",
                                  "benchmark");
  if (!status.ok()) state.SkipWithError(status.error().message.c_str());
  Measure(state, [&](const Module& module) {
    return FindComposites(rules, module, Uses(module), FunctionId(0));
  });
}

void Planning(benchmark::State& state, Strategy strategy) {
  const Result<std::unique_ptr<Target>> target = MakeTarget({.name = "m4", .units = "cpu-and-ne"});
  if (!target.ok()) return state.SkipWithError(target.error().message.c_str());
  Measure(state,
          [&](const Module& module) { return MakePlan(module, **target, {.strategy = strategy}); });
}

// The class has moved between namespaces in newer releases.
void Sizes(decltype(benchmark::RegisterBenchmark("", Matching)) benchmark) {
  benchmark->RangeMultiplier(10)->Range(10'000, 1'000'000)->Unit(benchmark::kMillisecond);
  benchmark->UseManualTime()->Iterations(1)->Repetitions(5)->ReportAggregatesOnly();
}

BENCHMARK(Matching)->Apply(Sizes);
BENCHMARK_CAPTURE(Planning, runtime, Strategy::kRuntime)->Apply(Sizes);
BENCHMARK_CAPTURE(Planning, greedy, Strategy::kGreedy)->Apply(Sizes);
BENCHMARK_CAPTURE(Planning, fastest, Strategy::kFastest)->Apply(Sizes);

}  // namespace
}  // namespace seamline

BENCHMARK_MAIN();
