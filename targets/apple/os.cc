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
  const auto number_at = [&](size_t at) {
    return ParseInt(lower.substr(at, lower.find_first_not_of(kDigits, at) - at));
  };
  std::optional<int64_t> major = number_at(start);
  const int64_t minor =
      lower.substr(start).starts_with("10.") ? number_at(start + 3).value_or(0) : 0;
  lower.resize(start);
  std::erase_if(lower, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  // Up to 10.15, which came before 11, it is macOS's minor version that counts the years.
  if (lower == "macos" && major == 10) major = std::clamp<int64_t>(minor, 0, 16) - 5;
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
