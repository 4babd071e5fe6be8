// Whether an answer of the HTTP API is the one that a case expects. Only the members that the case
// writes are compared, and a query's rows may come in any order unless it says otherwise.
#include "engine/rehearsal/compare.h"
#include "engine/rehearsal/stage.h"

#define PREFIX_TEST BYTES("|starts_with")

static bool node_fits(const JsonNode *expected, const JsonNode *actual);

static bool member_fits(const JsonNode *expected, const JsonNode *object) {
    Bytes name = expected->name;
    if (bytes_end_with(name, PREFIX_TEST)) {
        const JsonNode *text = json_find(object, bytes_take(name, name.size - PREFIX_TEST.size));
        return json_is(text, JSON_STRING) && bytes_start_with(text->text, expected->text);
    }
    const JsonNode *actual = json_find(object, name);
    return bytes_equal(name, BYTES("columns"))
               ? value_is_as_expected(expected, actual, NULL, NUMBERS_BY_VALUE)
               : node_fits(expected, actual);
}

// The parser's limit on depth bounds this.
static bool node_fits(const JsonNode *expected, const JsonNode *actual) {
    if (bytes_equal(expected->text, BYTES("{STATEMENT}"))) return json_is(actual, JSON_STRING);
    if (expected->kind < JSON_ARRAY) {
        return value_is_as_expected(expected, actual, NULL, NUMBERS_BY_VALUE);
    }
    if (!json_is(actual, expected->kind)) return false;
    bool is_array = expected->kind == JSON_ARRAY;
    if (is_array && expected->count != actual->count) return false;
    const JsonNode *other = actual->first;
    for (const JsonNode *part = expected->first; part != NULL; part = part->next) {
        if (!(is_array ? node_fits(part, other) : member_fits(part, actual))) return false;
        if (is_array) other = other->next;
    }
    return true;
}

static bool element_is_tombstone(const JsonNode *element) {
    return json_is(json_member(json_member(element, "row"), "tombstone"), JSON_TRUE);
}

static bool elements_fit(Stage *stage, const JsonNode *expected, const JsonNode *actual) {
    if (!json_is(actual, JSON_ARRAY) || expected->count != actual->count) return false;
    bool *is_taken = arena_allocate_array(&stage->arena, actual->count, sizeof(bool), &(Error){0});
    if (is_taken == NULL) return false;
    uint32_t place = 0;
    for (const JsonNode *wanted = expected->first; wanted != NULL; wanted = wanted->next, place++) {
        bool may_move = !stage->test->verifies_order && json_member(wanted, "row") != NULL;
        const JsonNode *found = actual->first;
        uint32_t at = 0;
        for (; found != NULL; found = found->next, at++) {
            if (!is_taken[at] && (may_move || at == place) && node_fits(wanted, found) &&
                element_is_tombstone(wanted) == element_is_tombstone(found)) {
                break;
            }
        }
        if (found == NULL) return false;
        is_taken[at] = true;
    }
    return true;
}

void stage_check_response(Stage *stage, const JsonNode *response, const JsonNode *actual) {
    const JsonNode *rows = json_member(response, "query"), *entity = json_member(response, "admin");
    if (json_is(rows, JSON_ARRAY) ? elements_fit(stage, rows, actual)
                                  : entity != NULL && node_fits(entity, actual)) {
        return;
    }
    const JsonNode *expected = rows != NULL ? rows : entity != NULL ? entity : response;
    buffer_append_text(&stage->reason, "a response differs\n  expected: ");
    json_minify(&stage->reason, expected->source);
    buffer_append_text(&stage->reason, "\n  actual:   ");
    json_minify(&stage->reason, actual == NULL ? BYTES("nothing") : actual->source);
    buffer_append_byte(&stage->reason, '\n');
}
