// Decides where each constant of a package that is being written goes, and writes the weight file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ir/support/result.h"
#include "ir/tensor.h"

namespace seamline::coreml {

// Relative to the model file.
inline constexpr std::string_view kWeightFile = "weights/weight.bin";

struct BlobReference {
  std::string file;
  uint64_t offset = 0;
};

class WeightWriter {
 public:
  enum class Mode : uint8_t {
    kFresh,       // every weight goes to a new file
    kAppend,      // the source's files are copied, and new weights follow those in kWeightFile
    kWeightless,  // weights are missing: references to them stay, and new values go inline
  };

  // `end` is the offset from which kWeightFile is free. With `share_equal`, new weights that have
  // the same bytes are written once: a rewrite makes its own for each function.
  WeightWriter(Mode mode, uint64_t end, bool share_equal = false);

  // Whether a constant that is in a weight file will be somewhere else in the package.
  bool Moves(const Tensor& tensor) const;
  // Where the constant will be, or null if it belongs in the model file. Reads only the new
  // weights that it may share.
  Result<std::optional<BlobReference>> Place(const TensorPtr& tensor);

  bool has_blobs() const { return !blobs_.empty(); }
  // Writes what was placed to the file at `path`, a piece at a time. In kAppend mode, that is the
  // copy of the source's file, if there was one.
  Status Write(const std::string& path) const;

 private:
  struct Blob {
    TensorPtr tensor;
    uint64_t offset = 0;
  };

  // The offset of an earlier weight with the same contents, if any.
  Result<std::optional<uint64_t>> FindEqual(const TensorPtr& tensor);

  Mode mode_;
  bool share_equal_;
  std::multimap<std::pair<std::string, uint64_t>, Blob> by_hash_;  // of the type and the bytes
  uint64_t end_;
  std::vector<Blob> blobs_;
  // A weight that several functions share is written once. Only looked up, never walked.
  std::map<std::tuple<const void*, uint64_t, DType>, uint64_t> offsets_;
};

}  // namespace seamline::coreml
