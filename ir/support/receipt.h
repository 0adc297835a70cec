// The proof that Seamline wrote a folder: a hidden file in it that lists each entry with a digest
// of its content. Names alone prove nothing, since users choose the same ones.
#pragma once

#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

inline constexpr std::string_view kReceiptFile = ".seamline-receipt";
// What the macOS Finder leaves in any folder that it has shown. It is no work of the user's.
inline constexpr std::string_view kFinderFile = ".DS_Store";

Status WriteReceipt(const std::string& folder);

// Fails if replacing `folder` would lose anything: an entry that its receipt does not list, or one
// that has changed since. Nothing is lost where there is no folder.
Status CheckReceipt(const std::string& folder);

}  // namespace seamline
