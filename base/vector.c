#include "base/vector.h"

#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "base/value/number.h"

bool selection_all(Selection *selection, uint32_t count, Arena *arena, Error *error) {
    uint32_t *rows = arena_reserve_array(arena, count, sizeof *rows, error);
    if (rows == NULL) return false;
    for (uint32_t row = 0; row < count; row++) {
        rows[row] = row;
    }
    *selection = (Selection){rows, count};
    return true;
}

bool selection_intersect(Selection *selection, Selection other, Arena *arena, Error *error) {
    uint32_t *rows = arena_reserve_array(arena, selection->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t ours = 0, theirs = 0; ours < selection->count && theirs < other.count;) {
        uint32_t row = selection->rows[ours], other_row = other.rows[theirs];
        rows[kept] = row;
        kept += row == other_row;
        ours += row <= other_row;
        theirs += row >= other_row;
    }
    *selection = (Selection){rows, kept};
    return true;
}

static uint32_t vector_child_count(const Type *type) {
    return type->layout == LAYOUT_LIST ? 1 : type->field_count;
}

// Gives the vector new arrays, which hold its rows so far.
static bool vector_move(Vector *vector, uint32_t capacity, Arena *arena, Error *error) {
    size_t width = vector->type->width;
    uint8_t *nulls = arena_reserve(arena, capacity, error);
    if (nulls == NULL) return false;
    uint8_t *data = arena_reserve_array(arena, capacity, width, error);
    if (data == NULL) return false;
    if (vector->count > 0) {
        memcpy(nulls, vector->nulls, vector->count);
        memcpy(data, vector->data, vector->count * width);
    }
    vector->nulls = nulls;
    vector->data = data;
    vector->capacity = capacity;
    return true;
}

// Makes a vector with no rows, and room for `capacity`.
static bool vector_prepare(Vector *vector, const Type *type, uint32_t capacity, Arena *arena,
                           Error *error) {
    *vector = (Vector){.type = type};
    if (type->kind == TYPE_UNUSED) return true;
    if (!vector_move(vector, capacity, arena, error)) return false;
    if (!type_is_nested(type)) return true;
    vector->children = arena_reserve_array(arena, vector_child_count(type), sizeof(Vector), error);
    if (vector->children == NULL) return false;
    if (type->layout == LAYOUT_LIST) {
        return vector_prepare(vector->children, type->element, 0, arena, error);
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        const Type *field_type = type->fields[field].type;
        if (!vector_prepare(&vector->children[field], field_type, capacity, arena, error)) {
            return false;
        }
    }
    return true;
}

bool vector_create(Vector *vector, const Type *type, uint32_t count, Arena *arena, Error *error) {
    return vector_prepare(vector, type, count, arena, error) &&
           vector_extend(vector, count, arena, error);
}

bool vector_extend(Vector *vector, size_t count, Arena *arena, Error *error) {
    const Type *type = vector->type;
    if (count > VECTOR_ROWS_MAX - vector->count) {
        return error_set(error, ERROR_LIMIT, "a batch holds more than %d list elements",
                         VECTOR_ROWS_MAX);
    }
    uint32_t total = vector->count + (uint32_t)count;
    if (type->kind != TYPE_UNUSED) {
        if (total > vector->capacity &&
            !vector_move(vector, MAX(total, 2 * vector->capacity), arena, error)) {
            return false;
        }
        memset(vector->nulls + vector->count, type->kind == TYPE_NULL, count);
        memset(vector->data + (size_t)vector->count * type->width, 0, count * type->width);
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!vector_extend(&vector->children[field], count, arena, error)) return false;
    }
    vector->count = total;
    return true;
}

bool vector_start_list(Vector *list, uint32_t row, size_t count, Arena *arena, Error *error) {
    uint32_t start = list->children->count;
    if (!vector_extend(list->children, count, arena, error)) return false;
    list->nulls[row] = 0;
    list->lists[row] = (Span){start, (uint32_t)count};
    return true;
}

static void vector_set_nulls(Vector *vector, uint32_t start, uint32_t count) {
    if (vector->type->kind == TYPE_UNUSED) return;
    memset(vector->nulls + start, 1, count);
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        vector_set_nulls(&vector->children[field], start, count);
    }
}

void vector_set_null(Vector *vector, uint32_t row) {
    vector_set_nulls(vector, row, 1);
}

void vector_set_all_null(Vector *vector) {
    vector_set_nulls(vector, 0, vector->count);
}

// The common widths are spelled out so that each becomes a plain move.
static ALWAYS_INLINE void vector_move_value(uint8_t *to, const uint8_t *from, size_t width) {
    switch (width) {
    case 1: *to = *from; break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, width);
    }
}

bool vector_copy_value(Vector *to, uint32_t to_row, const Vector *from, uint32_t from_row,
                       Arena *arena, Error *error) {
    const Type *type = to->type;
    if (type->kind == TYPE_UNUSED) return true;
    if (from->nulls[from_row]) {
        vector_set_null(to, to_row);
        return true;
    }
    to->nulls[to_row] = 0;
    if (type->layout == LAYOUT_LIST) {
        Span source = from->lists[from_row];
        if (!vector_start_list(to, to_row, source.count, arena, error)) return false;
        for (uint32_t at = 0; at < source.count; at++) {
            if (!vector_copy_value(to->children, to->lists[to_row].start + at, from->children,
                                   source.start + at, arena, error)) {
                return false;
            }
        }
        return true;
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!vector_copy_value(&to->children[field], to_row, &from->children[field], from_row,
                               arena, error)) {
            return false;
        }
    }
    size_t width = type->width;
    vector_move_value(to->data + to_row * width, from->data + from_row * width, width);
    return true;
}

bool vector_copy_rows(Vector *to, const Vector *from, Selection selection, Arena *arena,
                      Error *error) {
    size_t width = to->type->width;
    bool flat = width > 0 && !type_is_nested(to->type) && from->type->kind != TYPE_NULL;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        if (flat) {
            to->nulls[row] = from->nulls[row];
            vector_move_value(to->data + row * width, from->data + row * width, width);
        } else if (!vector_copy_value(to, row, from, row, arena, error)) {
            return false;
        }
    }
    return true;
}

// Copies the handles of a vector and its children, leaving them no spare room, so that extending
// the copy cannot disturb the original.
static bool vector_share(Vector *to, const Vector *from, Arena *arena, Error *error) {
    *to = *from;
    to->capacity = to->count;
    if (!type_is_nested(from->type)) return true;
    uint32_t child_count = vector_child_count(from->type);
    to->children = arena_reserve_array(arena, child_count, sizeof(Vector), error);
    if (to->children == NULL) return false;
    for (uint32_t child = 0; child < child_count; child++) {
        if (!vector_share(&to->children[child], &from->children[child], arena, error)) return false;
    }
    return true;
}

bool vector_gather(Vector *to, const Vector *from, const uint32_t *rows, uint32_t count,
                   Arena *arena, Error *error) {
    const Type *type = from->type;
    *to = (Vector){.type = type};
    if (type->kind != TYPE_UNUSED && !vector_move(to, count, arena, error)) return false;
    to->count = count;
    if (type->kind == TYPE_UNUSED) return true;
    size_t width = type->width;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = rows[at];
        to->nulls[at] = row == VECTOR_NO_ROW || from->nulls[row];
        if (row == VECTOR_NO_ROW) {
            memset(to->data + at * width, 0, width);
        } else {
            vector_move_value(to->data + at * width, from->data + row * width, width);
        }
    }
    if (!type_is_nested(type)) return true;
    to->children = arena_reserve_array(arena, vector_child_count(type), sizeof(Vector), error);
    if (to->children == NULL) return false;
    if (type->layout == LAYOUT_LIST) {
        return vector_share(to->children, from->children, arena, error);
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!vector_gather(&to->children[field], &from->children[field], rows, count, arena,
                           error)) {
            return false;
        }
    }
    return true;
}

bool vector_keep_value(Vector *vector, uint32_t row, Arena *arena, Error *error) {
    const Type *type = vector->type;
    if (type->layout == LAYOUT_NONE || vector->nulls[row]) return true;
    if (type->layout == LAYOUT_BYTES) return arena_keep(arena, &vector->texts[row], error);
    Span span = type->layout == LAYOUT_LIST ? vector->lists[row] : (Span){0};
    for (uint32_t at = 0; at < span.count; at++) {
        if (!vector_keep_value(vector->children, span.start + at, arena, error)) return false;
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!vector_keep_value(&vector->children[field], row, arena, error)) return false;
    }
    return true;
}

static bool vector_spend_on_value(const Vector *vector, uint32_t row, size_t *left) {
    const Type *type = vector->type;
    if (type->layout == LAYOUT_NONE || vector->nulls[row]) return true;
    Span span = type->layout == LAYOUT_LIST ? vector->lists[row] : (Span){0};
    size_t size = type->layout == LAYOUT_BYTES ? vector->texts[row].size : span.count;
    if (size > *left) return false;
    *left -= size;
    for (uint32_t at = 0; at < span.count; at++) {
        if (!vector_spend_on_value(vector->children, span.start + at, left)) return false;
    }
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (!vector_spend_on_value(&vector->children[field], row, left)) return false;
    }
    return true;
}

bool vector_value_exceeds(const Vector *vector, uint32_t row, size_t size_max) {
    return !vector_spend_on_value(vector, row, &size_max);
}

IntervalLength interval_length(Interval interval) {
    int64_t days = interval.microseconds / DAY_US, rest = interval.microseconds % DAY_US;
    days += (int64_t)interval.months * 30 + interval.days;
    return rest < 0 ? (IntervalLength){days - 1, rest + DAY_US} : (IntervalLength){days, rest};
}

#define THREE_WAY(left, right) (((left) > (right)) - ((left) < (right)))

bool mixed_read_size(Bytes json, double *size) {
    *size = bytes_equal(json, BYTES("true"));
    if (bytes_start_with(json, BYTES("\""))) {
        return number_parse_double(bytes_trim(bytes_drop(bytes_take(json, json.size - 1), 1)),
                                   size);
    }
    return *size != 0 || bytes_equal(json, BYTES("false")) || number_parse_double(json, size);
}

static int mixed_compare(Bytes left, Bytes right) {
    double ours, theirs;
    bool is_number = mixed_read_size(left, &ours);
    int order = mixed_read_size(right, &theirs) - is_number;
    if (order == 0 && is_number) order = double_compare(ours, theirs);
    return order != 0 ? order : bytes_compare(left, right);
}

int vector_compare(const Vector *left, uint32_t left_row, const Vector *right, uint32_t right_row) {
    const Type *type = left->type;
    if (type->kind == TYPE_UNUSED) return 0;
    if (left->nulls[left_row] || right->nulls[right_row]) {
        return left->nulls[left_row] - right->nulls[right_row];
    }
    int order = 0;
    switch (type->layout) {
    case LAYOUT_NONE: break;
    case LAYOUT_BOOLEAN: return left->booleans[left_row] - right->booleans[right_row];
    case LAYOUT_INTEGER: return THREE_WAY(left->integers[left_row], right->integers[right_row]);
    case LAYOUT_DOUBLE: return double_compare(left->doubles[left_row], right->doubles[right_row]);
    case LAYOUT_BYTES:
        return type->mixed ? mixed_compare(left->texts[left_row], right->texts[right_row])
                           : bytes_compare(left->texts[left_row], right->texts[right_row]);
    case LAYOUT_WIDE:
        return decimal_compare(vector_words(left, left_row), vector_words(right, right_row),
                               type->width / sizeof(uint64_t));
    case LAYOUT_INTERVAL: {
        IntervalLength ours = interval_length(left->intervals[left_row]);
        IntervalLength theirs = interval_length(right->intervals[right_row]);
        order = THREE_WAY(ours.days, theirs.days);
        return order != 0 ? order : THREE_WAY(ours.microseconds, theirs.microseconds);
    }
    case LAYOUT_LIST: {
        Span ours = left->lists[left_row], theirs = right->lists[right_row];
        for (uint32_t at = 0; order == 0 && at < MIN(ours.count, theirs.count); at++) {
            order =
                vector_compare(left->children, ours.start + at, right->children, theirs.start + at);
        }
        return order != 0 ? order : THREE_WAY(ours.count, theirs.count);
    }
    case LAYOUT_STRUCT:
        for (uint32_t field = 0; order == 0 && field < type->field_count; field++) {
            order = vector_compare(&left->children[field], left_row, &right->children[field],
                                   right_row);
        }
        break;
    }
    return order;
}
