#include "json/split_lines.h"

#include "base/match.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

// A *stop* is a line feed, or the "}" of "}{". Stops are listed a window at a time, so that no
// branch depends on where a line ends.
enum { STOP_WINDOW_BYTES = 8192 };

typedef uint64_t StopMask(const uint8_t *block);
typedef size_t StopList(Bytes window, uint16_t *stops);

static ALWAYS_INLINE size_t stops_list(Bytes window, uint16_t *stops, StopMask *find) {
    size_t count = 0;
    for (size_t at = 0; at < window.size; at += MATCH_BYTES) {
        uint64_t mask = find(window.data + at);
        do {
            stops[count] = (uint16_t)(at + match_first(mask | UINT64_C(1) << 63));
            count += mask != 0;
            mask &= mask - 1;
        } while (UNLIKELY(mask != 0));
    }
    while (count > 0 && stops[count - 1] >= window.size) {
        count--;
    }
    return count;
}

static ALWAYS_INLINE uint64_t stops_mask_scalar(const uint8_t *block) {
    return match_byte_scalar(block, '\n') |
           (match_byte_scalar(block, '}') & match_byte_scalar(block + 1, '{'));
}

static size_t stops_list_scalar(Bytes window, uint16_t *stops) {
    return stops_list(window, stops, stops_mask_scalar);
}

static ALWAYS_INLINE uint64_t stops_mask_vector(const uint8_t *block) {
    return match_byte(block, '\n') | (match_byte(block, '}') & match_byte(block + 1, '{'));
}

static size_t stops_list_vector(Bytes window, uint16_t *stops) {
    return stops_list(window, stops, stops_mask_vector);
}

#ifdef __x86_64__
TARGET_AVX2 static ALWAYS_INLINE uint64_t stops_half_avx2(const uint8_t *at) {
    __m256i bytes = _mm256_loadu_si256((const void *)at);
    __m256i after = _mm256_loadu_si256((const void *)(at + 1));
    __m256i joins = _mm256_and_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('}')),
                                     _mm256_cmpeq_epi8(after, _mm256_set1_epi8('{')));
    __m256i feeds = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n'));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(feeds, joins));
}

TARGET_AVX2 static ALWAYS_INLINE uint64_t stops_mask_avx2(const uint8_t *block) {
    return stops_half_avx2(block) | stops_half_avx2(block + 32) << 32;
}

TARGET_AVX2 static size_t stops_list_avx2(Bytes window, uint16_t *stops) {
    return stops_list(window, stops, stops_mask_avx2);
}
#endif

static StopList *stops_select(CpuLevel level) {
#ifdef __x86_64__
    if (level == CPU_AVX2) return stops_list_avx2;
#endif
    return level == CPU_SCALAR ? stops_list_scalar : stops_list_vector;
}

// False at the first stop that does not end a plain or an empty line.
static bool stops_take_lines(Split *split, const uint8_t *window, const uint16_t *stops,
                             size_t count) {
    Bytes *records = (void *)buffer_reserve(split->records, count * sizeof *records);
    if (records == NULL) return false;
    const uint8_t *start = split->input.data;
    size_t line = 0, taken = 0;
    for (; line < count; line++) {
        const uint8_t *stop = window + stops[line];
        if (UNLIKELY(*stop != '\n')) break;
        size_t size = (size_t)(stop - start);
        if (size > 0 && stop[-1] == '\r') size--;
        if (LIKELY(size > 0)) {
            if (start[0] != '{' || start[size - 1] != '}') break;
            if (UNLIKELY((size_t)(stop - start) > JSON_PLAIN_LINE_BYTES_MAX)) break;
            records[taken++] = (Bytes){start, size};
        }
        start = stop + 1;
    }
    split->records->size += taken * sizeof *records;
    split->lines += line;
    split->input = bytes_drop(split->input, (size_t)(start - split->input.data));
    return line == count;
}

bool json_split_plain_lines(Split *split, CpuLevel level) {
    StopList *list = stops_select(level);
    uint16_t stops[STOP_WINDOW_BYTES + 1];
    for (Bytes rest = split->input; rest.size > 0;) {
        // Every window but the first starts on a cache line.
        Bytes window = bytes_take(rest, STOP_WINDOW_BYTES - (uintptr_t)rest.data % MATCH_BYTES);
        if (!stops_take_lines(split, window.data, stops, list(window, stops))) return false;
        rest = bytes_drop(rest, window.size);
    }
    return split->input.size <= JSON_PLAIN_LINE_BYTES_MAX;
}
