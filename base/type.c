#include "base/type.h"

#include <stdio.h>

#define SIMPLE(kind_, name, layout_, width_, precision_) \
    [kind_] = {                                          \
        name,                                            \
        {.kind = (kind_), .layout = (layout_), .width = (width_), .precision = (precision_)}}

// An integer's precision is that of the least DECIMAL that holds it.
static const struct {
    const char *name;
    Type type;
} simple_types[] = {
    SIMPLE(TYPE_UNUSED, "UNUSED", LAYOUT_NONE, 0, 0),
    SIMPLE(TYPE_NULL, "NULL", LAYOUT_NONE, 0, 0),
    SIMPLE(TYPE_BOOLEAN, "BOOLEAN", LAYOUT_BOOLEAN, 1, 0),
    SIMPLE(TYPE_TINYINT, "TINYINT", LAYOUT_INTEGER, 8, 3),
    SIMPLE(TYPE_SMALLINT, "SMALLINT", LAYOUT_INTEGER, 8, 5),
    SIMPLE(TYPE_INTEGER, "INTEGER", LAYOUT_INTEGER, 8, 10),
    SIMPLE(TYPE_BIGINT, "BIGINT", LAYOUT_INTEGER, 8, 19),
    SIMPLE(TYPE_HUGEINT, "HUGEINT", LAYOUT_WIDE, 16, 38),
    SIMPLE(TYPE_FLOAT, "FLOAT", LAYOUT_DOUBLE, 8, 0),
    SIMPLE(TYPE_DOUBLE, "DOUBLE", LAYOUT_DOUBLE, 8, 0),
    SIMPLE(TYPE_DATE, "DATE", LAYOUT_INTEGER, 8, 0),
    SIMPLE(TYPE_TIME, "TIME", LAYOUT_INTEGER, 8, 0),
    SIMPLE(TYPE_TIMESTAMP, "TIMESTAMP", LAYOUT_INTEGER, 8, 0),
    SIMPLE(TYPE_TIMESTAMPTZ, "TIMESTAMP WITH TIME ZONE", LAYOUT_INTEGER, 8, 0),
    SIMPLE(TYPE_INTERVAL, "INTERVAL", LAYOUT_INTERVAL, sizeof(Interval), 0),
    SIMPLE(TYPE_TEXT, "VARCHAR", LAYOUT_BYTES, sizeof(Bytes), 0),
    SIMPLE(TYPE_BLOB, "BLOB", LAYOUT_BYTES, sizeof(Bytes), 0),
    SIMPLE(TYPE_JSON, "JSON", LAYOUT_BYTES, sizeof(Bytes), 0),
};

const Type *type_of(TypeKind kind) {
    CHECK(kind < COUNT_OF(simple_types) && simple_types[kind].name != NULL);
    return &simple_types[kind].type;
}

static const Type mixed_kinds = {
    .kind = TYPE_JSON, .layout = LAYOUT_BYTES, .width = sizeof(Bytes), .mixed = true};

const Type *type_of_mixed_kinds(void) {
    return &mixed_kinds;
}

const Type *type_of_sized_kinds(void) {
    static const Field pair[] = {
        {.name = {(const uint8_t *)"", 0}, .type = &simple_types[TYPE_DOUBLE].type},
        {.name = {(const uint8_t *)"", 0}, .type = &mixed_kinds}};
    static const Type sized = {.kind = TYPE_STRUCT,
                               .layout = LAYOUT_STRUCT,
                               .depth = 1,
                               .fields = pair,
                               .field_count = COUNT_OF(pair)};
    return &sized;
}

bool type_holds_mixed_kinds(const Type *type) {
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (type_holds_mixed_kinds(type->fields[field].type)) return true;
    }
    return type->layout == LAYOUT_LIST ? type_holds_mixed_kinds(type->element) : type->mixed;
}

static Type *type_create(Arena *arena, Type model, Error *error) {
    if (model.depth > TYPE_DEPTH_MAX) {
        error_set(error, ERROR_LIMIT, "a type is nested more than %d deep", TYPE_DEPTH_MAX);
        return NULL;
    }
    Type *type = arena_reserve(arena, sizeof *type, error);
    if (type != NULL) *type = model;
    return type;
}

const Type *type_decimal(Arena *arena, uint32_t precision, uint32_t scale, Error *error) {
    if (precision < 1 || precision > DECIMAL_DIGITS_MAX || scale > precision) {
        error_set(error, ERROR_LIMIT,
                  "DECIMAL(%" PRIu32 ",%" PRIu32 ") needs 1 to %d digits, and no greater scale",
                  precision, scale, DECIMAL_DIGITS_MAX);
        return NULL;
    }
    uint32_t bits = (precision * 3322 + 999) / 1000 + 1; // log2(10) a digit, and the sign.
    uint32_t words = (bits + 63) / 64;
    Type model = {.kind = TYPE_DECIMAL,
                  .layout = words == 1 ? LAYOUT_INTEGER : LAYOUT_WIDE,
                  .width = words * 8,
                  .precision = (uint16_t)precision,
                  .scale = (uint16_t)scale};
    return type_create(arena, model, error);
}

static const Type *type_sequence(Arena *arena, TypeKind kind, const Type *element, Error *error) {
    Type model = {.kind = kind,
                  .layout = LAYOUT_LIST,
                  .width = sizeof(Span),
                  .depth = element->depth + 1,
                  .element = element};
    return type_create(arena, model, error);
}

const Type *type_list(Arena *arena, const Type *element, Error *error) {
    return type_sequence(arena, TYPE_LIST, element, error);
}

const Type *type_map(Arena *arena, const Type *key, const Type *value, Error *error) {
    Field fields[] = {{.name = BYTES("key"), .type = key}, {.name = BYTES("value"), .type = value}};
    const Type *entry = type_struct(arena, fields, COUNT_OF(fields), error);
    return entry == NULL ? NULL : type_sequence(arena, TYPE_MAP, entry, error);
}

Type *type_struct(Arena *arena, const Field *fields, size_t count, Error *error) {
    if (count > TYPE_FIELDS_MAX) {
        error_set(error, ERROR_LIMIT, "%zu fields exceed the limit of %d", count, TYPE_FIELDS_MAX);
        return NULL;
    }
    Field *copies = arena_reserve_array(arena, count, sizeof *copies, error);
    if (copies == NULL) return NULL;
    Type model = {.kind = TYPE_STRUCT,
                  .layout = LAYOUT_STRUCT,
                  .depth = 1,
                  .fields = copies,
                  .field_count = (uint32_t)count};
    for (size_t field = 0; field < count; field++) {
        copies[field] = fields[field];
        model.depth = MAX(model.depth, fields[field].type->depth + 1);
    }
    return type_create(arena, model, error);
}

const Type *type_copy(Arena *arena, const Type *type, Error *error) {
    if (type->mixed) return type_of_mixed_kinds();
    if (type == type_of_sized_kinds()) return type;
    if (!type_is_nested(type) && type->kind != TYPE_DECIMAL) return type_of(type->kind);
    Type model = *type;
    Field *fields = arena_reserve_array(arena, type->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    model.fields = fields;
    for (uint32_t at = 0; at < type->field_count; at++) {
        fields[at] = type->fields[at];
        fields[at].type = type_copy(arena, fields[at].type, error);
        if (fields[at].type == NULL || !arena_keep(arena, &fields[at].name, error)) return NULL;
    }
    if (type->layout == LAYOUT_LIST) {
        model.element = type_copy(arena, type->element, error);
        if (model.element == NULL) return NULL;
    }
    return type_create(arena, model, error);
}

bool type_equal(const Type *left, const Type *right) {
    if (left == right) return true;
    if (left->kind != right->kind || left->precision != right->precision ||
        left->scale != right->scale || left->field_count != right->field_count) {
        return false;
    }
    if (left->layout == LAYOUT_LIST) return type_equal(left->element, right->element);
    for (uint32_t field = 0; field < left->field_count; field++) {
        const Field *ours = &left->fields[field], *theirs = &right->fields[field];
        if (!bytes_equal(ours->name, theirs->name)) return false;
        if (!type_equal(ours->type, theirs->type)) return false;
    }
    return true;
}

int32_t type_find_field(const Type *type, Bytes name) {
    int32_t found = -1;
    for (uint32_t field = 0; field < type->field_count; field++) {
        Bytes candidate = type->fields[field].name;
        if (bytes_equal(candidate, name)) return (int32_t)field;
        if (found < 0 && bytes_equal_any_case(candidate, name)) found = (int32_t)field;
    }
    return found;
}

void type_format_name(Buffer *buffer, Bytes name) {
    bool plain = name.size > 0 && !ascii_is_digit(name.data[0]);
    for (size_t at = 0; plain && at < name.size; at++) {
        uint8_t byte = name.data[at];
        plain = ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_';
    }
    if (!plain) buffer_append_byte(buffer, '"');
    for (size_t at = 0; at < name.size; at++) {
        buffer_append_repeated(buffer, name.data[at], name.data[at] == '"' ? 2 : 1);
    }
    if (!plain) buffer_append_byte(buffer, '"');
}

static void type_format_fields(Buffer *buffer, const char *word, const Type *type, bool named) {
    buffer_printf(buffer, "%s(", word);
    for (uint32_t field = 0; field < type->field_count; field++) {
        if (field > 0) buffer_append_text(buffer, ", ");
        if (named) {
            type_format_name(buffer, type->fields[field].name);
            buffer_append_byte(buffer, ' ');
        }
        type_format(buffer, type->fields[field].type);
    }
    buffer_append_byte(buffer, ')');
}

void type_format(Buffer *buffer, const Type *type) {
    switch (type->kind) {
    case TYPE_DECIMAL: buffer_printf(buffer, "DECIMAL(%d,%d)", type->precision, type->scale); break;
    case TYPE_LIST:
        type_format(buffer, type->element);
        buffer_append_text(buffer, "[]");
        break;
    case TYPE_MAP: type_format_fields(buffer, "MAP", type->element, false); break;
    case TYPE_STRUCT: type_format_fields(buffer, "STRUCT", type, true); break;
    default: buffer_append_text(buffer, simple_types[type->kind].name);
    }
}

TypeName type_name(const Type *type) {
    Buffer buffer = {0};
    type_format(&buffer, type);
    TypeName name;
    if (snprintf(name.text, sizeof name.text, "%s", buffer_text(&buffer)) >=
        (int)sizeof name.text) {
        memcpy(name.text + sizeof name.text - sizeof "...", "...", sizeof "...");
    }
    buffer_release(&buffer);
    return name;
}

void type_format_option(Buffer *option, Bytes name, const Type *type) {
    Buffer word = {0};
    type_format_name(&word, name);
    buffer_append_byte(&word, '=');
    type_format(&word, type);
    buffer_append_byte(option, '\'');
    for (size_t at = 0; at < word.size; at++) {
        buffer_append(option, word.data[at] == '\'' ? BYTES("'\\''") : (Bytes){word.data + at, 1});
    }
    buffer_append_byte(option, '\'');
    option->failed |= word.failed;
    buffer_release(&word);
}
