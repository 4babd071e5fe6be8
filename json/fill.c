#include "json/fill.h"

#include "base/value/connect.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/time_model.h"
#include "base/value/time_text.h"
#include "json/parse.h"
#include "json/token.h"

#define JSON_EACH_BYTE UINT64_C(0x0101010101010101)

// Where the values of one step go.
typedef struct {
    void *values;
    const Type *type;
    TimeModel *time;
} JsonColumn;

// Stores a valid token, less any quotes, or gives false to leave it to the general conversion.
typedef bool JsonStore(const JsonColumn *column, size_t row, Bytes token);

static inline bool json_store_string(const JsonColumn *column, size_t row, Bytes token) {
    ((Bytes *)column->values)[row] = token;
    return true;
}

static inline bool json_store_boolean(const JsonColumn *column, size_t row, Bytes token) {
    ((uint8_t *)column->values)[row] = token.data[0] == 't';
    return true;
}

// From 1 to 8 bytes of a number, at the top of a word, with each digit as its value. Bit 4 is set
// in any other byte that a number can hold, and bit 6 in an exponent's letter.
static inline uint64_t json_load_digits(const uint8_t *at, size_t count) {
    return (load_le64(at) ^ EIGHT_ZERO_DIGITS) << (64 - 8 * count);
}

static inline bool json_store_integer(const JsonColumn *column, size_t row, Bytes token) {
    int64_t *value = (int64_t *)column->values + row;
    size_t negative = token.data[0] == '-', count = token.size - negative;
    const uint8_t *digits = token.data + negative;
    if (count > 16) return number_parse_int64(token, value);
    uint64_t seen, magnitude;
    if (count <= 8) {
        seen = json_load_digits(digits, count);
        magnitude = number_eight_digits(seen);
    } else {
        uint64_t high = json_load_digits(digits, count - 8),
                 low = json_load_digits(digits + count - 8, 8);
        seen = high | low;
        magnitude = number_eight_digits(high) * UINT64_C(100000000) + number_eight_digits(low);
    }
    *value = (int64_t)((magnitude ^ (0 - (uint64_t)negative)) + negative);
    return (seen & JSON_EACH_BYTE << 4) == 0;
}

// A number of up to eight bytes takes no branch on its length or on where its point is.
static inline bool json_store_double(const JsonColumn *column, size_t row, Bytes token) {
    double *value = (double *)column->values + row;
    size_t negative = token.data[0] == '-', size = token.size - negative;
    if (size > 8) return number_parse_double(token, value);
    uint64_t word = json_load_digits(token.data + negative, size);
    if (UNLIKELY(word & JSON_EACH_BYTE << 6)) return number_parse_double(token, value);
    uint64_t point = word & JSON_EACH_BYTE << 4, up_to_point = (point << 4) - (point != 0);
    word ^= (word ^ word << 8) & up_to_point; // The whole digits move up over the point.
    size_t scale = 7 - (unsigned)__builtin_ctzll(point | UINT64_C(1) << 63) / 8;
    double magnitude = (int32_t)number_eight_digits(word) / number_exact_powers_of_ten[scale];
    *value = double_from_bits(double_to_bits(magnitude) | (uint64_t)negative << 63);
    return true;
}

static inline bool json_store_timestamp(const JsonColumn *column, size_t row, Bytes token) {
    int64_t *value = (int64_t *)column->values + row;
    return time_model_read_plain(column->time, token, value) ||
           timestamp_parse_strictly(token, value) != TIME_TEXT_INVALID;
}

// These three are for coercing targets.
static inline bool json_store_counted(const JsonColumn *column, size_t row, Bytes token) {
    int64_t *value = (int64_t *)column->values + row;
    return json_store_integer(column, row, token) &&
           connect_from_integer(column->type->kind, *value, value);
}

static inline bool json_store_milliseconds(const JsonColumn *column, size_t row, Bytes token) {
    int64_t *value = (int64_t *)column->values + row;
    if (!json_store_timestamp(column, row, token)) return false;
    *value -= floor_modulo(*value, MILLISECOND_US);
    return true;
}

static inline bool json_store_decimal(const JsonColumn *column, size_t row, Bytes token) {
    size_t count = decimal_word_count(column->type);
    uint64_t *words = (uint64_t *)column->values + row * count;
    return decimal_parse(words, count, column->type->scale, token, ROUND_NEVER) &&
           decimal_fits(words, count, column->type->precision);
}

static Vector *json_target_vector(const JsonTarget *target, Vector *columns) {
    const JsonTarget *parent = target->parent;
    Vector *fields =
        parent->parent == NULL ? columns : json_target_vector(parent, columns)->children;
    return &fields[target - parent->children];
}

// Takes an array of a few strings, all of plain bytes, or gives false to leave it to the parser.
static bool json_fill_plain_texts(const JsonFiller *filler, Vector *list, uint8_t row) {
    Bytes texts[32];
    size_t count = 0;
    const uint8_t *at = filler->block->starts[row], *end = filler->block->ends[row];
    do { // `at` is on the opening bracket or a comma.
        at = json_skip_space(at + 1, end);
        if (count == 0 && at < end && *at == ']') break;
        if (at >= end || *at != '"' || count == COUNT_OF(texts)) return false;
        const uint8_t *stop = json_skip_plain(at + 1, end);
        if (stop == end || *stop != '"') return false;
        texts[count++] = bytes_between(at + 1, stop);
        at = json_skip_space(stop + 1, end);
    } while (at < end && *at == ',');
    JsonConverter *converter = filler->converter;
    if (at == end || *at != ']' ||
        !vector_start_list(list, filler->first_row + row, count, converter->arena,
                           &converter->fault)) {
        return false;
    }
    for (size_t text = 0; text < count; text++) {
        list->children->texts[list->children->count - count + text] = texts[text];
    }
    filler->block->cursors[row] = at + 1;
    return true;
}

static NEVER_INLINE bool json_fill_generally(const JsonFiller *filler, const JsonEdge *edge,
                                             Vector *vector, uint8_t row) {
    JsonBlock *block = filler->block;
    JsonConverter *converter = filler->converter;
    if (edge->kind == JSON_ARRAY && vector->type->kind == TYPE_LIST &&
        vector->type->element->kind == TYPE_TEXT && json_fill_plain_texts(filler, vector, row)) {
        return true;
    }
    const uint8_t *start = block->starts[row] - (edge->step == JSON_STEP_STRING);
    converter->input = bytes_between(start, block->ends[row]);
    arena_reset(&converter->scratch);
    const JsonNode *value =
        json_parse_prefix(converter->input, edge->to->depth, &converter->scratch);
    if (value == NULL) return false;
    block->cursors[row] = start + value->source.size;
    return json_convert_value(converter, edge->to->target, value, vector, filler->first_row + row);
}

// With no `store`, every value is converted generally.
static ALWAYS_INLINE bool json_fill_rows(const JsonFiller *filler, const JsonEdge *edge,
                                         Vector *vector, JsonRows rows, JsonStore *store) {
    JsonBlock *block = filler->block;
    uint8_t *nulls = vector->nulls + filler->first_row;
    size_t quote = edge->step == JSON_STEP_STRING;
    TimeModel time = TIME_MODEL_NONE;
    JsonColumn column = {vector->data + (size_t)filler->first_row * vector->type->width,
                         vector->type, &time};
    bool all_stored = true;
    for (size_t at = 0; at < rows.count; at++) {
        uint8_t row = rows.rows[at];
        Bytes token = bytes_between(block->starts[row], block->cursors[row] - quote);
        bool first = nulls[row] == JSON_ABSENT;
        nulls[row] = 0;
        if (LIKELY(first && store != NULL && store(&column, row, token))) continue;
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
        uint8_t *copy =
            arena_reserve(filler->converter->arena, text->size, &filler->converter->fault);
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
    bool coerces = edge->to->target->coerces;
    if (string && kind == TYPE_TIMESTAMP && coerces) {
        return json_fill_rows(filler, edge, vector, rows, json_store_milliseconds);
    }
    if (string && kind == TYPE_TIMESTAMP) {
        return json_fill_rows(filler, edge, vector, rows, json_store_timestamp);
    }
    if (number && kind == TYPE_BIGINT) {
        return json_fill_rows(filler, edge, vector, rows, json_store_integer);
    }
    if (number && kind == TYPE_DOUBLE) {
        return json_fill_rows(filler, edge, vector, rows, json_store_double);
    }
    if (number && coerces && connect_is_integer(kind)) {
        return json_fill_rows(filler, edge, vector, rows, json_store_counted);
    }
    if (number && coerces && kind == TYPE_DECIMAL) {
        return json_fill_rows(filler, edge, vector, rows, json_store_decimal);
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
