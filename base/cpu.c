#include "base/cpu.h"

bool cpu_supports(CpuLevel level) {
    switch (level) {
#if defined(__x86_64__)
    case CPU_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
               __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul") &&
               __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("sse4.2");
    case CPU_SSE2:
#elif defined(__aarch64__)
    case CPU_NEON:
#endif
    case CPU_SCALAR: return true;
    default: return false;
    }
}

CpuLevel cpu_best_level(void) {
    CpuLevel level = CPU_LEVEL_COUNT - 1;
    while (!cpu_supports(level)) {
        level--;
    }
    return level;
}
