#include "targets/apple/os.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ir/support/strings.h"

namespace seamline::apple {
namespace {

// From this version on, all the systems share one number.
constexpr int kFirstSharedVersion = 26;
constexpr int kLastOwnVersion = 18;
constexpr int kFirstCoreMl = 11;
constexpr int kMacOffset = 3;

struct System {
  std::string_view name;
  int offset;  // to iOS, before kFirstSharedVersion
};
constexpr System kSystems[] = {{"ios", 0},     {"ipados", 0},    {"tvos", 0},
                               {"watchos", 7}, {"visionos", 16}, {"macos", kMacOffset}};

}  // namespace

Result<int> ParseOs(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  std::string lower = Lowercase(text);
  const size_t start = std::min(lower.find_first_of(kDigits), lower.size());
  const std::optional<int64_t> major =
      ParseInt(lower.substr(start, lower.find_first_not_of(kDigits, start) - start));
  lower.resize(start);
  std::erase_if(lower, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  const auto* system = std::ranges::find(kSystems, lower, &System::name);
  if (system != std::end(kSystems) && major && *major < 100) {
    const int own = static_cast<int>(*major);
    if (own >= kFirstSharedVersion) return own;
    const int version = own + system->offset;
    if (version >= kFirstCoreMl && version <= kLastOwnVersion) return version;
  }
  return Fail("unknown OS '{}': write it as in ios17, ios26 or macos14", Printable(text));
}

int OsOfSpecification(int64_t version) {
  constexpr int64_t kOfLastOwn = 9;
  const auto later = static_cast<int>(std::clamp<int64_t>(version, 0, 64) - kOfLastOwn);
  if (later > 0) return kFirstSharedVersion + later - 1;
  return std::max(kFirstCoreMl, kLastOwnVersion + later);
}

std::string DescribeOs(int version) {
  if (version < kFirstCoreMl + kMacOffset) return fmt::format("iOS {}", version);
  const int mac = version >= kFirstSharedVersion ? version : version - kMacOffset;
  return fmt::format("iOS {} / macOS {}", version, mac);
}

}  // namespace seamline::apple
