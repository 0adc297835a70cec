#include "targets/apple/products.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "ir/support/embedded.h"
#include "ir/support/json.h"
#include "ir/support/strings.h"

namespace seamline::apple {
namespace {

using Words = std::vector<std::string>;

// Runs of letters and runs of digits, without those that tell nothing: "iPhone SE (3rd generation)"
// and "iphone-se3" are both {"iphone", "se", "3"}.
Words WordsOfName(std::string_view written) {
  constexpr auto kFillers =
      std::to_array<std::string_view>({"apple", "bionic", "virtual", "chip", "inch", "in",
                                       "generation", "gen", "st", "nd", "rd", "th"});
  Words words;
  char last = ' ';
  for (const char c : Lowercase(written)) {
    if (llvm::isAlnum(c)) {
      if (!llvm::isAlnum(last) || llvm::isDigit(last) != llvm::isDigit(c)) words.emplace_back();
      words.back() += c;
    }
    last = c;
  }
  std::erase_if(words, [&](const std::string& word) { return llvm::is_contained(kFillers, word); });
  return words;
}

struct ProductTable {
  std::vector<Product> products;
  std::map<Words, std::string> targets;
};

const ProductTable& TheProducts() {
  static const ProductTable table = [] {
    ProductTable read;
    const auto document =
        nlohmann::json::parse(FindEmbeddedFile("targets/apple/data/products.json").value_or(""));
    for (const nlohmann::json& entry : Member(document, "products")) {
      const Product& product = read.products.emplace_back(
          Product{entry["name"], entry["title"], entry["chip"], entry["first_os"]});
      read.targets[WordsOfName(product.name)] = product.name;
      read.targets[WordsOfName(product.title.substr(0, product.title.find(" (")) + " " +
                               product.chip)] = product.name;
      for (const nlohmann::json& other : Member(entry, "also"))
        read.targets[WordsOfName(TextOf(other))] = product.name;
    }
    for (const auto& chip : Member(document, "macs").items()) {
      for (const nlohmann::json& model : chip.value())
        read.targets[WordsOfName(TextOf(model))] = chip.key();
    }
    return read;
  }();
  return table;
}

bool IsNumber(const std::string& word) { return llvm::isDigit(word.front()); }

// {"m", "3", "max"}, or nothing.
llvm::ArrayRef<std::string> ChipAmong(llvm::ArrayRef<std::string> words) {
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if ((words[i] != "m" && words[i] != "a") || !IsNumber(words[i + 1])) continue;
    const std::string tier = i + 2 < words.size() ? words[i + 2] : "";
    return words.slice(i, tier == "pro" || tier == "max" || tier == "ultra" ? 3 : 2);
  }
  return {};
}

}  // namespace

const std::vector<Product>& Products() { return TheProducts().products; }

const Product* FindProduct(std::string_view name) {
  const auto found = std::ranges::find(Products(), name, &Product::name);
  return found != Products().end() ? &*found : nullptr;
}

std::string TargetNamed(std::string_view written) {
  const Words words = WordsOfName(written);
  const llvm::ArrayRef<std::string> chip = ChipAmong(words);
  std::string chip_name = chip.empty() ? "" : chip[0] + Join(chip.drop_front(), "-");
  if (chip.size() == words.size()) return chip_name;
  const std::string& line = words.front();
  if (line != "iphone" && line != "ipad" && line != "imac" && !line.starts_with("mac")) return "";

  const auto& targets = TheProducts().targets;
  if (const auto found = targets.find(words); found != targets.end()) return found->second;
  if (chip.empty()) return "";
  // Sizes and years make no difference once the chip is named.
  Words plain(words.data(), chip.begin());
  std::erase_if(plain, IsNumber);
  llvm::append_range(plain, chip);
  const auto found = targets.find(plain);
  return found != targets.end() ? found->second : chip_name;
}

}  // namespace seamline::apple
