// A radix selection: each round counts the words by the top bits of their range, and keeps only the
// bucket that holds the place.
#include "sql/aggregate/selection.h"

enum { SELECT_BITS = 8, SELECT_FEW = 24 };

static void words_insertion_sort(const uint64_t *words, size_t count, uint64_t *sorted) {
    for (size_t at = 0; at < count; at++) {
        uint64_t word = words[at];
        size_t to = at;
        for (; to > 0 && sorted[to - 1] > word; to--) {
            sorted[to] = sorted[to - 1];
        }
        sorted[to] = word;
    }
}

Neighbours words_select(const uint64_t *words, size_t count, size_t place, uint64_t *spare) {
    bool is_last = place + 1 == count;
    uint64_t above = UINT64_MAX; // The least word of the buckets that were too high.
    for (; count > SELECT_FEW; words = spare) {
        uint64_t least = UINT64_MAX, greatest = 0;
        for (size_t at = 0; at < count; at++) {
            least = MIN(least, words[at]);
            greatest = MAX(greatest, words[at]);
        }
        if (least == greatest) {
            return (Neighbours){least, is_last || place + 1 < count ? least : above};
        }
        int shift = MAX(64 - __builtin_clzll(greatest - least) - SELECT_BITS, 0);
        uint32_t sizes[1 << SELECT_BITS] = {0}, bucket = 0;
        for (size_t at = 0; at < count; at++) {
            sizes[(words[at] - least) >> shift]++;
        }
        for (; place >= sizes[bucket]; bucket++) {
            place -= sizes[bucket];
        }
        size_t kept = 0;
        for (size_t at = 0; at < count; at++) {
            uint64_t word = words[at], its_bucket = (word - least) >> shift;
            uint64_t if_higher = word | (0 - (uint64_t)(its_bucket <= bucket));
            above = MIN(above, if_higher);
            spare[kept] = word;
            kept += its_bucket == bucket;
        }
        count = kept;
    }
    words_insertion_sort(words, count, spare);
    if (place + 1 < count) return (Neighbours){spare[place], spare[place + 1]};
    return (Neighbours){spare[place], is_last ? spare[place] : above};
}
