#include "passes/analyses/interface_changes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/support/strings.h"

namespace seamline {
namespace {

using Effect = InterfaceChange::Effect;
using SizeRanges = std::vector<FlexibleInput::Range>;

SizeRanges RangesOfShape(const Dims& shape) {
  SizeRanges ranges;
  ranges.reserve(shape.size());
  for (const int64_t size : shape) ranges.push_back({std::max<int64_t>(size, 0), size});
  return ranges;
}

// The shapes that a port takes beyond those that it lists; null if there are none.
std::optional<SizeRanges> UnlistedShapes(const InterfacePort& port) {
  if (!port.ranges.empty()) return port.ranges;
  if (!port.shapes.empty() || !port.type.ranked) return std::nullopt;
  return RangesOfShape(port.type.dims);
}

// Formats differ on whether an open range starts at 0 or at 1.
bool RangesCover(const SizeRanges& outer, const SizeRanges& inner) {
  return std::ranges::equal(outer, inner, [](FlexibleInput::Range out, FlexibleInput::Range in) {
    return out.lower <= std::max<int64_t>(in.lower, 1) &&
           (out.upper < 0 || (in.upper >= 0 && in.upper <= out.upper));
  });
}

// "1x3x(64..512)x(1..)".
std::string RangesText(const SizeRanges& ranges) {
  std::vector<std::string> sizes;
  sizes.reserve(ranges.size());
  for (const auto [lower, upper] : ranges) {
    sizes.push_back(lower == upper
                        ? std::to_string(lower)
                        : fmt::format("({}..{})", lower, upper < 0 ? "" : std::to_string(upper)));
  }
  return sizes.empty() ? "scalar" : Join(sizes, "x");
}

// Those that `port` takes and `other` does not, in words; empty if there are none.
std::string ShapesOnlyIn(const InterfacePort& port, const InterfacePort& other) {
  constexpr size_t kShown = 4;
  const std::optional<SizeRanges> open = UnlistedShapes(other);
  if (!open && other.shapes.empty()) return "";
  const std::set<Dims> listed(other.shapes.begin(), other.shapes.end());
  std::vector<std::string> missing;
  const auto require = [&](const SizeRanges& ranges) {
    Dims only;
    for (const auto [lower, upper] : ranges) only.push_back(lower == upper ? lower : kUnknownDim);
    if (listed.contains(only) || (open && RangesCover(*open, ranges))) return;
    missing.push_back(RangesText(ranges));
  };
  for (const Dims& shape : port.shapes) require(RangesOfShape(shape));
  if (const std::optional<SizeRanges> ranges = UnlistedShapes(port)) require(*ranges);
  if (missing.size() <= kShown) return Join(missing, ", ");
  const size_t more = missing.size() - kShown;
  missing.resize(kShown);
  return fmt::format("{} and {} more", Join(missing, ", "), more);
}

bool ShapesClash(const Type& a, const Type& b) {
  const auto fits = [](int64_t x, int64_t y) { return x < 0 || y < 0 || x == y; };
  return a.ranked && b.ranked && !std::ranges::equal(a.dims, b.dims, fits);
}

class InterfaceComparer {
 public:
  InterfaceComparer(const ModelInterface& before, const ModelInterface& after)
      : before_(before), after_(after) {}

  std::vector<InterfaceChange> Run() && {
    llvm::StringMap<const EntryPoint*> unpaired;
    for (const EntryPoint& function : after_.functions) unpaired[function.name] = &function;
    // The caller of a model with one function does not name it.
    const bool is_unnamed =
        before_.functions.size() == 1 && (!before_.is_partial || after_.functions.size() == 1);
    for (const EntryPoint& then : before_.functions) {
      function_ = then.name;
      const EntryPoint* now = unpaired.lookup(then.name);
      if (now == nullptr && is_unnamed) now = &after_.functions.front();
      if (now == nullptr) {
        Add(Effect::kBreaks, "lost-function", "", fmt::format("function '{}' is gone", then.name));
        continue;
      }
      if (&then == &before_.functions.front() && now != &after_.functions.front() &&
          !before_.is_partial) {
        Add(Effect::kMayBreak, "default-function", "",
            fmt::format("the default function is now '{}', not '{}'", after_.functions.front().name,
                        then.name));
      }
      unpaired.erase(now->name);
      is_flexible_ = llvm::any_of(now->inputs, [](const InterfacePort& port) {
        return !port.shapes.empty() || !port.ranges.empty();
      });
      ComparePortLists(then.inputs, now->inputs, "input");
      ComparePortLists(then.outputs, now->outputs, "output");
    }
    for (const EntryPoint& now : after_.functions) {
      if (before_.is_partial || !unpaired.count(now.name)) continue;
      function_ = now.name;
      Add(Effect::kExtends, "new-function", "", fmt::format("function '{}' is new", now.name));
    }
    std::ranges::stable_sort(changes_, {}, &InterfaceChange::effect);
    return std::move(changes_);
  }

 private:
  void Add(Effect effect, std::string kind, const std::string& port, std::string message) {
    changes_.push_back({effect, std::move(kind), function_, port, std::move(message)});
  }
  void AddForPort(Effect effect, std::string kind, std::string_view side, const InterfacePort& port,
                  std::string_view what) {
    const bool several = before_.functions.size() > 1 || after_.functions.size() > 1;
    Add(effect, std::move(kind), port.name,
        fmt::format("{} '{}'{} {}", side, port.name,
                    several ? fmt::format(" of function '{}'", function_) : "", what));
  }

  // For each of `then`, its counterpart or null: by name, and else the one in the same place.
  std::vector<const InterfacePort*> PairPorts(const std::vector<InterfacePort>& then,
                                              const std::vector<InterfacePort>& now) const {
    std::vector<const InterfacePort*> partners(then.size());
    std::vector<bool> taken(now.size());
    std::multimap<std::string_view, size_t> named;
    for (size_t i = 0; i < now.size() && !after_.by_position; ++i) named.emplace(now[i].name, i);
    for (size_t i = 0; i < then.size(); ++i) {
      const auto found = named.lower_bound(then[i].name);
      if (found == named.end() || found->first != then[i].name) continue;
      partners[i] = &now[found->second];
      taken[found->second] = true;
      named.erase(found);
    }
    for (size_t i = 0; i < std::min(then.size(), now.size()); ++i) {
      if (partners[i] == nullptr && !taken[i] &&
          (after_.by_position || !ShapesClash(then[i].type, now[i].type))) {
        partners[i] = &now[i];
      }
    }
    return partners;
  }

  void ComparePortLists(const std::vector<InterfacePort>& then,
                        const std::vector<InterfacePort>& now, const std::string& side) {
    const std::vector<const InterfacePort*> partners = PairPorts(then, now);
    for (size_t i = 0; i < then.size(); ++i) {
      if (partners[i] == nullptr) {
        AddForPort(Effect::kBreaks, "lost-" + side, side, then[i], "is gone");
      } else {
        ComparePort(then[i], *partners[i], side);
      }
    }
    const std::set<const InterfacePort*> paired(partners.begin(), partners.end());
    for (const InterfacePort& port : now) {
      if (before_.is_partial || paired.contains(&port)) continue;
      // An input may be optional.
      AddForPort(side == "input" ? Effect::kMayBreak : Effect::kExtends, "new-" + side, side, port,
                 "is new");
    }
  }

  void ComparePort(const InterfacePort& then, const InterfacePort& now, std::string_view side) {
    if (then.name != now.name) {
      AddForPort(after_.by_position ? Effect::kMayBreak : Effect::kBreaks, "renamed", side, then,
                 fmt::format("is now called '{}'", now.name));
    }
    const std::string retyped =
        fmt::format("is now {}, not {}", now.type.ToString(), then.type.ToString());
    if (then.type.kind != now.type.kind ||
        (then.type.dtype != now.type.dtype && then.type.dtype != DType::kUnknown)) {
      AddForPort(Effect::kMayBreak, "retyped", side, then, retyped);
    }
    if (side == "output") {
      if (!ShapesClash(then.type, now.type)) return;
      // A flexible model may declare its outputs for its default shapes alone.
      const bool may_fit = is_flexible_ && then.type.rank() == now.type.rank();
      AddForPort(
          may_fit ? Effect::kMayBreak : Effect::kBreaks, "reshaped", side, then,
          fmt::format("is now {}, not {}", FormatDims(now.type.dims), FormatDims(then.type.dims)));
      return;
    }
    if (const std::string lost = ShapesOnlyIn(then, now); !lost.empty()) {
      AddForPort(Effect::kBreaks, "lost-shape", side, then,
                 fmt::format("no longer takes {}{}",
                             lost.find("..") == std::string::npos ? "" : "all of ", lost));
    }
    if (const std::string added = ShapesOnlyIn(now, then); !added.empty() && !before_.is_partial) {
      AddForPort(Effect::kExtends, "new-shape", side, then, "now takes " + added);
    }
  }

  const ModelInterface& before_;
  const ModelInterface& after_;
  std::string function_;      // the one being compared
  bool is_flexible_ = false;  // likewise
  std::vector<InterfaceChange> changes_;
};

// A lowering may have changed a tensor's element type, so that is left unknown.
std::vector<InterfacePort> PortsShownBy(const Plan& plan, const std::vector<int32_t>& tensors) {
  std::vector<InterfacePort> ports;
  ports.reserve(tensors.size());
  for (const int32_t tensor : tensors) {
    ports.push_back({plan.tensors[tensor].name, plan.tensors[tensor].type});
    if (plan.format == "onnx") ports.back().type.dtype = DType::kUnknown;
  }
  return ports;
}

}  // namespace

std::vector<InterfaceChange> CompareInterfaces(const ModelInterface& before,
                                               const ModelInterface& after) {
  return InterfaceComparer(before, after).Run();
}

std::shared_ptr<const ModelInterface> InterfaceOf(llvm::ArrayRef<const Plan*> plans) {
  for (const Plan* plan : plans) {
    if (plan->interface) return plan->interface;
  }
  ModelInterface shown{.is_partial = true};
  llvm::StringMap<size_t> positions;
  for (const Plan* plan : plans) {
    // A plan of several functions does not say which tensor is whose.
    if (plan->tensors.empty() || plan->functions.size() != 1) continue;
    std::vector<InterfacePort> inputs = PortsShownBy(*plan, plan->inputs);
    const auto [entry, added] = positions.try_emplace(plan->functions[0], shown.functions.size());
    if (added) {
      shown.functions.push_back({plan->functions[0], inputs, PortsShownBy(*plan, plan->outputs)});
    }
    for (auto [port, planned] : llvm::zip(shown.functions[entry->second].inputs, inputs)) {
      const Type& type = planned.type;
      if (type.is_static() && !llvm::is_contained(port.shapes, type.dims)) {
        port.shapes.push_back(type.dims);
      }
    }
  }
  if (shown.functions.empty()) return nullptr;
  return std::make_shared<const ModelInterface>(std::move(shown));
}

}  // namespace seamline
