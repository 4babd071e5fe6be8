#include "engine/change/shape.h"

#include "base/reader.h"
#include "sql/sql.h"

static void buffer_append_counted(Buffer *out, Bytes bytes) {
    buffer_append_varint(out, bytes.size);
    buffer_append(out, bytes);
}

// A type is as SQL spells it, and empty if it is not known.
void shape_write(Buffer *out, const TableShape *shape) {
    Buffer type = {0};
    buffer_append_counted(out, shape->table);
    buffer_append_varint(out, shape->column_count);
    for (uint32_t at = 0; at < shape->column_count; at++) {
        const ShapeColumn *column = &shape->columns[at];
        type.size = 0;
        if (column->type != NULL && column->type->kind > TYPE_NULL) {
            type_format(&type, column->type);
        }
        buffer_append_counted(out, column->name);
        buffer_append_counted(out, buffer_bytes(&type));
        buffer_append_varint(out, column->key_place);
    }
    out->failed |= type.failed;
    buffer_release(&type);
}

static Bytes reader_counted(Reader *reader) {
    return reader_bytes(reader, (size_t)reader_varint(reader));
}

bool shape_read(Bytes bytes, TableShape *shape, Arena *arena, Error *error) {
    Reader reader = {.input = bytes};
    shape->table = reader_counted(&reader);
    shape->column_count = (uint32_t)reader_varint(&reader);
    ShapeColumn *columns = arena_allocate_array(arena, shape->column_count, sizeof *columns, error);
    if (columns == NULL) return false;
    shape->columns = columns;
    for (ShapeColumn *column = columns; column < columns + shape->column_count; column++) {
        column->name = reader_counted(&reader);
        Bytes type = reader_counted(&reader);
        column->key_place = (uint32_t)reader_varint(&reader);
        if (type.size == 0) continue;
        column->type = sql_parse_type(type, arena, error);
        if (column->type == NULL) return false;
    }
    CHECK(!reader.failed);
    return true;
}
