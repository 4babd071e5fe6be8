#include "base/key.h"

#include "base/value/calendar.h"

enum { KEY_END = 0, KEY_ESCAPE = 1, KEY_INTERVAL_SIZE = 24 };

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

// Copies 8 bytes, and returns non-zero if any of them needs an escape.
static inline uint64_t key_copy_word(uint8_t *to, uint64_t word) {
    store_le64(to, word);
    return (word - UINT64_C(0x0202020202020202)) & ~word & UINT64_C(0x8080808080808080);
}

static inline uint8_t *key_put_text(uint8_t *to, Bytes text) {
    if (text.size >= 8) {
        size_t last = text.size - 8;
        uint64_t escapes = key_copy_word(to + last, load_le64(text.data + last));
        for (size_t at = 0; at < last; at += 8) {
            escapes |= key_copy_word(to + at, load_le64(text.data + at));
        }
        to[text.size] = KEY_END;
        if (LIKELY(escapes == 0)) return to + text.size + 1;
    }
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        if (UNLIKELY(byte <= KEY_ESCAPE)) {
            *to++ = KEY_ESCAPE;
            byte++;
        }
        *to++ = byte;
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

// Adds to each key's size the most that this column can take.
static void keys_measure(Bytes *keys, const Vector *column, Selection selection) {
    bool is_text = column->type->layout == LAYOUT_BYTES;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        keys[at].size += is_text && !column->nulls[row] ? 2 + 2 * column->texts[row].size
                                                        : key_size_bound(column, row);
    }
}

static void keys_put_column(Bytes *keys, const Vector *column, KeyOrder order,
                            Selection selection) {
    Layout layout = column->type->layout;
    if (column->type->kind == TYPE_UNUSED) return;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        uint8_t *start = (uint8_t *)keys[at].data + keys[at].size, *end;
        if (UNLIKELY(column->nulls[row])) {
            *start = order.nulls_first ? KEY_NULL_FIRST : KEY_NULL_LAST;
            end = start + 1;
        } else if (layout == LAYOUT_INTEGER) {
            key_store_integer(start, column->integers[row]);
            end = start + KEY_INTEGER_SIZE;
        } else if (layout == LAYOUT_BYTES) {
            *start = KEY_PRESENT;
            end = key_put_text(start + 1, column->texts[row]);
        } else {
            end = key_put_value(start, column, row);
        }
        keys[at].size += (size_t)(end - start);
        while (order.descending && ++start < end) {
            *start = (uint8_t) ~*start;
        }
    }
}

Bytes *keys_encode(const Vector *columns, const KeyOrder *orders, size_t column_count,
                   Selection selection, Arena *arena, Error *error) {
    Bytes *keys = arena_allocate_array(arena, selection.count, sizeof *keys, error);
    if (keys == NULL) return NULL;
    size_t fixed_size = 0;
    for (size_t column = 0; column < column_count; column++) {
        if (columns[column].type->layout == LAYOUT_INTEGER) {
            fixed_size += KEY_INTEGER_SIZE;
        } else {
            keys_measure(keys, &columns[column], selection);
        }
    }
    uint64_t total = (uint64_t)fixed_size * selection.count;
    for (uint32_t at = 0; at < selection.count; at++) {
        total += keys[at].size;
    }
    const uint8_t *room = arena_reserve(arena, (size_t)MIN(total, SIZE_MAX), error);
    if (room == NULL) return NULL;
    for (uint32_t at = 0; at < selection.count; at++) {
        size_t size = fixed_size + keys[at].size;
        keys[at] = (Bytes){room, 0};
        room += size;
    }
    for (size_t column = 0; column < column_count; column++) {
        KeyOrder order = orders == NULL ? (KeyOrder){0} : orders[column];
        keys_put_column(keys, &columns[column], order, selection);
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
