#include "ir/formats/executorch/backends.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <utility>

#include "ir/formats/executorch/import.h"
#include "ir/support/strings.h"

namespace seamline::executorch {
namespace {

// Vela's output comes in blocks, each after a header of a name, a length and a flag.
constexpr size_t kBlockNameBytes = 16;
constexpr size_t kBlockHeaderBytes = 32;

// In the order of their codes, from 1.
constexpr std::string_view kXnnpackOps =
    "Add FullyConnected Softmax Sigmoid StaticTranspose Clamp Conv2d Div StaticResizeBilinear2D "
    "StaticConstantPad AvgPooling2d Minimum DepthwiseConv2d MaxPooling2d Multiply Subtract Floor "
    "Convert GlobalAvgPooling2d StaticReshape ArgMaxPooling2d SquareRoot Ceiling Hardswish "
    "LeakyReLU Maximum Negate Square ELU Abs PReLU Concatenate2 Concatenate3 Concatenate4 "
    "StaticSlice ScaledDotProductAttention BatchMatrixMultiply Concatenate5 ConvTranspose2d "
    "ReciprocalSquareRoot Log Gelu Tanh Exp Sin Copy Cos ApproxGelu";

Status ReadEthosBlock(std::string_view name, std::string_view content, DelegateData& data) {
  const auto add = [&](std::string_view key, int64_t bytes) {
    data.about.bytes.emplace_back(key, bytes);
  };
  if (name == "cmd_data") add("command_bytes", std::ssize(content));
  if (name == "weight_data") add("weight_bytes", std::ssize(content));
  if (name != "scratch_size" && name != "persistent_size" && name != "outputs") return {};
  const std::optional<uint32_t> number = NumberAt<uint32_t>(content, 0);
  if (!number) return Fail("its block '{}' is too short", name);
  if (name == "outputs") {
    data.outputs = *number;
  } else {
    add(name == "scratch_size" ? "scratch_bytes" : "persistent_bytes", *number);
  }
  return {};
}

Status ReadEthosData(std::string_view bytes, Container& container, DelegateData& data) {
  for (size_t at = 0;;) {
    const std::optional<std::string_view> header = Within(bytes, at, kBlockHeaderBytes);
    if (!header) return Fail("its data stops short of Vela's last block");
    SL_TRY(container.Spend(1));
    std::string_view name = header->substr(0, kBlockNameBytes);
    name = name.substr(0, name.find('\0'));
    if (at == 0 && name != "vela_bin_stream") return Fail("its data is not Vela's");
    if (name == "vela_end_stream") return {};
    const uint32_t size = NumberAt<uint32_t>(*header, kBlockNameBytes).value_or(0);
    std::optional<std::string_view> content = Within(bytes, at + kBlockHeaderBytes, size);
    if (!content) return Fail("its block {} lies past the end of its data", Quote(name));
    const bool is_key = (*header)[kBlockNameBytes + sizeof size] == 1;
    if (is_key) {
      SL_TRY(container.Spend(size));
      content = container.Named(*content);
    }
    if (content) SL_TRY(ReadEthosBlock(name, *content, data));
    at += kBlockHeaderBytes + llvm::alignTo(size, 16);
  }
}

Status ReadXnnpackData(std::string_view bytes, Container& container, DelegateData& data) {
  std::optional<std::string_view> place = bytes;
  if (Within(bytes, 4, 4) == "XH00") {
    place = Within(bytes, NumberAt<uint32_t>(bytes, 10).value_or(UINT32_MAX),
                   NumberAt<uint32_t>(bytes, 14).value_or(UINT32_MAX));
  }
  if (!place || place->size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return Fail("its graph lies past the end of its data");
  SL_TRY(container.Spend(place->size() / 16));
  const std::string aligned(*place);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(aligned.data()), aligned.size());
  if (!verifier.VerifyBuffer<wire::XnnGraph>(nullptr)) return Fail("its graph does not verify");
  const wire::XnnGraph& graph = *flatbuffers::GetRoot<wire::XnnGraph>(aligned.data());
  static const std::vector<std::string> names = Split(kXnnpackOps, ' ');
  SL_TRY(container.Spend(Size(graph.nodes())));
  for (uint32_t i = 0; i < Size(graph.nodes()); ++i) {
    const wire::XnnNode& node = *graph.nodes()->Get(i);
    const size_t code = node.kind();
    data.about.ops.push_back(
        {.op = "XNN" + (code - 1 < names.size() ? names[code - 1] : std::to_string(code))});
    data.handles.push_back(node.handle());
  }
  data.outputs = Size(graph.outputs());
  return {};
}

// Some backends keep a buffer of their own as a setting.
std::string SettingText(std::string_view value) {
  constexpr size_t kLongestShown = 1024;
  if (value.size() <= kLongestShown && llvm::all_of(value, llvm::isPrint))
    return std::string(value);
  return fmt::format("({})", FormatBytes(std::ssize(value)));
}

}  // namespace

Result<DelegateData> ReadDelegate(const wire::Delegate& delegate, Container& container) {
  DelegateData data;
  SL_TRY(container.Spend(Size(delegate.backend())));
  data.about.backend = BytesOf(delegate.backend());
  if (data.about.backend.empty()) return Fail("calls a delegate that has no name");
  for (uint32_t i = 0; i < Size(delegate.settings()); ++i) {
    const wire::Setting& setting = *delegate.settings()->Get(i);
    const auto& [name, value] = data.about.settings.emplace_back(
        BytesOf(setting.name()), SettingText(BytesOf(setting.value())));
    SL_TRY(container.Spend(1 + name.size() + value.size()));
  }
  const auto read = [&]() -> Status {
    SL_ASSIGN(const std::string_view bytes, container.DataOf(delegate));
    data.about.bytes.emplace_back("data_bytes", std::ssize(bytes));
    if (data.about.backend == kCoreMlBackend) return ReadCoreMlData(bytes, container, data);
    if (data.about.backend == kEthosUBackend) return ReadEthosData(bytes, container, data);
    if (data.about.backend == kXnnpackBackend) return ReadXnnpackData(bytes, container, data);
    return {};
  };
  if (const Status status = read(); !status.ok()) return status.error().In(data.about.backend);
  return data;
}

}  // namespace seamline::executorch
