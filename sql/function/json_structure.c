// Structures: JSON that describes a type, such as {"id": "BIGINT", "tags": ["VARCHAR"]}.
#include "sql/function/json_common.h"
#include "sql/sql.h"

// Peers are the values that stand in one place of a document, and so must share a structure.
// This gives the items of them all, in order.
static bool structure_items(JsonWork *work, JsonNodes peers, JsonNodes *items) {
    size_t count = 0;
    for (size_t at = 0; at < peers.count; at++) {
        count += peers.nodes[at]->count;
    }
    *items = (JsonNodes){
        arena_reserve_array(&work->scratch, count, sizeof *items->nodes, work->error), 0};
    for (size_t at = 0; items->nodes != NULL && at < peers.count; at++) {
        FOR_ITEMS (item, peers.nodes[at]) {
            items->nodes[items->count++] = item;
        }
    }
    return items->nodes != NULL;
}

static const char *structure_name(JsonNodes peers) {
    const char *name = "NULL";
    bool numbers = true;
    for (size_t at = 0; at < peers.count; at++) {
        if (peers.nodes[at]->kind == JSON_NULL) continue;
        const char *own = json_type_name(peers.nodes[at]->source);
        numbers &= peers.nodes[at]->kind == JSON_NUMBER;
        if (strcmp(name, "NULL") == 0 || strcmp(name, own) == 0) {
            name = own;
        } else if (!numbers) {
            return "JSON";
        } else {
            name = strcmp(name, "DOUBLE") == 0 || strcmp(own, "DOUBLE") == 0 ? "DOUBLE" : "HUGEINT";
        }
    }
    return name;
}

static bool structure_write(JsonWork *work, JsonNodes peers);

// Each name comes where it first does.
static bool structure_write_members(JsonWork *work, JsonNodes members) {
    JsonNodes index = {
        arena_reserve_array(&work->scratch, members.count, sizeof *index.nodes, work->error),
        members.count};
    if (index.nodes == NULL) return false;
    memcpy(index.nodes, members.nodes, members.count * sizeof *index.nodes);
    json_members_sort(index);
    buffer_append_byte(&work->draft, '{');
    for (size_t at = 0; at < members.count; at++) {
        Bytes name = members.nodes[at]->name;
        size_t first = json_members_seek(index, name), end = first;
        if (index.nodes[first] != members.nodes[at]) continue;
        while (end < index.count && bytes_equal(index.nodes[end]->name, name)) {
            end++;
        }
        json_draft_name(&work->draft, name);
        if (!structure_write(work, (JsonNodes){index.nodes + first, end - first})) return false;
    }
    buffer_append_byte(&work->draft, '}');
    return true;
}

static bool structure_write(JsonWork *work, JsonNodes peers) {
    const char *name = structure_name(peers);
    bool is_object = strcmp(name, "OBJECT") == 0;
    JsonNodes items;
    if (!structure_items(work, peers, &items)) return false;
    if (is_object && items.count > 0) return structure_write_members(work, items);
    if (strcmp(name, "ARRAY") != 0) {
        buffer_printf(&work->draft, "\"%s\"", is_object ? "JSON" : name);
        return true;
    }
    buffer_append_byte(&work->draft, '[');
    bool written = structure_write(work, items);
    buffer_append_byte(&work->draft, ']');
    return written;
}

static bool structure_row(JsonWork *work) {
    const JsonNode *value =
        json_parse(work->call->arguments[0].texts[work->row], &work->scratch, work->error);
    return value != NULL && structure_write(work, (JsonNodes){&value, 1}) && json_keep_draft(work);
}

static const Type *structure_type(const JsonNode *node, Arena *arena, Error *error) {
    if (node->kind == JSON_STRING) {
        if (bytes_equal_any_case(node->text, BYTES("NULL"))) return type_of(TYPE_NULL);
        const Type *type = sql_parse_type(node->text, arena, error);
        if (type == NULL) error->sql_size = 0; // That place is not in the query.
        return type;
    }
    if (node->kind == JSON_ARRAY && node->count == 1) {
        const Type *element = structure_type(node->first, arena, error);
        return element == NULL ? NULL : type_list(arena, element, error);
    }
    if (node->kind != JSON_OBJECT || node->count == 0) {
        error_set(error, ERROR_BIND,
                  "expected a type's name, an array of one, or an object, but found %.*s",
                  BYTES_SHOWN(node->source));
        return NULL;
    }
    Field *fields = arena_reserve_array(arena, node->count, sizeof *fields, error), *field = fields;
    if (fields == NULL) return NULL;
    FOR_ITEMS (member, node) {
        *field = (Field){.name = member->name, .type = structure_type(member, arena, error)};
        if (field++->type == NULL) return NULL;
    }
    return type_struct(arena, fields, node->count, error);
}

// Writes the value without the members that the structure does not name, which CAST would refuse.
// What should be an object and is not becomes one with no members.
static void structure_narrow(Buffer *draft, const JsonNode *value, const JsonNode *structure) {
    if (value->kind != structure->kind || value->count == 0) {
        bool misfit = structure->kind == JSON_OBJECT && value->kind != JSON_NULL;
        buffer_append(draft, misfit ? BYTES("{}") : value->source);
        return;
    }
    bool named = value->kind == JSON_OBJECT;
    buffer_append_byte(draft, named ? '{' : '[');
    FOR_ITEMS (item, value) {
        const JsonNode *wanted = named ? json_find(structure, item->name) : structure->first;
        if (wanted == NULL) continue;
        if (named) json_draft_name(draft, item->name);
        if (!named && item != value->first) buffer_append_byte(draft, ',');
        structure_narrow(draft, item, wanted);
    }
    buffer_append_byte(draft, named ? '}' : ']');
}

static bool structure_narrow_row(JsonWork *work) {
    const JsonNode *value =
        json_parse(work->call->arguments[0].texts[work->row], &work->scratch, work->error);
    if (value != NULL) structure_narrow(&work->draft, value, work->call->settings);
    return value != NULL && json_keep_draft(work);
}

static bool structure_narrow_rows(Call *call, Error *error) {
    return json_run_rows(call, structure_narrow_row, error);
}

static bool structure_bind_parse(Binding *binding, Error *error) {
    const Vector *text = expression_require_constant(binding->builder, binding->arguments[1],
                                                     "a JSON structure", error);
    if (text == NULL) return false;
    binding->passed_count = 1;
    binding->settings =
        json_parse(text->nulls[0] ? BYTES("null") : text->texts[0], binding->builder->arena, error);
    if (binding->settings != NULL) return true;
    if (error->code == ERROR_DECODE) error->code = ERROR_BIND;
    return error_wrap(error, "could not read the JSON structure");
}

// The variant is the mode of the cast.
static bool structure_bind_transform(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    CastMode mode = (CastMode)binding->function->variant;
    if (!structure_bind_parse(binding, error)) return false;
    const Type *type = structure_type(binding->settings, builder->arena, error);
    if (type == NULL) return error_wrap(error, "could not read the JSON structure");
    const Expression *json = expression_apply(builder, "json narrow", binding->arguments, 2, error);
    // A cast would leave a string its quotes.
    if (json != NULL && type->kind == TYPE_TEXT) {
        const Expression *pair[] = {json, expression_text(builder, BYTES("$"), error)};
        json = expression_apply(builder, "json_extract_string", pair, 2, error);
    }
    if (json != NULL) binding->replacement = expression_cast(builder, json, type, mode, error);
    return binding->replacement != NULL;
}

// clang-format off
static const Function json_structure_rows[] = {
    {"json_structure", {TYPE_JSON}, TYPE_JSON, JSON_ROWS(structure_row),
     .manual = {"json", "Its structure: the same shape, with the names of types for values.",
                "json_structure('{\"a\": [1, 2.5]}')", "{\"a\":[\"DOUBLE\"]}"}},
    {"from_json,json_transform", {TYPE_JSON, TYPE_TEXT}, .bind = structure_bind_transform,
     .variant = CAST_TRY,
     .manual = {"json, structure",
                "A value of that structure, with NULL for what does not convert.",
                "from_json('{\"a\": \"7\"}', '{\"a\": \"INTEGER\", \"b\": \"DATE\"}')",
                "{'a': 7, 'b': NULL}"}},
    {"from_json_strict,json_transform_strict", {TYPE_JSON, TYPE_TEXT},
     .bind = structure_bind_transform, .variant = CAST_EXPLICIT,
     .manual = {"json, structure", "The same, but what is missing or does not convert is an error.",
                "from_json_strict('[1]', '[\"DOUBLE\"]')", "[1.0]"}},
    {"json narrow", {TYPE_JSON, TYPE_TEXT}, TYPE_JSON, .run = structure_narrow_rows,
     .bind = structure_bind_parse},
};
// clang-format on

const FunctionFamily json_structure_functions = {"JSON", json_structure_rows,
                                                 COUNT_OF(json_structure_rows)};
