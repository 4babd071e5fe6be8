#include "text/delimited.h"

#include "base/value/connect.h"
#include "text/csv_cells.h"
#include "text/csv_write.h"

static bool delimited_is_line_end(uint8_t byte) {
    return byte == '\n' || byte == '\r';
}

// Moves from a field's opening quote to the delimiter or the end that follows it.
static bool delimited_cut_quoted(Bytes line, uint8_t delimiter, size_t *at, CsvCell *cell,
                                 Error *error) {
    size_t start = *at + 1, close = start;
    for (;; close += 2) {
        const uint8_t *quote = memchr(line.data + close, '"', line.size - close);
        if (quote == NULL) return error_set(error, ERROR_DECODE, "its quote is never closed");
        close = (size_t)(quote - line.data);
        if (close + 1 == line.size || quote[1] != '"') break;
        cell->has_quotes = true;
    }
    cell->text = (Bytes){line.data + start, close - start};
    for (*at = close + 1; *at < line.size && line.data[*at] != delimiter; (*at)++) {
        if (ascii_is_space(line.data[*at])) continue;
        return error_set(error, ERROR_DECODE, "text follows its closing quote");
    }
    return true;
}

static bool delimited_cut(Bytes line, uint8_t delimiter, size_t *at, CsvCell *cell, Error *error) {
    *cell = (CsvCell){.quoted = *at < line.size && line.data[*at] == '"'};
    if (cell->quoted) return delimited_cut_quoted(line, delimiter, at, cell, error);
    size_t start = *at, end = start;
    for (; end < line.size && line.data[end] != delimiter; end++) {
        if (UNLIKELY(delimited_is_line_end(line.data[end]))) {
            return error_set(error, ERROR_DECODE, "it holds a line break outside quotes");
        }
    }
    cell->text = (Bytes){line.data + start, end - start};
    *at = end;
    return true;
}

static bool delimited_store(const CsvCell *cell, Vector *column, uint32_t row, Arena *arena,
                            Error *error) {
    if (column->type->kind == TYPE_UNUSED) return true;
    Bytes text = cell->text;
    column->nulls[row] = text.size == 0;
    return text.size == 0 || ((!cell->has_quotes || csv_cell_text(cell, &text, arena, error)) &&
                              connect_parse(column, row, text, arena, error));
}

bool delimited_read(Bytes line, uint8_t delimiter, const Type *row_type, Vector *columns,
                    uint32_t row, Arena *arena, Error *error) {
    while (line.size > 0 && delimited_is_line_end(line.data[line.size - 1])) {
        line.size--;
    }
    size_t count = 0, expected = row_type->field_count;
    for (size_t at = 0; at <= line.size; at++, count++) {
        CsvCell cell;
        if (!delimited_cut(line, delimiter, &at, &cell, error)) {
            return error_wrap(error, "field %zu", count + 1);
        }
        if (count < expected && !delimited_store(&cell, &columns[count], row, arena, error)) {
            return error_wrap(error, "field \"%.*s\"", BYTES_SHOWN(row_type->fields[count].name));
        }
    }
    return count == expected ||
           error_set(error, ERROR_DECODE, "expected %zu field%s, but found %zu", expected,
                     expected == 1 ? "" : "s", count);
}

static bool delimited_needs_quotes(Bytes text, uint8_t delimiter, bool is_first) {
    if (text.size == 0) return is_first;
    uint8_t first = text.data[0];
    bool special = first <= '#' || text.data[text.size - 1] <= ' ' ||
                   (is_first && !ascii_is_letter(first) && !ascii_is_digit(first));
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        special |= byte == delimiter || byte == '"' || delimited_is_line_end(byte);
    }
    return special;
}

void delimited_write(Buffer *buffer, uint8_t delimiter, const Vector *columns,
                     uint32_t column_count, uint32_t row) {
    for (uint32_t column = 0; column < column_count; column++) {
        if (column > 0) buffer_append_byte(buffer, delimiter);
        if (columns[column].nulls[row]) continue;
        size_t start = buffer->size;
        connect_format(buffer, &columns[column], row);
        if (delimited_needs_quotes(bytes_drop(buffer_bytes(buffer), start), delimiter,
                                   column == 0)) {
            csv_enclose(buffer, start, false, true);
        }
    }
}
