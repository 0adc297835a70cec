// iPhones, iPads and Macs, by the names that people and tools give them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace seamline::apple {

struct Product {
  std::string name;   // as --target lists it: "iphone15-pro"
  std::string title;  // "iPhone 15 Pro"
  std::string chip;
  int first_os = 0;  // the iOS that it shipped with; it cannot run an older one
};

const std::vector<Product>& Products();
// By its very name; else null.
const Product* FindProduct(std::string_view name);

// The name of the product or chip that `written` means, or "" if it means none. It reads
// "iPhone SE (3rd generation)", "iPhone16,1", "MacBook Pro (14-inch, M3 Max)" and "A16 Bionic".
std::string TargetNamed(std::string_view written);

}  // namespace seamline::apple
