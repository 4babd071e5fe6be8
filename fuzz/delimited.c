// The input is a delimiter, a byte for each of four columns' types, and a line. A line that can be
// read is written as one that reads back the same.
#include "text/delimited.h"

#include "fuzz/fuzz.h"

enum { COLUMNS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const TypeKind kinds[] = {TYPE_TEXT,      TYPE_BOOLEAN, TYPE_INTEGER, TYPE_BIGINT,
                                     TYPE_DOUBLE,    TYPE_BLOB,    TYPE_DATE,    TYPE_TIME,
                                     TYPE_TIMESTAMP, TYPE_DECIMAL};
    if (size <= COLUMNS || data[0] == '"' || data[0] == '\r' || data[0] == '\n') return 0;
    Arena arena = {0};
    Error error;
    Field fields[COLUMNS];
    for (size_t at = 0; at < COLUMNS; at++) {
        TypeKind kind = kinds[data[1 + at] % COUNT_OF(kinds)];
        fields[at] =
            (Field){BYTES("c"), .type = kind == TYPE_DECIMAL ? type_decimal(&arena, 20, 2, &error)
                                                             : type_of(kind)};
    }
    const Type *row = type_struct(&arena, fields, COLUMNS, &error);
    Vector rows;
    CHECK(vector_create(&rows, row, 2, &arena, &error));
    Bytes line = {data + 1 + COLUMNS, size - 1 - COLUMNS};
    Buffer written = {0};
    if (delimited_read(line, data[0], row, rows.children, 0, &arena, &error)) {
        delimited_write(&written, data[0], rows.children, COLUMNS, 0);
        CHECK(
            delimited_read(buffer_bytes(&written), data[0], row, rows.children, 1, &arena, &error));
        for (const Vector *column = rows.children; column < rows.children + COLUMNS; column++) {
            bool was_empty = column->type->kind == TYPE_BLOB && column->texts[0].size == 0;
            CHECK(was_empty || vector_compare(column, 0, column, 1) == 0);
        }
    } else {
        CHECK(error.code == ERROR_DECODE || error.code == ERROR_CONVERSION);
    }
    buffer_release(&written);
    arena_release(&arena);
    return 0;
}
