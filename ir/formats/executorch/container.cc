#include "ir/formats/executorch/container.h"

#include <algorithm>
#include <utility>

#include "ir/support/strings.h"

namespace seamline::executorch {

std::optional<std::string_view> Within(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

Result<Container> Container::Open(std::shared_ptr<const MappedFile> file) {
  Container container(std::move(file));
  const std::string_view bytes = container.file_->bytes();
  if (const auto format = Within(bytes, 4, 4); format && *format != wire::ProgramIdentifier()) {
    return Fail("is an ExecuTorch program of format {}; only {} is known", Printable(*format),
                wire::ProgramIdentifier());
  }
  uint64_t size = bytes.size();
  if (Within(bytes, 8, 4) == "eh00") {
    size = NumberAt<uint64_t>(bytes, 16).value_or(UINT64_MAX);
    if (size > bytes.size()) return Fail("is a truncated ExecuTorch program");
    const uint64_t start = NumberAt<uint64_t>(bytes, 24).value_or(0);
    container.segments_ = bytes.substr(std::min<uint64_t>(start, bytes.size()));
  }
  // A table takes at least four bytes, so only shared ones can be more than this.
  const auto limit =
      static_cast<uint32_t>(std::min<uint64_t>(size, FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), limit,
                                 /*_max_depth=*/16, /*_max_tables=*/limit);
  if (!wire::VerifyProgramBuffer(verifier)) {
    return Fail(
        "is a truncated or damaged ExecuTorch program: its FlatBuffers structure does not verify");
  }
  const wire::Program& program = container.program();
  for (uint32_t i = 0; i < Size(program.segments()); ++i) SL_TRY(container.Segment(i));
  for (uint32_t i = 0; i < Size(program.named_segments()); ++i) {
    const wire::NamedSegment& named = *program.named_segments()->Get(i);
    SL_TRY(container.Spend(Size(named.name())));
    SL_ASSIGN(container.named_[BytesOf(named.name())], container.Segment(named.segment()));
  }
  return container;
}

Result<std::string_view> Container::Segment(uint32_t index) const {
  if (index >= Size(program().segments())) return Fail("segment {} does not exist", index);
  const wire::Segment& segment = *program().segments()->Get(index);
  if (segment.size() == 0) return std::string_view();
  const auto bytes = Within(segments_, segment.offset(), segment.size());
  if (!bytes) return Fail("is truncated: segment {} lies past the end of the file", index);
  return *bytes;
}

Result<std::string_view> Container::DataOf(const wire::Delegate& delegate) const {
  const wire::DataPlace* place = delegate.data();
  if (place == nullptr) return Fail("has no data");
  if (place->is_segment()) return Segment(place->index());
  if (place->index() >= Size(program().blobs())) return Fail("its data does not exist");
  return BytesOf(program().blobs()->Get(place->index())->bytes());
}

std::optional<std::string_view> Container::Named(std::string_view name) const {
  const auto found = named_.find(name);
  return found != named_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace seamline::executorch
