#include "json/scan.h"

#include "json/token.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The instruction sets share the loops. Each supplies four questions about JSON_SCAN_WIDTH bytes:
//   matches     whether they are at a pattern
//   first_stop  bits, of which the lowest is at the first byte that is not plain
//   non_digits  a bit for each byte that is not a digit
//   outside     a bit for each byte that is not in a range, which spans at most 128
typedef bool JsonMatches(const JsonPattern *pattern, const uint8_t *at);
typedef uint32_t JsonClassify(const uint8_t *at);
typedef uint32_t JsonOutside(const uint8_t *at, uint8_t lowest, uint8_t highest);
typedef bool JsonPass(const uint8_t *start, const uint8_t *end, const uint8_t **next,
                      JsonClassify *classify);

#define JSON_SORT_PARAMETERS \
    JsonBlock *block, const JsonPattern *pattern, JsonRows rows, JsonRows *hits, JsonRows *misses

// The place of the lowest bit, or the place after the last if there is none.
static ALWAYS_INLINE size_t json_first_place(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << JSON_SCAN_WIDTH);
}

// In these loops one index counts up to zero for the rows and for the list that they mostly join,
// whose base moves back for each row that does not. That spares every row two instructions.
static ALWAYS_INLINE void json_match_rows(const JsonBlock *block, const JsonPattern *shared,
                                          JsonRows rows, JsonRows *hits, JsonRows *misses,
                                          JsonMatches *matches) {
    const JsonPattern pattern = *shared; // No store can alias a copy, so it stays in registers.
    const uint8_t *row_base = rows.rows + rows.count;
    uint8_t *hit = hits->rows, *miss_base = misses->rows + rows.count;
    for (ptrdiff_t at = -(ptrdiff_t)rows.count; at != 0; at++) {
        uint8_t row = row_base[at];
        size_t matched = matches(&pattern, block->cursors[row]);
        *hit = miss_base[at] = row;
        hit += matched;
        miss_base -= matched;
    }
    hits->count = (size_t)(hit - hits->rows);
    misses->count = rows.count - hits->count;
}

// Takes only plain bytes, and no more than the scan is wide.
static ALWAYS_INLINE bool json_pass_short_string(const uint8_t *start, const uint8_t *end,
                                                 const uint8_t **next, JsonClassify *first_stop) {
    const uint8_t *stop = start + json_first_place(first_stop(start));
    *next = stop + 1;
    return LIKELY(stop < end) && LIKELY(*stop == '"');
}

// Takes no exponent, and no more than the scan is wide.
static ALWAYS_INLINE bool json_pass_short_number(const uint8_t *start, const uint8_t *end,
                                                 const uint8_t **next, JsonClassify *non_digits) {
    size_t sign = start[0] == '-';
    uint64_t stops = non_digits(start) ^ sign;
    size_t size = json_first_place(stops);
    bool leading_zero = (load_le32(start + sign) & 0xf0ff) == ('0' << 8 | '0');
    if (UNLIKELY(size == sign) || UNLIKELY(leading_zero)) return false;
    if (start[size] == '.') {
        size_t point = size;
        size = json_first_place(stops & (stops - 1));
        if (UNLIKELY(size <= point + 1)) return false;
    }
    *next = start + size;
    return LIKELY(*next < end) && (LIKELY(**next == ',') || (**next | 0x20) == '}');
}

// Leaves in `misses` the rows that do not match, and also those whose value `pass` does not take.
static ALWAYS_INLINE void json_step_rows(JsonBlock *block, const JsonPattern *shared, JsonRows rows,
                                         JsonRows *hits, JsonRows *misses, JsonMatches *matches,
                                         JsonPass *pass, JsonClassify *classify) {
    const JsonPattern pattern = *shared;
    const uint8_t *row_base = rows.rows + rows.count;
    uint8_t *hit_base = hits->rows + rows.count, *miss = misses->rows;
    for (ptrdiff_t at = -(ptrdiff_t)rows.count; at != 0; at++) {
        size_t row = row_base[at];
        const uint8_t *cursor = block->cursors[row], *start = cursor + pattern.advance, *next;
        if (LIKELY(matches(&pattern, cursor)) &&
            LIKELY(pass(start, block->ends[row], &next, classify))) {
            block->starts[row] = start;
            block->cursors[row] = next;
            hit_base[at] = (uint8_t)row;
        } else {
            *miss++ = (uint8_t)row;
            hit_base--;
        }
    }
    hits->count = (size_t)(hit_base - hits->rows);
    misses->count = rows.count - hits->count;
}

// Takes the rest of a string without a branch on what it holds, if that is short and has only the
// commonest escapes and the characters of two or three bytes whose first byte vouches for them.
static ALWAYS_INLINE const uint8_t *json_pass_common_string(const uint8_t *at, const uint8_t *end,
                                                            bool *escaped, JsonOutside *outside) {
    uint64_t quotes = ~outside(at, '"', '"'), backslashes = ~outside(at, '\\', '\\');
    size_t size = json_first_place(quotes & ~(backslashes << 1));
    uint64_t inside = (UINT64_C(1) << size) - 1;
    uint64_t twos = ~outside(at, 0xc2, 0xdf), threes = ~outside(at, 0xe1, 0xec);
    uint64_t tails = ~outside(at, 0x80, 0xbf);
    uint64_t faults = outside(at, ' ', 0x7f) ^ (twos | threes | tails);
    faults |= tails ^ ((twos | threes) << 1 | threes << 2);
    faults |= backslashes << 1 & ~quotes & outside(at, 'n', 'n') & outside(at, '/', '/');
    if ((faults & (inside << 1 | 1)) != 0 || size == JSON_SCAN_WIDTH || at + size >= end) {
        return NULL;
    }
    *escaped = (backslashes & inside) != 0;
    return at + size + 1;
}

static ALWAYS_INLINE const uint8_t *json_pass_any_string(const uint8_t *at, const uint8_t *end,
                                                         bool *escaped, JsonClassify *first_stop,
                                                         JsonOutside *outside) {
    for (bool may_be_common = outside != NULL; at != NULL && at < end;) {
        uint32_t stops = first_stop(at);
        if (stops == 0) { // A branch, so that the next load need not wait for this one.
            at += JSON_SCAN_WIDTH;
            continue;
        }
        at += json_first_place(stops);
        if (at >= end) break;
        if (*at == '"') return at + 1;
        const uint8_t *next =
            may_be_common ? json_pass_common_string(at, end, escaped, outside) : NULL;
        if (next != NULL) return next;
        may_be_common = false;
        *escaped |= *at == '\\';
        at = *at == '\\' ? json_skip_escape(at, end) : json_skip_non_ascii(at, end);
    }
    return NULL;
}

// Short plain strings are first sorted from the rest, so that no branch depends on the mixture.
static ALWAYS_INLINE size_t json_pass_strings(JsonBlock *block, size_t advance, JsonRows rows,
                                              JsonClassify *first_stop, JsonOutside *outside) {
    uint8_t open[JSON_BLOCK_ROWS] = {0}, *passed = rows.rows;
    size_t open_count = 0;
    for (size_t at = 0; at < rows.count; at++) {
        size_t row = rows.rows[at];
        const uint8_t *start = block->cursors[row] + advance;
        const uint8_t *stop = start + json_first_place(first_stop(start));
        if (UNLIKELY(stop >= block->ends[row])) continue;
        size_t closed = *stop == '"';
        block->starts[row] = start;
        block->cursors[row] = stop + closed;
        *passed = open[open_count] = (uint8_t)row;
        passed += closed;
        open_count += closed ^ 1;
    }
    block->awkward_count = open_count;
    for (size_t at = 0; at < open_count; at++) {
        uint8_t row = open[at];
        bool escaped = false;
        const uint8_t *next = json_pass_any_string(block->cursors[row], block->ends[row], &escaped,
                                                   first_stop, outside);
        if (next == NULL) continue;
        block->cursors[row] = next;
        *passed++ = block->escaped[block->escaped_count] = row;
        block->escaped_count += escaped;
    }
    return (size_t)(passed - rows.rows);
}

static ALWAYS_INLINE size_t json_pass_numbers(JsonBlock *block, size_t advance, JsonRows rows,
                                              JsonClassify *non_digits) {
    uint8_t *passed = rows.rows;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        const uint8_t *start = block->cursors[row] + advance, *end = block->ends[row], *next;
        if (!json_pass_short_number(start, end, &next, non_digits)) {
            block->awkward_count++;
            next = start < end ? json_skip_number(start, end) : NULL;
            if (next == NULL) continue;
        }
        block->starts[row] = start;
        block->cursors[row] = next;
        *passed++ = row;
    }
    return (size_t)(passed - rows.rows);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute.
#define JSON_DEFINE_SCANNER(name, target, outside)                                              \
    target static void json_match_##name(JSON_SORT_PARAMETERS) {                                \
        json_match_rows(block, pattern, rows, hits, misses, json_matches_##name);               \
    }                                                                                           \
    target static void json_step_string_##name(JSON_SORT_PARAMETERS) {                          \
        json_step_rows(block, pattern, rows, hits, misses, json_matches_##name,                 \
                       json_pass_short_string, json_first_stop_##name);                         \
    }                                                                                           \
    target static void json_step_number_##name(JSON_SORT_PARAMETERS) {                          \
        json_step_rows(block, pattern, rows, hits, misses, json_matches_##name,                 \
                       json_pass_short_number, json_non_digits_##name);                         \
    }                                                                                           \
    target static size_t json_strings_##name(JsonBlock *block, size_t advance, JsonRows rows) { \
        return json_pass_strings(block, advance, rows, json_first_stop_##name, outside);        \
    }                                                                                           \
    target static size_t json_numbers_##name(JsonBlock *block, size_t advance, JsonRows rows) { \
        return json_pass_numbers(block, advance, rows, json_non_digits_##name);                 \
    }                                                                                           \
    static const JsonScanner json_scanner_##name = {                                            \
        json_match_##name,                                                                      \
        {json_step_string_##name, json_strings_##name},                                         \
        {json_step_number_##name, json_numbers_##name}};
// NOLINTEND(bugprone-macro-parentheses)

static inline bool json_matches_scalar(const JsonPattern *pattern, const uint8_t *at) {
    return json_pattern_matches(pattern, at);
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

JSON_DEFINE_SCANNER(scalar, , NULL) // Ranges would cost more than the branches that they save.

#if defined(__x86_64__)

static inline __m128i json_load_sse2(const uint8_t *at) {
    return _mm_loadu_si128((const void *)at);
}

static inline uint32_t json_bits_sse2(__m128i low, __m128i high) {
    return (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high) << 16;
}

static inline __m128i json_excess_sse2(const JsonPattern *pattern, const uint8_t *at, size_t half) {
    __m128i below =
        _mm_sub_epi8(json_load_sse2(pattern->highest + half), json_load_sse2(at + half));
    return _mm_subs_epu8(below, json_load_sse2(pattern->range + half));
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

// The sum saturates, so its high bit is set if the byte is too far below the highest.
static inline __m128i json_others_sse2(__m128i bytes, uint8_t lowest, uint8_t highest) {
    __m128i below = _mm_sub_epi8(_mm_set1_epi8((char)highest), bytes);
    return _mm_adds_epu8(below, _mm_set1_epi8((char)(INT8_MAX - (highest - lowest))));
}

static inline uint32_t json_outside_sse2(const uint8_t *at, uint8_t lowest, uint8_t highest) {
    return json_bits_sse2(json_others_sse2(json_load_sse2(at), lowest, highest),
                          json_others_sse2(json_load_sse2(at + 16), lowest, highest));
}

static inline uint32_t json_non_digits_sse2(const uint8_t *at) {
    return json_outside_sse2(at, '0', '9');
}

JSON_DEFINE_SCANNER(sse2, , json_outside_sse2)

TARGET_AVX2 static inline __m256i json_load_avx2(const uint8_t *at) {
    return _mm256_loadu_si256((const void *)at);
}

TARGET_AVX2 static inline bool json_matches_avx2(const JsonPattern *pattern, const uint8_t *at) {
    __m256i below = _mm256_sub_epi8(json_load_avx2(pattern->highest), json_load_avx2(at));
    __m256i excess = _mm256_subs_epu8(below, json_load_avx2(pattern->range));
    return _mm256_testz_si256(excess, excess);
}

// A byte's low half picks the least value that it may have. One beyond ASCII picks zero, and as a
// signed byte is below that.
TARGET_AVX2 static inline uint32_t json_first_stop_avx2(const uint8_t *at) {
    const int64_t spaces = 0x2020202020202020, to_quote = ('"' + 1 - ' ') << 8 * ('"' & 0xf);
    __m256i least = _mm256_set_epi64x(spaces, spaces + to_quote, spaces, spaces + to_quote);
    __m256i bytes = json_load_avx2(at);
    __m256i low = _mm256_cmpgt_epi8(_mm256_shuffle_epi8(least, bytes), bytes);
    __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(low, backslashes));
}

TARGET_AVX2 static inline uint32_t json_outside_avx2(const uint8_t *at, uint8_t lowest,
                                                     uint8_t highest) {
    __m256i below = _mm256_sub_epi8(_mm256_set1_epi8((char)highest), json_load_avx2(at));
    __m256i room = _mm256_set1_epi8((char)(INT8_MAX - (highest - lowest)));
    return (uint32_t)_mm256_movemask_epi8(_mm256_adds_epu8(below, room));
}

TARGET_AVX2 static inline uint32_t json_non_digits_avx2(const uint8_t *at) {
    return json_outside_avx2(at, '0', '9');
}

JSON_DEFINE_SCANNER(avx2, TARGET_AVX2, json_outside_avx2)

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
    uint8x16_t below = vsubq_u8(vld1q_u8(pattern->highest + half), vld1q_u8(at + half));
    return vqsubq_u8(below, vld1q_u8(pattern->range + half));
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

static inline uint8x16_t json_others_neon(uint8x16_t bytes, uint8_t lowest, uint8_t highest) {
    return vcgtq_u8(vsubq_u8(bytes, vdupq_n_u8(lowest)), vdupq_n_u8((uint8_t)(highest - lowest)));
}

static inline uint32_t json_outside_neon(const uint8_t *at, uint8_t lowest, uint8_t highest) {
    return json_bits_neon(json_others_neon(vld1q_u8(at), lowest, highest),
                          json_others_neon(vld1q_u8(at + 16), lowest, highest));
}

static inline uint32_t json_non_digits_neon(const uint8_t *at) {
    return json_outside_neon(at, '0', '9');
}

JSON_DEFINE_SCANNER(neon, , json_outside_neon)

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
