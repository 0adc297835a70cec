#include "tools/report/interchange/repository.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <system_error>
#include <vector>

#include "ir/support/files.h"
#include "ir/support/strings.h"

namespace seamline {
namespace {

namespace fs = std::filesystem;

// Without a slash at its end.
fs::path Tidied(const fs::path& path) { return (path / "").lexically_normal().parent_path(); }

fs::path WithoutLinks(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

bool IsInstalled(const fs::path& path) {
  return llvm::any_of(path, [](const fs::path& part) {
    return part == "site-packages" || part == "dist-packages";
  });
}

}  // namespace

Repository::Repository(const fs::path& folder) : folder_(WithoutLinks(folder)), root_(folder_) {
  std::error_code ignored;
  for (fs::path above = folder_; above.has_relative_path(); above = above.parent_path()) {
    if (!fs::exists(above / ".git", ignored)) continue;
    root_ = above;
    break;
  }
}

std::optional<std::string> Repository::Inside(const fs::path& path) const {
  const fs::path whole = Tidied(folder_ / path);
  for (const fs::path& spelling : {whole, WithoutLinks(whole)}) {
    const fs::path relative = spelling.lexically_relative(root_);
    if (!relative.empty() && relative != "." && *relative.begin() != "..")
      return relative.generic_string();
  }
  return std::nullopt;
}

std::string Repository::PathOfModel(const std::string& model) const {
  return Inside(model).value_or(FileName(Tidied(folder_ / model).string()));
}

std::optional<std::string> Repository::FindTail(const fs::path& path,
                                                const std::string& model) const {
  constexpr std::ptrdiff_t kLongestTail = 64;
  const fs::path relative = path.relative_path();
  std::vector<fs::path> tails;
  for (auto part = relative.end(); part != relative.begin() && std::ssize(tails) < kLongestTail;) {
    --part;
    tails.push_back(tails.empty() ? *part : *part / tails.back());
  }
  std::error_code ignored;
  for (const fs::path& tail : llvm::reverse(tails)) {
    for (const fs::path& base : {folder_, root_, Tidied(folder_ / model).parent_path()}) {
      if (!fs::is_regular_file(base / tail, ignored)) continue;
      if (auto found = Inside(base / tail)) return found;
    }
  }
  return std::nullopt;
}

std::optional<RepositoryLine> Repository::FindSource(std::string_view location,
                                                     const std::string& model) const {
  constexpr int64_t kLastLine = INT32_MAX;
  const size_t colon = location.rfind(':');
  const std::optional<int64_t> line =
      colon == std::string_view::npos ? std::nullopt : ParseInt(location.substr(colon + 1));
  std::string name(line ? location.substr(0, colon) : location);
  std::ranges::replace(name, '\\', '/');
  const fs::path path = fs::path(name).lexically_normal();
  // Python calls code that has no file "<stdin>", "<eval_with_key>.3" and the like.
  if (name.empty() || name.starts_with('<') || IsInstalled(path)) return std::nullopt;

  // The source need not be here at all: the model may be checked without it.
  const bool has_drive = name.size() > 2 && name[1] == ':' && name[2] == '/';
  const std::optional<std::string> as_given = has_drive ? std::nullopt : Inside(path);
  std::optional<std::string> found = path.is_absolute() ? as_given : std::nullopt;
  if (!found) found = FindTail(path, model);
  if (!found) found = as_given;
  if (!found) return std::nullopt;
  return RepositoryLine{*found, std::clamp<int64_t>(line.value_or(1), 1, kLastLine)};
}

}  // namespace seamline
