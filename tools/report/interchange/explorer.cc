#include "tools/report/interchange/explorer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "tools/report/diagram/label.h"
#include "tools/report/text/outlook.h"
#include "tools/report/text/wording.h"

namespace seamline {
namespace {

enum class Boxes : uint8_t { kSegments, kModules };

// Keys with their values, of which the empty ones are left out.
Json KeyValues(std::initializer_list<std::pair<const char*, std::string>> pairs) {
  Json list = Json::array();
  for (const auto& [key, value] : pairs) {
    if (!value.empty()) list.push_back({{"key", key}, {"value", Printable(value)}});
  }
  return list;
}

// A slash would open another box.
std::string BoxName(std::string_view text) {
  std::string name = Printable(text);
  std::ranges::replace(name, '/', ':');
  return name;
}

class ExplorerGraph {
 public:
  ExplorerGraph(const Side& side, Boxes boxes) : side_(side), plan_(*side.plan), boxes_(boxes) {}

  // Node by node, since the whole as a tree would take many times the plan's memory.
  void AppendTo(std::string& out, const std::string& id) && {
    out += fmt::format("{{\"id\":{},\"nodes\":[", DumpJsonLine(id));
    const char* separator = "\n";
    const auto add = [&](const Json& node) {
      out.append(std::exchange(separator, ",\n")).append(DumpJsonLine(node));
    };
    for (int32_t i = 0; i < std::ssize(plan_.tensors); ++i) {
      if (IsGiven(i)) add(InputNode(i));
    }
    for (int32_t i = 0; i < std::ssize(plan_.ops); ++i) add(OpNode(i));
    for (size_t i = 0; i < plan_.outputs.size(); ++i) add(OutputNode(i));
    out += "],\n\"groupNodeAttributes\":" +
           BoxAttributes().dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
    out += ",\n\"groupNodeConfigs\":" + DumpJsonLine(BoxColours());
    out += ",\n\"tasksData\":" + DumpJsonLine(Overlays());
    out += fmt::format(",\n\"layoutConfigs\":{{\"keepLayersWithASingleChild\":{}}}}}",
                       boxes_ == Boxes::kSegments);
  }

 private:
  struct Share {
    int64_t ops = 0;
    double latency_ms = 0;
  };

  bool IsGiven(int32_t tensor) const {
    return plan_.tensors[tensor].is_input && plan_.tensors[tensor].producer == kNoIndex;
  }
  static std::string OpId(int32_t op) { return fmt::format("op-{}", op); }
  // Empty for a weight, or another tensor that no node makes.
  std::string MakerId(int32_t tensor) const {
    if (IsGiven(tensor)) return fmt::format("input-{}", tensor);
    const int32_t producer = plan_.tensors[tensor].producer;
    return producer == kNoIndex ? "" : OpId(producer);
  }

  Json Port(size_t number, int32_t tensor) const {
    const PlanTensor& value = plan_.tensors[tensor];
    return {{"id", std::to_string(number)},
            {"attrs",
             KeyValues({{"tensor_name", value.name}, {"tensor_shape", FormatType(value.type)}})}};
  }

  // Returns false if no node makes the tensor.
  bool Connect(Json& node, size_t port, int32_t tensor) const {
    const std::string maker = MakerId(tensor);
    if (maker.empty()) return false;
    std::ptrdiff_t output = 0;
    if (const int32_t producer = plan_.tensors[tensor].producer; producer != kNoIndex) {
      const auto& outputs = plan_.ops[producer].outputs;
      output = llvm::find(outputs, tensor) - outputs.begin();
    }
    node["incomingEdges"].push_back({{"sourceNodeId", maker},
                                     {"sourceNodeOutputId", std::to_string(output)},
                                     {"targetNodeInputId", std::to_string(port)}});
    return true;
  }

  Json InputNode(int32_t tensor) const {
    return {{"id", MakerId(tensor)},
            {"label", Printable(plan_.tensors[tensor].name)},
            {"namespace", ""},
            {"outputsMetadata", Json::array({Port(0, tensor)})}};
  }

  Json OutputNode(size_t number) const {
    const int32_t tensor = plan_.outputs[number];
    Json node = {{"id", fmt::format("output-{}", number)},
                 {"label", Printable(plan_.tensors[tensor].name)},
                 {"namespace", ""}};
    Connect(node, 0, tensor);
    return node;
  }

  std::string SegmentName(int32_t index) {
    if (index == kNoIndex) return "";
    const Segment& segment = plan_.segments[index];
    std::string name = fmt::format("{}. {}", index + 1, DeviceLabel(segment.device));
    if (segment.cause == kNoIndex) return BoxName(name);
    std::string& cause = cause_names_[segment.cause];
    if (cause.empty()) cause = OpTypesText(plan_, plan_.causes[segment.cause].ops, 1);
    return BoxName(name + " for " + cause);
  }

  // The boxes around an op, the outermost first.
  std::vector<std::string> BoxesOf(const PlanOp& op) {
    std::vector<std::string> boxes;
    if (plan_.functions.size() > 1) boxes.push_back(BoxName(op.layer.function.str()));
    if (boxes_ == Boxes::kSegments) {
      const auto [name, is_new] = segment_names_.try_emplace(op.segment);
      if (is_new) name->second = SegmentName(op.segment);
      if (!name->second.empty()) boxes.push_back(name->second);
      return boxes;
    }
    std::string module = Printable(op.source.str());
    std::ranges::replace(module, '/', '.');
    const size_t outer = boxes.size();
    for (std::string& part : Split(module, '.')) {
      // "layers.3" says more on a box than "3".
      if (boxes.size() > outer && ParseInt(part)) {
        boxes.back() += "." + part;
      } else {
        boxes.push_back(std::move(part));
      }
    }
    return boxes;
  }

  // Counts the op in each box around it, and gives the innermost one's path.
  std::string PutInBoxes(const PlanOp& op) {
    constexpr size_t kDeepest = 32;
    std::vector<std::string> boxes = BoxesOf(op);
    boxes.resize(std::min(boxes.size(), kDeepest));
    std::string path;
    for (const std::string& box : boxes) {
      path += path.empty() ? box : "/" + box;
      if (!op.device) continue;
      Share& share = shares_[path][*op.device];
      ++share.ops;
      share.latency_ms += op.latency_ms.value_or(0);
    }
    return path;
  }

  Json OpAttributes(int32_t index) const {
    const PlanOp& op = plan_.ops[index];
    const auto* refused = std::ranges::find(op.reasons, plan_.accelerator, &Reason::device);
    const bool is_refused = refused != op.reasons.end();
    return KeyValues(
        {{"name", DisplayName(op)},
         {"device", std::string(op.device ? DeviceLabel(*op.device) : "none")},
         {"change", std::string(side_.ChangeOf(index))},
         {"why", WhyText(plan_, op)},
         {"rule", is_refused ? refused->refusal.rule : ""},
         {"fix", is_refused ? refused->refusal.fix : ""},
         {"confidence", plan_.recorded ? "recorded" : OpConfidenceText(plan_, op)},
         {"supported on", SupportedText(plan_, op, DeviceLabel)},
         {"share of cost", op.cost ? FormatShare(op.cost) : ""},
         {"latency", op.latency_ms ? FormatMs(*op.latency_ms) : ""},
         {"segment", op.segment == kNoIndex ? "" : std::to_string(op.segment + 1)},
         {"module", fmt::format("{}{}", op.source.str(),
                                op.source_is_guess && !op.source.empty() ? " (guess)" : "")},
         {"source", std::string(op.source_location.str())}});
  }

  Json OpNode(int32_t index) {
    const PlanOp& op = plan_.ops[index];
    Json node = {{"id", OpId(index)},
                 {"label", Printable(op.layer.type.base())},
                 {"namespace", PutInBoxes(op)},
                 {"attrs", OpAttributes(index)}};
    if (op.device) {
      const diagram::Colours colours = diagram::DeviceColours(*op.device);
      node["style"] = {
          {"backgroundColor", colours.solid},
          {"textColor", colours.on_solid},
          {"borderColor", op.why == Why::kUnsupported ? diagram::kAlarm : colours.solid}};
    }
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (Connect(node, i, op.inputs[i])) continue;
      const PlanTensor& weight = plan_.tensors[op.inputs[i]];
      node["attrs"].push_back({{"key", fmt::format("input {}", i)},
                               {"value", Printable(weight.name + ": " + FormatType(weight.type))}});
    }
    for (size_t i = 0; i < op.outputs.size(); ++i)
      node["outputsMetadata"].push_back(Port(i, op.outputs[i]));
    return node;
  }

  // A sorted object, whose keys are found in logarithmic time.
  nlohmann::json BoxAttributes() const {
    nlohmann::json boxes;
    boxes[""] = {{"target", Printable(TargetText(plan_))},
                 {"plan", Headline(plan_)},
                 {"latency", LatencyText(plan_)}};
    for (const auto& [path, devices] : shares_) {
      for (const auto& [device, share] : devices) {
        boxes[path][Printable(DeviceLabel(device))] =
            Plural(share.ops, "op") +
            (share.latency_ms > 0 ? ", " + FormatMs(share.latency_ms) : "");
      }
    }
    return boxes;
  }

  // A box has the accelerator's colour only if nothing in it runs elsewhere, so that a fallback
  // shows while it is folded away.
  Json BoxColours() const {
    constexpr size_t kMostBoxes = 5000;  // the viewer tries each pattern on each box
    Json colours = Json::array();
    if (shares_.size() > kMostBoxes) return colours;
    for (const auto& [path, devices] : shares_) {
      const auto chief = std::ranges::max_element(devices, {}, [&](const auto& entry) {
        return entry.first == plan_.accelerator ? 0 : entry.second.ops;
      });
      const diagram::Colours of_chief = diagram::DeviceColours(chief->first);
      colours.push_back({{"namespaceRegex", "^" + llvm::Regex::escape(path) + "$"},
                         {"backgroundColor", of_chief.tint},
                         {"borderColor", of_chief.solid},
                         {"textColor", diagram::kInk}});
    }
    return colours;
  }

  // From the last op before each switch to the first after it. Tensors may cross between others.
  Json Overlays() const {
    std::map<Device, Json> by_device;
    for (const Switch& change : plan_.switches) {
      const std::vector<int32_t>& left = plan_.segments[change.segment - 1].ops;
      if (left.empty() || change.at == kNoIndex) continue;
      by_device[change.to].push_back(
          {{"sourceNodeId", OpId(left.back())},
           {"targetNodeId", OpId(change.at)},
           {"label", fmt::format("{} to {}{}", DeviceLabel(change.from), DeviceLabel(change.to),
                                 change.bytes ? ": " + FormatBytes(*change.bytes) : "")}});
    }
    Json overlays = Json::array();
    for (auto& [device, edges] : by_device) {
      overlays.push_back({{"name", fmt::format("To the {}", DeviceLabel(device))},
                          {"edgeColor", diagram::DeviceColours(device).solid},
                          {"edgeWidth", 3},
                          {"edges", std::move(edges)}});
    }
    Json lists = Json::array();
    if (!overlays.empty()) {
      lists.push_back(
          {{"type", "edge_overlays"}, {"name", "Device switches"}, {"overlays", overlays}});
    }
    return {{"edgeOverlaysDataListLeftPane", lists}};
  }

  const Side& side_;
  const Plan& plan_;
  Boxes boxes_;
  std::map<int32_t, std::string> segment_names_;
  std::map<int32_t, std::string> cause_names_;
  std::map<std::string, std::map<Device, Share>> shares_;  // by the box's path
};

}  // namespace

std::string ExplorerJson(const std::vector<Side>& plans) {
  std::string out =
      fmt::format("{{\"label\":{},\"graphs\":[", DumpJsonLine(Printable(plans.back().plan->model)));
  const char* separator = "\n";
  for (const Side& side : plans) {
    const auto add = [&](Boxes boxes, std::string_view name) {
      out += std::exchange(separator, ",\n");
      const std::string& title = side.title.empty() ? side.plan->target : side.title;
      ExplorerGraph(side, boxes).AppendTo(out, Printable(fmt::format("{}, by {}", title, name)));
    };
    add(Boxes::kSegments, "segment");
    if (llvm::any_of(side.plan->ops, [](const PlanOp& op) { return !op.source.empty(); }))
      add(Boxes::kModules, "module");
  }
  return out += "]}\n";
}

}  // namespace seamline
