#include "json/write.h"

#include "base/utf8.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"
#include "json/token.h"
#include "json/tree.h"

enum {
    JSON_COPY_SIZE = 32,   // Most names are copied in one move of this size.
    JSON_SHORT_SIZE = 256, // Room for any number or time, and for most texts.
};

struct JsonRowWriter {
    uint32_t column_count;
    Bytes openings[]; // What precedes each column's value: `{"a":`, `,"b":`. Padded.
};

static void json_write_escape(Buffer *buffer, uint8_t byte) {
    static const uint8_t letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
                                      ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
    if (letters[byte] != 0) {
        buffer_append(buffer, (Bytes){(const uint8_t[]){'\\', letters[byte]}, 2});
    } else {
        buffer_printf(buffer, "\\u%04x", byte);
    }
}

static NEVER_INLINE void json_write_string_slowly(Buffer *buffer, Bytes text) {
    const uint8_t *at = text.data, *end = at + text.size;
    const uint8_t *kept = at; // What lies between this and `at` is yet to be appended.
    buffer_append_byte(buffer, '"');
    while ((at = json_skip_plain(at, end)) < end) {
        const uint8_t *next = json_skip_non_ascii(at, end);
        if (next != NULL) {
            at = next;
            continue;
        }
        buffer_append(buffer, bytes_between(kept, at));
        if (*at < 0x80) {
            json_write_escape(buffer, *at);
        } else {
            utf8_append(buffer, UTF8_REPLACEMENT);
        }
        kept = ++at;
    }
    buffer_append(buffer, bytes_between(kept, end));
    buffer_append_byte(buffer, '"');
}

#if defined(__SSE2__) || defined(__ARM_NEON)
typedef int8_t JsonLanes __attribute__((vector_size(16)));

// As signed bytes, those beyond ASCII are below the controls.
static ALWAYS_INLINE JsonLanes json_copy_lanes(uint8_t *to, const uint8_t *from) {
    JsonLanes bytes;
    memcpy(&bytes, from, sizeof bytes);
    memcpy(to, &bytes, sizeof bytes);
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

static ALWAYS_INLINE bool json_copy_long_plain(uint8_t *to, Bytes text) {
    size_t last = text.size - sizeof(JsonLanes);
    JsonLanes stops = json_copy_lanes(to + last, text.data + last);
    for (size_t at = 0; at < last; at += sizeof stops) {
        stops |= json_copy_lanes(to + at, text.data + at);
    }
    uint64_t halves[2];
    memcpy(halves, &stops, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}
#endif

// Copies the text in words that may overlap, and tells whether all of it was plain.
static ALWAYS_INLINE bool json_copy_plain(uint8_t *to, Bytes text) {
#if defined(__SSE2__) || defined(__ARM_NEON)
    if (text.size >= sizeof(JsonLanes)) return json_copy_long_plain(to, text);
#endif
    const uint8_t *from = text.data;
    uint64_t stops = 0;
    if (text.size >= 8) {
        size_t last = text.size - 8;
        for (size_t at = 0; at < last; at += 8) {
            stops |= json_non_plain(load_le64(from + at));
            memcpy(to + at, from + at, 8);
        }
        stops |= json_non_plain(load_le64(from + last));
        memcpy(to + last, from + last, 8);
    } else if (text.size >= 4) {
        size_t last = text.size - 4;
        stops = json_non_plain(load_le32(from) | (uint64_t)load_le32(from + last) << 32);
        memcpy(to, from, 4);
        memcpy(to + last, from + last, 4);
    } else {
        for (size_t at = 0; at < text.size; at++) {
            stops |= !json_is_plain(from[at]);
            to[at] = from[at];
        }
    }
    return stops == 0;
}

void json_write_string(Buffer *buffer, Bytes text) {
    uint8_t *to = buffer_reserve(buffer, text.size + 2);
    if (to == NULL) return;
    if (LIKELY(json_copy_plain(to + 1, text))) {
        to[0] = to[text.size + 1] = '"';
        buffer->size += text.size + 2;
    } else {
        json_write_string_slowly(buffer, text);
    }
}

// A string that holds the value's SQL text.
static void json_write_quoted(Buffer *buffer, const Vector *vector, uint32_t row) {
    Buffer text = {0};
    value_format(&text, vector, row);
    json_write_string(buffer, buffer_bytes(&text));
    buffer->failed |= text.failed;
    buffer_release(&text);
}

static void json_write_list(Buffer *buffer, const Vector *elements, Span span) {
    buffer_append_byte(buffer, '[');
    for (uint32_t at = 0; at < span.count; at++) {
        if (at > 0) buffer_append_byte(buffer, ',');
        json_write_value(buffer, elements, span.start + at);
    }
    buffer_append_byte(buffer, ']');
}

static void json_write_map(Buffer *buffer, const Vector *entries, Span span) {
    const Vector *keys = &entries->children[0], *values = &entries->children[1];
    buffer_append_byte(buffer, '{');
    for (uint32_t entry = span.start; entry < span.start + span.count; entry++) {
        if (entry > span.start) buffer_append_byte(buffer, ',');
        if (keys->type->kind == TYPE_TEXT && !keys->nulls[entry]) {
            json_write_string(buffer, keys->texts[entry]);
        } else {
            json_write_quoted(buffer, keys, entry);
        }
        buffer_append_byte(buffer, ':');
        json_write_value(buffer, values, entry);
    }
    buffer_append_byte(buffer, '}');
}

static void json_write_struct(Buffer *buffer, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    // A lone field with no name may as well be a member named "", which must stay one.
    bool named = type->field_count == 1 || !type_is_tuple(type);
    buffer_append_byte(buffer, named ? '{' : '[');
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (field > 0) buffer_append_byte(buffer, ',');
        if (named) {
            json_write_string(buffer, type->fields[field].name);
            buffer_append_byte(buffer, ':');
        }
        json_write_value(buffer, &vector->children[field], row);
    }
    buffer_append_byte(buffer, named ? '}' : ']');
}

// Puts quotes around the `size` bytes at `to + 1`, and returns the size of it all.
static size_t json_enclose(uint8_t *to, size_t size) {
    to[0] = to[size + 1] = '"';
    return size + 2;
}

static ALWAYS_INLINE size_t json_format_real(uint8_t *to, double value, TypeKind kind) {
    if (UNLIKELY(!__builtin_isfinite(value))) {
        return json_enclose(to, number_format_double(to + 1, value));
    }
    return kind == TYPE_FLOAT ? number_format_float(to, (float)value)
                              : number_format_double(to, value);
}

static ALWAYS_INLINE size_t json_format_word(uint8_t *to, Bytes word) {
    memcpy(to, word.data, word.size);
    return word.size;
}

// A value that is NULL, or whose type has a short text.
static ALWAYS_INLINE size_t json_format_short(uint8_t *to, const Vector *vector, uint32_t row,
                                              TypeKind kind) {
    switch (kind) {
    case TYPE_BOOLEAN:
        return vector->booleans[row] ? json_format_word(to, BYTES("true"))
                                     : json_format_word(to, BYTES("false"));
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT: return number_format_int64(to, vector->integers[row]);
    case TYPE_FLOAT:
    case TYPE_DOUBLE: return json_format_real(to, vector->doubles[row], kind);
    case TYPE_DATE: return json_enclose(to, date_format(to + 1, vector->integers[row]));
    case TYPE_TIME: return json_enclose(to, time_format(to + 1, vector->integers[row]));
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return json_enclose(to, timestamp_format(to + 1, vector->integers[row]));
    case TYPE_INTERVAL: return json_enclose(to, interval_format(to + 1, vector->intervals[row]));
    default: return json_format_word(to, BYTES("null"));
    }
}

void json_write_value(Buffer *buffer, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    TypeKind kind = type->layout == LAYOUT_NONE || vector->nulls[row] ? TYPE_NULL : type->kind;
    switch (kind) {
    case TYPE_HUGEINT:
    case TYPE_DECIMAL:
        decimal_format(buffer, vector_words(vector, row), decimal_word_count(type), type->scale);
        break;
    case TYPE_TEXT: json_write_string(buffer, vector->texts[row]); break;
    case TYPE_BLOB: json_write_quoted(buffer, vector, row); break;
    case TYPE_JSON: json_minify(buffer, vector->texts[row]); break;
    case TYPE_LIST: json_write_list(buffer, vector->children, vector->lists[row]); break;
    case TYPE_MAP: json_write_map(buffer, vector->children, vector->lists[row]); break;
    case TYPE_STRUCT: json_write_struct(buffer, vector, row); break;
    default: {
        uint8_t *to = buffer_reserve(buffer, JSON_SHORT_SIZE);
        if (to != NULL) buffer->size += json_format_short(to, vector, row, kind);
    }
    }
}

const JsonRowWriter *json_row_writer_create(const Type *row, Arena *arena, Error *error) {
    size_t size = sizeof(JsonRowWriter) + row->field_count * sizeof(Bytes);
    JsonRowWriter *writer = arena_allocate(arena, size, error);
    if (writer == NULL) return NULL;
    writer->column_count = row->field_count;
    Buffer opening = {0};
    bool made = true;
    for (uint32_t column = 0; made && column < row->field_count; column++) {
        opening.size = 0;
        buffer_append_byte(&opening, column == 0 ? '{' : ',');
        json_write_string(&opening, row->fields[column].name);
        buffer_append_byte(&opening, ':');
        writer->openings[column] = buffer_bytes(&opening);
        made = buffer_check(&opening, error) &&
               arena_keep_padded(arena, &writer->openings[column], error);
    }
    buffer_release(&opening);
    return made ? writer : NULL;
}

// The commonest values, in at most JSON_SHORT_SIZE bytes. Returns 0 for any other.
static ALWAYS_INLINE size_t json_format_common(uint8_t *to, const Vector *vector, uint32_t row) {
    TypeKind kind = vector->type->kind;
    if (kind == TYPE_TEXT && !vector->nulls[row]) {
        Bytes text = vector->texts[row];
        bool fits = text.size <= JSON_SHORT_SIZE - 2 && json_copy_plain(to + 1, text);
        return fits ? json_enclose(to, text.size) : 0;
    }
    if (kind == TYPE_BIGINT && !vector->nulls[row]) {
        return number_format_int64(to, vector->integers[row]);
    }
    if (kind == TYPE_DOUBLE && !vector->nulls[row]) {
        return json_format_real(to, vector->doubles[row], kind);
    }
    return 0;
}

static ALWAYS_INLINE void json_write_members(Buffer *buffer, const JsonRowWriter *writer,
                                             const Vector *columns, uint32_t row) {
    const Bytes *opening = writer->openings, *end = opening + writer->column_count;
    if (opening == end) buffer_append_byte(buffer, '{');
    for (const Vector *column = columns; opening < end; opening++, column++) {
        Bytes text = *opening;
        uint8_t *to = buffer_reserve(buffer, text.size + JSON_SHORT_SIZE);
        if (to == NULL) return;
        memcpy(to, text.data, JSON_COPY_SIZE);
        if (UNLIKELY(text.size > JSON_COPY_SIZE)) memcpy(to, text.data, text.size);
        size_t size = json_format_common(to + text.size, column, row);
        buffer->size += text.size + size;
        if (size == 0) json_write_value(buffer, column, row);
    }
}

void json_write_row(Buffer *buffer, const JsonRowWriter *writer, const Vector *columns,
                    uint32_t row) {
    json_write_members(buffer, writer, columns, row);
    buffer_append_byte(buffer, '}');
}

void json_write_rows(Buffer *buffer, const JsonRowWriter *writer, const Batch *batch) {
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        json_write_members(buffer, writer, batch->columns, batch->selection.rows[at]);
        buffer_append(buffer, BYTES("}\n"));
    }
}
