#include "base/split.h"

#include "base/match.h"

uint64_t count_line_feeds(Bytes padded) {
    uint64_t count = 0;
    for (size_t at = 0; at < padded.size; at += MATCH_BYTES) {
        uint64_t mask = match_byte(padded.data + at, '\n') & match_below(padded.size - at);
        if (mask != 0) count += (uint64_t)__builtin_popcountll(mask);
    }
    return count;
}
