// Making structs and taking them apart. A struct's fields are its arguments' own vectors.
#include "sql/function/list_common.h"

// The fields of a struct that is being put together, as the arguments of `struct_pack` or `row`.
typedef struct {
    Argument *items;
    uint32_t count;
} StructParts;

static bool struct_bind_pack(Binding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    Field *fields = arena_reserve_array(arena, binding->argument_count, sizeof *fields, error);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        Bytes name = binding->function->variant ? binding->written[at].name : BYTES("");
        if (binding->function->variant && name.size == 0) {
            error_set(error, ERROR_BIND, "field %" PRIu32 " of a STRUCT has no name", at + 1);
            return error_hint(error, "write name := value");
        }
        for (uint32_t earlier = 0; name.size > 0 && earlier < MIN(at, TYPE_FIELDS_MAX); earlier++) {
            // Names that differ in case may both come from the data, so they are let be.
            if (!bytes_equal(fields[earlier].name, name)) continue;
            return error_set(error, ERROR_BIND, "a STRUCT cannot have two fields named \"%.*s\"",
                             BYTES_SHOWN(name));
        }
        if (!arena_keep(arena, &name, error)) return false;
        fields[at] = (Field){.name = name, .type = binding->arguments[at]->type};
    }
    binding->result = type_struct(arena, fields, binding->argument_count, error);
    return binding->result != NULL;
}

bool struct_pack(Call *call, Error *error) {
    (void)error;
    for (uint32_t at = 0; at < call->argument_count; at++) {
        call->result->children[at] = call->arguments[at];
    }
    return true;
}

// With `replaces`, the part takes the place of one that has its name.
static bool struct_parts_add(StructParts *parts, Argument part, bool replaces, Arena *arena,
                             Error *error) {
    if (part.value == NULL) return false;
    for (uint32_t at = 0; replaces && at < parts->count; at++) {
        if (!bytes_equal_any_case(parts->items[at].name, part.name)) continue;
        parts->items[at] = part;
        return true;
    }
    parts->items = arena_grow_array(arena, parts->items, parts->count, sizeof part, error);
    if (parts->items != NULL) parts->items[parts->count++] = part;
    return parts->items != NULL;
}

static bool struct_parts_add_fields(StructParts *parts, ExpressionBuilder *builder,
                                    const Expression *whole, Error *error) {
    for (uint32_t field = 0; field < whole->type->field_count; field++) {
        Argument part = {.value = expression_field(builder, whole, field, error),
                         .name = whole->type->fields[field].name};
        if (!struct_parts_add(parts, part, false, builder->arena, error)) return false;
    }
    return true;
}

// Reads the whole struct, so that a member which the sample lacked is noticed, and gives its NULLs.
static const Expression *struct_where_present(ExpressionBuilder *builder, const Expression *whole,
                                              const Expression *value, Error *error) {
    if (value == NULL) return NULL;
    const Expression *parts[] = {expression_apply(builder, "is not null", &whole, 1, error), value};
    return expression_choice(builder, EXPRESSION_CASE, parts, 2, error);
}

typedef enum { STRUCT_INSERT, STRUCT_UPDATE, STRUCT_CONCAT } StructChange;

static bool struct_bind_change(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    StructChange change = (StructChange)binding->function->variant;
    StructParts parts = {0};
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        const Expression *whole = binding->arguments[at];
        if (at > 0 && change != STRUCT_CONCAT) {
            if (!struct_parts_add(&parts, binding->written[at], change == STRUCT_UPDATE,
                                  builder->arena, error)) {
                return false;
            }
            continue;
        }
        whole = struct_where_present(builder, whole, whole, error);
        if (whole == NULL || !struct_parts_add_fields(&parts, builder, whole, error)) return false;
    }
    bool unnamed = change == STRUCT_CONCAT && type_is_tuple(binding->arguments[0]->type);
    binding->replacement = expression_call(builder, unnamed ? BYTES("row") : BYTES("struct_pack"),
                                           parts.items, parts.count, error);
    return binding->replacement != NULL;
}

// The setting names the function that is given the fields' values, or with the variant their names.
static bool struct_bind_parts(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression *whole = binding->arguments[0];
    StructParts parts = {0};
    if (!struct_parts_add_fields(&parts, builder, whole, error)) return false;
    for (Argument *part = parts.items; parts.count > 0 && part < parts.items + parts.count;
         part++) {
        if (binding->function->variant) part->value = expression_text(builder, part->name, error);
        if (part->value == NULL) return false;
        part->name = BYTES("");
    }
    const Expression *made =
        expression_call(builder, bytes_of(binding->settings), parts.items, parts.count, error);
    binding->replacement = struct_where_present(builder, whole, made, error);
    return binding->replacement != NULL;
}

// The setting names the function that searches a list of the fields.
static bool struct_bind_search(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const char *search = binding->settings;
    binding->settings = "list_value";
    if (!struct_bind_parts(binding, error)) return false;
    const Expression *pair[] = {binding->replacement, binding->arguments[1]};
    binding->replacement = expression_apply(builder, search, pair, COUNT_OF(pair), error);
    return binding->replacement != NULL;
}

static bool struct_bind_extract(Binding *binding, Error *error) {
    const Expression *whole = binding->arguments[0];
    const Vector *key = expression_require_constant(binding->builder, binding->arguments[1],
                                                    "the name or number of a field", error);
    if (key == NULL) return false;
    if (whole->type->kind == TYPE_NULL || key->nulls[0]) return true;
    bool named = key->type->kind == TYPE_TEXT;
    int64_t place = named ? type_find_field(whole->type, key->texts[0]) + 1 : key->integers[0];
    if (place < 1 || place > whole->type->field_count) {
        return error_set(error, ERROR_BIND, "%s has no such field", type_name(whole->type).text);
    }
    binding->replacement = expression_field(binding->builder, whole, (uint32_t)place - 1, error);
    return binding->replacement != NULL;
}

// clang-format off
#define PACKS(named) {TAKES_ANY}, .run = struct_pack, .bind = struct_bind_pack, \
    .variant = (named), .variadic = true, .takes_names = true, .sees_nulls = true
#define CHANGES(change) .bind = struct_bind_change, .variant = (change), .variadic = true, \
    .takes_names = (change) != STRUCT_CONCAT, .sees_nulls = true

static const Function struct_rows[] = {
    {"struct_pack", PACKS(true),
     .manual = {"name := value...", "A struct, also written `{name: value}`.",
                "struct_pack(a := 1, b := 'x')", "{'a': 1, 'b': x}"}},
    {"row", PACKS(false),
     .manual = {"value...", "A struct whose fields have no names, also written `(a, b)`.",
                "row(1, 'x')", "(1, x)"}},
    {"struct_extract", {TYPE_STRUCT, TYPE_TEXT}, .bind = struct_bind_extract,
     .manual = {"struct, name", "A field, also written `struct.name` or `struct['name']`.",
                "struct_extract({a: 1}, 'a')", "1"}},
    {"struct_extract_at", {TYPE_STRUCT, TYPE_BIGINT}, .bind = struct_bind_extract,
     .manual = {"struct, position", "A field by its position.",
                "struct_extract_at({a: 4, b: 5}, 2)", "5"}},
    {"struct_insert", {TYPE_STRUCT, TAKES_ANY}, CHANGES(STRUCT_INSERT),
     .manual = {"struct, name := value...", "With further fields.", "struct_insert({a: 1}, b := 2)",
                "{'a': 1, 'b': 2}"}},
    {"struct_update", {TYPE_STRUCT, TAKES_ANY}, CHANGES(STRUCT_UPDATE),
     .manual = {"struct, name := value...", "With these fields replaced or added.",
                "struct_update({a: 1, b: 2}, a := 0)", "{'a': 0, 'b': 2}"}},
    {"struct_concat", {TYPE_STRUCT}, CHANGES(STRUCT_CONCAT),
     .manual = {"struct...", "The fields of them all.", "struct_concat({a: 1}, {b: 2})",
                "{'a': 1, 'b': 2}"}},
    {"struct_keys", {TYPE_STRUCT}, .bind = struct_bind_parts, .settings = "list_value",
     .variant = true,
     .manual = {"struct", "The names of its fields.", "struct_keys({a: 1, b: 2})", "[a, b]"}},
    {"struct_values", {TYPE_STRUCT}, .bind = struct_bind_parts, .settings = "row",
     .manual = {"struct", "Its fields without their names.", "struct_values({a: 1, b: 2})",
                "(1, 2)"}},
    {"struct_contains,struct_has,contains", {TYPE_STRUCT, TAKES_ANY}, .bind = struct_bind_search,
     .settings = "list_contains",
     .manual = {"struct, value", "Whether a field equals the value.",
                "struct_contains(row(4, 5), 5)", "true"}},
    {"struct_position,struct_indexof", {TYPE_STRUCT, TAKES_ANY}, .bind = struct_bind_search,
     .settings = "list_position",
     .manual = {"struct, value", "The position of the first that does, or NULL.",
                "struct_position(row(4, 5), 5)", "2"}},
};
// clang-format on

const FunctionFamily struct_functions = {"Structs", struct_rows, COUNT_OF(struct_rows)};
