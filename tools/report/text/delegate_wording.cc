#include "tools/report/text/delegate_wording.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

#include "ir/support/strings.h"
#include "tools/report/text/wording.h"

namespace seamline {

std::string SplitText(const Plan& plan) {
  llvm::MapVector<llvm::StringRef, int64_t> calls;
  for (const Delegate& delegate : *plan.delegates) ++calls[delegate.backend];
  std::vector<std::string> parts;
  for (const auto& [backend, count] : calls)
    parts.push_back(Plural(count, fmt::format("{} call", backend.str())));
  if (parts.empty()) parts.emplace_back("no delegate");
  int64_t kernels = 0;
  int64_t conversions = 0;
  for (const PlanOp& op : plan.ops) {
    if (op.segment != kNoIndex && plan.segments[op.segment].partition == kNoIndex)
      ++(op.why == Why::kBoundary ? conversions : kernels);
  }
  parts.push_back(kernels > 0 ? Plural(kernels, "fallback kernel") : "no fallback kernel");
  if (conversions > 0)
    parts.push_back(Plural(conversions, "kernel") + " to quantise or dequantise");
  return Join(parts, ", ");
}

std::string DelegateSizesText(const Delegate& delegate) {
  std::vector<std::string> parts;
  parts.reserve(delegate.bytes.size());
  for (const auto& [name, bytes] : delegate.bytes)
    parts.push_back(fmt::format("{} {}", name.substr(0, name.rfind('_')), FormatBytes(bytes)));
  return Join(parts, ", ");
}

std::string DelegatedOpsText(const Delegate& delegate) {
  llvm::MapVector<llvm::StringRef, int64_t> counts;
  for (const DelegatedOp& op : delegate.ops) ++counts[op.op];
  auto ranked = counts.takeVector();
  llvm::stable_sort(ranked, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> parts;
  parts.reserve(ranked.size());
  for (const auto& [op, count] : ranked)
    parts.push_back(count > 1 ? fmt::format("{} {}", FormatCount(count), op.str()) : op.str());
  return fmt::format("{}: {}", Plural(std::ssize(delegate.ops), "op"), Join(parts, ", "));
}

std::string SourceLinesText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  constexpr size_t kMostShown = 2;
  llvm::SetVector<llvm::StringRef> lines;
  for (const int32_t op : ops) {
    const std::string_view location = plan.ops[op].source_location.str();
    if (!location.empty()) lines.insert(location);
  }
  std::vector<std::string> shown;
  for (const llvm::StringRef line : lines.getArrayRef().take_front(kMostShown))
    shown.push_back(line.substr(line.find_last_of("/\\") + 1).str());
  const size_t more = lines.size() - shown.size();
  return Join(shown, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string OriginText(const Plan& plan, llvm::ArrayRef<int32_t> ops) {
  const std::string modules = SourceText(plan, ops);
  const std::string lines = SourceLinesText(plan, ops);
  return lines.empty() || modules.empty() ? lines + modules
                                          : fmt::format("{} ({})", lines, modules);
}

}  // namespace seamline
