#include "json/tree.h"

#include "base/value/number.h"
#include "json/token.h"

// Past the closing quote of a valid string.
void json_minify(Buffer *buffer, Bytes valid) {
    const uint8_t *at = valid.data, *end = at + valid.size;
    const uint8_t *kept = at; // What lies between this and `at` is yet to be appended.
    while (at < end) {
        if (*at == '"') {
            at = json_skip_valid_string(at, end);
        } else if (json_is_space(*at)) {
            buffer_append(buffer, bytes_between(kept, at));
            kept = at = json_skip_space(at, end);
        } else if (*at == 'N' || *at == 'I' || (*at == '-' && at[1] == 'I')) {
            // A record's NaN or infinity is valid JSON only as a string.
            buffer_append(buffer, bytes_between(kept, at));
            kept = json_skip_non_finite(at, end);
            buffer_printf(buffer, "\"%.*s\"", BYTES_SHOWN(bytes_between(at, kept)));
            at = kept;
        } else {
            at++;
        }
    }
    buffer_append(buffer, bytes_between(kept, end));
}

const JsonNode *json_find(const JsonNode *object, Bytes name) {
    const JsonNode *member = json_is(object, JSON_OBJECT) ? object->first : NULL;
    while (member != NULL && !bytes_equal(member->name, name)) {
        member = member->next;
    }
    return member;
}

const JsonNode *json_member(const JsonNode *object, const char *name) {
    return json_find(object, bytes_of(name));
}

const JsonNode *json_element(const JsonNode *array, size_t index) {
    const JsonNode *element = json_is(array, JSON_ARRAY) ? array->first : NULL;
    for (; element != NULL && index > 0; index--) {
        element = element->next;
    }
    return element;
}

bool json_get_text(const JsonNode *string, Bytes *text) {
    if (!json_is(string, JSON_STRING)) return false;
    *text = string->text;
    return true;
}

bool json_get_int64(const JsonNode *number, int64_t *value) {
    return json_is(number, JSON_NUMBER) && number_parse_int64(number->text, value);
}

bool json_get_double(const JsonNode *number, double *value) {
    if (!json_is(number, JSON_NUMBER)) return false;
    *value = json_number_value(number->text);
    return true;
}

const char *json_kind_name(JsonKind kind) {
    static const char *const names[] = {
        [JSON_NULL] = "null",        [JSON_FALSE] = "a boolean", [JSON_TRUE] = "a boolean",
        [JSON_NUMBER] = "a number",  [JSON_STRING] = "a string", [JSON_ARRAY] = "an array",
        [JSON_OBJECT] = "an object",
    };
    return names[kind];
}
