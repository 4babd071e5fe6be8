#include "engine/change/shape.h"

#include "base/pack.h"
#include "base/reader.h"
#include "sql/sql.h"

// A type is as SQL spells it, and empty if it is not known.
void shape_write(Buffer *out, const TableShape *shape) {
    Buffer type = {0};
    pack_bytes(out, shape->table);
    buffer_append_varint(out, shape->column_count);
    for (uint32_t at = 0; at < shape->column_count; at++) {
        const ShapeColumn *column = &shape->columns[at];
        type.size = 0;
        if (column->type != NULL && column->type->kind > TYPE_NULL) {
            type_format(&type, column->type);
        }
        pack_bytes(out, column->name);
        pack_bytes(out, buffer_bytes(&type));
        buffer_append_varint(out, column->key_place);
    }
    out->failed |= type.failed;
    buffer_release(&type);
}

// Gives the table's name, and leaves the reader at the first column.
static Bytes reader_shape_head(Reader *reader) {
    Bytes table = unpack_bytes(reader);
    reader_varint(reader);
    return table;
}

// Gives all of the column's bytes.
static Bytes reader_column(Reader *reader, Bytes *name) {
    size_t start = reader->offset;
    *name = unpack_bytes(reader);
    unpack_bytes(reader);
    reader_varint(reader);
    CHECK(!reader->failed);
    return bytes_drop(bytes_take(reader->input, reader->offset), start);
}

// Absent if it has none of that name. An exact match wins.
static Bytes shape_find_bytes(Bytes shape, Bytes wanted) {
    Reader reader = {.input = shape};
    Bytes found = {0}, name;
    for (reader_shape_head(&reader); reader_remaining(&reader) > 0;) {
        Bytes column = reader_column(&reader, &name);
        if (bytes_equal(name, wanted)) return column;
        if (found.data == NULL && bytes_equal_any_case(name, wanted)) found = column;
    }
    return found;
}

bool shape_has_column(Bytes shape, Bytes name) {
    return shape_find_bytes(shape, name).data != NULL;
}

void shape_write_union(Buffer *out, Bytes older, Bytes newer) {
    Reader olds = {.input = older}, news = {.input = newer};
    Buffer columns = {0};
    uint32_t count = 0;
    Bytes name;
    for (reader_shape_head(&olds); reader_remaining(&olds) > 0; count++) {
        Bytes old = reader_column(&olds, &name), new = shape_find_bytes(newer, name);
        buffer_append(&columns, new.data != NULL ? new : old);
    }
    pack_bytes(out, reader_shape_head(&news));
    while (reader_remaining(&news) > 0 && count < TYPE_FIELDS_MAX) {
        Bytes column = reader_column(&news, &name);
        if (shape_has_column(older, name)) continue;
        buffer_append(&columns, column);
        count++;
    }
    buffer_append_varint(out, count);
    buffer_append(out, buffer_bytes(&columns));
    out->failed |= columns.failed;
    buffer_release(&columns);
}

bool shape_read(Bytes bytes, TableShape *shape, Arena *arena, Error *error) {
    Reader reader = {.input = bytes};
    shape->table = unpack_bytes(&reader);
    shape->column_count = (uint32_t)reader_varint(&reader);
    ShapeColumn *columns = arena_allocate_array(arena, shape->column_count, sizeof *columns, error);
    if (columns == NULL) return false;
    shape->columns = columns;
    for (ShapeColumn *column = columns; column < columns + shape->column_count; column++) {
        column->name = unpack_bytes(&reader);
        Bytes type = unpack_bytes(&reader);
        column->key_place = (uint32_t)reader_varint(&reader);
        if (type.size == 0) continue;
        column->type = sql_parse_type(type, arena, error);
        if (column->type == NULL) return false;
    }
    CHECK(!reader.failed);
    return true;
}
