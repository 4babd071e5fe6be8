#include <stdlib.h>

#include "base/compress/encoder.h"

enum { HUFFMAN_SYMBOL_BITS = 9 }; // A leaf is its count, above its symbol.

static int huffman_compare(const void *left, const void *right) {
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    return (first > second) - (first < second);
}

// Counts the leaves at each depth of the best tree, and those deeper at `length_max`. Nodes are
// made in order of weight, so the lightest is at the front of the leaves or of the nodes.
static void huffman_count_depths(const uint32_t *leaves, unsigned count, unsigned length_max,
                                 unsigned *at_depth) {
    uint32_t weights[2 * HUFFMAN_SYMBOLS_MAX] = {0};
    uint16_t parents[2 * HUFFMAN_SYMBOLS_MAX] = {0}, depths[2 * HUFFMAN_SYMBOLS_MAX] = {0};
    for (unsigned leaf = 0; leaf < count; leaf++) {
        weights[leaf] = leaves[leaf] >> HUFFMAN_SYMBOL_BITS;
    }
    unsigned root = 2 * count - 2;
    for (unsigned made = count, leaf = 0, node = count; made <= root; made++) {
        for (int side = 0; side < 2; side++) {
            bool takes_leaf = leaf < count && (node == made || weights[leaf] <= weights[node]);
            unsigned child = takes_leaf ? leaf++ : node++;
            weights[made] += weights[child];
            parents[child] = (uint16_t)made;
        }
    }
    for (unsigned item = root; item-- > 0;) {
        depths[item] = (uint16_t)(depths[parents[item]] + 1);
        if (item < count) at_depth[MIN(depths[item], length_max)]++;
    }
}

// Leaves that were lifted overfill the code. Each round pairs one of them with a shallower leaf.
static void huffman_make_room(unsigned *at_depth, unsigned length_max) {
    uint32_t share = 0;
    for (unsigned length = 1; length <= length_max; length++) {
        share += at_depth[length] << (length_max - length);
    }
    for (; share > 1u << length_max; share--) {
        unsigned length = length_max - 1;
        while (length > 1 && at_depth[length] == 0) {
            length--;
        }
        at_depth[length_max]--;
        at_depth[length]--;
        at_depth[length + 1] += 2;
    }
}

void huffman_choose_lengths(const uint32_t *counts, unsigned symbol_count, unsigned length_max,
                            uint8_t *lengths) {
    uint32_t leaves[HUFFMAN_SYMBOLS_MAX];
    unsigned count = 0, at_depth[HUFFMAN_BITS_MAX + 1] = {0};
    for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
        if (counts[symbol] > 0) leaves[count++] = counts[symbol] << HUFFMAN_SYMBOL_BITS | symbol;
    }
    for (unsigned symbol = 0; count < 2; symbol++) {
        if (counts[symbol] == 0) leaves[count++] = symbol;
    }
    qsort(leaves, count, sizeof *leaves, huffman_compare);
    huffman_count_depths(leaves, count, length_max, at_depth);
    huffman_make_room(at_depth, length_max);
    memset(lengths, 0, symbol_count);
    for (unsigned leaf = 0, length = length_max; leaf < count; leaf++) {
        while (length > 1 && at_depth[length] == 0) {
            length--;
        }
        at_depth[length]--;
        lengths[bits_low(leaves[leaf], HUFFMAN_SYMBOL_BITS)] = (uint8_t)length;
    }
}
