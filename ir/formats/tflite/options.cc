#include "ir/formats/tflite/options.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/formats/tflite/tflite_generated.h"

namespace seamline::tflite {
namespace {

constexpr std::array<std::string_view, 6> kActivations = {"NONE",  "RELU", "RELU_N1_TO_1",
                                                          "RELU6", "TANH", "SIGN_BIT"};

class OptionReader {
 public:
  explicit OptionReader(const wire::Operator& op) : op_(op) {}

  Result<Attributes> Run() && {
    if (op_.options() != nullptr) Read();
    if (error_) return *error_;
    return std::move(attributes_);
  }

 private:
  template <typename Table>
  const Table& As() const {
    return *static_cast<const Table*>(op_.options());
  }

  void Int(std::string_view name, int64_t value) { attributes_.Set(name, value); }

  void Pair(std::string_view name, int64_t height, int64_t width) {
    attributes_.Set(name, std::vector{height, width});
  }

  void Activation(int code) {
    if (code < 0 || code >= std::ssize(kActivations)) {
      error_ = Fail("has the unknown fused activation {}", code);
    } else if (code != 0) {
      attributes_.Set("activation", std::string(kActivations[code]));
    }
  }

  template <typename Table>
  const Table& Window() {
    const auto& table = As<Table>();
    if (table.padding() != 0 && table.padding() != 1) {
      error_ = Fail("has the unknown padding {}", table.padding());
    }
    attributes_.Set("padding", std::string(table.padding() == 0 ? "SAME" : "VALID"));
    Pair("strides", table.stride_h(), table.stride_w());
    Activation(table.activation());
    return table;
  }

  template <typename Table>
  const Table& DilatedWindow() {
    const auto& table = Window<Table>();
    Pair("dilations", table.dilation_h(), table.dilation_w());
    return table;
  }

  void Integers(std::string_view first, std::string_view second = {}) {
    Int(first, As<wire::Integers>().first());
    if (!second.empty()) Int(second, As<wire::Integers>().second());
  }

  void Flags(std::string_view first, std::string_view second = {}) {
    attributes_.Set(first, As<wire::Flags>().first());
    if (!second.empty()) attributes_.Set(second, As<wire::Flags>().second());
  }

  void CountActivated(std::string_view name) {
    Int(name, As<wire::CountActivated>().count());
    Activation(As<wire::CountActivated>().activation());
  }

  void Masks(const wire::StridedSlice& slice) {
    Int("begin_mask", slice.begin_mask());
    Int("end_mask", slice.end_mask());
    Int("ellipsis_mask", slice.ellipsis_mask());
    Int("new_axis_mask", slice.new_axis_mask());
    Int("shrink_axis_mask", slice.shrink_axis_mask());
  }

  void Read() {
    switch (op_.options_type()) {
      case wire::Options::Convolution:
        DilatedWindow<wire::Convolution>();
        return;
      case wire::Options::Depthwise:
        return Int("depth_multiplier", DilatedWindow<wire::Depthwise>().multiplier());
      case wire::Options::Pool:
        Window<wire::Pool>();
        return Pair("window", As<wire::Pool>().window_h(), As<wire::Pool>().window_w());
      case wire::Options::TransposeConvolution:
        Window<wire::TransposeConvolution>();
        return;
      case wire::Options::FullyConnected:
        attributes_.Set("keep_num_dims", As<wire::FullyConnected>().keep_rank());
        return Activation(As<wire::FullyConnected>().activation());
      case wire::Options::SequenceLstm:
        attributes_.Set("cell_clip", double{As<wire::SequenceLstm>().cell_clip()});
        return attributes_.Set("time_major", As<wire::SequenceLstm>().time_major());
      case wire::Options::Bilinear:
        attributes_.Set("align_corners", As<wire::Bilinear>().align_corners());
        return attributes_.Set("half_pixel_centers", As<wire::Bilinear>().half_pixel_centers());
      case wire::Options::Nearest:
        return Flags("align_corners", "half_pixel_centers");
      case wire::Options::StridedSlice:
        return Masks(As<wire::StridedSlice>());
      case wire::Options::Add:
      case wire::Options::Sub:
      case wire::Options::Mul:
      case wire::Options::Div:
      case wire::Options::L2Normalization:
        return Activation(As<wire::Activated>().activation());
      case wire::Options::Svdf:
        return CountActivated("rank");
      case wire::Options::Concatenation:
        return CountActivated("axis");
      case wire::Options::Softmax:
        return attributes_.Set("beta", double{As<wire::Number>().value()});
      case wire::Options::LeakyRelu:
        return attributes_.Set("alpha", double{As<wire::Number>().value()});
      case wire::Options::SpaceToDepth:
      case wire::Options::DepthToSpace:
        return Integers("block_size");
      case wire::Options::Gather:
        return Integers("axis", "batch_dims");
      case wire::Options::Split:
      case wire::Options::SplitV:
        return Integers("num_splits");
      case wire::Options::Pack:
      case wire::Options::Unpack:
        return Integers("count", "axis");
      case wire::Options::If:
        return Integers("then_subgraph", "else_subgraph");
      case wire::Options::While:
        return Integers("cond_subgraph", "body_subgraph");
      case wire::Options::CallOnce:
        return Integers("init_subgraph");
      case wire::Options::Reduce:
        return Flags("keep_dims");
      case wire::Options::BatchMatmul:
        return Flags("adj_x", "adj_y");
      case wire::Options::VarHandle:
        return attributes_.Set("shared_name", flatbuffers::GetString(As<wire::Strings>().second()));
      default:
        return;
    }
  }

  const wire::Operator& op_;
  Attributes attributes_;
  std::optional<Error> error_;
};

}  // namespace

Result<Attributes> ReadOptions(const wire::Operator& op) { return OptionReader(op).Run(); }

}  // namespace seamline::tflite
