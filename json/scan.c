#include "json/scan.h"

#include "json/token.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The instruction sets share the loops. Each supplies three questions about JSON_SCAN_WIDTH bytes:
//   matches     whether they are at a pattern
//   first_stop  bits, of which the lowest is at the first byte that is not plain
//   non_digits  a bit for each byte that is not a digit
typedef bool JsonMatches(const JsonPattern *pattern, const uint8_t *at);
typedef uint32_t JsonClassify(const uint8_t *at);
typedef bool JsonPass(const uint8_t *start, const uint8_t **next, JsonClassify *classify);

#define JSON_SORT_PARAMETERS \
    JsonBlock *block, const JsonPattern *pattern, JsonRows rows, JsonRows *hits, JsonRows *misses

#define JSON_LAST_BIT (UINT32_C(1) << (JSON_SCAN_WIDTH - 1))

// The place of the lowest bit, or the last place if there is none.
static ALWAYS_INLINE size_t json_first_place(uint32_t bits) {
    return (uint32_t)__builtin_ctz(bits | JSON_LAST_BIT);
}

static ALWAYS_INLINE void json_match_rows(const JsonBlock *block, const JsonPattern *shared,
                                          JsonRows rows, JsonRows *hits, JsonRows *misses,
                                          JsonMatches *matches) {
    const JsonPattern pattern = *shared; // No store can alias a copy, so it stays in registers.
    uint8_t *hit = hits->rows, *miss = misses->rows;
    for (const uint8_t *at = rows.rows; at < rows.rows + rows.count; at++) {
        uint8_t row = *at;
        size_t matched = matches(&pattern, block->cursors[row]);
        *hit = *miss = row;
        hit += matched;
        miss += matched ^ 1;
    }
    hits->count = (size_t)(hit - hits->rows);
    misses->count = (size_t)(miss - misses->rows);
}

// Takes only plain bytes, and nothing as long as the scan is wide.
static ALWAYS_INLINE bool json_pass_short_string(const uint8_t *start, const uint8_t **next,
                                                 JsonClassify *first_stop) {
    const uint8_t *stop = start + json_first_place(first_stop(start));
    *next = stop + 1;
    return *stop == '"';
}

// Takes no exponent, and nothing as long as the scan is wide.
static ALWAYS_INLINE bool json_pass_short_number(const uint8_t *start, const uint8_t **next,
                                                 JsonClassify *non_digits) {
    uint32_t sign = start[0] == '-', stops = non_digits(start) ^ sign;
    size_t size = json_first_place(stops);
    bool leading_zero = (uint16_t)(load_be16(start + sign) - ('0' << 8 | '0')) < 10;
    if (UNLIKELY(size == sign || leading_zero)) return false;
    if (start[size] == '.') {
        size_t point = size;
        size = json_first_place(stops & (stops - 1));
        if (UNLIKELY(size <= point + 1)) return false;
    }
    *next = start + size;
    return (start[size] | 0x20) != 'e' && size < JSON_SCAN_WIDTH - 1;
}

// Sorts three ways: `unusual` gets the rows that match, but whose value `pass` does not take.
static ALWAYS_INLINE void json_step_rows(JsonBlock *block, const JsonPattern *shared, JsonRows rows,
                                         JsonRows *hits, JsonRows *misses, JsonRows *unusual,
                                         JsonMatches *matches, JsonPass *pass,
                                         JsonClassify *classify) {
    const JsonPattern pattern = *shared;
    uint8_t *hit = hits->rows, *miss = misses->rows, *left = unusual->rows;
    for (const uint8_t *at = rows.rows; at < rows.rows + rows.count; at++) {
        uint8_t row = *at;
        const uint8_t *cursor = block->cursors[row], *start = cursor + pattern.advance, *next;
        if (UNLIKELY(!matches(&pattern, cursor))) {
            *miss++ = row;
            continue;
        }
        block->starts[row] = start;
        if (LIKELY(pass(start, &next, classify) && next <= block->ends[row])) {
            block->cursors[row] = next;
            *hit++ = row;
        } else {
            *left++ = row;
        }
    }
    hits->count = (size_t)(hit - hits->rows);
    misses->count = (size_t)(miss - misses->rows);
    unusual->count = (size_t)(left - unusual->rows);
}

static ALWAYS_INLINE const uint8_t *json_pass_any_string(const uint8_t *at, const uint8_t *end,
                                                         bool *escaped, JsonClassify *first_stop) {
    while (at != NULL && at < end) {
        uint32_t stops = first_stop(at);
        if (stops == 0) { // A branch, so that the next load need not wait for this one.
            at += JSON_SCAN_WIDTH;
            continue;
        }
        at += json_first_place(stops);
        if (at >= end) break;
        if (*at == '"') return at + 1;
        *escaped |= *at == '\\';
        at = *at == '\\' ? json_skip_escape(at, end) : json_skip_non_ascii(at, end);
    }
    return NULL;
}

static ALWAYS_INLINE void json_step_strings(JSON_SORT_PARAMETERS, JsonMatches *matches,
                                            JsonClassify *first_stop) {
    uint8_t room[JSON_BLOCK_ROWS];
    JsonRows unusual = {room, 0};
    json_step_rows(block, pattern, rows, hits, misses, &unusual, matches, json_pass_short_string,
                   first_stop);
    block->escaped_count = 0;
    for (size_t at = 0; at < unusual.count; at++) {
        uint8_t row = room[at];
        bool escaped = false;
        block->cursors[row] =
            json_pass_any_string(block->starts[row], block->ends[row], &escaped, first_stop);
        if (block->cursors[row] == NULL) continue;
        hits->rows[hits->count++] = block->escaped[block->escaped_count] = row;
        block->escaped_count += escaped;
    }
}

static ALWAYS_INLINE void json_step_numbers(JSON_SORT_PARAMETERS, JsonMatches *matches,
                                            JsonClassify *non_digits) {
    uint8_t room[JSON_BLOCK_ROWS];
    JsonRows unusual = {room, 0};
    json_step_rows(block, pattern, rows, hits, misses, &unusual, matches, json_pass_short_number,
                   non_digits);
    for (size_t at = 0; at < unusual.count; at++) {
        uint8_t row = room[at];
        const uint8_t *start = block->starts[row], *end = block->ends[row];
        block->cursors[row] = start < end ? json_skip_number(start, end) : NULL;
        if (block->cursors[row] != NULL) hits->rows[hits->count++] = row;
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute.
#define JSON_DEFINE_SCANNER(name, target)                                                       \
    target static void json_match_##name(JSON_SORT_PARAMETERS) {                                \
        json_match_rows(block, pattern, rows, hits, misses, json_matches_##name);               \
    }                                                                                           \
    target static void json_step_string_##name(JSON_SORT_PARAMETERS) {                          \
        json_step_strings(block, pattern, rows, hits, misses, json_matches_##name,              \
                          json_first_stop_##name);                                              \
    }                                                                                           \
    target static void json_step_number_##name(JSON_SORT_PARAMETERS) {                          \
        json_step_numbers(block, pattern, rows, hits, misses, json_matches_##name,              \
                          json_non_digits_##name);                                              \
    }                                                                                           \
    static const JsonScanner json_scanner_##name = {json_match_##name, json_step_string_##name, \
                                                    json_step_number_##name};
// NOLINTEND(bugprone-macro-parentheses)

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
