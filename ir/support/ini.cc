#include "ir/support/ini.h"

#include <llvm/ADT/StringRef.h>

#include <set>

#include "ir/support/strings.h"

namespace seamline::ethos {

Status Ini::Read(std::string_view text) {
  Section* section = nullptr;
  llvm::StringRef rest(text.data(), text.size());
  for (int number = 1; !rest.empty(); ++number) {
    const auto [raw, after] = rest.split('\n');
    rest = after;
    const llvm::StringRef line = raw.trim();
    if (line.empty() || line.front() == ';' || line.front() == '#') continue;
    if (line.front() == '[' && line.contains(']')) {
      section = &sections_[line.drop_front().split(']').first.trim().str()];
      continue;
    }
    const size_t equals = line.find_first_of("=:");
    if (section == nullptr || equals == 0 || equals == llvm::StringRef::npos) {
      return Fail("line {}: expected {}", number, section == nullptr ? "a [section]" : "key=value");
    }
    (*section)[line.take_front(equals).trim().lower()] = line.drop_front(equals + 1).trim().str();
  }
  return {};
}

std::vector<std::string> Ini::Names(std::string_view prefix) const {
  std::vector<std::string> names;
  for (const auto& [name, section] : sections_) {
    if (name.starts_with(prefix)) names.push_back(name.substr(prefix.size()));
  }
  return names;
}

Result<Ini::Section> Ini::Resolve(const std::string& name) const {
  Section resolved;
  std::set<std::string> visited;
  for (std::string next = name; !next.empty();) {
    const auto found = sections_.find(next);
    if (found == sections_.end()) {
      return Fail("[{}] inherits [{}], which does not exist", Printable(name), Printable(next));
    }
    if (!visited.insert(next).second) return Fail("[{}] inherits itself", Printable(next));
    resolved.insert(found->second.begin(), found->second.end());
    const auto parent = found->second.find("inherit");
    next = parent != found->second.end() ? parent->second : "";
  }
  return resolved;
}

}  // namespace seamline::ethos
