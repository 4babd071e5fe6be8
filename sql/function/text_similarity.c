// How far apart two texts are, character by character.
#include <math.h>
#include <stdlib.h>

#include "sql/function/text_common.h"

enum {
    SIMILARITY_PAIRS_MAX = 100 * 1000 * 1000, // The product of the lengths, which bounds the time.
    SIMILARITY_LENGTH_MAX = 1000 * 1000,
    SIMILARITY_WORK_ROWS = 4,
};

typedef struct {
    int32_t *left, *right; // Code points.
    int32_t left_count, right_count;
    int32_t *work; // Room for SIMILARITY_WORK_ROWS * (`right_count` + 2).
} TextPair;

static int32_t *pair_spread(int32_t *to, Bytes text) {
    while (text.size > 0) {
        *to++ = (int32_t)utf8_next(&text);
    }
    return to;
}

// The pair lives in `call->text`, for which these functions have no other use.
static bool pair_load(Call *call, uint32_t row, TextPair *pair) {
    Bytes left = text_argument(call, 0, row), right = text_argument(call, 1, row);
    size_t left_count = utf8_count(left), right_count = utf8_count(right);
    if (MAX(left_count, right_count) > SIMILARITY_LENGTH_MAX ||
        (uint64_t)left_count * right_count > SIMILARITY_PAIRS_MAX) {
        call_fail(call, row, ERROR_RANGE,
                  "the texts exceed the limit of %d characters, or of %d pairs of them",
                  SIMILARITY_LENGTH_MAX, SIMILARITY_PAIRS_MAX);
        return false;
    }
    size_t count = left_count + right_count + SIMILARITY_WORK_ROWS * (right_count + 2);
    pair->left = (void *)buffer_reserve(&call->text, count * sizeof(int32_t));
    if (pair->left == NULL) return false;
    pair->right = pair_spread(pair->left, left);
    pair->work = pair_spread(pair->right, right);
    pair->left_count = (int32_t)left_count;
    pair->right_count = (int32_t)right_count;
    return true;
}

// The table of distances between prefixes, a row at a time. Swaps follow Zhao and Sahni, "String
// correction using the Damerau-Levenshtein distance": one side of a useful swap is adjacent.
static ALWAYS_INLINE int32_t pair_edit_distance(const TextPair *pair, bool swaps) {
    const int32_t far = INT32_MAX / 2, width = pair->right_count + 2;
    int32_t *now = pair->work + 1, *above = now + width;
    int32_t *before_match = above + width, *match_rows = before_match + width; // By column.
    for (int32_t column = -1; column <= pair->right_count; column++) {
        now[column] = column < 0 ? far : column;
        above[column] = before_match[column] = far;
        match_rows[column] = -1;
    }
    for (int32_t row = 1; row <= pair->left_count; row++) {
        int32_t *oldest = above;
        above = now;
        now = oldest;
        int32_t two_above = now[0], match_column = -1, before_row_match = far;
        now[0] = row;
        for (int32_t column = 1; column <= pair->right_count; column++) {
            bool same = pair->left[row - 1] == pair->right[column - 1];
            int32_t best = MIN(above[column - 1] + !same, MIN(above[column], now[column - 1]) + 1);
            if (swaps && same) {
                match_column = column;
                match_rows[column] = row;
                before_match[column] = above[column - 2];
                before_row_match = two_above;
            } else if (swaps && match_column == column - 1) {
                best = MIN(best, before_match[column] + row - match_rows[column]);
            } else if (swaps && match_rows[column] == row - 1) {
                best = MIN(best, before_row_match + column - match_column);
            }
            two_above = now[column];
            now[column] = best;
        }
    }
    return now[pair->right_count];
}

static void similarity_edits(Call *call, uint32_t row) {
    TextPair pair;
    if (!pair_load(call, row, &pair)) return;
    call->result->integers[row] = call->function->variant ? pair_edit_distance(&pair, true)
                                                          : pair_edit_distance(&pair, false);
}

static void similarity_hamming(Call *call, uint32_t row) {
    Bytes left = text_argument(call, 0, row), right = text_argument(call, 1, row);
    if (left.size == 0 || utf8_count(left) != utf8_count(right)) {
        call_fail(call, row, ERROR_RANGE, "the texts must have one length, and not be empty");
        return;
    }
    call->result->integers[row] = 0;
    while (left.size > 0) {
        call->result->integers[row] += utf8_next(&left) != utf8_next(&right);
    }
}

static int pair_compare_characters(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

// Sorts the characters, and returns the number of different ones.
static size_t pair_count_distinct(int32_t *characters, int32_t count) {
    qsort(characters, (size_t)count, sizeof *characters, pair_compare_characters);
    size_t distinct = 1;
    for (int32_t at = 1; at < count; at++) {
        distinct += characters[at] != characters[at - 1];
    }
    return distinct;
}

static void similarity_jaccard(Call *call, uint32_t row) {
    TextPair pair;
    if (!pair_load(call, row, &pair)) return;
    if (pair.left_count == 0 || pair.right_count == 0) {
        call_fail(call, row, ERROR_RANGE, "a text is empty");
        return;
    }
    size_t apart = pair_count_distinct(pair.left, pair.left_count) +
                   pair_count_distinct(pair.right, pair.right_count);
    size_t together = pair_count_distinct(pair.left, pair.left_count + pair.right_count);
    call->result->doubles[row] = (double)(apart - together) / (double)together;
}

static double pair_jaro(const TextPair *pair) {
    int32_t *taken = memset(pair->work, 0, (size_t)pair->right_count * sizeof *taken);
    int32_t *common = taken + pair->right_count, count = 0, misplaced = 0;
    int32_t reach = MAX(MAX(pair->left_count, pair->right_count) / 2 - 1, 0);
    for (int32_t at = 0; at < pair->left_count; at++) {
        int32_t other = MAX(at - reach, 0), end = MIN(at + reach + 1, pair->right_count);
        while (other < end && (taken[other] || pair->right[other] != pair->left[at])) {
            other++;
        }
        if (other >= end) continue;
        taken[other] = true;
        common[count++] = pair->left[at];
    }
    if (count == 0) return 0;
    for (int32_t other = 0; other < pair->right_count; other++) {
        if (taken[other]) misplaced += pair->right[other] != *common++;
    }
    int32_t in_order = count - misplaced / 2;
    double matches = count;
    return (matches / pair->left_count + matches / pair->right_count + in_order / matches) / 3;
}

// Winkler's variant rewards texts that are alike for each of up to four first characters in common.
static void similarity_jaro(Call *call, uint32_t row) {
    TextPair pair;
    if (!pair_load(call, row, &pair)) return;
    double score = pair_jaro(&pair);
    int32_t prefix = 0, prefix_max = MIN(4, MIN(pair.left_count, pair.right_count));
    while (prefix < prefix_max && pair.left[prefix] == pair.right[prefix]) {
        prefix++;
    }
    if (call->function->variant && score > 0.7) score = fma(prefix * 0.1, 1 - score, score);
    bool too_low = call->argument_count > 2 && score < call->arguments[2].doubles[row];
    call->result->doubles[row] = too_low ? 0 : score;
}

// clang-format off
#define JARO {TYPE_TEXT, TYPE_TEXT, TYPE_DOUBLE}, TYPE_DOUBLE, COMPUTES(similarity_jaro), \
    .optional_count = 1

static const Function text_similarity_rows[] = {
    {"levenshtein,editdist3", {TYPE_TEXT, TYPE_TEXT}, TYPE_BIGINT, COMPUTES(similarity_edits),
     .manual = {"a, b", "The fewest insertions, deletions and changes that make one the other.",
                "levenshtein('weir', 'wire')", "2"}},
    {"damerau_levenshtein", {TYPE_TEXT, TYPE_TEXT}, TYPE_BIGINT, COMPUTES(similarity_edits),
     .variant = true,
     .manual = {"a, b", "The same, where swapping neighbours counts as one.",
                "damerau_levenshtein('weir', 'wier')", "1"}},
    {"hamming,mismatches", {TYPE_TEXT, TYPE_TEXT}, TYPE_BIGINT, COMPUTES(similarity_hamming),
     .manual = {"a, b", "The places where two texts of one length differ.",
                "hamming('weir', 'wire')", "3"}},
    {"jaccard", {TYPE_TEXT, TYPE_TEXT}, TYPE_DOUBLE, COMPUTES(similarity_jaccard),
     .manual = {"a, b", "Of the characters in either, the share that is in both.",
                "jaccard('weir', 'wear')", "0.6"}},
    {"jaro_similarity", JARO,
     .manual = {"a, b[, least]", "Jaro's similarity, from 0 to 1; 0 if it is below `least`.",
                "round(jaro_similarity('weir', 'wear'), 3)", "0.833"}},
    {"jaro_winkler_similarity", JARO, .variant = true,
     .manual = {"a, b[, least]", "The same, favouring a common start.",
                "round(jaro_winkler_similarity('weir', 'wear'), 3)", "0.867"}},
};
// clang-format on

const FunctionFamily text_similarity_functions = {"Similarity", text_similarity_rows,
                                                  COUNT_OF(text_similarity_rows)};
