// An Ethos-U NPU and the memory system around it, as the performance model sees them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace seamline::ethos {

constexpr int64_t CeilDiv(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr double Real(int64_t value) { return static_cast<double>(value); }
constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }

// Height, width and channels of a feature map or of a block of one.
struct Extent {
  int64_t h = 1;
  int64_t w = 1;
  int64_t c = 1;

  int64_t area() const { return h * w; }
  int64_t volume() const { return h * w * c; }
  bool operator==(const Extent&) const = default;
};

enum class Family { kU55, kU65, kU85 };

// What the output stage does to each element. On a U55 or U65 it sets that stage's speed.
enum class OutputWork {
  kPlain,       // Rescale and store.
  kMaximum,     // A max pool, which needs no rescale.
  kAdd,         // ADD or SUB, which rescale both inputs.
  kMultiply,    // MUL, or a 16-bit accumulation.
  kWideResult,  // A 32-bit result from narrower inputs.
  kWideUnary,   // One 32-bit input.
  kWideBinary,  // Two 32-bit inputs.
  kClamp,       // The RELU family.
  kTable,       // A look-up table.
  kDivide,
};

// What sets that speed on a U85: the bits of the result, unless 32 bits are also read or passed on.
enum class StageWidth { kTo8, kTo16, kTo32, kTo64, kThrough32, kAll32 };

// The streams between an Ethos-U85 and its memories. Each has its own read buffer.
enum class Stream { kCopy, kElementwise, kWeights, kFastWeights, kInput, kScales, kOutput };
constexpr int kStreamCount = 7;

struct Accelerator {
  std::string name;
  Family family = Family::kU55;
  int64_t macs = 0;  // Per cycle, over all cores.
  int64_t cores = 1;
  int64_t port_bytes = 8;            // Per cycle and AXI port.
  std::vector<Extent> micro_blocks;  // The outputs that the MAC array can produce at once.

  // U55 and U65: one buffer of 1 KiB banks, handed out in groups.
  std::array<double, 10> output_cycles{};  // Per element, by OutputWork.
  int64_t banks = 0;
  int64_t input_bank_group = 0;
  int64_t accumulator_bank_group = 0;
  int64_t wide_accumulator_bank_group = 0;

  // U85: separate buffers.
  int64_t input_buffer_bytes = 0;
  int64_t accumulator_bytes = 0;
  int64_t output_buffer_bytes = 0;
  int64_t chain_buffer_bricks = 0;       // Of 16 bytes.
  std::array<double, 6> stage_cycles{};  // Per element, by StageWidth.
  // By micro-block: the units in which inputs of up to 16, up to 32 and more bytes of depth are
  // stored. Their depth is in bytes.
  std::vector<std::array<Extent, 3>> input_units;
  std::array<int64_t, kStreamCount - 1> read_buffer_words{};  // Of 16 bytes, by Stream.

  std::string default_system;
  std::string default_memory_mode;

  bool is_u85() const { return family == Family::kU85; }
};

struct Memory {
  enum class Kind { kSram, kDram, kOnChipFlash, kOffChipFlash };

  Kind kind = Kind::kSram;
  double bytes_per_cycle = 1;
  int64_t burst_bytes = 1;
  int64_t read_latency = 0;
  int64_t write_latency = 0;
  int64_t reads_in_flight = 0;  // Over all ports; 0 if the configuration sets no limit.
  int64_t writes_in_flight = 0;
};

// An accelerator in a system configuration and a memory mode.
struct Hardware {
  Accelerator npu;
  std::string system;
  std::string memory_mode;
  // What Vela takes a port's width to be. It goes by the name of the system, and so can be wrong.
  int64_t port_bytes = 8;
  double clock_hz = 1;
  Memory sram;
  Memory external;  // Holds the constants.
  // Whether feature maps live in `external`, with the SRAM as a cache for some of them.
  bool sram_is_cache = false;
  int64_t sram_budget = 0;  // A hard limit for a cache; otherwise what the compiler aims for.
  bool minimise_sram = false;
};

}  // namespace seamline::ethos
