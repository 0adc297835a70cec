#include "tools/report/commands/split.h"

#include <algorithm>
#include <cstdint>

#include "ir/support/json_writer.h"
#include "ir/support/strings.h"
#include "targets/apple/units.h"
#include "tools/report/text/table.h"

namespace seamline {
namespace {

std::vector<std::string> DeviceNames(DeviceSet devices) {
  std::vector<std::string> names;
  for (const Device device : devices) names.emplace_back(DeviceName(device));
  return names;
}

// Core ML weighs the cost of starting a device afresh for each model, so a small piece may stay on
// the CPU even though its ops left it in the whole model.
bool LosesDevice(const Piece& piece, const Plan& alone) {
  return std::ranges::any_of(alone.totals.devices, [&](const DeviceTotal& total) {
    return total.device != Device::kCpu && total.ops == 0 && piece.devices.contains(total.device);
  });
}

Json PortsJson(const SplitModel& split, const std::vector<PiecePort>& ports, bool with_source) {
  Json list = Json::array();
  for (const PiecePort& port : ports) {
    Json shape = Json::array();
    for (const int64_t dim : port.type.dims) shape.push_back(dim < 0 ? Json() : Json(dim));
    Json json = {{"name", port.name}, {"dtype", DTypeName(port.type.dtype)}, {"shape", shape}};
    if (port.type.kind == TypeKind::kState) json["state"] = true;
    if (with_source) json["from"] = port.from ? Json(PieceFileName(split, *port.from)) : Json();
    list.push_back(std::move(json));
  }
  return list;
}

std::string PortsText(const std::vector<PiecePort>& ports) {
  if (ports.size() == 1) return ports.front().name;
  return fmt::format("{} and {} more", ports.front().name, ports.size() - 1);
}

std::string AloneText(const Plan& alone) {
  std::vector<std::string> parts;
  for (const DeviceTotal& total : alone.totals.devices) {
    if (total.ops > 0) parts.push_back(fmt::format("{} {}", DeviceLabel(total.device), total.ops));
  }
  return Join(parts, ", ");
}

}  // namespace

std::string PieceFileName(const SplitModel& split, size_t piece) {
  const size_t digits = std::max<size_t>(2, std::to_string(split.pieces.size() - 1).size());
  return fmt::format("{:0{}}-{}.mlpackage", piece, digits,
                     Join(DeviceNames(split.pieces[piece].devices), "-"));
}

std::string SplitJson(const SplitView& view) {
  const SplitModel& split = view.split;
  Json document = NewDocument();
  document["model"] = view.model;
  document["function"] = split.function;
  document["target"] = view.alone.front().target;
  document["inputs"] = PortsJson(split, split.inputs, false);
  document["outputs"] = PortsJson(split, split.outputs, true);
  for (size_t i = 0; i < split.pieces.size(); ++i) {
    const Piece& piece = split.pieces[i];
    Json alone = Json::object();
    for (const DeviceTotal& total : view.alone[i].totals.devices) {
      if (total.ops > 0) alone[std::string(DeviceName(total.device))] = total.ops;
    }
    document["pieces"].push_back({{"file", PieceFileName(split, i)},
                                  {"compute_units", UnitsName(apple::UnitsFor(piece.devices))},
                                  {"devices", DeviceNames(piece.devices)},
                                  {"ops", piece.ops},
                                  {"ops_alone", alone},
                                  {"inputs", PortsJson(split, piece.inputs, true)},
                                  {"outputs", PortsJson(split, piece.outputs, false)}});
  }
  document["notes"] = split.notes;
  return DumpJson(document);
}

Document SplitDocument(const SplitView& view, const std::string& folder) {
  constexpr int kNameWidth = 26;
  const SplitModel& split = view.split;
  Table table({{"piece"},
               {"ops", Align::kRight},
               {"compute units"},
               {"planned alone"},
               {"takes", Align::kLeft, kNameWidth},
               {"gives", Align::kLeft, kNameWidth}});
  int64_t lost = 0;
  for (size_t i = 0; i < split.pieces.size(); ++i) {
    const Piece& piece = split.pieces[i];
    const bool loses = LosesDevice(piece, view.alone[i]);
    lost += loses ? 1 : 0;
    table.Add({PieceFileName(split, i),
               FormatCount(static_cast<int64_t>(piece.ops)),
               UnitsName(apple::UnitsFor(piece.devices)),
               {AloneText(view.alone[i]), loses ? Tone::kWarning : Tone::kPlain},
               piece.inputs.empty() ? "" : PortsText(piece.inputs),
               piece.outputs.empty() ? "" : PortsText(piece.outputs)});
  }
  Document document;
  document.Headline(fmt::format("{} on {}: {} in {}", view.model, view.alone.front().target_title,
                                Plural(std::ssize(split.pieces), "piece"), folder));
  document.Gap();
  document.Add(std::move(table));
  document.Gap();
  document.Line({fmt::format("Run them in this order. {} says how they connect.", kSplitManifest)});
  std::vector<std::string> notes = split.notes;
  if (lost > 0) {
    notes.push_back(fmt::format(
        "Planned alone, {} will not use a device that the same ops use in the whole model.",
        Plural(lost, "piece")));
  }
  for (const std::string& note : notes) document.Paragraph(note, "Note  ");
  return document;
}

}  // namespace seamline
