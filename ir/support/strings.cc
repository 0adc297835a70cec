#include "ir/support/strings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "ir/support/fmt.h"

namespace seamline {
namespace {

// The length of the harmless character that starts `text`, or 0 if its first byte needs escaping.
size_t HarmlessLength(std::string_view text) {
  const auto* begin = reinterpret_cast<const llvm::UTF8*>(text.data());
  if (*begin < 0x80) return *begin >= 0x20 && *begin != 0x7f ? 1 : 0;
  const llvm::UTF8* next = begin;
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, begin + text.size(), &code, llvm::strictConversion) !=
      llvm::conversionOK) {
    return 0;
  }
  const bool redirects = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool not_in_xml = code == 0xfffe || code == 0xffff;
  return code < 0xa0 || redirects || not_in_xml ? 0 : static_cast<size_t>(next - begin);
}

std::string Escape(std::string_view text, std::string_view backslashed) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const size_t length = HarmlessLength(text);
    if (length == 0) {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    } else {
      if (backslashed.find(text.front()) != std::string_view::npos) out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

}  // namespace

std::string Quote(std::string_view text) { return '"' + Escape(text, "\"\\") + '"'; }

std::string Printable(std::string_view text) { return Escape(text, ""); }

std::string FormatExactDouble(double value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::string FormatBytes(int64_t bytes) {
  static constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, size < 9.95 ? 1 : 0, kUnits[unit]);
}

std::string FormatCount(int64_t count) {
  std::string text = std::to_string(count);
  const size_t first_digit = count < 0 ? 1 : 0;
  for (size_t end = text.size(); end > first_digit + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string Plural(int64_t count, std::string_view noun, std::string_view plural) {
  if (count != 1 && !plural.empty()) return fmt::format("{} {}", FormatCount(count), plural);
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string Lowercase(std::string_view text) { return llvm::StringRef(text).lower(); }

std::string Join(llvm::ArrayRef<std::string> parts, std::string_view separator) {
  return llvm::join(parts, separator);
}

std::vector<std::string> Split(std::string_view text, char separator) {
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(text).split(pieces, separator);
  std::vector<std::string> parts;
  for (const llvm::StringRef piece : pieces) {
    if (!piece.trim().empty()) parts.push_back(piece.trim().str());
  }
  return parts;
}

std::optional<int64_t> ParseInt(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> ParseDouble(std::string_view text) {
  if (const auto whole = ParseInt(text); whole && *whole != 0) return static_cast<double>(*whole);
  // strtod would follow the locale of a program that embeds us; APFloat does not.
  double value = 0;
  if (text.empty() || llvm::StringRef(text).getAsDouble(value)) return std::nullopt;
  return value;
}

uint64_t StableHash(std::string_view text) { return llvm::xxHash64(llvm::StringRef(text)); }

std::string DidYouMean(std::string_view word, llvm::ArrayRef<std::string> candidates) {
  const std::string lower = Lowercase(word);
  auto best_distance = static_cast<unsigned>(std::max<size_t>(2, word.size() / 3) + 1);
  const std::string* best = nullptr;
  for (const std::string& candidate : candidates) {
    const unsigned distance =
        llvm::StringRef(lower).edit_distance(Lowercase(candidate), true, best_distance);
    if (distance < best_distance && distance < word.size()) {
      best_distance = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("; did you mean '{}'?", *best) : "";
}

std::string PointAt(std::string_view file, std::string_view text, size_t offset,
                    std::string_view message) {
  constexpr size_t kContext = 60;  // lines of inline weights are far too long to show whole
  const std::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;
  const size_t column = before.size() - line_start;
  std::string lead(before.substr(line_start + column - std::min(column, kContext)));
  std::string rest(text.substr(before.size(), kContext));
  rest = rest.substr(0, rest.find_first_of("\r\n"));
  std::ranges::replace(lead, '\t', ' ');
  std::ranges::replace(rest, '\t', ' ');
  lead = Printable(lead);
  const auto width = std::ranges::count_if(lead, [](char c) { return (c & 0xc0) != 0x80; });
  return fmt::format("{}:{}:{}: {}\n  {}{}\n  {:>{}}", file, std::ranges::count(before, '\n') + 1,
                     column + 1, message, lead, Printable(rest), '^', width + 1);
}

}  // namespace seamline
