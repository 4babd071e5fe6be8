#include "json/scan.h"

#include "json/token.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// An instruction set supplies three questions about JSON_SCAN_WIDTH bytes, and shares the loops.
typedef bool JsonMatches(const JsonPattern *pattern, const uint8_t *at);
typedef uint32_t JsonFirstStop(const uint8_t *at); // Its lowest bit is the first byte not plain.
typedef uint32_t JsonNonDigits(const uint8_t *at); // A bit for each byte that is not a digit.

#define JSON_LAST_BIT (UINT32_C(1) << (JSON_SCAN_WIDTH - 1))

// The place of the lowest bit, or the last place if there is none.
static ALWAYS_INLINE size_t json_first_place(uint32_t bits) {
    return (uint32_t)__builtin_ctz(bits | JSON_LAST_BIT);
}

static ALWAYS_INLINE size_t json_match_rows(JsonBlock *block, const JsonPattern *shared,
                                            JsonRows rows, uint8_t *hits, uint8_t *misses,
                                            JsonMatches *matches) {
    const JsonPattern pattern = *shared; // No store can alias a copy, so it stays in registers.
    size_t hit_count = 0;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *cursor = block->cursors[row];
        block->starts[row] = cursor + pattern.advance;
        hits[hit_count] = misses[at - hit_count] = row;
        hit_count += matches(&pattern, cursor);
    }
    return hit_count;
}

// Goes on from `at` through a string that is long, or that is not all plain.
static ALWAYS_INLINE const uint8_t *json_finish_string(const uint8_t *at, const uint8_t *end,
                                                       bool *escaped, JsonFirstStop *first_stop) {
    while (at < end) {
        if (*at == '"') return at + 1;
        if (!json_is_plain(*at)) {
            *escaped |= *at == '\\';
            at = *at == '\\' ? json_skip_escape(at, end) : json_skip_non_ascii(at, end);
            if (at == NULL) break;
        }
        at += json_first_place(first_stop(at));
    }
    return NULL;
}

static ALWAYS_INLINE bool json_skip_strings(JsonBlock *block, JsonRows rows,
                                            JsonFirstStop *first_stop) {
    uint8_t unusual[JSON_BLOCK_ROWS];
    size_t unusual_count = 0;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *start = block->starts[row];
        const uint8_t *stop = start + json_first_place(first_stop(start));
        block->cursors[row] = stop + 1;
        unusual[unusual_count] = row;
        unusual_count += (*stop != '"') | (stop >= block->ends[row]);
    }
    bool all_valid = true;
    size_t escaped_count = 0;
    for (size_t at = 0; at < unusual_count; at++) {
        uint8_t row = unusual[at];
        bool escaped = false;
        const uint8_t *next =
            json_finish_string(block->cursors[row] - 1, block->ends[row], &escaped, first_stop);
        block->cursors[row] = next;
        block->escaped[escaped_count] = row;
        escaped_count += escaped && next != NULL;
        all_valid &= next != NULL;
    }
    block->escaped_count = escaped_count;
    return all_valid;
}

static ALWAYS_INLINE bool json_skip_numbers(JsonBlock *block, JsonRows rows,
                                            JsonNonDigits *non_digits) {
    bool all_valid = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *start = block->starts[row], *end = block->ends[row];
        uint32_t sign = start[0] == '-', stops = non_digits(start) ^ sign;
        size_t point = json_first_place(stops);
        size_t size = json_first_place(stops & (stops - (start[point] == '.')));
        bool leading_zero = (start[sign] == '0') & (point > sign + 1);
        const uint8_t *next = start + size;
        if (UNLIKELY(leading_zero || point == sign || size == point + 1 ||
                     size == JSON_SCAN_WIDTH - 1 || (*next | 0x20) == 'e' || next > end)) {
            next = start < end ? json_skip_number(start, end) : NULL;
            all_valid &= next != NULL;
        }
        block->cursors[row] = next;
    }
    return all_valid;
}

#define JSON_DEFINE_SCANNER(name, target)                                                        \
    target static size_t json_match_##name(JsonBlock *block, const JsonPattern *pattern,         \
                                           JsonRows rows, uint8_t *hits, uint8_t *misses) {      \
        return json_match_rows(block, pattern, rows, hits, misses, json_matches_##name);         \
    }                                                                                            \
    target static bool json_skip_strings_##name(JsonBlock *block, JsonRows rows) {               \
        return json_skip_strings(block, rows, json_first_stop_##name);                           \
    }                                                                                            \
    target static bool json_skip_numbers_##name(JsonBlock *block, JsonRows rows) {               \
        return json_skip_numbers(block, rows, json_non_digits_##name);                           \
    }                                                                                            \
    static const JsonScanner json_scanner_##name = {json_match_##name, json_skip_strings_##name, \
                                                    json_skip_numbers_##name};

static inline bool json_matches_scalar(const JsonPattern *pattern, const uint8_t *at) {
    for (size_t place = 0; place < pattern->size; place++) {
        if ((uint8_t)(at[place] - pattern->lowest[place]) > pattern->range[place]) return false;
    }
    return true;
}

static inline uint32_t json_first_stop_scalar(const uint8_t *at) {
    ptrdiff_t place = json_skip_plain(at, at + JSON_SCAN_WIDTH) - at;
    return place == JSON_SCAN_WIDTH ? 0 : UINT32_C(1) << place;
}

// Only the first three bits that are set are ever used: for a sign, a point and the end.
static inline uint32_t json_non_digits_scalar(const uint8_t *at) {
    uint32_t bits = 0;
    for (unsigned place = 0, found = 0; place < JSON_SCAN_WIDTH && found < 3; place++) {
        if (ascii_is_digit(at[place])) continue;
        bits |= UINT32_C(1) << place;
        found++;
    }
    return bits;
}

JSON_DEFINE_SCANNER(scalar, )

#if defined(__x86_64__)

static inline __m128i json_load_sse2(const uint8_t *at) {
    return _mm_loadu_si128((const void *)at);
}

static inline uint32_t json_bits_sse2(__m128i low, __m128i high) {
    return (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high) << 16;
}

static inline __m128i json_excess_sse2(const JsonPattern *pattern, const uint8_t *at, size_t half) {
    __m128i above = _mm_sub_epi8(json_load_sse2(at + half), json_load_sse2(pattern->lowest + half));
    return _mm_subs_epu8(above, json_load_sse2(pattern->range + half));
}

static inline bool json_matches_sse2(const JsonPattern *pattern, const uint8_t *at) {
    __m128i excess =
        _mm_or_si128(json_excess_sse2(pattern, at, 0), json_excess_sse2(pattern, at, 16));
    return _mm_movemask_epi8(_mm_cmpeq_epi8(excess, _mm_setzero_si128())) == 0xffff;
}

// As `json_non_plain`; and as signed bytes, those beyond ASCII are below the controls.
static inline __m128i json_stops_sse2(__m128i bytes) {
    __m128i low = _mm_cmpgt_epi8(_mm_set1_epi8(' ' + 1), _mm_xor_si128(bytes, _mm_set1_epi8(2)));
    return _mm_or_si128(low, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
}

static inline uint32_t json_first_stop_sse2(const uint8_t *at) {
    return json_bits_sse2(json_stops_sse2(json_load_sse2(at)),
                          json_stops_sse2(json_load_sse2(at + 16)));
}

// The digits are moved to the bottom of the signed range.
static inline __m128i json_others_sse2(__m128i bytes) {
    return _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(128 - '0')), _mm_set1_epi8(-128 + 9));
}

static inline uint32_t json_non_digits_sse2(const uint8_t *at) {
    return json_bits_sse2(json_others_sse2(json_load_sse2(at)),
                          json_others_sse2(json_load_sse2(at + 16)));
}

JSON_DEFINE_SCANNER(sse2, )

TARGET_AVX2 static inline __m256i json_load_avx2(const uint8_t *at) {
    return _mm256_loadu_si256((const void *)at);
}

TARGET_AVX2 static inline bool json_matches_avx2(const JsonPattern *pattern, const uint8_t *at) {
    __m256i above = _mm256_sub_epi8(json_load_avx2(at), json_load_avx2(pattern->lowest));
    __m256i excess = _mm256_subs_epu8(above, json_load_avx2(pattern->range));
    return _mm256_testz_si256(excess, excess);
}

TARGET_AVX2 static inline uint32_t json_first_stop_avx2(const uint8_t *at) {
    __m256i bytes = json_load_avx2(at), flipped = _mm256_xor_si256(bytes, _mm256_set1_epi8(2));
    __m256i low = _mm256_cmpgt_epi8(_mm256_set1_epi8(' ' + 1), flipped);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

TARGET_AVX2 static inline uint32_t json_non_digits_avx2(const uint8_t *at) {
    __m256i moved = _mm256_add_epi8(json_load_avx2(at), _mm256_set1_epi8(128 - '0'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(moved, _mm256_set1_epi8(-128 + 9)));
}

JSON_DEFINE_SCANNER(avx2, TARGET_AVX2)

#elif defined(__aarch64__)

// Each lane keeps the bit of its own place, and three rounds of pairwise sums gather them.
static inline uint32_t json_bits_neon(uint8x16_t low, uint8x16_t high) {
    uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t sums = vpaddq_u8(vandq_u8(low, places), vandq_u8(high, places));
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

static inline uint8x16_t json_excess_neon(const JsonPattern *pattern, const uint8_t *at,
                                          size_t half) {
    uint8x16_t above = vsubq_u8(vld1q_u8(at + half), vld1q_u8(pattern->lowest + half));
    return vqsubq_u8(above, vld1q_u8(pattern->range + half));
}

static inline bool json_matches_neon(const JsonPattern *pattern, const uint8_t *at) {
    uint8x16_t excess =
        vorrq_u8(json_excess_neon(pattern, at, 0), json_excess_neon(pattern, at, 16));
    return vmaxvq_u32(vreinterpretq_u32_u8(excess)) == 0;
}

// As `json_non_plain`; and as signed bytes, those beyond ASCII are below the controls.
static inline uint8x16_t json_stops_neon(uint8x16_t bytes) {
    int8x16_t flipped = vreinterpretq_s8_u8(veorq_u8(bytes, vdupq_n_u8(2)));
    return vorrq_u8(vcltq_s8(flipped, vdupq_n_s8(' ' + 1)), vceqq_u8(bytes, vdupq_n_u8('\\')));
}

static inline uint32_t json_first_stop_neon(const uint8_t *at) {
    return json_bits_neon(json_stops_neon(vld1q_u8(at)), json_stops_neon(vld1q_u8(at + 16)));
}

static inline uint8x16_t json_others_neon(uint8x16_t bytes) {
    return vcgtq_u8(vsubq_u8(bytes, vdupq_n_u8('0')), vdupq_n_u8(9));
}

static inline uint32_t json_non_digits_neon(const uint8_t *at) {
    return json_bits_neon(json_others_neon(vld1q_u8(at)), json_others_neon(vld1q_u8(at + 16)));
}

JSON_DEFINE_SCANNER(neon, )

#endif

const JsonScanner *json_scanner(CpuLevel level) {
    switch (level) {
#if defined(__x86_64__)
    case CPU_SSE2: return &json_scanner_sse2;
    case CPU_AVX2: return &json_scanner_avx2;
#elif defined(__aarch64__)
    case CPU_NEON: return &json_scanner_neon;
#endif
    default: return &json_scanner_scalar;
    }
}
