#include "json/split_lines.h"

#include "base/match.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { FEEDS_WINDOW_BYTES = 16384, FEEDS_PREFETCH_BYTES = 2048 };

// Line feeds are listed a window at a time, so that no branch depends on where a line ends. The
// kernels look at whole blocks, so what they find may lie in the padding.
typedef struct {
    size_t count;
    bool joined; // There may be a "}{".
    uint16_t places[FEEDS_WINDOW_BYTES + 1];
} Feeds;

typedef void FeedsKernel(Bytes window, Feeds *feeds);

static ALWAYS_INLINE size_t feeds_add(uint16_t *places, size_t count, size_t at, uint64_t mask) {
    do {
        places[count] = (uint16_t)(at + match_first(mask | UINT64_C(1) << 63));
        count += mask != 0;
        mask &= mask - 1;
    } while (UNLIKELY(mask != 0));
    return count;
}

static ALWAYS_INLINE void feeds_list(Bytes window, Feeds *feeds,
                                     uint64_t (*match)(const uint8_t *, uint8_t)) {
    size_t count = 0;
    uint64_t joins = 0;
    for (size_t at = 0; at < window.size; at += MATCH_BYTES) {
        const uint8_t *block = window.data + at;
        joins |= match(block, '}') & match(block + 1, '{');
        count = feeds_add(feeds->places, count, at, match(block, '\n'));
    }
    feeds->count = count;
    feeds->joined = joins != 0;
}

static void feeds_list_scalar(Bytes window, Feeds *feeds) {
    feeds_list(window, feeds, match_byte_scalar);
}

static void feeds_list_vector(Bytes window, Feeds *feeds) {
    feeds_list(window, feeds, match_byte);
}

#ifdef __x86_64__
// Keeps the greatest byte that comes before a '{'. In JSON only '}' is so high, outside strings.
TARGET_AVX2 static ALWAYS_INLINE uint64_t feeds_half_avx2(const uint8_t *at, __m256i *greatest) {
    __m256i bytes = _mm256_loadu_si256((const void *)at);
    __m256i after = _mm256_loadu_si256((const void *)(at + 1));
    __m256i leading = _mm256_and_si256(bytes, _mm256_cmpeq_epi8(after, _mm256_set1_epi8('{')));
    *greatest = _mm256_max_epi8(*greatest, leading);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')));
}

TARGET_AVX2 static void feeds_list_avx2(Bytes window, Feeds *feeds) {
    size_t count = 0;
    __m256i greatest = _mm256_setzero_si256();
#pragma GCC unroll 2
    for (size_t at = 0; at < window.size; at += MATCH_BYTES) {
        __builtin_prefetch(window.data + at + FEEDS_PREFETCH_BYTES);
        uint64_t low = feeds_half_avx2(window.data + at, &greatest);
        uint64_t high = feeds_half_avx2(window.data + at + 32, &greatest);
        count = feeds_add(feeds->places, count, at, low | high << 32);
    }
    feeds->count = count;
    feeds->joined = _mm256_movemask_epi8(_mm256_cmpgt_epi8(greatest, _mm256_set1_epi8('}' - 1)));
}
#endif

static FeedsKernel *feeds_select(CpuLevel level) {
#ifdef __x86_64__
    if (level == CPU_AVX2) return feeds_list_avx2;
#endif
    return level == CPU_SCALAR ? feeds_list_scalar : feeds_list_vector;
}

// False at the first line that is neither plain nor empty.
static bool feeds_take_lines(Split *split, const uint8_t *window, const Feeds *feeds) {
    size_t count = feeds->count, line = 0, taken = 0;
    Bytes *records = (void *)buffer_reserve(split->records, count * sizeof *records);
    if (records == NULL) return false;
    const uint8_t *start = split->input.data;
    if (count > 0 && (size_t)(window + feeds->places[0] - start) > JSON_PLAIN_LINE_BYTES_MAX) {
        return false; // The other lines lie within the window.
    }
    for (; line < count; line++) {
        const uint8_t *feed = window + feeds->places[line];
        size_t size = (size_t)(feed - start);
        if (size > 0 && feed[-1] == '\r') size--;
        if (LIKELY(size > 0)) {
            if (UNLIKELY(start[0] != '{' || start[size - 1] != '}')) break;
            records[taken++] = (Bytes){start, size};
        }
        start = feed + 1;
    }
    split->records->size += taken * sizeof *records;
    split->lines += line;
    split->input = bytes_drop(split->input, (size_t)(start - split->input.data));
    return line == count;
}

bool json_split_plain_lines(Split *split, CpuLevel level) {
    FeedsKernel *list = feeds_select(level);
    Feeds feeds;
    // Windows start short, in case the very next line is odd too, and then start on cache lines.
    size_t size = KIB;
    for (Bytes rest = split->input; rest.size > 0; size = MIN(2 * size, FEEDS_WINDOW_BYTES)) {
        Bytes window = bytes_take(rest, size - (uintptr_t)rest.data % MATCH_BYTES);
        list(window, &feeds);
        const uint8_t *join =
            feeds.joined ? memmem(rest.data, MIN(window.size + 1, rest.size), "}{", 2) : NULL;
        size_t end = join != NULL ? (size_t)(join - rest.data) : window.size;
        while (feeds.count > 0 && feeds.places[feeds.count - 1] >= end) {
            feeds.count--;
        }
        if (!feeds_take_lines(split, window.data, &feeds) || join != NULL) return false;
        rest = bytes_drop(rest, window.size);
    }
    return split->input.size <= JSON_PLAIN_LINE_BYTES_MAX;
}
