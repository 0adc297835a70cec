#include "targets/apple/profile.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <utility>

#include "ir/support/files.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"
#include "targets/apple/units.h"

namespace seamline::apple {
namespace {

using nlohmann::json;
using nlohmann::ordered_json;

constexpr int kSchema = 1;
constexpr std::string_view kKind = "seamline-profile";

DeviceFacts::Ruling Refused(Refusal refusal) {
  refusal.evidence = Evidence::kMeasured;
  return {Verdict::kRefused, std::move(refusal)};
}

Refusal OverLimit(const Limit& limit, int64_t found) {
  std::string trait(TraitName(limit.trait));
  std::ranges::replace(trait, '_', ' ');
  return {.rule = "limit",
          .message = fmt::format("{} {} is too large: {} passed and {} was refused", trait, found,
                                 limit.accepted, limit.refused),
          .found = std::to_string(found),
          .limit = std::to_string(limit.accepted)};
}

Result<Trait> ReadTrait(std::string_view name) {
  if (const std::optional<Trait> trait = ParseTrait(name)) return *trait;
  return Fail("no size is called '{}'", Printable(name));
}

Result<OpFacts> ReadOpFacts(const json& entry) {
  if (!entry.is_object()) return Fail("expected an object");
  OpFacts facts{CountOf(Member(entry, "accepted_samples")).value_or(0),
                CountOf(Member(entry, "refused_samples")).value_or(0)};
  for (const auto& signature : Member(entry, "accepted").items()) {
    Sizes& sizes = facts.accepted[signature.key()];
    for (const auto& size : signature.value().items()) {
      SL_ASSIGN(const Trait trait, ReadTrait(size.key()));
      if (!size.value().is_number_integer()) return Fail("{} must be an integer", size.key());
      sizes[static_cast<size_t>(trait)] = size.value().get<int64_t>();
    }
  }
  for (const json& signature : Member(entry, "refused")) {
    if (!signature.is_string()) return Fail("\"refused\" must list signatures");
    facts.refused.push_back(signature.get<std::string>());
  }
  return facts;
}

Result<DeviceFacts> ReadDeviceFacts(const json& entry) {
  if (!entry.is_object()) return Fail("expected an object");
  DeviceFacts facts;
  for (const json& name : Member(entry, "refused_dtypes")) {
    const auto dtype = name.is_string() ? ParseDType(name.get<std::string>()) : std::nullopt;
    if (!dtype) return Fail("\"refused_dtypes\" must list element types, such as \"int32\"");
    facts.refused_dtypes.push_back(*dtype);
  }
  for (const json& one : Member(entry, "limits")) {
    SL_ASSIGN(const Trait trait, ReadTrait(TextOf(Member(one, "size"))));
    const Limit limit{TextOf(Member(one, "op")), trait,
                      CountOf(Member(one, "accepted")).value_or(0),
                      CountOf(Member(one, "refused")).value_or(0)};
    if (limit.accepted < 0 || limit.refused <= limit.accepted) {
      return Fail("limit on {}: \"refused\" must be above \"accepted\"", TraitName(trait));
    }
    facts.limits.push_back(limit);
  }
  for (const auto& op : Member(entry, "ops").items()) {
    Result<OpFacts> one = ReadOpFacts(op.value());
    if (!one.ok()) return one.error().In(Printable(op.key()));
    facts.ops[op.key()] = *std::move(one);
  }
  return facts;
}

ordered_json OpFactsJson(const OpFacts& facts) {
  ordered_json entry = {{"accepted_samples", facts.accepted_samples},
                        {"refused_samples", facts.refused_samples}};
  for (const auto& [signature, sizes] : facts.accepted) {
    ordered_json& largest = entry["accepted"][signature] = ordered_json::object();
    for (size_t i = 0; i < kNumTraits; ++i) {
      if (sizes[i] > 0) largest[std::string(TraitName(static_cast<Trait>(i)))] = sizes[i];
    }
  }
  if (!facts.refused.empty()) entry["refused"] = facts.refused;
  return entry;
}

ordered_json DeviceFactsJson(const DeviceFacts& facts) {
  ordered_json entry = {{"refused_dtypes", ordered_json::array()},
                        {"limits", ordered_json::array()},
                        {"ops", ordered_json::object()}};
  for (DType dtype : facts.refused_dtypes) entry["refused_dtypes"].push_back(DTypeName(dtype));
  for (const Limit& limit : facts.limits) {
    entry["limits"].push_back({{"op", limit.op},
                               {"size", TraitName(limit.trait)},
                               {"accepted", limit.accepted},
                               {"refused", limit.refused}});
  }
  for (const auto& [type, op] : facts.ops) entry["ops"][type] = OpFactsJson(op);
  return entry;
}

// One line per rate, limit and op, so that a refit gives a readable diff.
void Print(const ordered_json& value, int depth, int flat_from, std::string& text) {
  const auto dump = [](const ordered_json& one) {
    return one.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
  };
  if (depth >= flat_from || !value.is_structured() || value.empty()) {
    text += dump(value);
    return;
  }
  std::string_view separator = value.is_object() ? "{\n" : "[\n";
  for (const auto& item : value.items()) {
    text += std::exchange(separator, ",\n");
    text.append(static_cast<size_t>(depth + 1) * 2, ' ');
    if (value.is_object()) text += dump(item.key()) + ": ";
    Print(item.value(), depth + 1, item.key() == "costs" ? flat_from - 1 : flat_from, text);
  }
  text += "\n" + std::string(static_cast<size_t>(depth) * 2, ' ') + (value.is_object() ? "}" : "]");
}

}  // namespace

DeviceFacts::Ruling DeviceFacts::Judge(const OpTraits& op) const {
  static const OpFacts unseen;
  const auto found = ops.find(op.type);
  const OpFacts& facts = found != ops.end() ? found->second : unseen;
  const auto passed = facts.accepted.find(op.signature);
  if (passed != facts.accepted.end() &&
      std::ranges::equal(op.sizes, passed->second, std::less_equal())) {
    return {Verdict::kSupported};
  }
  for (const Limit& limit : limits) {
    const bool applies = limit.op.empty() || limit.op == op.type;
    if (applies && op.size(limit.trait) >= limit.refused) {
      return Refused(OverLimit(limit, op.size(limit.trait)));
    }
  }
  for (DType dtype : op.dtypes) {
    if (!llvm::is_contained(refused_dtypes, dtype)) continue;
    return Refused({.rule = "dtype",
                    .message = fmt::format("every op on {} was refused", DTypeName(dtype)),
                    .found = std::string(DTypeName(dtype))});
  }
  const std::string_view name = Symbol(op.type).base();
  if (facts.accepted.empty() && !facts.refused.empty()) {
    return Refused({.rule = "op", .message = fmt::format("every {} was refused", name)});
  }
  if (llvm::is_contained(facts.refused, op.signature)) {
    return Refused({.rule = "operands",
                    .message = fmt::format("{} was refused with these run-time operands", name),
                    .found = op.signature});
  }
  return {facts.accepted.empty() ? Verdict::kUnknown : Verdict::kUndecided};
}

Result<Profile> Profile::Parse(std::string_view text) {
  SL_ASSIGN(const json document, ParseStrictJson(text));
  if (TextOf(Member(document, "kind")) != kKind) {
    return Fail("not a profile; `seamline learn` makes one from captures");
  }
  if (const int64_t schema = CountOf(Member(document, "schema")).value_or(0); schema != kSchema) {
    return Fail("the profile has schema {}, and this version reads {}", schema, kSchema);
  }
  Profile profile{.chip = TextOf(Member(document, "chip")),
                  .os = TextOf(Member(document, "os")),
                  .records = CountOf(Member(document, "records")).value_or(0)};
  for (const auto& entry : Member(document, "support").items()) {
    const std::string place = "support." + Printable(entry.key());
    const std::optional<Device> device = Device::Standard(entry.key());
    if (device != Device::kGpu && device != kNeuralEngine) {
      return Fail("{}: expected gpu or ane", place);
    }
    Result<DeviceFacts> facts = ReadDeviceFacts(entry.value());
    if (!facts.ok()) return facts.error().In(place);
    profile.support[*device] = *std::move(facts);
  }
  for (const auto& entry : Member(document, "latency_scale").items()) {
    const std::optional<Device> device = Device::Standard(entry.key());
    const double factor = NumberOf(entry.value()).value_or(0);
    if (!device || factor < 1e-6 || factor > 1e6) {
      return Fail("latency_scale.{}: expected a device and a factor from 1e-6 to 1e6",
                  Printable(entry.key()));
    }
    profile.latency_scale[*device] = factor;
  }
  SL_ASSIGN(profile.costs, CostTable::FromJson(Member(document, "costs")));
  return profile;
}

Result<Profile> Profile::Load(const std::string& path) {
  SL_ASSIGN(const std::string text, ReadTextFile(path));
  Result<Profile> profile = Parse(text);
  if (!profile.ok()) return profile.error().In(path);
  profile->file = FileName(path);
  return profile;
}

std::string Profile::ToJson() const {
  ordered_json document = {{"schema", kSchema}, {"kind", kKind},      {"chip", chip},
                           {"os", os},          {"records", records}, {"costs", costs.ToJson()}};
  for (const auto& [device, factor] : latency_scale)
    document["latency_scale"][std::string(DeviceName(device))] = factor;
  document["support"] = ordered_json::object();
  for (const auto& [device, facts] : support) {
    document["support"][std::string(DeviceName(device))] = DeviceFactsJson(facts);
  }
  std::string text;
  Print(document, 0, 4, text);
  return text + "\n";
}

std::string Profile::Citation() const {
  return fmt::format("profile {} ({}{}{}; {})", file, chip, os.empty() ? "" : ", ", os,
                     Plural(records, "record"));
}

}  // namespace seamline::apple
