#include "targets/ethos/configure.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "ir/support/embedded.h"
#include "ir/support/files.h"
#include "ir/support/ini.h"
#include "ir/support/strings.h"

namespace seamline::ethos {
namespace {

using Json = nlohmann::ordered_json;
using Settings = std::map<std::string, std::string>;

// The address space of a U55: what Vela aims for when it is given no size.
constexpr int64_t kUnlimited = int64_t{1} << 32;
const std::vector<std::string> kMemoryKinds = {"Sram", "Dram", "OnChipFlash", "OffChipFlash"};
const std::vector<std::string> kPorts = {"Axi0", "Axi1"};
constexpr std::array<std::string_view, 7> kMemoryKeys = {
    "clock_scale",   "ports_used", "burst_length", "read_latency",
    "write_latency", "max_reads",  "max_writes"};

struct System {
  double clock_hz = 1;
  std::array<Memory, 2> ports;
};

// Positions in System::ports.
struct Mode {
  size_t constants = 0;
  size_t arena = 0;
  size_t cache = 0;
  int64_t bytes = kUnlimited;
};

const Json& Data() {
  static const Json data =
      Json::parse(FindEmbeddedFile("targets/ethos/hardware.json").value_or("{}"));
  return data;
}

std::vector<std::string> Keys(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

std::string Setting(const Settings& settings, const std::string& name,
                    const std::string& otherwise = "") {
  const auto found = settings.find(name);
  return found != settings.end() ? found->second : otherwise;
}

Extent ToExtent(const Json& sides) { return {sides[0], sides[1], sides[2]}; }

Accelerator ReadAccelerator(const std::string& name) {
  const std::string family = name.substr(name.find('-') + 1, 3);
  const Json& shared = Data()["families"][family];
  const Json& json = Data()["accelerators"][name];
  Accelerator npu = {.name = name,
                     .family = family == "u55"   ? Family::kU55
                               : family == "u65" ? Family::kU65
                                                 : Family::kU85,
                     .macs = json["macs"],
                     .cores = json["cores"],
                     .port_bytes = shared["port_bytes"],
                     .default_system = shared["system"],
                     .default_memory_mode = shared["memory_mode"]};
  for (const Json& block : json["micro_blocks"]) {
    npu.micro_blocks.push_back(ToExtent(block));
  }
  if (npu.is_u85()) {
    const auto kib = json["buffer_kib"].get<std::array<int64_t, 3>>();
    npu.input_buffer_bytes = 1024 * kib[0];
    npu.accumulator_bytes = 1024 * kib[1];
    npu.output_buffer_bytes = 1024 * kib[2];
    npu.chain_buffer_bricks = json["chain_buffer_bricks"];
    json["stage_cycles"].get_to(npu.stage_cycles);
    for (const Json& units : json["input_units"]) {
      npu.input_units.push_back({ToExtent(units[0]), ToExtent(units[1]), ToExtent(units[2])});
    }
    json["read_buffer_words"].get_to(npu.read_buffer_words);
  } else {
    json["output_cycles"].get_to(npu.output_cycles);
    npu.banks = json["banks"];
    npu.input_bank_group = json["bank_groups"][0];
    npu.accumulator_bank_group = json["bank_groups"][1];
    npu.wide_accumulator_bank_group = json["bank_groups"][2];
  }
  return npu;
}

// `figures` are the clock scale, ports, burst length, two latencies and two limits on requests.
Memory MakeMemory(int64_t port_bytes, size_t kind, const std::array<double, 7>& figures) {
  const auto whole = [&](size_t i, int64_t least) {
    return std::max(static_cast<int64_t>(figures[i]), least);
  };
  const int64_t ports = whole(1, 1);
  return {static_cast<Memory::Kind>(kind),
          figures[0] * static_cast<double>(port_bytes * ports),
          whole(2, 1),
          whole(3, 0),
          whole(4, 0),
          whole(5, 1) * ports,
          whole(6, 1) * ports};
}

System BuiltInSystem(int64_t port_bytes, const Json& json) {
  System system = {.clock_hz = 1e6 * json["mhz"].get<double>()};
  for (size_t port = 0; port < 2; ++port) {
    const Json& row = json["memories"][port];
    std::array<double, 7> figures{};
    for (size_t i = 0; i < figures.size(); ++i) figures[i] = row[i + 1];
    system.ports[port] = MakeMemory(
        port_bytes, llvm::find(kMemoryKinds, row[0].get<std::string>()) - kMemoryKinds.begin(),
        figures);
  }
  return system;
}

// The built-in systems and modes as Vela's own file has them, for others to inherit from.
std::string BuiltInFile() {
  std::string text;
  for (const auto& system : Data()["systems"].items()) {
    text += fmt::format("[System_Config.{}]\ncore_clock={}e6\n", system.key(),
                        system.value()["mhz"].dump());
    for (size_t port = 0; port < 2; ++port) {
      const Json& row = system.value()["memories"][port];
      const std::string kind = row[0];
      text += fmt::format("axi{}_port={}\n", port, kind);
      for (size_t i = 0; i < kMemoryKeys.size(); ++i) {
        text += fmt::format("{}_{}={}\n", kind, kMemoryKeys[i], row[i + 1].dump());
      }
    }
  }
  for (const auto& mode : Data()["memory_modes"].items()) {
    const Json& json = mode.value();
    text += fmt::format("[Memory_Mode.{}]\nconst_mem_area=Axi{}\narena_mem_area=Axi{}\n",
                        mode.key(), json["constants"].dump(), json["arena"].dump());
    if (json.contains("kib"))
      text += fmt::format("arena_cache_size={}\n", 1024 * json["kib"].get<int>());
  }
  return text;
}

Result<double> Number(const Ini::Section& section, const std::string& key, double otherwise,
                      double least, double most) {
  const auto found = section.find(Lowercase(key));
  if (found == section.end()) return otherwise;
  const std::optional<double> value = ParseDouble(found->second);
  if (!value || !(*value >= least && *value <= most)) {
    return Fail("{} is {}; expected a number from {} to {}", key, Quote(found->second), least,
                most);
  }
  return *value;
}

// The position of the key's value among `choices`; the first if the key is absent.
Result<size_t> Choice(const Ini::Section& section, const std::string& key,
                      const std::vector<std::string>& choices) {
  const std::string value = Setting(section, key, choices.front());
  const auto found = llvm::find(choices, value);
  if (found == choices.end()) {
    return Fail("{} is {}; expected one of {}", key, Quote(value), Join(choices, ", "));
  }
  return static_cast<size_t>(found - choices.begin());
}

// Vela passes over a key that it does not know, and takes the default. Other releases may have more
// keys, so only a near miss is an error.
Status CheckSpelling(const Ini::Section& section, const std::vector<std::string>& known) {
  for (const auto& [key, value] : section) {
    if (llvm::is_contained(known, key)) continue;
    for (const std::string& meant : known) {
      if (llvm::StringRef(key).edit_distance(meant, true, 2) > 2) continue;
      return Fail("Vela would ignore {}{}", Quote(key), DidYouMean(key, known));
    }
  }
  return {};
}

Result<System> UserSystem(int64_t port_bytes, const Ini::Section& section) {
  std::vector<std::string> known = {"inherit", "core_clock", "axi0_port", "axi1_port"};
  for (const std::string& kind : kMemoryKinds) {
    for (const std::string_view key : kMemoryKeys)
      known.push_back(fmt::format("{}_{}", Lowercase(kind), key));
  }
  SL_TRY(CheckSpelling(section, known));
  if (!section.contains("core_clock")) return Fail("has no core_clock");
  System system;
  SL_ASSIGN(system.clock_hz, Number(section, "core_clock", 1, 1, 1e12));
  for (size_t port = 0; port < 2; ++port) {
    SL_ASSIGN(const size_t kind, Choice(section, fmt::format("axi{}_port", port), kMemoryKinds));
    std::array<double, 7> figures{};
    for (size_t i = 0; i < figures.size(); ++i) {
      const std::string key = fmt::format("{}_{}", kMemoryKinds[kind], kMemoryKeys[i]);
      SL_ASSIGN(figures[i], Number(section, key, kMemoryKeys[i] == "burst_length" ? 64 : 1,
                                   i == 0 ? 1e-6 : 0, 1e6));
    }
    system.ports[port] = MakeMemory(port_bytes, kind, figures);
  }
  return system;
}

Result<Mode> UserMode(const Ini::Section& section) {
  SL_TRY(CheckSpelling(section, {"inherit", "const_mem_area", "arena_mem_area", "cache_mem_area",
                                 "arena_cache_size"}));
  Mode mode;
  SL_ASSIGN(mode.constants, Choice(section, "const_mem_area", kPorts));
  SL_ASSIGN(mode.arena, Choice(section, "arena_mem_area", kPorts));
  SL_ASSIGN(mode.cache, Choice(section, "cache_mem_area", kPorts));
  SL_ASSIGN(const double bytes, Number(section, "arena_cache_size", kUnlimited, 0, 0x1p40));
  mode.bytes = static_cast<int64_t>(bytes);
  return mode;
}

// Finds systems and modes in the user's files first, then among the built-in ones.
class Catalogue {
 public:
  Status Load(const std::string& paths) {
    files_ = paths;
    for (const std::string& path : Split(paths, ',')) {
      // Vela looks for a path of this form among its own files, not in the working folder.
      const bool built_in = path == "Arm/vela.ini" || path == "Arm\\vela.ini";
      SL_ASSIGN(const std::string text,
                built_in ? Result<std::string>(BuiltInFile()) : ReadTextFile(path));
      if (const Status status = ini_.Read(text); !status.ok()) return status.error().In(path);
    }
    for (const std::string& name : ini_.Names("")) {
      for (const std::string_view prefix : {kSystem, kMode}) {
        if (name.starts_with(prefix) || !Lowercase(name).starts_with(Lowercase(prefix))) continue;
        return Fail("{}: Vela would ignore [{}]; write {}", paths, Printable(name), prefix);
      }
    }
    if (!paths.empty() && ini_.Names(kSystem).empty() && ini_.Names(kMode).empty()) {
      return Fail("{}: has no [{}NAME] or [{}NAME] section", paths, kSystem, kMode);
    }
    return {};
  }

  // The user's choice; else the only one in their files; else the accelerator's default.
  Result<std::string> Choose(const Settings& settings, const std::string& flag,
                             const std::string& otherwise) const {
    const bool is_system = flag == "system-config";
    std::vector<std::string> names = ini_.Names(is_system ? kSystem : kMode);
    if (!settings.contains(flag) && names.size() > 1 && !llvm::is_contained(names, otherwise)) {
      return Fail("{}: choose one of {} with --{}", files_, Printable(Join(names, ", ")), flag);
    }
    const std::string wanted = Setting(settings, flag, names.size() == 1 ? names[0] : otherwise);
    for (const std::string& name : Keys(Data()[is_system ? "systems" : "memory_modes"])) {
      if (!llvm::is_contained(names, name)) names.push_back(name);
    }
    for (const std::string& name : names) {
      if (Lowercase(name) == Lowercase(wanted)) return name;
    }
    return Fail("--{} {}: expected one of {}", flag, Printable(wanted),
                Printable(Join(names, ", ")));
  }

  Result<System> FindSystem(int64_t port_bytes, const std::string& name) const {
    if (!llvm::is_contained(ini_.Names(kSystem), name)) {
      return BuiltInSystem(port_bytes, Data()["systems"][name]);
    }
    return FromSection<System>(kSystem + name, [&](const Ini::Section& section) {
      return UserSystem(port_bytes, section);
    });
  }

  Result<Mode> FindMode(const std::string& name) const {
    if (llvm::is_contained(ini_.Names(kMode), name)) {
      return FromSection<Mode>(kMode + name, UserMode);
    }
    const Json& json = Data()["memory_modes"][name];
    return Mode{json["constants"], json["arena"], 0, 1024 * json.value("kib", kUnlimited / 1024)};
  }

 private:
  static constexpr const char* kSystem = "System_Config.";
  static constexpr const char* kMode = "Memory_Mode.";

  template <typename T, typename Read>
  Result<T> FromSection(const std::string& name, Read read) const {
    const Result<Ini::Section> section = ini_.Resolve(name);
    if (!section.ok()) return section.error().In(files_);
    Result<T> result = read(*section);
    if (!result.ok()) return result.error().In(fmt::format("{}: [{}]", files_, Printable(name)));
    return result;
  }

  Ini ini_;
  std::string files_;
};

Status Combine(const System& system, const Mode& mode, Hardware& hardware) {
  const Memory::Kind arena = system.ports[mode.arena].kind;
  hardware.clock_hz = system.clock_hz;
  hardware.sram = system.ports[mode.cache];
  hardware.external = system.ports[mode.constants];
  hardware.sram_is_cache = arena != Memory::Kind::kSram;
  hardware.sram_budget = mode.bytes;
  if (hardware.sram.kind != Memory::Kind::kSram) return Fail("the cache must be in SRAM");
  if (hardware.sram_is_cache && arena != Memory::Kind::kDram) {
    return Fail("feature maps must be in SRAM or DRAM, not in flash");
  }
  if (hardware.external.kind == Memory::Kind::kSram) {
    if (mode.arena != mode.constants) {
      return Fail("constants can be in SRAM only if everything else is");
    }
    // Vela reports such constants as on-chip flash that is as fast as the SRAM.
    hardware.external.kind = Memory::Kind::kOnChipFlash;
  }
  return {};
}

}  // namespace

std::vector<std::string> AcceleratorNames() { return Keys(Data()["accelerators"]); }

Result<Hardware> ConfigureHardware(const std::string& accelerator, const Settings& settings) {
  if (!Data()["accelerators"].contains(accelerator)) {
    return Fail("'{}' is not an Ethos-U target; there are {}", accelerator,
                Join(AcceleratorNames(), ", "));
  }
  Hardware hardware = {.npu = ReadAccelerator(accelerator)};
  Catalogue catalogue;
  SL_TRY(catalogue.Load(Setting(settings, "config")));
  SL_ASSIGN(hardware.system,
            catalogue.Choose(settings, "system-config", hardware.npu.default_system));
  hardware.port_bytes = hardware.system.starts_with("Ethos_U55") ? 8 : 16;
  SL_ASSIGN(const System system, catalogue.FindSystem(hardware.port_bytes, hardware.system));
  SL_ASSIGN(hardware.memory_mode,
            catalogue.Choose(settings, "memory-mode", hardware.npu.default_memory_mode));
  SL_ASSIGN(const Mode mode, catalogue.FindMode(hardware.memory_mode));
  if (const Status status = Combine(system, mode, hardware); !status.ok()) {
    return Fail("memory mode {} does not suit system {}: {}; choose another with --memory-mode",
                Printable(hardware.memory_mode), Printable(hardware.system),
                status.error().message);
  }
  if (const std::string size = Setting(settings, "arena-cache-size"); !size.empty()) {
    hardware.sram_budget = ParseInt(size).value_or(-1);
    if (hardware.sram_budget < 0) {
      return Fail("--arena-cache-size {}: expected a number of bytes", Printable(size));
    }
  }
  const std::string goal = Lowercase(Setting(settings, "optimise", "performance"));
  if (goal != "performance" && goal != "size") {
    return Fail("--optimise {}: expected Performance or Size", Printable(goal));
  }
  hardware.minimise_sram = goal == "size";
  return hardware;
}

}  // namespace seamline::ethos
