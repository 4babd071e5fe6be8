#include "json/coerce.h"

#include "base/value/connect.h"
#include "base/value/decimal.h"
#include "json/token.h"

static void json_append_as_text(Buffer *text, const JsonNode *value) {
    if (value->kind == JSON_OBJECT) {
        json_minify(text, value->source);
    } else if (value->kind == JSON_ARRAY) {
        buffer_append_byte(text, '[');
        for (const JsonNode *element = value->first; element != NULL; element = element->next) {
            if (element != value->first) buffer_append_text(text, ", ");
            json_append_as_text(text, element);
        }
        buffer_append_byte(text, ']');
    } else {
        buffer_append(text, value->text);
    }
}

static bool json_coerce_text(const JsonNode *value, Bytes *text, Arena *arena, Error *error) {
    *text = value->text;
    if (value->kind < JSON_ARRAY) return arena_keep(arena, text, error);
    Buffer buffer = {0};
    json_append_as_text(&buffer, value);
    *text = buffer_bytes(&buffer);
    bool kept = buffer_check(&buffer, error) && arena_keep(arena, text, error);
    buffer_release(&buffer);
    return kept;
}

static bool json_coerce_integer(Bytes number, TypeKind kind, int64_t *value) {
    uint64_t words[DECIMAL_WORDS_MAX];
    if (!decimal_parse(words, DECIMAL_WORDS_MAX, 0, number, ROUND_TOWARD_ZERO)) return false;
    int64_t integer = kind == TYPE_INTEGER ? (int32_t)words[0] : (int64_t)words[0];
    return (kind <= TYPE_BIGINT || decimal_to_int64(words, DECIMAL_WORDS_MAX, &integer)) &&
           connect_from_integer(kind, integer, value);
}

bool json_coerce(const JsonNode *value, Vector *vector, uint32_t row, Arena *arena, Error *error) {
    TypeKind kind = vector->type->kind;
    bool is_number = value->kind == JSON_NUMBER, fits = false;
    if (kind == TYPE_TEXT) return json_coerce_text(value, &vector->texts[row], arena, error);
    if (kind == TYPE_BOOLEAN) {
        vector->booleans[row] = value->kind == JSON_TRUE;
        fits = value->kind == JSON_TRUE || value->kind == JSON_FALSE;
    } else if (is_number && connect_is_integer(kind)) {
        fits = json_coerce_integer(value->text, kind, &vector->integers[row]);
    } else if (value->kind == JSON_STRING || (is_number && kind != TYPE_BLOB)) {
        return connect_parse(vector, row, value->text, arena, error);
    }
    return fits || error_set(error, ERROR_CONVERSION, "expected %s, but found %.*s",
                             type_name(vector->type).text, BYTES_SHOWN(value->source));
}

bool json_is_union(const Type *type) {
    Bytes prefix = BYTES(JSON_UNION_FIELD);
    for (const Field *field = type->fields;
         type->kind == TYPE_STRUCT && field < type->fields + type->field_count; field++) {
        if (!bytes_equal_any_case(bytes_take(field->name, prefix.size), prefix)) return false;
    }
    return type->field_count > 0;
}

// 0 if the type does not take the value, and 1 if it only takes its text.
static uint32_t json_union_merit(const Type *type, const JsonNode *value) {
    bool suits = false;
    switch (value->kind) {
    case JSON_NUMBER:
        if (connect_is_integer(type->kind)) return json_is_integer(value->text) ? 3 : 0;
        suits = type_is_numeric(type);
        break;
    case JSON_STRING: suits = type->layout == LAYOUT_BYTES; break;
    case JSON_ARRAY: suits = type->layout == LAYOUT_LIST; break;
    case JSON_OBJECT: suits = type->kind == TYPE_STRUCT || type->kind == TYPE_MAP; break;
    default: suits = type->kind == TYPE_BOOLEAN;
    }
    uint32_t merit = suits ? 2 : type->kind == TYPE_TEXT;
    for (const JsonNode *member = value->first; suits && member != NULL; member = member->next) {
        merit += connect_find_field(type, member->name) >= 0;
    }
    return merit;
}

int32_t json_union_choose(const Type *alternatives, const JsonNode *value) {
    int32_t chosen = -1;
    for (uint32_t at = 0, best = 0; at < alternatives->field_count; at++) {
        uint32_t merit = json_union_merit(alternatives->fields[at].type, value);
        if (merit > best) chosen = (int32_t)at;
        best = MAX(best, merit);
    }
    return chosen;
}
