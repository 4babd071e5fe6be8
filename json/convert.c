#include "json/convert.h"

#include <stdlib.h>

#include "base/key.h"
#include "base/utf8.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"
#include "json/coerce.h"
#include "json/token.h"

enum { JSON_SHOWN_CHARACTERS = 40 }; // Of a value or a name in a message.

// The way from a value back to its record, kept on the stack for the sake of messages.
typedef struct JsonPath {
    const struct JsonPath *parent; // NULL for a record's member.
    const JsonNode *value;
    bool in_array;
    uint32_t index;
} JsonPath;

static void json_append_shortened(Buffer *buffer, Bytes text) {
    Bytes shown = utf8_take(text, JSON_SHOWN_CHARACTERS);
    for (size_t at = 0; at < shown.size; at++) {
        buffer_append_byte(buffer, MAX(shown.data[at], ' '));
    }
    if (shown.size < text.size) buffer_append_text(buffer, "...");
}

static void json_append_path(Buffer *buffer, const JsonPath *path) {
    if (path->parent != NULL) json_append_path(buffer, path->parent);
    if (path->in_array) {
        buffer_printf(buffer, "[%" PRIu32 "]", path->index + 1);
        return;
    }
    if (path->parent != NULL) buffer_append_byte(buffer, '.');
    json_append_shortened(buffer, path->value->name);
}

// Sets an error that reads `field "card.tags[2]" COMPLAINT VALUE`.
static bool json_refuse(JsonConverter *converter, ErrorCode code, const JsonPath *path,
                        const char *complaint, Bytes value) {
    Buffer text = {0};
    buffer_append_text(&text, "field \"");
    json_append_path(&text, path);
    buffer_printf(&text, "\" %s", complaint);
    json_append_shortened(&text, value);
    error_set(&converter->fault, code, "%s", buffer_text(&text));
    buffer_release(&text);
    while (path->parent != NULL) {
        path = path->parent;
    }
    converter->column = path->value;
    return false;
}

static bool json_refuse_value(JsonConverter *converter, const JsonTarget *target,
                              const JsonPath *path, Bytes value) {
    Buffer complaint = {0};
    if (target->type->kind == TYPE_NULL) {
        buffer_append_text(&complaint, "was always null in the sample, but holds ");
    } else {
        buffer_printf(&complaint, "%s %s, but holds ",
                      target->declared ? "is declared as" : "was sampled as",
                      target->type->kind == TYPE_STRUCT ? "STRUCT" : type_name(target->type).text);
    }
    ErrorCode code = target->declared ? ERROR_CONVERSION : ERROR_MISFIT;
    json_refuse(converter, code, path, buffer_text(&complaint), value);
    buffer_release(&complaint);
    return false;
}

// Unescaped text lives in the tree, which the vectors outlive.
static bool json_keep(JsonConverter *converter, Bytes *text) {
    uintptr_t offset = (uintptr_t)text->data - (uintptr_t)converter->input.data;
    return offset < converter->input.size || arena_keep(converter->arena, text, &converter->fault);
}

static bool json_keep_minified(JsonConverter *converter, const JsonNode *value, Bytes *text) {
    Buffer *minified = &converter->spare;
    minified->size = 0;
    json_minify(minified, value->source);
    if (!buffer_check(minified, &converter->fault)) return false;
    *text =
        bytes_equal(value->source, buffer_bytes(minified)) ? value->source : buffer_bytes(minified);
    return json_keep(converter, text);
}

// Stores a value that would not widen the vector's type.
static bool json_store_fitting(const JsonNode *value, Vector *vector, uint32_t row) {
    int64_t time = 0;
    switch (vector->type->kind) {
    case TYPE_BOOLEAN:
        vector->booleans[row] = value->kind == JSON_TRUE;
        return value->kind == JSON_TRUE || value->kind == JSON_FALSE;
    case TYPE_BIGINT: return json_get_int64(value, &vector->integers[row]);
    case TYPE_HUGEINT:
        return value->kind == JSON_NUMBER && json_is_integer(value->text) &&
               decimal_parse(vector_words(vector, row), decimal_word_count(vector->type), 0,
                             value->text, ROUND_NEVER);
    case TYPE_DOUBLE: return json_get_double(value, &vector->doubles[row]);
    case TYPE_DATE:
        if (value->kind != JSON_STRING) return false;
        if (timestamp_parse_strictly(value->text, &time) != TIME_TEXT_DATE) return false;
        vector->integers[row] = time / DAY_US;
        return true;
    case TYPE_TIMESTAMP:
        return value->kind == JSON_STRING &&
               timestamp_parse_strictly(value->text, &vector->integers[row]) != TIME_TEXT_INVALID;
    default: return false;
    }
}

// Reads text as a cast would, but exactly. A failure's message shows `shown`.
static bool json_store_text(JsonConverter *converter, const JsonTarget *target,
                            const JsonPath *path, Bytes text, Bytes shown, Vector *vector,
                            uint32_t row) {
    if (vector->type->layout == LAYOUT_BYTES && !json_keep(converter, &text)) return false;
    if (!type_is_nested(vector->type) && vector->type->kind != TYPE_JSON) {
        if (value_parse(vector, row, text, VALUE_EXACT, converter->arena, &converter->fault)) {
            return true;
        }
        if (converter->fault.code != ERROR_CONVERSION) return false;
    }
    return json_refuse_value(converter, target, path, shown);
}

// Whether a declared type tries to read the text of a value of this kind.
static bool json_is_readable_as(JsonKind kind, const Type *type) {
    if (type->layout == LAYOUT_NONE) return false;
    if (kind == JSON_STRING || type->kind == TYPE_TEXT) return true;
    return kind == JSON_NUMBER && (type_is_numeric(type) || type->kind == TYPE_BOOLEAN);
}

static bool json_convert_scalar(JsonConverter *converter, const JsonTarget *target,
                                const JsonPath *path, Vector *vector, uint32_t row) {
    const JsonNode *value = path->value;
    TypeKind kind = target->type->kind;
    if (kind == TYPE_TEXT && value->kind == JSON_STRING) {
        vector->texts[row] = value->text;
        return json_keep(converter, &vector->texts[row]);
    }
    if (target->coerces) {
        if (json_coerce(value, vector, row, converter->arena, &converter->fault)) return true;
        return converter->fault.code == ERROR_CONVERSION &&
               json_refuse_value(converter, target, path, value->source);
    }
    bool nested = value->kind == JSON_ARRAY || value->kind == JSON_OBJECT;
    if (kind == TYPE_JSON || (kind == TYPE_TEXT && nested && target->declared)) {
        return json_keep_minified(converter, value, &vector->texts[row]);
    }
    if (json_store_fitting(value, vector, row)) return true;
    if (target->declared && json_is_readable_as(value->kind, target->type)) {
        return json_store_text(converter, target, path, value->text, value->source, vector, row);
    }
    return json_refuse_value(converter, target, path, value->source);
}

static bool json_convert(JsonConverter *converter, const JsonTarget *target, const JsonPath *path,
                         Vector *vector, uint32_t row);

static bool json_refuse_member(JsonConverter *converter, const JsonTarget *target,
                               const JsonPath *path) {
    if (target->type->field_count == TYPE_FIELDS_MAX) {
        _Static_assert(TYPE_FIELDS_MAX == 10000, "the message below names the limit");
        return json_refuse(converter, ERROR_LIMIT, path, "is past the limit of 10000 columns",
                           BYTES(""));
    }
    return json_refuse(converter, ERROR_MISFIT, path, "was not in the sample, and holds ",
                       path->value->source);
}

// Whether the query may mean a member that it has no field for. Names match in any case, so it may
// have taken this one's for a field's.
static bool json_target_misses(const JsonTarget *target, Bytes name) {
    if (target->declared) return false;
    for (uint32_t at = 0; !target->type->whole && at < target->used.count; at++) {
        if (bytes_equal_any_case(target->type->fields[target->used.rows[at]].name, name)) {
            return true;
        }
    }
    return target->type->whole;
}

// Of the members that a coercing field could take, it takes the last that has its very name, or
// else the last of all.
static void json_offer_member(JsonConverter *converter, Bytes name, const JsonNode **chosen,
                              const JsonNode *member) {
    converter->unlearnable |= *chosen != NULL;
    if (*chosen == NULL || bytes_equal(member->name, name) || !bytes_equal((*chosen)->name, name)) {
        *chosen = member;
    }
}

// Gives what feeds each field of a coercing STRUCT, or NULL if the value suits none of a union's.
static const JsonNode **json_choose_members(JsonConverter *converter, const JsonTarget *target,
                                            const JsonNode *value) {
    const Field *fields = target->type->fields;
    const JsonNode **chosen = arena_allocate_array(&converter->scratch, target->type->field_count,
                                                   sizeof *chosen, &converter->fault);
    if (chosen == NULL) return NULL;
    bool has_any = false;
    uint32_t field = JSON_NO_NAME;
    for (const JsonNode *member = value->first; member != NULL; member = member->next) {
        field = json_target_find(target, member->name, field + 1);
        if (field == JSON_NO_NAME) continue;
        has_any = true;
        json_offer_member(converter, fields[field].name, &chosen[field], member);
        uint32_t twin = target->children[field].twin;
        if (twin == JSON_NO_NAME) continue;
        converter->unlearnable = true;
        json_offer_member(converter, fields[twin].name, &chosen[twin], member);
    }
    if (target->alternatives == NULL) return chosen;
    converter->unlearnable |= target->parent == NULL;
    if (has_any) return chosen;
    int32_t alternative = json_union_choose(target->alternatives, value);
    if (alternative >= 0) chosen[alternative] = value;
    if (alternative >= 0 || (value->kind == JSON_OBJECT && value->count == 0)) return chosen;
    converter->column = value;
    error_set(&converter->fault, ERROR_CONVERSION,
              "field \"%.*s\" is a union, of which no type takes %.*s", BYTES_SHOWN(value->name),
              BYTES_SHOWN(utf8_take(value->source, JSON_SHOWN_CHARACTERS)));
    return NULL;
}

static bool json_convert_chosen_members(JsonConverter *converter, const JsonTarget *target,
                                        const JsonPath *parent, const JsonNode *object,
                                        Vector *fields, uint32_t row) {
    const JsonNode **chosen = json_choose_members(converter, target, object);
    if (chosen == NULL) return false;
    for (uint32_t at = 0; at < target->used.count; at++) {
        uint32_t field = target->used.rows[at];
        JsonPath path = {.parent = parent, .value = chosen[field]};
        if (path.value == object && parent != NULL) path = *parent;
        if (path.value == NULL) {
            vector_set_null(&fields[field], row);
        } else if (!json_convert(converter, &target->children[field], &path, &fields[field], row)) {
            return false;
        }
    }
    return true;
}

static bool json_convert_members(JsonConverter *converter, const JsonTarget *target,
                                 const JsonPath *parent, const JsonNode *object, Vector *fields,
                                 uint32_t row) {
    if (target->coerces) {
        return json_convert_chosen_members(converter, target, parent, object, fields, row);
    }
    for (uint32_t at = 0; at < target->used.count; at++) {
        fields[target->used.rows[at]].nulls[row] = JSON_ABSENT;
    }
    uint32_t field = JSON_NO_NAME;
    for (const JsonNode *member = object->first; member != NULL; member = member->next) {
        JsonPath path = {.parent = parent, .value = member};
        field = json_names_find(&target->names, member->name, field + 1);
        if (field == JSON_NO_NAME && json_target_misses(target, member->name)) {
            return json_refuse_member(converter, target, &path);
        }
        if (field == JSON_NO_NAME || fields[field].nulls == NULL) continue;
        if (fields[field].nulls[row] != JSON_ABSENT) {
            return json_refuse(converter, ERROR_DECODE, &path, "appears twice", BYTES(""));
        }
        if (!json_convert(converter, &target->children[field], &path, &fields[field], row)) {
            return false;
        }
    }
    for (uint32_t at = 0; at < target->used.count; at++) {
        Vector *used = &fields[target->used.rows[at]];
        if (used->nulls[row] == JSON_ABSENT) vector_set_null(used, row);
    }
    return true;
}

static bool json_convert_entry(JsonConverter *converter, const JsonTarget *target,
                               const JsonPath *path, Vector *entries, uint32_t row) {
    Vector *keys = &entries->children[0];
    Bytes name = path->value->name;
    return (keys->type->layout == LAYOUT_NONE ||
            json_store_text(converter, &target->children[0], path, name, name, keys, row)) &&
           json_convert(converter, &target->children[1], path, &entries->children[1], row);
}

static int json_compare_names(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

// Keys are compared as values, since "1" and "01" are the same BIGINT.
static bool json_check_keys(JsonConverter *converter, const JsonPath *path, const Vector *keys,
                            Span span) {
    if (span.count < 2 || keys->type->layout == LAYOUT_NONE) return true;
    uint32_t *rows =
        arena_reserve_array(&converter->scratch, span.count, sizeof *rows, &converter->fault);
    if (rows == NULL) return false;
    for (uint32_t at = 0; at < span.count; at++) {
        rows[at] = span.start + at;
    }
    Selection entries = {rows, span.count};
    Bytes *encoded = keys_encode(keys, NULL, 1, entries, &converter->scratch, &converter->fault);
    if (encoded == NULL) return false;
    qsort(encoded, span.count, sizeof *encoded, json_compare_names);
    for (uint32_t at = 1; at < span.count; at++) {
        if (!bytes_equal(encoded[at - 1], encoded[at])) continue;
        return json_refuse(converter, ERROR_DECODE, path, "is a MAP, but a key appears twice in ",
                           path->value->source);
    }
    return true;
}

// An array as a LIST, or an object or an array of entries as a MAP.
static bool json_convert_items(JsonConverter *converter, const JsonTarget *target,
                               const JsonPath *parent, Vector *vector, uint32_t row) {
    if (!vector_start_list(vector, row, parent->value->count, converter->arena,
                           &converter->fault)) {
        return false;
    }
    Span span = vector->lists[row];
    Vector *items = vector->children;
    JsonPath path = {parent, parent->value->first, .in_array = parent->value->kind == JSON_ARRAY};
    for (; path.value != NULL; path.value = path.value->next, path.index++) {
        uint32_t item = span.start + path.index;
        if (path.in_array ? json_convert(converter, target->children, &path, items, item)
                          : json_convert_entry(converter, target->children, &path, items, item)) {
            continue;
        }
        // No row will own these items, but code that reads all of `children` must find them sound.
        for (; item < span.start + span.count; item++) {
            vector_set_null(items, item);
        }
        return false;
    }
    return target->type->kind == TYPE_LIST ||
           json_check_keys(converter, parent, &items->children[0], span);
}

// Kafka Connect writes a map whose keys may be null as [{"key": ..., "value": ...}].
static bool json_holds_entries(const JsonNode *array) {
    for (const JsonNode *entry = array->first; entry != NULL; entry = entry->next) {
        if (json_member(entry, "key") == NULL) return false;
    }
    return array->kind == JSON_ARRAY;
}

static bool json_convert(JsonConverter *converter, const JsonTarget *target, const JsonPath *path,
                         Vector *vector, uint32_t row) {
    TypeKind kind = target->type->kind;
    const JsonNode *value = path->value;
    if (kind == TYPE_UNUSED || value->kind == JSON_NULL) {
        vector_set_null(vector, row);
        return true;
    }
    vector->nulls[row] = 0;
    if (!type_is_nested(target->type)) {
        return json_convert_scalar(converter, target, path, vector, row);
    }
    if (value->kind != (kind == TYPE_LIST ? JSON_ARRAY : JSON_OBJECT) &&
        target->alternatives == NULL &&
        !(kind == TYPE_MAP && target->coerces && json_holds_entries(value))) {
        return json_refuse_value(converter, target, path, value->source);
    }
    if (kind != TYPE_STRUCT) return json_convert_items(converter, target, path, vector, row);
    return json_convert_members(converter, target, path, value, vector->children, row);
}

bool json_convert_value(JsonConverter *converter, const JsonTarget *target, const JsonNode *value,
                        Vector *vector, uint32_t row) {
    return json_convert(converter, target, &(JsonPath){.value = value}, vector, row);
}

bool json_convert_record(JsonConverter *converter, const JsonTarget *target, const JsonNode *record,
                         Vector *columns, uint32_t row) {
    if (record->kind != JSON_OBJECT && target->alternatives == NULL) {
        return error_set(&converter->fault, ERROR_DECODE, "a record must be a JSON object, not %s",
                         json_kind_name(record->kind));
    }
    return json_convert_members(converter, target, NULL, record, columns, row);
}
