// Telling the user what a file is, and what to do with it, when it is no model that Seamline reads.
#pragma once

#include <string>
#include <string_view>

#include "ir/support/result.h"

namespace seamline {

Error ForeignFile(const std::string& path, std::string_view bytes);
Error ForeignFolder(const std::string& path);

}  // namespace seamline
