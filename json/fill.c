#include "json/fill.h"

#include "base/value/number.h"
#include "base/value/time_text.h"
#include "json/parse.h"
#include "json/token.h"

// Stores a valid token, less any quotes, or gives false to leave it to the general conversion.
typedef bool JsonStore(Bytes token, void *values, size_t row);

static inline bool json_store_string(Bytes token, void *values, size_t row) {
    ((Bytes *)values)[row] = token;
    return true;
}

static inline bool json_store_timestamp(Bytes token, void *values, size_t row) {
    return timestamp_parse_strictly(token, (int64_t *)values + row) != TIME_TEXT_INVALID;
}

static inline bool json_store_boolean(Bytes token, void *values, size_t row) {
    ((uint8_t *)values)[row] = token.data[0] == 't';
    return true;
}

// The first `count` bytes of the word, from 1 to 8, as eight digits with zeros before them.
static inline uint64_t json_align_digits(uint64_t word, size_t count) {
    return ((word ^ EIGHT_ZERO_DIGITS) << (64 - 8 * count)) ^ EIGHT_ZERO_DIGITS;
}

static inline bool json_store_integer(Bytes token, void *values, size_t row) {
    size_t negative = token.data[0] == '-', count = token.size - negative;
    const uint8_t *digits = token.data + negative;
    uint64_t magnitude;
    if (count <= 8) {
        uint64_t low = json_align_digits(load_le64(digits), count);
        if (number_non_digits(low) != 0) return false;
        magnitude = number_eight_digits(low);
    } else if (count <= 16) {
        uint64_t high = json_align_digits(load_le64(digits), count - 8);
        uint64_t low = load_le64(digits + count - 8);
        if ((number_non_digits(high) | number_non_digits(low)) != 0) return false;
        magnitude = number_eight_digits(high) * UINT64_C(100000000) + number_eight_digits(low);
    } else {
        return number_parse_int64(token, (int64_t *)values + row);
    }
    ((int64_t *)values)[row] = (int64_t)((magnitude ^ (0 - (uint64_t)negative)) + negative);
    return true;
}

// A number of up to eight bytes takes no branch on its length or on where its point is.
static inline bool json_store_double(Bytes token, void *values, size_t row) {
    size_t negative = token.data[0] == '-', size = token.size - negative;
    const uint8_t *digits = token.data + negative;
    if (size <= 8) {
        uint64_t word = load_le64(digits), stops = number_non_digits(word);
        size_t whole = stops == 0 ? 8 : (size_t)__builtin_ctzll(stops) / 8;
        size_t has_point = digits[whole] == '.' && whole < size, count = size - has_point;
        uint64_t before = UINT64_MAX >> (64 - 8 * whole);
        word = json_align_digits((word & before) | (word >> 8 & ~before), count);
        if (LIKELY(number_non_digits(word) == 0 && (whole >= size) | has_point)) {
            double magnitude = (double)(int32_t)number_eight_digits(word) /
                               number_exact_powers_of_ten[count - MIN(whole, count)];
            ((double *)values)[row] =
                double_from_bits(double_to_bits(magnitude) | (uint64_t)negative << 63);
            return true;
        }
    }
    return number_parse_double(token, (double *)values + row);
}

static Vector *json_target_vector(const JsonTarget *target, Vector *columns) {
    const JsonTarget *parent = target->parent;
    Vector *fields =
        parent->parent == NULL ? columns : json_target_vector(parent, columns)->children;
    return &fields[target - parent->children];
}

static NEVER_INLINE bool json_fill_generally(const JsonFiller *filler, const JsonEdge *edge,
                                             Vector *vector, uint8_t row) {
    const uint8_t *start = filler->block->starts[row] - (edge->step == JSON_STEP_STRING);
    Error unheard; // The record goes to the parser, which meets the fault again and words it.
    JsonConverter converter = {bytes_between(start, filler->block->cursors[row]), filler->arena,
                               filler->scratch, &unheard, NULL};
    arena_reset(filler->scratch);
    const JsonNode *value = json_parse_record(converter.input, filler->scratch, &unheard);
    return value != NULL &&
           json_convert_value(&converter, edge->to->target, value, vector, filler->first_row + row);
}

// With no `store`, every value is converted generally.
static ALWAYS_INLINE bool json_fill_rows(const JsonFiller *filler, const JsonEdge *edge,
                                         Vector *vector, JsonRows rows, JsonStore *store) {
    JsonBlock *block = filler->block;
    uint8_t *nulls = vector->nulls + filler->first_row;
    void *values = vector->data + (size_t)filler->first_row * vector->type->width;
    size_t quote = edge->step == JSON_STEP_STRING;
    bool all_stored = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        Bytes token = bytes_between(block->starts[row], block->cursors[row] - quote);
        bool first = nulls[row] == JSON_ABSENT;
        nulls[row] = 0;
        if (LIKELY(first && store != NULL && store(token, values, row))) continue;
        if (first && json_fill_generally(filler, edge, vector, row)) continue;
        block->cursors[row] = NULL;
        all_stored = false;
    }
    return all_stored;
}

static bool json_fill_texts(const JsonFiller *filler, const JsonEdge *edge, Vector *vector,
                            JsonRows rows) {
    bool all_stored = json_fill_rows(filler, edge, vector, rows, json_store_string);
    JsonBlock *block = filler->block;
    for (size_t at = 0; at < block->escaped_count; at++) {
        uint8_t row = block->escaped[at];
        if (block->cursors[row] == NULL) continue;
        Bytes *text = &vector->texts[filler->first_row + row];
        Error unheard;
        uint8_t *copy = arena_reserve(filler->arena, text->size, &unheard);
        if (copy == NULL) {
            block->cursors[row] = NULL;
            all_stored = false;
        } else {
            *text = (Bytes){copy, json_unescape(copy, *text)};
        }
    }
    return all_stored;
}

// Says of each row that its member has come, and whether it is NULL.
static bool json_fill_nulls(const JsonFiller *filler, Vector *vector, JsonRows rows, bool null) {
    uint8_t *nulls = vector->nulls + filler->first_row;
    bool all_first = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        if (UNLIKELY(nulls[row] != JSON_ABSENT)) {
            filler->block->cursors[row] = NULL;
            all_first = false;
        }
        nulls[row] = null;
    }
    return all_first;
}

static bool json_fill_value(const JsonFiller *filler, const JsonEdge *edge, JsonRows rows) {
    Vector *vector = json_target_vector(edge->to->target, filler->columns);
    TypeKind kind = vector->type->kind;
    bool number = edge->step == JSON_STEP_NUMBER, string = edge->step == JSON_STEP_STRING;
    if (edge->kind == JSON_NULL) return json_fill_nulls(filler, vector, rows, true);
    if (string && kind == TYPE_TEXT) return json_fill_texts(filler, edge, vector, rows);
    if (string && kind == TYPE_TIMESTAMP) {
        return json_fill_rows(filler, edge, vector, rows, json_store_timestamp);
    }
    if (number && kind == TYPE_BIGINT) {
        return json_fill_rows(filler, edge, vector, rows, json_store_integer);
    }
    if (number && kind == TYPE_DOUBLE) {
        return json_fill_rows(filler, edge, vector, rows, json_store_double);
    }
    if ((edge->kind == JSON_TRUE || edge->kind == JSON_FALSE) && kind == TYPE_BOOLEAN) {
        return json_fill_rows(filler, edge, vector, rows, json_store_boolean);
    }
    return json_fill_rows(filler, edge, vector, rows, NULL);
}

bool json_fill(const JsonFiller *filler, const JsonEdge *edge, JsonRows rows) {
    bool all_stored = edge->to->target == NULL || json_fill_value(filler, edge, rows);
    const JsonState *around = edge->to;
    for (uint32_t opened = 0; opened < edge->opened; opened++) {
        around = around->parent;
        if (around->target == NULL || around->depth == 0) continue;
        Vector *vector = json_target_vector(around->target, filler->columns);
        all_stored &= json_fill_nulls(filler, vector, rows, false);
    }
    return all_stored;
}
