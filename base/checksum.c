// The two CRCs. xxHash is in checksum_xxhash.c.
#include "base/checksum.h"

#include "base/cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

// Row k holds the remainder of each byte when k zero bytes follow it. A CRC is linear, so the
// remainders of the eight single bits, lowest first, spell the whole row.
typedef uint32_t CrcTable[8][256];

#define CRC_4(sum, a, b) (sum), (sum) ^ (a), (sum) ^ (b), (sum) ^ (a) ^ (b)
#define CRC_8(sum, a, b, c) CRC_4(sum, a, b), CRC_4((sum) ^ (c), a, b)
#define CRC_16(sum, a, b, c, d) CRC_8(sum, a, b, c), CRC_8((sum) ^ (d), a, b, c)
#define CRC_32(sum, a, b, c, d, e) CRC_16(sum, a, b, c, d), CRC_16((sum) ^ (e), a, b, c, d)
#define CRC_64(sum, a, b, c, d, e, f) CRC_32(sum, a, b, c, d, e), CRC_32((sum) ^ (f), a, b, c, d, e)
#define CRC_256(a, b, c, d, e, f, g, h)                                                    \
    CRC_64(0, a, b, c, d, e, f), CRC_64(g, a, b, c, d, e, f), CRC_64(h, a, b, c, d, e, f), \
        CRC_64((g) ^ (h), a, b, c, d, e, f)

static const CrcTable crc_castagnoli_table = {
    {CRC_256(0xf26b8303, 0xe13b70f7, 0xc79a971f, 0x8ad958cf, 0x105ec76f, 0x20bd8ede, 0x417b1dbc,
             0x82f63b78)},
    {CRC_256(0x13a29877, 0x274530ee, 0x4e8a61dc, 0x9d14c3b8, 0x3fc5f181, 0x7f8be302, 0xff17c604,
             0xfbc3faf9)},
    {CRC_256(0xa541927e, 0x4f6f520d, 0x9edea41a, 0x38513ec5, 0x70a27d8a, 0xe144fb14, 0xc76580d9,
             0x8b277743)},
    {CRC_256(0xdd45aab8, 0xbf672381, 0x7b2231f3, 0xf64463e6, 0xe964b13d, 0xd725148b, 0xaba65fe7,
             0x52a0c93f)},
    {CRC_256(0x38116fac, 0x7022df58, 0xe045beb0, 0xc5670b91, 0x8f2261d3, 0x1ba8b557, 0x37516aae,
             0x6ea2d55c)},
    {CRC_256(0xef306b19, 0xdb8ca0c3, 0xb2f53777, 0x6006181f, 0xc00c303e, 0x85f4168d, 0x0e045beb,
             0x1c08b7d6)},
    {CRC_256(0x68032cc8, 0xd0065990, 0xa5e0c5d1, 0x4e2dfd53, 0x9c5bfaa6, 0x3d5b83bd, 0x7ab7077a,
             0xf56e0ef4)},
    {CRC_256(0x493c7d27, 0x9278fa4e, 0x211d826d, 0x423b04da, 0x847609b4, 0x0d006599, 0x1a00cb32,
             0x34019664)},
};

static const CrcTable crc_ieee_table = {
    {CRC_256(0x77073096, 0xee0e612c, 0x076dc419, 0x0edb8832, 0x1db71064, 0x3b6e20c8, 0x76dc4190,
             0xedb88320)},
    {CRC_256(0x191b3141, 0x32366282, 0x646cc504, 0xc8d98a08, 0x4ac21251, 0x958424a2, 0xf0794f05,
             0x3b83984b)},
    {CRC_256(0x01c26a37, 0x0384d46e, 0x0709a8dc, 0x0e1351b8, 0x1c26a370, 0x384d46e0, 0x709a8dc0,
             0xe1351b80)},
    {CRC_256(0xb8bc6765, 0xaa09c88b, 0x8f629757, 0xc5b428ef, 0x5019579f, 0xa032af3e, 0x9b14583d,
             0xed59b63b)},
    {CRC_256(0x3d6029b0, 0x7ac05360, 0xf580a6c0, 0x30704bc1, 0x60e09782, 0xc1c12f04, 0x58f35849,
             0xb1e6b092)},
    {CRC_256(0xcb5cd3a5, 0x4dc8a10b, 0x9b914216, 0xec53826d, 0x03d6029b, 0x07ac0536, 0x0f580a6c,
             0x1eb014d8)},
    {CRC_256(0xa6770bb4, 0x979f1129, 0xf44f2413, 0x33ef4e67, 0x67de9cce, 0xcfbd399c, 0x440b7579,
             0x8816eaf2)},
    {CRC_256(0xccaa009e, 0x4225077d, 0x844a0efa, 0xd3e51bb5, 0x7cbb312b, 0xf9766256, 0x299dc2ed,
             0x533b85da)},
};

static uint32_t crc_by_table(const CrcTable table, uint32_t crc, Bytes bytes) {
    uint32_t state = ~crc;
    for (; bytes.size >= 8; bytes = bytes_drop(bytes, 8)) {
        uint64_t word = load_le64(bytes.data) ^ state;
        state = 0;
#pragma GCC unroll 8
        for (unsigned at = 0; at < 8; at++) {
            state ^= table[at][(uint8_t)(word >> (56 - 8 * at))];
        }
    }
    for (size_t at = 0; at < bytes.size; at++) {
        state = (state >> 8) ^ table[0][(uint8_t)state ^ bytes.data[at]];
    }
    return ~state;
}

uint32_t checksum_crc32c_scalar(uint32_t crc, Bytes bytes) {
    return crc_by_table(crc_castagnoli_table, crc, bytes);
}

uint32_t checksum_crc32_scalar(uint32_t crc, Bytes bytes) {
    return crc_by_table(crc_ieee_table, crc, bytes);
}

// The product of two polynomials modulo Castagnoli's. The highest bit stands for 1.
static uint32_t crc_castagnoli_product(uint32_t left, uint32_t right) {
    uint32_t product = 0;
    for (; left != 0; left <<= 1) {
        product ^= right & (0 - (left >> 31));
        right = right >> 1 ^ (0x82f63b78 & (0 - (right & 1)));
    }
    return product;
}

// Each byte that follows the first run multiplies its remainder by x^8.
uint32_t checksum_crc32c_join(uint32_t first, uint32_t second, size_t second_size) {
    for (uint32_t power = 1u << (31 - 8); second_size > 0; second_size >>= 1) {
        if (second_size & 1) first = crc_castagnoli_product(first, power);
        power = crc_castagnoli_product(power, power);
    }
    return first ^ second;
}

#if defined(__x86_64__) || defined(__aarch64__)

// The processor's instruction, which adds eight bytes to a remainder.
typedef uint32_t CrcStep(uint32_t state, uint64_t word);

// A stride's factor is x^(8 * CRC_STRIDE - 33) modulo the polynomial: multiplying by it and taking
// one step moves a remainder past a stride of zeros.
enum { CRC_STRIDE = 2048 };
#define CRC_CASTAGNOLI_STRIDE_FACTOR 0xa51b6135u
#define CRC_IEEE_STRIDE_FACTOR 0x7b4aa8b7u

static ALWAYS_INLINE uint64_t crc_multiply(uint64_t state, uint32_t factor) {
    uint64_t product = 0;
#pragma GCC unroll 32
    for (unsigned bit = 0; bit < 32; bit++) {
        if (factor >> bit & 1) product ^= state << bit;
    }
    return product;
}

// A step takes three cycles but one can start in every cycle, so three strides run side by side.
static ALWAYS_INLINE uint32_t crc_by_steps(CrcStep *step, uint32_t stride_factor,
                                           const CrcTable table, uint32_t crc, Bytes bytes) {
    uint32_t state = ~crc;
    for (; bytes.size >= 3 * CRC_STRIDE; bytes = bytes_drop(bytes, 3 * CRC_STRIDE)) {
        uint32_t second = 0, third = 0;
#pragma GCC unroll 4
        for (size_t at = 0; at < CRC_STRIDE; at += 8) {
            state = step(state, load_le64(bytes.data + at));
            second = step(second, load_le64(bytes.data + at + CRC_STRIDE));
            third = step(third, load_le64(bytes.data + at + 2 * CRC_STRIDE));
        }
        state = step(0, crc_multiply(state, stride_factor)) ^ second;
        state = step(0, crc_multiply(state, stride_factor)) ^ third;
    }
    for (; bytes.size >= 8; bytes = bytes_drop(bytes, 8)) {
        state = step(state, load_le64(bytes.data));
    }
    return crc_by_table(table, ~state, bytes);
}

#endif

#if defined(__x86_64__)

TARGET_AVX2 static inline uint32_t crc_castagnoli_step(uint32_t state, uint64_t word) {
    return (uint32_t)_mm_crc32_u64(state, word);
}

TARGET_AVX2 static uint32_t crc_castagnoli_avx2(uint32_t crc, Bytes bytes) {
    return crc_by_steps(crc_castagnoli_step, CRC_CASTAGNOLI_STRIDE_FACTOR, crc_castagnoli_table,
                        crc, bytes);
}

TARGET_AVX2 static inline __m128i crc_fold(__m128i lane, __m128i factors, __m128i next) {
    return _mm_clmulepi64_si128(lane, factors, 0x00) ^ _mm_clmulepi64_si128(lane, factors, 0x11) ^
           next;
}

// x86 has no step for this polynomial. Carry-less multiplication instead folds the input onto its
// last 16 bytes, keeping the remainder. Folding by n bits takes the factors x^(n-32) and x^(n+32).
TARGET_AVX2 static uint32_t crc_ieee_avx2(uint32_t crc, Bytes bytes) {
    const __m128i by_512 = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
    const __m128i by_128 = _mm_set_epi64x(0x0ccaa009e, 0x1751997d0);
    __m128i lanes[4];
    if (bytes.size < sizeof lanes) return checksum_crc32_scalar(crc, bytes);
    memcpy(lanes, bytes.data, sizeof lanes);
    lanes[0] ^= _mm_set_epi64x(0, ~crc);
    size_t at = sizeof lanes;
    for (; bytes.size - at >= sizeof lanes; at += sizeof lanes) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < 4; lane++) {
            __m128i next = _mm_loadu_si128((const void *)(bytes.data + at + 16 * lane));
            lanes[lane] = crc_fold(lanes[lane], by_512, next);
        }
    }
    __m128i last = crc_fold(lanes[0], by_128, lanes[1]);
    last = crc_fold(crc_fold(last, by_128, lanes[2]), by_128, lanes[3]);
    crc = checksum_crc32_scalar(UINT32_MAX, (Bytes){(const uint8_t *)&last, sizeof last});
    return checksum_crc32_scalar(crc, bytes_drop(bytes, at));
}

#elif defined(__aarch64__)

// In assembly, because compilers disagree on how one function may ask for the CRC extension.
static inline uint32_t crc_castagnoli_step(uint32_t state, uint64_t word) {
    __asm__ volatile(".arch_extension crc\ncrc32cx %w0, %w0, %x1" : "+r"(state) : "r"(word));
    return state;
}

static inline uint32_t crc_ieee_step(uint32_t state, uint64_t word) {
    __asm__ volatile(".arch_extension crc\ncrc32x %w0, %w0, %x1" : "+r"(state) : "r"(word));
    return state;
}

#endif

uint32_t checksum_crc32c(uint32_t crc, Bytes bytes) {
#if defined(__x86_64__)
    if (cpu_supports(CPU_AVX2)) return crc_castagnoli_avx2(crc, bytes);
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_CRC32) {
        return crc_by_steps(crc_castagnoli_step, CRC_CASTAGNOLI_STRIDE_FACTOR, crc_castagnoli_table,
                            crc, bytes);
    }
#endif
    return checksum_crc32c_scalar(crc, bytes);
}

uint32_t checksum_crc32(uint32_t crc, Bytes bytes) {
#if defined(__x86_64__)
    if (cpu_supports(CPU_AVX2)) return crc_ieee_avx2(crc, bytes);
#elif defined(__aarch64__)
    if (getauxval(AT_HWCAP) & HWCAP_CRC32) {
        return crc_by_steps(crc_ieee_step, CRC_IEEE_STRIDE_FACTOR, crc_ieee_table, crc, bytes);
    }
#endif
    return checksum_crc32_scalar(crc, bytes);
}
