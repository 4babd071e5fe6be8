// bits.h: small helpers for bit fields, and the two builds of a decoder's inner loop.
#ifndef BASE_COMPRESS_BITS_H
#define BASE_COMPRESS_BITS_H

#include "base/bytes.h"
#include "base/cpu.h"

// An inner loop is written once, as an ALWAYS_INLINE function, and compiled twice: plainly, and
// under this attribute for CPU_AVX2, whose BMI2 shifts and masks take any register as the count.
#ifdef __x86_64__
#define TARGET_BMI2 TARGET_AVX2
#else
#define TARGET_BMI2
#endif

static ALWAYS_INLINE uint64_t bits_low(uint64_t word, unsigned count) {
    return word & ((UINT64_C(1) << count) - 1);
}

// The position of the highest bit that is set. `value` is not 0.
static inline unsigned bits_highest(uint32_t value) {
    return 31 - (unsigned)__builtin_clz(value);
}

// At least 57 bits of padded input, from bit `position` up, counting low bits first.
static ALWAYS_INLINE uint64_t bits_at(const uint8_t *data, size_t position) {
    return load_le64(data + position / 8) >> position % 8;
}

// Reads `count` bits there, at most 32, and moves past them.
static inline unsigned bits_read(const uint8_t *data, size_t *position, unsigned count) {
    uint64_t value = bits_low(bits_at(data, *position), count);
    *position += count;
    return (unsigned)value;
}

#endif
