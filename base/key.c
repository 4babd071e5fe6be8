#include "base/key.h"

#include "base/value/calendar.h"

enum { KEY_ESCAPE = 1, KEY_INTERVAL_SIZE = 24 };

// The most bytes that a value can take.
static size_t key_size_bound(const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (type->layout == LAYOUT_NONE || vector->nulls[row]) return 1;
    size_t size = 2;
    switch (type->layout) {
    case LAYOUT_BYTES: return size + 2 * vector->texts[row].size;
    case LAYOUT_INTERVAL: return size + KEY_INTERVAL_SIZE;
    case LAYOUT_LIST:
        for (uint32_t at = 0; at < vector->lists[row].count; at++) {
            size += key_size_bound(vector->children, vector->lists[row].start + at);
        }
        return size;
    case LAYOUT_STRUCT:
        for (uint32_t field = 0; field < type->field_count; field++) {
            size += key_size_bound(&vector->children[field], row);
        }
        return size;
    default: return size + type->width;
    }
}

static inline uint8_t *key_put_word(uint8_t *to, uint64_t word) {
    store_be64(to, word);
    return to + sizeof word;
}

// Non-zero if any of the word's bytes needs an escape.
static inline uint64_t key_word_escapes(uint64_t word) {
    return (word - UINT64_C(0x0202020202020202)) & ~word & UINT64_C(0x8080808080808080);
}

static inline uint64_t key_copy_word(uint8_t *to, const uint8_t *from) {
    store_le64(to, load_le64(from));
    return key_word_escapes(load_le64(from));
}

// Copies with moves that overlap, and says whether the text has no byte to escape.
static ALWAYS_INLINE bool key_copy_plain_text(uint8_t *to, Bytes text) {
    if (text.size >= 8) {
        size_t last = text.size - 8;
        uint64_t escapes =
            key_copy_word(to, text.data) | key_copy_word(to + last, text.data + last);
        for (size_t at = 8; at < last; at += 8) {
            escapes |= key_copy_word(to + at, text.data + at);
        }
        return escapes == 0;
    }
    if (text.size < 4) return false;
    uint32_t head = load_le32(text.data), tail = load_le32(text.data + text.size - 4);
    store_le32(to, head);
    store_le32(to + text.size - 4, tail);
    return key_word_escapes((uint64_t)head << 32 | tail) == 0;
}

static ALWAYS_INLINE uint8_t *key_put_text(uint8_t *to, Bytes text) {
    if (LIKELY(key_copy_plain_text(to, text))) {
        to += text.size;
    } else {
        for (size_t at = 0; at < text.size; at++) {
            uint8_t byte = text.data[at];
            if (UNLIKELY(byte <= KEY_ESCAPE)) *to++ = KEY_ESCAPE;
            *to++ = (uint8_t)(byte + (byte <= KEY_ESCAPE));
        }
    }
    *to = KEY_END;
    return to + 1;
}

static uint8_t *key_put_value(uint8_t *to, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (type->kind == TYPE_UNUSED) return to;
    *to++ = vector->nulls[row] ? KEY_NULL_LAST : KEY_PRESENT;
    if (vector->nulls[row]) return to;
    switch (type->layout) {
    case LAYOUT_NONE: break;
    case LAYOUT_BOOLEAN: *to++ = vector->booleans[row]; break;
    case LAYOUT_BYTES: return key_put_text(to, vector->texts[row]);
    case LAYOUT_INTEGER:
    case LAYOUT_WIDE: {
        const uint64_t *words = vector_words(vector, row);
        size_t top = type->width / sizeof *words - 1;
        for (size_t word = top + 1; word-- > 0;) {
            to = key_put_word(to, words[word] ^ (word == top ? KEY_SIGN_BIT : 0));
        }
        break;
    }
    case LAYOUT_DOUBLE: return key_put_word(to, key_double_word(vector->doubles[row]));
    case LAYOUT_INTERVAL: {
        Interval interval = vector->intervals[row];
        IntervalLength length = interval_length(interval);
        to = key_put_word(to, (uint64_t)length.days ^ KEY_SIGN_BIT);
        to = key_put_word(to, (uint64_t)length.microseconds);
        uint64_t parts = (uint64_t)(uint32_t)interval.months << 32 | (uint32_t)interval.days;
        return key_put_word(to, parts ^ KEY_SIGN_BIT);
    }
    case LAYOUT_LIST:
        for (uint32_t at = 0; at < vector->lists[row].count; at++) {
            to = key_put_value(to, vector->children, vector->lists[row].start + at);
        }
        *to++ = KEY_END;
        break;
    case LAYOUT_STRUCT:
        for (uint32_t field = 0; field < type->field_count; field++) {
            to = key_put_value(to, &vector->children[field], row);
        }
        break;
    }
    return to;
}

void key_append(Buffer *buffer, const Vector *vector, uint32_t row) {
    uint8_t *room = buffer_reserve(buffer, key_size_bound(vector, row));
    if (room != NULL) buffer->size += (size_t)(key_put_value(room, vector, row) - room);
}

// The most bytes that a column's selected values can take.
static uint64_t keys_size_bound(const Vector *column, Selection selection) {
    Layout layout = column->type->layout;
    if (layout == LAYOUT_INTEGER) return (uint64_t)KEY_INTEGER_SIZE * selection.count;
    uint64_t total = 0;
    for (uint32_t at = 0; layout == LAYOUT_BYTES && at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        total += 2 + (column->nulls[row] ? 0 : 2 * (uint64_t)column->texts[row].size);
    }
    for (uint32_t at = 0; layout != LAYOUT_BYTES && at < selection.count; at++) {
        total += key_size_bound(column, selection.rows[at]);
    }
    return total;
}

static bool key_is_usual(Layout layout) {
    return layout == LAYOUT_INTEGER || layout == LAYOUT_BYTES;
}

// Writes a value of a usual layout that is not NULL.
static ALWAYS_INLINE uint8_t *key_put_usual(uint8_t *to, Layout layout, const void *values,
                                            size_t row) {
    if (layout == LAYOUT_INTEGER) {
        key_store_integer(to, ((const int64_t *)values)[row]);
        return to + KEY_INTEGER_SIZE;
    }
    *to = KEY_PRESENT;
    return key_put_text(to + 1, ((const Bytes *)values)[row]);
}

// With constant layouts, this is a loop for keys of just those. The second may be LAYOUT_NONE.
static ALWAYS_INLINE void keys_put_pairs(Bytes *keys, uint8_t *to, const Vector *columns,
                                         Selection selection, Layout first, Layout second) {
    const void *firsts = columns[0].data, *seconds = second == LAYOUT_NONE ? NULL : columns[1].data;
    for (size_t at = 0; at < selection.count; at++) {
        size_t row = selection.rows[at];
        const uint8_t *key = to;
        to = key_put_usual(to, first, firsts, row);
        if (second != LAYOUT_NONE) to = key_put_usual(to, second, seconds, row);
        keys[at] = bytes_between(key, to);
    }
}

static ALWAYS_INLINE void keys_put_led_by(Bytes *keys, uint8_t *to, const Vector *columns,
                                          size_t column_count, Selection selection, Layout first) {
    if (column_count == 1) {
        keys_put_pairs(keys, to, columns, selection, first, LAYOUT_NONE);
    } else if (columns[1].type->layout == LAYOUT_INTEGER) {
        keys_put_pairs(keys, to, columns, selection, first, LAYOUT_INTEGER);
    } else {
        keys_put_pairs(keys, to, columns, selection, first, LAYOUT_BYTES);
    }
}

// Most keys are one or two integers or texts, with no NULL. False for any others.
static bool keys_put_short(Bytes *keys, uint8_t *to, const Vector *columns, size_t column_count,
                           Selection selection) {
    if (column_count == 0 || column_count > 2) return false;
    for (const Vector *column = columns; column < columns + column_count; column++) {
        // Looking for NULLs costs by the column, so it is not worth it for a few of its rows.
        if (!key_is_usual(column->type->layout) || selection.count < column->count / 64 ||
            vector_has_nulls(column)) {
            return false;
        }
    }
    if (columns[0].type->layout == LAYOUT_INTEGER) {
        keys_put_led_by(keys, to, columns, column_count, selection, LAYOUT_INTEGER);
    } else {
        keys_put_led_by(keys, to, columns, column_count, selection, LAYOUT_BYTES);
    }
    return true;
}

static void key_apply_order(uint8_t *start, const uint8_t *end, KeyOrder order) {
    if (start < end && *start == KEY_NULL_LAST && order.nulls_first) *start = KEY_NULL_FIRST;
    while (order.descending && ++start < end) {
        *start = (uint8_t) ~*start;
    }
}

Bytes *keys_encode(const Vector *columns, const KeyOrder *orders, size_t column_count,
                   Selection selection, Arena *arena, Error *error) {
    uint64_t total = 0;
    for (size_t column = 0; column < column_count; column++) {
        total += keys_size_bound(&columns[column], selection);
    }
    Bytes *keys = arena_reserve_array(arena, selection.count, sizeof *keys, error);
    uint8_t *to = keys == NULL ? NULL : arena_reserve(arena, (size_t)MIN(total, SIZE_MAX), error);
    if (to == NULL) return NULL;
    if (orders == NULL && keys_put_short(keys, to, columns, column_count, selection)) return keys;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        const uint8_t *key = to;
        for (size_t column = 0; column < column_count; column++) {
            uint8_t *start = to;
            const Vector *values = &columns[column];
            Layout layout = values->type->layout;
            to = key_is_usual(layout) && !values->nulls[row]
                     ? key_put_usual(to, layout, values->data, row)
                     : key_put_value(to, values, row);
            if (orders != NULL) key_apply_order(start, to, orders[column]);
        }
        keys[at] = bytes_between(key, to);
    }
    return keys;
}

// Reads a text up to its end mark, and returns it with its escapes still in.
static Bytes key_take_text(Reader *reader) {
    Bytes rest = reader_rest(reader), text;
    bytes_cut(&rest, KEY_END, &text);
    reader_bytes(reader, text.size + 1);
    return text;
}

static bool key_unescape(Bytes *text, Arena *arena, Error *error) {
    if (memchr(text->data, KEY_ESCAPE, text->size) == NULL) return true;
    uint8_t *plain = arena_reserve(arena, text->size, error);
    if (plain == NULL) return false;
    size_t size = 0;
    for (size_t at = 0; at < text->size; at++) {
        bool escaped = text->data[at] == KEY_ESCAPE && at + 1 < text->size;
        plain[size++] = escaped ? (uint8_t)(text->data[++at] - 1) : text->data[at];
    }
    *text = (Bytes){plain, size};
    return true;
}

// Reads the end mark of a list, if it is next.
static bool key_take_end(Reader *reader) {
    if (reader_remaining(reader) > 0 && reader->input.data[reader->offset] != KEY_END) {
        return reader->failed;
    }
    reader_uint8(reader);
    return true;
}

static Interval key_take_interval(Reader *reader) {
    uint64_t length_days = reader_uint64(reader) ^ KEY_SIGN_BIT, rest = reader_uint64(reader);
    uint64_t parts = reader_uint64(reader) ^ KEY_SIGN_BIT;
    Interval interval = {.months = (int32_t)(parts >> 32), .days = (int32_t)parts};
    uint64_t more_days = length_days - (uint64_t)interval_length(interval).days;
    interval.microseconds = (int64_t)(more_days * (uint64_t)DAY_US + rest);
    return interval;
}

static bool key_decode_present(Reader *reader, Vector *vector, uint32_t row, Arena *arena,
                               Error *error) {
    const Type *type = vector->type;
    switch (type->layout) {
    case LAYOUT_NONE: reader->failed = true; break;
    case LAYOUT_BOOLEAN: vector->booleans[row] = reader_uint8(reader) != 0; break;
    case LAYOUT_INTERVAL: vector->intervals[row] = key_take_interval(reader); break;
    case LAYOUT_INTEGER:
    case LAYOUT_WIDE: {
        uint64_t *words = vector_words(vector, row);
        size_t top = type->width / sizeof *words - 1;
        for (size_t word = top + 1; word-- > 0;) {
            words[word] = reader_uint64(reader) ^ (word == top ? KEY_SIGN_BIT : 0);
        }
        break;
    }
    case LAYOUT_DOUBLE: {
        uint64_t bits = reader_uint64(reader);
        vector->doubles[row] = double_from_bits(bits & KEY_SIGN_BIT ? bits ^ KEY_SIGN_BIT : ~bits);
        break;
    }
    case LAYOUT_BYTES:
        vector->texts[row] = key_take_text(reader);
        return key_unescape(&vector->texts[row], arena, error);
    case LAYOUT_LIST:
        vector->lists[row] = (Span){vector->children->count, 0};
        for (; !key_take_end(reader); vector->lists[row].count++) {
            uint32_t element = vector->children->count;
            if (!vector_extend(vector->children, 1, arena, error)) return false;
            if (!key_decode(reader, vector->children, element, arena, error)) return false;
        }
        break;
    case LAYOUT_STRUCT:
        for (uint32_t field = 0; field < type->field_count; field++) {
            if (!key_decode(reader, &vector->children[field], row, arena, error)) return false;
        }
        break;
    }
    return true;
}

bool key_decode(Reader *reader, Vector *vector, uint32_t row, Arena *arena, Error *error) {
    if (vector->type->kind == TYPE_UNUSED) return true;
    if (reader_uint8(reader) == KEY_PRESENT) {
        vector->nulls[row] = 0;
        if (!key_decode_present(reader, vector, row, arena, error)) return false;
    } else {
        vector_set_null(vector, row);
    }
    return !reader->failed || error_set(error, ERROR_DECODE, "a stored %s value is damaged",
                                        type_name(vector->type).text);
}

bool keys_decode_column(Bytes *keys, Vector *column, Arena *arena, Error *error) {
    bool is_integer = column->type->layout == LAYOUT_INTEGER;
    for (uint32_t row = 0; column->type->kind != TYPE_UNUSED && row < column->count; row++) {
        Reader reader = {.input = keys[row]};
        if (reader.input.data == NULL) {
            vector_set_null(column, row);
            continue;
        }
        if (is_integer && reader.input.size >= KEY_INTEGER_SIZE &&
            *reader.input.data == KEY_PRESENT) {
            column->integers[row] = key_load_integer(reader_bytes(&reader, KEY_INTEGER_SIZE).data);
        } else if (!key_decode(&reader, column, row, arena, error)) {
            return false;
        }
        keys[row] = reader_rest(&reader);
    }
    return true;
}

Bytes key_skip(Reader *reader, const Type *type) {
    Bytes rest = reader_rest(reader);
    if (type->kind != TYPE_UNUSED && reader_uint8(reader) == KEY_PRESENT) {
        switch (type->layout) {
        case LAYOUT_BYTES: key_take_text(reader); break;
        case LAYOUT_INTERVAL: reader_bytes(reader, KEY_INTERVAL_SIZE); break;
        case LAYOUT_LIST:
            while (!key_take_end(reader)) {
                key_skip(reader, type->element);
            }
            break;
        case LAYOUT_STRUCT:
            for (uint32_t field = 0; field < type->field_count; field++) {
                key_skip(reader, type->fields[field].type);
            }
            break;
        default: reader_bytes(reader, type->width);
        }
    }
    return bytes_take(rest, rest.size - reader_remaining(reader));
}
