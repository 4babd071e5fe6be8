// The types of columns, as the schemas of Kafka Connect, Avro and MySQL state them.
#include "avro/describe.h"
#include "base/value/number.h"
#include "engine/envelope/logical.h"

enum { UNSTATED_PRECISION = 38 };

// Of a column that describes its elements so far.
static bool column_make_list(TableColumn *column, Arena *arena, Error *error) {
    if (column->logic != NULL) column->type = column_converted_type(column);
    column->type = type_list(arena, column->type, error);
    column->written = column->type == NULL ? NULL : type_list(arena, column->written, error);
    return column->written != NULL;
}

static const Type *decimal_type(int64_t precision, int64_t scale, Arena *arena, Error *error) {
    if (scale >= 0 && precision >= 1 && MAX(precision, scale) <= DECIMAL_DIGITS_MAX) {
        return type_decimal(arena, (uint32_t)MAX(precision, scale), (uint32_t)scale, error);
    }
    error_set(error, ERROR_LIMIT, "DECIMAL(%" PRId64 ",%" PRId64 ") is past the limit of %d digits",
              precision, scale, DECIMAL_DIGITS_MAX);
    return NULL;
}

static int64_t connect_parameter(const JsonNode *schema, const char *name, int64_t otherwise) {
    const JsonNode *parameter = json_member(json_member(schema, "parameters"), name);
    int64_t value;
    return parameter != NULL && number_parse_int64(parameter->text, &value) ? value : otherwise;
}

// Inside a STRUCT or a MAP, values stay as they are written.
static const Type *connect_struct(const JsonNode *members, Arena *arena, Error *error) {
    uint32_t count = json_is(members, JSON_ARRAY) ? members->count : 0;
    Field *fields = arena_allocate_array(arena, count, sizeof *fields, error);
    const JsonNode *member = count > 0 ? members->first : NULL;
    for (uint32_t at = 0; fields != NULL && at < count; at++, member = member->next) {
        TableColumn inner = {0};
        if (!column_of_connect(&inner, member, arena, error)) return NULL;
        if (!json_get_text(json_member(member, "field"), &fields[at].name)) {
            fields[at].name = BYTES("");
        }
        fields[at].type = inner.written;
    }
    return fields == NULL ? NULL : type_struct(arena, fields, count, error);
}

typedef struct {
    const char *name;
    TypeKind kind;
} NamedKind;

static TypeKind kind_named(const NamedKind *kinds, size_t count, Bytes name, TypeKind otherwise) {
    for (size_t at = 0; at < count; at++) {
        if (bytes_equal_any_case(name, bytes_of(kinds[at].name))) return kinds[at].kind;
    }
    return otherwise;
}

bool column_of_connect(TableColumn *column, const JsonNode *schema, Arena *arena, Error *error) {
    static const NamedKind kinds[] = {
        {"boolean", TYPE_BOOLEAN}, {"int8", TYPE_TINYINT}, {"int16", TYPE_SMALLINT},
        {"int32", TYPE_INTEGER},   {"int64", TYPE_BIGINT}, {"float", TYPE_DOUBLE},
        {"double", TYPE_DOUBLE},   {"string", TYPE_TEXT},  {"bytes", TYPE_BLOB},
        {"array", TYPE_LIST},      {"struct", TYPE_STRUCT}};
    Bytes name;
    if (!json_get_text(json_member(schema, "type"), &name)) {
        return error_set(error, ERROR_DECODE, "a field of the message's schema has no \"type\"");
    }
    TypeKind kind = kind_named(kinds, COUNT_OF(kinds), name, TYPE_JSON);
    if (kind == TYPE_LIST) {
        return column_of_connect(column, json_member(schema, "items"), arena, error) &&
               column_make_list(column, arena, error);
    }
    column->type = kind == TYPE_STRUCT ? connect_struct(json_member(schema, "fields"), arena, error)
                                       : type_of(kind);
    if (column->type == NULL) return false;
    column->written = column->type;
    column->logic = NULL;
    if (kind == TYPE_BLOB) column_of_declared(column, column->type);
    if (json_get_text(json_member(schema, "name"), &name)) column_take_logic(column, name);
    if (!column_is_decimal(column)) return true;
    column->written = type_of(TYPE_JSON);
    column->type =
        decimal_type(connect_parameter(schema, "connect.decimal.precision", UNSTATED_PRECISION),
                     connect_parameter(schema, "scale", 0), arena, error);
    return column->type != NULL;
}

bool column_of_avro(TableColumn *column, const AvroSchema *schema, Arena *arena, Error *error) {
    column->type = column->written = avro_describe(schema, arena, error);
    column->logic = NULL;
    if (column->type == NULL || avro_has_alternatives(schema)) return column->type != NULL;
    for (uint32_t at = 0; at < avro_branch_count(schema); at++) {
        const AvroSchema *branch = avro_branch(schema, at);
        if (column->type->kind == TYPE_LIST && branch->kind == AVRO_ARRAY) {
            return column_of_avro(column, branch->items, arena, error) &&
                   column_make_list(column, arena, error);
        }
        if (branch->logical == NULL && branch->connect_name.size > 0) {
            column_take_logic(column, branch->connect_name);
        }
    }
    if (column_is_decimal(column)) column->logic = NULL; // Avro has decimals of its own.
    return true;
}

// A type such as "int(10) unsigned" or "decimal(8,2)".
bool column_of_mysql(TableColumn *column, Bytes type, Arena *arena, Error *error) {
    static const NamedKind kinds[] = {
        {"tinyint", TYPE_INTEGER}, {"smallint", TYPE_INTEGER},   {"mediumint", TYPE_INTEGER},
        {"year", TYPE_INTEGER},    {"int", TYPE_BIGINT},         {"integer", TYPE_BIGINT},
        {"bigint", TYPE_BIGINT},   {"float", TYPE_DOUBLE},       {"double", TYPE_DOUBLE},
        {"real", TYPE_DOUBLE},     {"decimal", TYPE_DECIMAL},    {"numeric", TYPE_DECIMAL},
        {"date", TYPE_DATE},       {"datetime", TYPE_TIMESTAMP}, {"timestamp", TYPE_TIMESTAMP}};
    Bytes word = bytes_take(type, 0), digits, before_comma;
    while (word.size < type.size && ascii_is_letter(type.data[word.size])) {
        word.size++;
    }
    Bytes rest = bytes_drop(type, word.size + 1);
    TypeKind kind = kind_named(kinds, COUNT_OF(kinds), word, TYPE_TEXT);
    bool is_unsigned = bytes_find(rest, BYTES("unsigned")) || bytes_find(rest, BYTES("UNSIGNED"));
    if (is_unsigned && bytes_equal_any_case(word, BYTES("bigint"))) kind = TYPE_HUGEINT;
    bytes_cut(&rest, ')', &digits);
    bool has_scale = bytes_cut(&digits, ',', &before_comma);
    int64_t precision, scale = 0;
    if (kind == TYPE_DECIMAL && (!number_parse_int64(bytes_trim(before_comma), &precision) ||
                                 (has_scale && !number_parse_int64(bytes_trim(digits), &scale)))) {
        kind = TYPE_DOUBLE;
    }
    column->logic = NULL;
    column->type = column->written =
        kind == TYPE_DECIMAL ? decimal_type(precision, scale, arena, error) : type_of(kind);
    return column->type != NULL;
}

static uint32_t type_whole_digits(const Type *type) {
    static const uint8_t digits[] = {[TYPE_TINYINT] = 3,
                                     [TYPE_SMALLINT] = 5,
                                     [TYPE_INTEGER] = 10,
                                     [TYPE_BIGINT] = 19,
                                     [TYPE_HUGEINT] = 39};
    return type_is_integer(type) ? digits[type->kind] : (uint32_t)(type->precision - type->scale);
}

const Type *types_unite(const Type *old, const Type *new, Arena *arena, Error *error) {
    if (new->kind == TYPE_NULL || type_equal(old, new)) return old;
    if (old->kind == TYPE_NULL) return type_copy(arena, new, error);
    TypeKind low = MIN(old->kind, new->kind), high = MAX(old->kind, new->kind);
    if (type_is_numeric(old) && type_is_numeric(new)) {
        if (high != TYPE_DECIMAL) return type_of(high > TYPE_DECIMAL ? TYPE_DOUBLE : high);
        uint32_t scale = MAX(old->scale, new->scale);
        uint32_t precision = MAX(type_whole_digits(old), type_whole_digits(new)) + scale;
        if (precision == old->precision && scale == old->scale) return old;
        if (precision <= DECIMAL_DIGITS_MAX) return type_decimal(arena, precision, scale, error);
    }
    bool are_moments = (low == TYPE_DATE || low == TYPE_TIMESTAMP) &&
                       (high == TYPE_TIMESTAMP || high == TYPE_TIMESTAMPTZ);
    return type_of(are_moments ? high : TYPE_TEXT);
}
