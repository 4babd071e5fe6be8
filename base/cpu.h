// cpu.h: which vector instructions this processor has. A module picks its kernels from this once,
// when its object is made, and its tests compare each kernel with the scalar twin.
#ifndef BASE_CPU_H
#define BASE_CPU_H

#include "base/common.h"

typedef enum {
    CPU_SCALAR,
    CPU_SSE2, // Every x86-64.
    CPU_AVX2, // With BMI1, BMI2, PCLMUL, POPCNT and SSE4.2, which come with it.
    CPU_NEON, // Every 64-bit ARM.
    CPU_LEVEL_COUNT,
} CpuLevel;

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt,sse4.2")))

bool cpu_supports(CpuLevel level);
CpuLevel cpu_best_level(void);

#if defined(__x86_64__)
bool cpu_has_aes(void); // With PCLMUL and SSSE3.
#endif

#endif
