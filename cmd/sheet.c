#include "cmd/sheet.h"

#include "text/csv_write.h"

enum { HEADINGS_MAX = 16 };

void sheet_begin(Sheet *sheet, const char *headings, OutputKind output, Buffer *text) {
    *sheet = (Sheet){.output = output, .text = text};
    Field fields[HEADINGS_MAX] = {0};
    uint32_t count = 0;
    for (Bytes rest = bytes_of(headings); rest.size > 0; count++) {
        CHECK(count < HEADINGS_MAX);
        bytes_cut(&rest, ',', &fields[count].name);
        bool is_count = bytes_start_with(fields[count].name, BYTES("#"));
        fields[count].name = bytes_drop(fields[count].name, is_count);
        fields[count].type = type_of(is_count ? TYPE_BIGINT : TYPE_TEXT);
    }
    sheet->row = type_struct(&sheet->arena, fields, count, &sheet->error);
    if (sheet->row == NULL ||
        !batch_create(&sheet->batch, sheet->row, 1, &sheet->arena, &sheet->error)) {
        return;
    }
    sheet->json = json_row_writer_create(sheet->row, &sheet->arena, &sheet->error);
    if (output == OUTPUT_CSV) csv_write_header(text, ',', sheet->row);
}

static void sheet_advance(Sheet *sheet) {
    if (++sheet->filled < sheet->row->field_count) return;
    sheet->filled = 0;
    switch (sheet->output) {
    case OUTPUT_TABLE:
        table_write_rows(&sheet->table, sheet->text, sheet->row, &sheet->batch);
        break;
    case OUTPUT_CSV: csv_write_rows(sheet->text, ',', &sheet->batch); break;
    default: json_write_rows(sheet->text, sheet->json, &sheet->batch);
    }
}

void sheet_add(Sheet *sheet, Bytes cell) {
    if (sheet->error.code != ERROR_NONE ||
        !arena_keep_padded(&sheet->arena, &cell, &sheet->error)) {
        return;
    }
    sheet->batch.columns[sheet->filled].texts[0] = cell;
    sheet_advance(sheet);
}

void sheet_add_text(Sheet *sheet, const char *cell) {
    sheet_add(sheet, bytes_of(cell));
}

void sheet_add_buffer(Sheet *sheet, Buffer *cell) {
    if (buffer_check(cell, &sheet->error)) sheet_add(sheet, buffer_bytes(cell));
    buffer_release(cell);
}

void sheet_add_count(Sheet *sheet, uint64_t count) {
    if (sheet->error.code != ERROR_NONE) return;
    sheet->batch.columns[sheet->filled].integers[0] = (int64_t)count;
    sheet_advance(sheet);
}

bool sheet_end(Sheet *sheet, Error *error) {
    bool is_whole = sheet->error.code == ERROR_NONE;
    if (is_whole && sheet->output == OUTPUT_TABLE) {
        table_write_end(&sheet->table, sheet->text, sheet->row);
        buffer_append_byte(sheet->text, '\n');
    }
    if (!is_whole) *error = sheet->error;
    table_writer_release(&sheet->table);
    arena_release(&sheet->arena);
    return is_whole && buffer_check(sheet->text, error);
}
