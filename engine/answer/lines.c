#include "engine/answer/lines.h"

#include <math.h>

#include "base/value/number.h"
#include "engine/change/change.h"
#include "sql/ksql/text_forms.h"
#include "json/write.h"

typedef struct {
    Operator base;
    const bool *is_key;
    bool gives_table;
} Lines;

static void value_write(Buffer *text, const Vector *vector, uint32_t row);

// Its text needs no escapes.
static void value_write_quoted(Buffer *text, const Vector *vector, uint32_t row) {
    buffer_append_byte(text, '"');
    ksql_format_value(text, vector, row);
    buffer_append_byte(text, '"');
}

static void name_write(Buffer *text, const Vector *keys, uint32_t row) {
    Buffer name = {0};
    bool is_text = keys->type->kind == TYPE_TEXT && !keys->nulls[row];
    if (!is_text) ksql_format_value(&name, keys, row);
    json_write_string(text, is_text ? keys->texts[row] : buffer_bytes(&name));
    buffer_append_byte(text, ':');
    text->failed |= name.failed;
    buffer_release(&name);
}

static void sequence_write(Buffer *text, const Vector *vector, uint32_t row) {
    bool is_map = vector->type->kind == TYPE_MAP;
    const Vector *elements = vector->children;
    Span span = vector->lists[row];
    buffer_append_byte(text, is_map ? '{' : '[');
    for (uint32_t at = span.start; at < span.start + span.count; at++) {
        if (at > span.start) buffer_append_byte(text, ',');
        if (is_map) name_write(text, &elements->children[0], at);
        value_write(text, is_map ? &elements->children[1] : elements, at);
    }
    buffer_append_byte(text, is_map ? '}' : ']');
}

static void struct_write(Buffer *text, const Vector *vector, uint32_t row) {
    buffer_append_byte(text, '{');
    for (uint32_t at = 0; at < vector->type->field_count; at++) {
        if (at > 0) buffer_append_byte(text, ',');
        json_write_string(text, vector->type->fields[at].name);
        buffer_append_byte(text, ':');
        value_write(text, &vector->children[at], row);
    }
    buffer_append_byte(text, '}');
}

static void integer_write(Buffer *text, int64_t value) {
    uint8_t *room = buffer_reserve(text, NUMBER_TEXT_SIZE);
    if (room != NULL) text->size += number_format_int64(room, value);
}

static void value_write(Buffer *text, const Vector *vector, uint32_t row) {
    switch (vector->nulls[row] ? TYPE_NULL : vector->type->kind) {
    case TYPE_INTEGER:
    case TYPE_BIGINT: integer_write(text, vector->integers[row]); break;
    case TYPE_TEXT: json_write_string(text, vector->texts[row]); break;
    case TYPE_DOUBLE:
        (isfinite(vector->doubles[row]) ? ksql_format_value : value_write_quoted)(text, vector,
                                                                                  row);
        break;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_BLOB: value_write_quoted(text, vector, row); break;
    case TYPE_LIST:
    case TYPE_MAP: sequence_write(text, vector, row); break;
    case TYPE_STRUCT: struct_write(text, vector, row); break;
    default: ksql_format_value(text, vector, row); break;
    }
}

static bool lines_push(Operator *self, Batch *batch, Work *work, Error *error) {
    const Lines *lines = (Lines *)self;
    Buffer *text = &work->output.bytes;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        bool is_gone = change_of(batch, row) == CHANGE_TOMBSTONE;
        if (is_gone && !lines->gives_table) continue;
        buffer_append(text, is_gone ? BYTES("-[") : BYTES("["));
        for (uint32_t column = 0; column < batch->column_count; column++) {
            if (column > 0) buffer_append_byte(text, ',');
            if (is_gone && !lines->is_key[column]) {
                buffer_append(text, BYTES("null"));
            } else {
                value_write(text, &batch->columns[column], row);
            }
        }
        buffer_append(text, BYTES("]\n"));
    }
    return buffer_check(text, error);
}

Operator *lines_create(const Action *select, Arena *arena, Error *error) {
    static const OperatorMethods methods = {.push = lines_push};
    Lines *lines = operator_create(&(Workshop){.arena = arena}, sizeof *lines, &methods,
                                   select->query->plan, error);
    if (lines == NULL) return NULL;
    lines->is_key = select->is_key;
    lines->gives_table = select->query->gives_table;
    return &lines->base;
}

void lines_limit(Buffer *lines, size_t from, uint64_t *left) {
    if (*left == UINT64_MAX) return;
    Bytes rest = bytes_drop(buffer_bytes(lines), from);
    for (Bytes line; *left > 0 && bytes_cut(&rest, '\n', &line);) {
        *left -= line.size > 0 && (line.data[0] < 'A' || line.data[0] > 'Z');
    }
    lines->size -= rest.size;
}
