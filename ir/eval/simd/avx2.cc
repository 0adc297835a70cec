// The routines for AVX2.
#ifdef __x86_64__

#define Eigen EigenAvx2
#define SEAMLINE_INSTRUCTIONS "avx2,fma,f16c"
#include "ir/eval/simd/x86.h"

seamline::eval::Simd seamline::eval::Avx2Simd() { return kRoutines; }

#endif
