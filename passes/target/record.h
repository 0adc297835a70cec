// A placement as a real runtime or compiler recorded it, whatever the family and the file format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/module.h"
#include "ir/support/result.h"
#include "passes/target/device.h"
#include "passes/target/figure.h"

namespace seamline {

// What the runtime said about one op on one backend.
struct RecordedBackend {
  std::string name;  // "bnns", or the device's name where the record has no backends
  Device device = Device::kCpu;
  std::optional<double> ms;  // the runtime's own estimate
  std::string message;       // why it refuses the op
};

// Formats differ in what they keep, so every field may be empty.
struct RecordedOp {
  std::string function;
  std::optional<std::string> path;  // as Layer::path; null if the format does not tell
  std::optional<int32_t> subgraph;  // TFLite only
  std::optional<int32_t> index;     // as Layer::index
  std::string type;                 // as written: "ios18.conv"
  std::string output;               // the first result's name
  std::string name;                 // the op's own name, as of a NeuralNetwork layer

  std::optional<Device> device;  // null if it runs nowhere
  std::string backend;
  std::optional<DeviceSet> supported;
  std::optional<double> cost;  // share of the total, 0 to 1
  std::vector<RecordedBackend> backends;
  std::vector<Figure> figures;
};

struct RecordedTotal {
  Device device = Device::kCpu;
  std::optional<int64_t> ops;
  std::optional<double> cost;  // share of the total
};

// Wall-clock time over repeated runs.
struct Timing {
  int64_t runs = 0;
  double median_ms = 0;
  std::optional<double> min_ms;
  std::optional<double> max_ms;
};

struct Record {
  // How much of the model `ops` covers.
  enum class Coverage : uint8_t {
    kWhole,    // every op that runs
    kPartial,  // some: an excerpt of a log, or only the fallbacks
  };

  // Those of "compile", "load" and "predict" that it has.
  std::vector<std::pair<std::string_view, Timing>> Times() const;

  std::string file;    // the path, for messages; ReadRecord sets it
  std::string format;  // the reader's name; ReadRecord sets it if the reader does not
  std::string chip;    // a target's name, or empty. Never a serial number or a device's own name
  std::string os;      // as written: "macOS 27.0.1"
  std::string units;   // the name of the compute units; empty if it does not say
  // If it does not, those that its content points to, and how: "it never lists the GPU".
  std::string likely_units;
  std::string likely_because;
  // Of the model's op types, if the record spells them as models do.
  std::string dialect;
  Device accelerator;
  std::vector<Symbol> unrecorded;  // the op types that its runtime gives no device

  std::vector<RecordedOp> ops;  // in program order, without constants
  Coverage coverage = Coverage::kWhole;
  std::optional<Device> rest;         // where every op that `ops` leaves out runs, if that is known
  std::vector<RecordedTotal> totals;  // only if the record states them
  std::vector<Figure> figures;        // for the whole model, under the keys of Totals::figures

  std::optional<Timing> compile;
  std::optional<Timing> load;
  std::optional<Timing> predict;
  std::vector<std::string> notes;  // what the reader of a diff should know, a sentence each
};

struct TargetInfo;

// A file that may be a record.
struct RecordSource {
  std::string path;
  std::string_view bytes;
  std::string_view text;  // as UTF-8 with \n line ends; empty if the file is not text
  // The model that it is a record of, for formats that mean little alone. May be null.
  const Module* model = nullptr;
  const TargetInfo* target = nullptr;  // the one that the user means, as far as is known
};

struct RecordReader {
  std::string_view name;
  // Null if the content is in none of this reader's formats; an error if it is, but is broken.
  // ReadRecord puts the path before the message.
  Result<std::optional<Record>> (*read)(const RecordSource& source);
  // Adds what holds for all records of the family. May be null.
  void (*finish)(Record& record) = nullptr;
};

}  // namespace seamline
