#include "ir/delegates.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <variant>

#include "ir/support/fmt.h"
#include "ir/support/json_writer.h"

namespace seamline {
namespace {

constexpr std::array<std::pair<std::string_view, std::string DelegatedOp::*>, 3> kOpColumns = {
    {{"ops", &DelegatedOp::op},
     {"op_names", &DelegatedOp::name},
     {"op_locations", &DelegatedOp::source_location}}};

llvm::ArrayRef<std::string> StringsOf(const Function& function, std::string_view name) {
  const auto* strings = std::get_if<std::vector<std::string>>(function.attributes.Find(name));
  return strings != nullptr ? llvm::ArrayRef<std::string>(*strings) : llvm::ArrayRef<std::string>();
}

}  // namespace

std::string_view Delegate::Setting(std::string_view name) const {
  const auto found = llvm::find_if(settings, [&](const auto& pair) { return pair.first == name; });
  return found != settings.end() ? found->second : std::string_view();
}

bool HasDelegates(const Function& function) {
  return function.attributes.Find("delegates") != nullptr;
}

bool IsDelegate(const Function& function) { return function.attributes.Find("backend") != nullptr; }

Delegate DescribeDelegate(const Function& function) {
  Delegate delegate{.backend = function.attributes.String("backend").value_or(""),
                    .instruction = function.attributes.Int("instruction").value_or(0)};
  for (const llvm::StringRef setting : StringsOf(function, "settings")) {
    const auto [name, value] = setting.split('=');
    delegate.settings.emplace_back(name, value);
  }
  for (const auto& [name, value] : function.attributes) {
    if (name.str().ends_with("_bytes"))
      delegate.bytes.emplace_back(name.str(), AsInt(value).value_or(0));
  }
  delegate.ops.resize(StringsOf(function, "ops").size());
  for (const auto& [name, column] : kOpColumns) {
    for (auto&& [op, text] : llvm::zip(delegate.ops, StringsOf(function, name))) op.*column = text;
  }
  return delegate;
}

std::vector<Delegate> ListDelegates(const Module& module, FunctionId caller) {
  std::vector<Delegate> delegates;
  const Attribute* listed = module[caller].attributes.Find("delegates");
  if (listed == nullptr) return delegates;
  // Rising numbers rule out a cycle, and a function that is listed twice.
  int64_t last = caller.index;
  for (const int64_t number : AsInts(*listed).value_or(std::vector<int64_t>())) {
    if (number <= last || std::cmp_greater_equal(number, module.num_functions())) break;
    last = number;
    const FunctionId id(static_cast<size_t>(number));
    if (!IsDelegate(module[id]) || HasDelegates(module[id])) break;
    delegates.push_back(DescribeDelegate(module[id]));
    delegates.back().function = id;
  }
  return delegates;
}

void RecordDelegates(Module& module, FunctionId caller, const std::vector<Delegate>& delegates) {
  std::vector<int64_t> numbers;
  for (const Delegate& delegate : delegates) {
    numbers.push_back(delegate.function.index);
    Attributes& attributes = module[delegate.function].attributes;
    attributes.Set("backend", delegate.backend);
    attributes.Set("instruction", delegate.instruction);
    std::vector<std::string> texts;
    texts.reserve(delegate.settings.size());
    for (const auto& [name, value] : delegate.settings)
      texts.push_back(fmt::format("{}={}", name, value));
    if (!texts.empty()) attributes.Set("settings", texts);
    for (const auto& [name, bytes] : delegate.bytes) attributes.Set(name, bytes);
    for (const auto& [name, column] : kOpColumns) {
      texts.clear();
      for (const DelegatedOp& op : delegate.ops) texts.push_back(op.*column);
      if (!texts.empty()) attributes.Set(name, texts);
    }
  }
  module[caller].attributes.Set("delegates", std::move(numbers));
}

Json DelegateJson(const Delegate& delegate, size_t position) {
  Json json = {{"partition", position},
               {"backend", delegate.backend},
               {"instruction", delegate.instruction},
               {"settings", Json::object()}};
  for (const auto& [name, value] : delegate.settings) json["settings"][name] = value;
  for (const auto& [name, bytes] : delegate.bytes) json[name] = bytes;
  Json& ops = json["ops"];
  for (const DelegatedOp& op : delegate.ops) {
    ops.push_back({{"op", op.op},
                   {"name", TextOrNull(op.name)},
                   {"source_location", TextOrNull(op.source_location)}});
  }
  return json;
}

}  // namespace seamline
