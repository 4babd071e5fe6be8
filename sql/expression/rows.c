#include "sql/expression/rows.h"

#include "base/utf8.h"
#include "base/value/value_text.h"

enum { VALUE_SHOWN_BYTES_MAX = 60 };

bool selection_keep_flagged(Selection *selection, const uint8_t *flags, uint8_t wanted,
                            Arena *arena, Error *error) {
    Selection before = *selection;
    uint32_t *rows = arena_reserve_array(arena, before.count, sizeof *rows, error);
    if (rows == NULL) return false;
    size_t kept = 0;
    FOR_SELECTED (row, before) {
        rows[kept] = row;
        kept += flags[row] == wanted;
    }
    if (kept < before.count) *selection = (Selection){rows, (uint32_t)kept};
    return true;
}

bool selection_drop_nulls(Selection *selection, const Vector *vector, Arena *arena, Error *error) {
    return !vector_has_nulls(vector) ||
           selection_keep_flagged(selection, vector->nulls, 0, arena, error);
}

uint8_t *selection_flags(Selection selection, uint32_t count, Arena *arena, Error *error) {
    uint8_t *flags = arena_allocate(arena, count, error);
    if (flags == NULL) return NULL;
    FOR_SELECTED (row, selection) {
        flags[row] = 1;
    }
    return flags;
}

bool vector_reserve(Vector *vector, const Type *type, uint32_t count, Arena *arena, Error *error) {
    if (type->layout == LAYOUT_NONE || type_is_nested(type)) {
        return vector_create(vector, type, count, arena, error);
    }
    *vector = (Vector){.type = type, .count = count, .capacity = count};
    vector->nulls = arena_allocate(arena, count, error);
    vector->data = arena_reserve_array(arena, count, type->width, error);
    return vector->nulls != NULL && vector->data != NULL;
}

static ALWAYS_INLINE void vector_fill_as(Vector to, Vector value, size_t width,
                                         Selection selection) {
    uint8_t null = value.nulls[0];
    FOR_SELECTED (row, selection) {
        to.nulls[row] = null;
        memcpy(to.data + row * width, value.data, width);
    }
}

void vector_fill(Vector *vector, const Vector *value, Selection selection) {
    switch (value->type->width) { // Spelled out so that each copy is a plain move.
    case 1: vector_fill_as(*vector, *value, 1, selection); break;
    case 8: vector_fill_as(*vector, *value, 8, selection); break;
    case 16: vector_fill_as(*vector, *value, 16, selection); break;
    default: vector_fill_as(*vector, *value, value->type->width, selection);
    }
}

bool vector_restrict(Vector *vector, Selection selection, Arena *arena, Error *error) {
    Vector shared = *vector;
    uint32_t *sources = arena_reserve_array(arena, shared.count, sizeof *sources, error);
    if (sources == NULL) return false;
    memset(sources, 0xff, shared.count * sizeof *sources); // VECTOR_NO_ROW.
    FOR_SELECTED (row, selection) {
        sources[row] = row;
    }
    return vector_gather(vector, &shared, sources, shared.count, arena, error);
}

void value_show(Buffer *buffer, const Vector *vector, uint32_t row) {
    if (type_is_nested(vector->type) && vector_value_exceeds(vector, row, MIB)) {
        buffer_printf(buffer, "a large %s", type_name(vector->type).text);
        return;
    }
    bool quoted = vector->type->kind == TYPE_TEXT && !vector->nulls[row];
    if (quoted) buffer_append_byte(buffer, '\'');
    size_t start = buffer->size;
    value_format(buffer, vector, row);
    if (!buffer->failed && buffer->size - start > VALUE_SHOWN_BYTES_MAX) {
        buffer->size =
            start + utf8_valid_size((Bytes){buffer->data + start, VALUE_SHOWN_BYTES_MAX});
        buffer_append_text(buffer, "...");
    }
    if (quoted) buffer_append_byte(buffer, '\'');
}
