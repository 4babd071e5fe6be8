#include "text/table_write.h"

#include "base/utf8.h"
#include "base/value/value_text.h"

enum { TABLE_PENDING_ROWS_MAX = 1000, TABLE_PADDED_WIDTH_MAX = 200 };
enum { ALIGN_LEFT = 'l', ALIGN_RIGHT = 'r' };

// The blocks that most terminals draw in two cells, or in none.
static const struct {
    uint32_t first, last, width;
} unusual_widths[] = {
    {0x300, 0x36f, 0},   {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
    {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
    {0xff00, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
};

size_t text_display_width(Bytes text) {
    if (utf8_is_ascii(text)) return text.size;
    size_t total = 0;
    while (text.size > 0) {
        uint32_t code_point = utf8_next(&text), width = 1;
        for (size_t at = 0; at < COUNT_OF(unusual_widths); at++) {
            if (code_point >= unusual_widths[at].first && code_point <= unusual_widths[at].last) {
                width = unusual_widths[at].width;
            }
        }
        total += width;
    }
    return total;
}

void text_append_visible(Buffer *buffer, Bytes text) {
    while (text.size > 0) {
        uint32_t code_point;
        size_t size = utf8_decode(text, &code_point);
        if (size == 0) {
            buffer_printf(buffer, "\\x%02x", text.data[0]);
        } else if (code_point == '\n' || code_point == '\t') {
            buffer_append_text(buffer, code_point == '\n' ? "\\n" : "\\t");
        } else if (code_point < ' ' || (code_point >= 0x7f && code_point < 0xa0)) {
            buffer_printf(buffer, "\\x%02" PRIx32, code_point);
        } else {
            buffer_append(buffer, bytes_take(text, size));
        }
        text = bytes_drop(text, MAX(size, 1));
    }
}

static void table_add_cell(Buffer *cells, const Type *type, Bytes text) {
    buffer_append_byte(cells, type_is_numeric(type) ? ALIGN_RIGHT : ALIGN_LEFT);
    text_append_visible(cells, text);
    buffer_append_byte(cells, '\0');
}

static Bytes table_take_cell(Bytes *cells, bool *aligns_right) {
    Bytes cell;
    bytes_cut(cells, '\0', &cell);
    *aligns_right = cell.data[0] == ALIGN_RIGHT;
    return bytes_drop(cell, 1);
}

static size_t table_column_count(const TableWriter *writer) {
    return writer->widths.size / sizeof(uint32_t);
}

static uint8_t *table_width_at(const TableWriter *writer, size_t cell) {
    return writer->widths.data + cell % table_column_count(writer) * sizeof(uint32_t);
}

static void table_fit(TableWriter *writer, Bytes cells) {
    bool aligns_right;
    for (size_t cell = 0; cells.size > 0; cell++) {
        size_t width = text_display_width(table_take_cell(&cells, &aligns_right));
        width = MIN(width, TABLE_PADDED_WIDTH_MAX);
        if (width <= load_le32(table_width_at(writer, cell))) continue;
        store_le32(table_width_at(writer, cell), (uint32_t)width);
        writer->header_is_current = false;
    }
}

static void table_write_cells(const TableWriter *writer, Buffer *text, Bytes cells) {
    bool aligns_right;
    for (size_t cell = 0; cells.size > 0; cell++) {
        Bytes content = table_take_cell(&cells, &aligns_right);
        size_t width = load_le32(table_width_at(writer, cell)), used = text_display_width(content);
        size_t padding = width - MIN(used, width);
        bool ends_line = (cell + 1) % table_column_count(writer) == 0;
        buffer_append_repeated(text, ' ', aligns_right ? padding : 0);
        buffer_append(text, content);
        buffer_append_repeated(text, ' ', aligns_right || ends_line ? 0 : padding);
        buffer_append_text(text, ends_line ? "\n" : " | ");
    }
}

static void table_write_all(TableWriter *writer, Buffer *text) {
    text->failed |= writer->names.failed | writer->cells.failed | writer->widths.failed |
                    writer->scratch.failed;
    size_t count = table_column_count(writer);
    if (text->failed || count == 0) return;
    table_fit(writer, buffer_bytes(&writer->names));
    table_fit(writer, buffer_bytes(&writer->cells));
    if (!writer->header_is_current) {
        table_write_cells(writer, text, buffer_bytes(&writer->names));
        for (size_t column = 0; column < count; column++) {
            buffer_append_repeated(text, '-', load_le32(table_width_at(writer, column)));
            buffer_append_text(text, column + 1 == count ? "\n" : "-+-");
        }
        writer->header_is_current = true;
    }
    table_write_cells(writer, text, buffer_bytes(&writer->cells));
    writer->cells.size = 0;
    writer->pending_rows = 0;
}

void table_write_pending(TableWriter *writer, Buffer *text) {
    if (writer->pending_rows > 0) table_write_all(writer, text);
}

// Starts a new table if the columns are not those of the rows so far.
static void table_use_columns(TableWriter *writer, Buffer *text, const Type *row) {
    Buffer *names = &writer->scratch;
    names->size = 0;
    for (uint32_t column = 0; column < row->field_count; column++) {
        table_add_cell(names, row->fields[column].type, row->fields[column].name);
    }
    if (bytes_equal(buffer_bytes(names), buffer_bytes(&writer->names))) return;
    table_write_pending(writer, text);
    writer->names.size = writer->widths.size = 0;
    buffer_append(&writer->names, buffer_bytes(names));
    buffer_append_repeated(&writer->widths, 0, row->field_count * sizeof(uint32_t));
    writer->header_is_current = false;
}

void table_write_rows(TableWriter *writer, Buffer *text, const Type *row, const Batch *batch) {
    table_use_columns(writer, text, row);
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        for (uint32_t column = 0; column < row->field_count; column++) {
            writer->scratch.size = 0;
            value_format(&writer->scratch, &batch->columns[column], batch->selection.rows[at]);
            table_add_cell(&writer->cells, row->fields[column].type,
                           buffer_bytes(&writer->scratch));
        }
        if (++writer->pending_rows == TABLE_PENDING_ROWS_MAX) table_write_all(writer, text);
    }
}

void table_write_end(TableWriter *writer, Buffer *text, const Type *row) {
    table_use_columns(writer, text, row);
    table_write_all(writer, text);
}

void table_writer_release(TableWriter *writer) {
    buffer_release(&writer->names);
    buffer_release(&writer->cells);
    buffer_release(&writer->widths);
    buffer_release(&writer->scratch);
}
