#include "text/csv_write.h"

#include "base/value/number.h"
#include "base/value/value_text.h"

static bool csv_runs_as_formula(Bytes text) {
    if (text.size > 0 && (text.data[0] == '\t' || text.data[0] == '\r')) return true;
    Bytes trimmed = bytes_trim(text);
    double number;
    uint8_t first = trimmed.size > 0 ? trimmed.data[0] : 0;
    return (first == '=' || first == '+' || first == '-' || first == '@') &&
           !number_parse_double(trimmed, &number);
}

static bool csv_needs_quotes(Bytes text, uint8_t delimiter, uint8_t other) {
    bool special = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        special |= byte < ' ' || byte == '"' || byte == delimiter || byte == other;
    }
    return special;
}

void csv_enclose(Buffer *buffer, size_t start, bool guard, bool quote) {
    Bytes text = bytes_drop(buffer_bytes(buffer), start);
    size_t added = (size_t)guard + 2 * (size_t)quote;
    for (size_t at = 0; at < text.size; at++) {
        added += text.data[at] == '"';
    }
    if (buffer_reserve(buffer, added) == NULL) return;
    uint8_t *from = buffer->data + buffer->size, *to = from + added;
    buffer->size += added;
    if (quote) *--to = '"';
    while (from > buffer->data + start) {
        *--to = *--from;
        if (*to == '"') *--to = '"';
    }
    if (guard) *--to = '\'';
    if (quote) *--to = '"';
}

// Semicolons and tabs are quoted too, since a spreadsheet may take them for the separator.
void csv_finish_cell(Buffer *buffer, size_t start) {
    Bytes text = bytes_drop(buffer_bytes(buffer), start);
    bool guard = csv_runs_as_formula(text), quote = csv_needs_quotes(text, ',', ';');
    if (guard || quote) csv_enclose(buffer, start, guard, quote);
}

void csv_write_header(Buffer *buffer, uint8_t separator, const Type *row) {
    for (uint32_t column = 0; column < row->field_count; column++) {
        if (column > 0) buffer_append_byte(buffer, separator);
        size_t start = buffer->size;
        buffer_append(buffer, row->fields[column].name);
        csv_finish_cell(buffer, start);
    }
    buffer_append_byte(buffer, '\n');
}

void csv_write_row(Buffer *buffer, uint8_t separator, const Vector *columns, uint32_t column_count,
                   uint32_t row) {
    for (const Vector *vector = columns; vector < columns + column_count; vector++) {
        if (vector > columns) buffer_append_byte(buffer, separator);
        if (vector->nulls[row]) continue;
        size_t start = buffer->size;
        value_format(buffer, vector, row);
        if (vector->type->kind >= TYPE_TEXT) csv_finish_cell(buffer, start);
    }
}

void dsv_write_row(Buffer *buffer, uint8_t delimiter, const Vector *columns, uint32_t column_count,
                   uint32_t row) {
    for (uint32_t column = 0; column < column_count; column++) {
        if (column > 0) buffer_append_byte(buffer, delimiter);
        if (columns[column].nulls[row]) continue;
        size_t start = buffer->size;
        value_format(buffer, &columns[column], row);
        if (csv_needs_quotes(bytes_drop(buffer_bytes(buffer), start), delimiter, delimiter)) {
            csv_enclose(buffer, start, false, true);
        }
    }
}

void csv_write_rows(Buffer *buffer, uint8_t separator, const Batch *batch) {
    for (uint32_t index = 0; index < batch->selection.count; index++) {
        csv_write_row(buffer, separator, batch->columns, batch->column_count,
                      batch->selection.rows[index]);
        buffer_append_byte(buffer, '\n');
    }
}
