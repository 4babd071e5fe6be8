#include "cmd/api/visit.h"

enum { ASSIGNMENTS_MAX = 1000 };

bool visit_accepts(const Visit *visit, const char *media_type) {
    Bytes list = visit->request->headers[HEADER_ACCEPT];
    for (Bytes item, name; list.size > 0;) {
        bytes_cut(&list, ',', &item);
        bytes_cut(&item, ';', &name);
        if (bytes_equal_any_case(bytes_trim(name), bytes_of(media_type))) return true;
    }
    return false;
}

const JsonNode *visit_read_object(Visit *visit) {
    Error error;
    const JsonNode *object = json_parse(visit->request->body, visit->arena, &error);
    if (json_is(object, JSON_OBJECT)) return object;
    if (object != NULL) error_set(&error, ERROR_DECODE, "it is %s", json_kind_name(object->kind));
    error_wrap(&error, "the request's body is not a JSON object");
    visit_fail(visit, CODE_BAD_REQUEST, &error);
    return NULL;
}

static void literal_append(Buffer *sql, Bytes text) {
    buffer_append_byte(sql, '\'');
    for (size_t at = 0; at < text.size; at++) {
        buffer_append_repeated(sql, text.data[at], text.data[at] == '\'' ? 2 : 1);
    }
    buffer_append_byte(sql, '\'');
}

// A property is what SET would take, under the name that SET would give it.
bool property_check(Bytes *name, const Bytes *value, Arena *arena, Error *error) {
    Buffer sql = {0};
    buffer_append_text(&sql, value == NULL ? "UNSET " : "SET ");
    literal_append(&sql, *name);
    if (value != NULL) buffer_append_byte(&sql, '=');
    if (value != NULL) literal_append(&sql, *value);
    Action action;
    bool is_sound =
        buffer_check(&sql, error) &&
        statement_bind(buffer_bytes(&sql), &(Catalog){0}, &(Outside){0}, arena, &action, error);
    if (is_sound) *name = action.name;
    buffer_release(&sql);
    return is_sound;
}

static bool assignments_read(Assignments *assignments, const JsonNode *object, bool are_properties,
                             Arena *arena, Error *error) {
    if (object == NULL || object->kind == JSON_NULL) return true;
    if (object->kind != JSON_OBJECT || object->count > ASSIGNMENTS_MAX) {
        return error_set(error, ERROR_USAGE, "%.*s must be an object of at most %d members",
                         BYTES_SHOWN(object->name), ASSIGNMENTS_MAX);
    }
    for (const JsonNode *member = object->first; member != NULL; member = member->next) {
        Bytes name = member->name;
        if (member->kind == JSON_NULL) continue;
        if ((are_properties && !property_check(&name, &member->text, arena, error)) ||
            !assignments_set(assignments, name, &member->text, arena, error)) {
            return false;
        }
    }
    return true;
}

bool visit_read_order(Visit *visit, const char *text_member, const char *properties_member,
                      Order *order) {
    const JsonNode *object = visit_read_object(visit);
    if (object == NULL) return false;
    *order = (Order){.session = {.is_read_only = visit->user != NULL && visit->user->is_read_only,
                                 .is_fenced = visit->api->settings.is_fenced},
                     .request = object};
    if (!json_get_text(json_member(object, text_member), &order->text)) {
        return visit_refuse(visit, CODE_BAD_REQUEST, "the request has no string \"%s\"",
                            text_member);
    }
    Error error;
    return (assignments_read(&order->session.properties, json_member(object, properties_member),
                             true, visit->arena, &error) &&
            assignments_read(&order->session.variables, json_member(object, "sessionVariables"),
                             false, visit->arena, &error)) ||
           visit_fail(visit, CODE_BAD_REQUEST, &error);
}

Bytes statement_first_word(Bytes statement) {
    size_t size = 0;
    while (size < statement.size && ascii_is_letter(statement.data[size])) {
        size++;
    }
    return bytes_take(statement, size);
}
