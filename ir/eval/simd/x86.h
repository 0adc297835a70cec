// Compiles routines.h for the instructions that SEAMLINE_INSTRUCTIONS lists.
//
// A compiler flag would also apply to the standard library's inline functions, and the linker might
// keep those copies for the whole program. So the standard headers come first, a pragma turns the
// instructions on for the rest, and this copy of Eigen has a namespace of its own.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <climits>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <new>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "ir/eval/simd/simd.h"

// Eigen goes by these macros, which the pragmas do not define.
#ifndef __AVX2__
#define __AVX__ 1
#define __AVX2__ 1
#endif
#ifndef __FMA__
#define __FMA__ 1
#endif

#define SEAMLINE_PRAGMA_TEXT(text) _Pragma(#text)
#define SEAMLINE_PRAGMA(text) SEAMLINE_PRAGMA_TEXT(text)

#ifdef __clang__
SEAMLINE_PRAGMA(clang attribute push(__attribute__((target(SEAMLINE_INSTRUCTIONS))),
                                     apply_to = function))
#include "ir/eval/simd/routines.h"
#pragma clang attribute pop
#else
// GCC 12 warns of the undefined vectors in its own AVX-512 header.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
SEAMLINE_PRAGMA(GCC target(SEAMLINE_INSTRUCTIONS))
#include "ir/eval/simd/routines.h"
#endif
