// fmt::format, from the lightest header that has it.
#pragma once

#include <fmt/core.h>  // IWYU pragma: export

#if FMT_VERSION >= 110000
#include <fmt/format.h>  // IWYU pragma: export
#endif
