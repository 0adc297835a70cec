// The routines for AVX-512.
#ifdef __x86_64__

#include <immintrin.h>

#ifndef __AVX512DQ__
#define __AVX512F__ 1
#define __AVX512DQ__ 1
#endif
#define Eigen EigenAvx512
#define SEAMLINE_INSTRUCTIONS "avx512f,avx512dq,avx2,fma,f16c"
#include "ir/eval/simd/x86.h"

seamline::eval::Simd seamline::eval::Avx512Simd() { return kRoutines; }

#endif
