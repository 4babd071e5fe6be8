#include "base/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <stdatomic.h>

enum { HAS_BEEN_ASKED = 1, HAS_AVX2 = 2, HAS_AES = 4 };

// Not every compiler's runtime has what __builtin_cpu_supports needs.
static unsigned cpu_ask(void) {
    const unsigned aes = bit_AES | bit_PCLMUL | bit_SSSE3;
    const unsigned avx = bit_OSXSAVE | bit_AVX | bit_PCLMUL | bit_POPCNT | bit_SSE4_2;
    const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2, vector_registers = 6;
    unsigned eax, ebx, ecx, edx, answer = HAS_BEEN_ASKED;
    __cpuid(1, eax, ebx, ecx, edx);
    if ((ecx & aes) == aes) answer |= HAS_AES;
    if ((ecx & avx) != avx) return answer;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0)); // What the kernel saves.
    if ((eax & vector_registers) != vector_registers) return answer;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    return (ebx & avx2) == avx2 ? answer | HAS_AVX2 : answer;
}

// The answer is kept, since in a virtual machine each question takes microseconds.
static bool cpu_has(unsigned feature) {
    static atomic_uint answer;
    if (answer == 0) answer = cpu_ask();
    return (answer & feature) != 0;
}

bool cpu_has_aes(void) {
    return cpu_has(HAS_AES);
}
#endif

bool cpu_supports(CpuLevel level) {
    switch (level) {
#if defined(__x86_64__)
    case CPU_AVX2: return cpu_has(HAS_AVX2);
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
