#include "base/suggest.h"

enum { SUGGEST_NAME_MAX = 64 }; // Longer names are compared by this much of their start.

// Edit distance, where swapping two neighbours is one edit.
static size_t suggest_distance(Bytes left, Bytes right) {
    uint8_t cost[SUGGEST_NAME_MAX + 1][SUGGEST_NAME_MAX + 1];
    for (size_t row = 0; row <= left.size; row++) {
        for (size_t column = 0; column <= right.size; column++) {
            if (row == 0 || column == 0) {
                cost[row][column] = (uint8_t)(row + column);
                continue;
            }
            uint8_t ours = ascii_lower(left.data[row - 1]);
            uint8_t theirs = ascii_lower(right.data[column - 1]);
            int least = MIN(cost[row - 1][column], cost[row][column - 1]) + 1;
            least = MIN(least, cost[row - 1][column - 1] + (ours != theirs));
            if (row > 1 && column > 1 && ours == ascii_lower(right.data[column - 2]) &&
                theirs == ascii_lower(left.data[row - 2])) {
                least = MIN(least, cost[row - 2][column - 2] + 1);
            }
            cost[row][column] = (uint8_t)least;
        }
    }
    return cost[left.size][right.size];
}

void suggest(Suggestion *suggestion, Bytes candidate) {
    Bytes wanted = bytes_take(suggestion->wanted, SUGGEST_NAME_MAX);
    Bytes offered = bytes_take(candidate, SUGGEST_NAME_MAX);
    size_t distance = suggest_distance(wanted, offered);
    size_t longer = MAX(wanted.size, offered.size), shorter = MIN(wanted.size, offered.size);
    bool mistyped = distance < longer && distance <= (longer + 1) / 3;
    bool abbreviated = distance == longer - shorter && shorter >= 3 && 2 * shorter >= longer;
    if (!mistyped && !abbreviated) return;
    if (suggestion->found && distance >= suggestion->distance) return;
    suggestion->found = true;
    suggestion->best = candidate;
    suggestion->distance = distance;
}
