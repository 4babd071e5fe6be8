// Comparing and merging whole documents. They are parsed into the row's scratch arena, with each
// object's members sorted beside them, so that pairing members takes no quadratic time.
#include "sql/function/json_common.h"
#include "json/token.h"

static const JsonNode *merge_parse(JsonWork *work, Bytes json) {
    return json_parse(json, &work->scratch, work->error);
}

// An object's members by name; for any other value, and for NULL, none. For want of memory it is
// empty too, and the draft has failed.
static JsonNodes merge_members(JsonWork *work, const JsonNode *object) {
    JsonNodes members = {0};
    if (object == NULL || object->kind != JSON_OBJECT) return members;
    members.nodes =
        arena_reserve_array(&work->scratch, object->count, sizeof *members.nodes, work->error);
    work->draft.failed |= members.nodes == NULL;
    if (members.nodes == NULL) return members;
    FOR_ITEMS (member, object) {
        members.nodes[members.count++] = member;
    }
    json_members_sort(members);
    return members;
}

static const JsonNode *merge_find(JsonNodes members, Bytes name) {
    size_t at = json_members_seek(members, name);
    return at < members.count && bytes_equal(members.nodes[at]->name, name) ? members.nodes[at]
                                                                            : NULL;
}

// The variant of json_merge_patch is false, and that of json_deep_merge, where null changes
// nothing, is true. Members that the patch names come last. The target may be NULL.
static void merge_patch(JsonWork *work, const JsonNode *target, const JsonNode *patch) {
    Buffer *draft = &work->draft;
    bool keeps = work->call->function->variant;
    if (patch->kind != JSON_OBJECT) {
        bool idle = keeps && patch->kind == JSON_NULL && target != NULL;
        buffer_append(draft, (idle ? target : patch)->source);
        return;
    }
    JsonNodes old = merge_members(work, target), changes = merge_members(work, patch);
    buffer_append_byte(draft, '{');
    for (const JsonNode *member = old.count > 0 ? target->first : NULL; member != NULL;
         member = member->next) {
        const JsonNode *change = merge_find(changes, member->name);
        if (change != NULL && !(keeps && change->kind == JSON_NULL)) continue;
        json_draft_name(draft, member->name);
        buffer_append(draft, member->source);
    }
    FOR_ITEMS (change, patch) {
        if (change->kind == JSON_NULL || merge_find(changes, change->name) != change) continue;
        json_draft_name(draft, change->name);
        merge_patch(work, merge_find(old, change->name), change);
    }
    buffer_append_byte(draft, '}');
}

// A NULL patch gives NULL, and any patch replaces a NULL.
static bool merge_row(JsonWork *work) {
    Vector *result = work->call->result;
    uint32_t row = work->row;
    result->nulls[row] = 1;
    for (uint32_t at = 0; at < work->call->argument_count; at++) {
        const Vector *given = &work->call->arguments[at];
        work->draft.size = 0;
        if (result->nulls[row] || given->nulls[row]) {
            if (!given->nulls[row]) buffer_append(&work->draft, given->texts[row]);
            result->nulls[row] = given->nulls[row];
        } else {
            const JsonNode *target = merge_parse(work, result->texts[row]);
            const JsonNode *patch = merge_parse(work, given->texts[row]);
            if (target == NULL || patch == NULL) return false;
            if (target->kind == JSON_OBJECT || patch->kind != JSON_OBJECT) {
                merge_patch(work, target, patch);
            } else {
                buffer_append(&work->draft, patch->source); // With its nulls, as in DuckDB.
            }
        }
        if (!json_keep_draft(work)) return false;
    }
    return true;
}

static bool merge_scalars_equal(const JsonNode *left, const JsonNode *right) {
    double ours, theirs;
    if (left->kind != JSON_NUMBER || json_is_integer(left->text) || json_is_integer(right->text)) {
        return bytes_equal(left->text, right->text);
    }
    return json_get_double(left, &ours) && json_get_double(right, &theirs) && ours == theirs;
}

static bool merge_equal(JsonWork *work, const JsonNode *left, const JsonNode *right) {
    if (!json_is(left, right->kind) || left->count != right->count) return false;
    if (left->kind < JSON_ARRAY) return merge_scalars_equal(left, right);
    JsonNodes members = merge_members(work, left);
    const JsonNode *ours = left->first;
    FOR_ITEMS (theirs, right) {
        if (!merge_equal(work, left->kind == JSON_OBJECT ? merge_find(members, theirs->name) : ours,
                         theirs)) {
            return false;
        }
        ours = ours->next;
    }
    return true;
}

// The patch that makes `to` of `from`, which may be NULL.
static void merge_difference(JsonWork *work, const JsonNode *from, const JsonNode *to) {
    Buffer *draft = &work->draft;
    if (!json_is(from, JSON_OBJECT) || to->kind != JSON_OBJECT) {
        buffer_append(draft, to->source);
        return;
    }
    JsonNodes before = merge_members(work, from), after = merge_members(work, to);
    buffer_append_byte(draft, '{');
    FOR_ITEMS (member, from) {
        if (merge_find(after, member->name) != NULL) continue;
        json_draft_name(draft, member->name);
        buffer_append_text(draft, "null");
    }
    FOR_ITEMS (member, to) {
        const JsonNode *old = merge_find(before, member->name);
        if (merge_equal(work, old, member)) continue;
        json_draft_name(draft, member->name);
        merge_difference(work, old, member);
    }
    buffer_append_byte(draft, '}');
}

static bool merge_parse_pair(JsonWork *work, const JsonNode *pair[2]) {
    for (uint32_t at = 0; at < 2; at++) {
        const Vector *given = &work->call->arguments[at];
        pair[at] =
            merge_parse(work, given->nulls[work->row] ? BYTES("null") : given->texts[work->row]);
        if (pair[at] == NULL) return false;
    }
    return true;
}

static bool merge_difference_row(JsonWork *work) {
    const JsonNode *pair[2];
    if (!merge_parse_pair(work, pair)) return false;
    merge_difference(work, pair[0], pair[1]);
    work->call->result->nulls[work->row] = work->call->arguments[1].nulls[work->row];
    return json_keep_draft(work);
}

enum { MERGE_PAIRS_MAX = 100 * 1000 * 1000 };

// Whether each of the part's items is covered by one of the value's, in any order. Any item may
// cover any other, so `pairs` counts those that were tried, and past the limit the answer is no.
static bool merge_covers(const JsonNode *value, const JsonNode *part, uint64_t *pairs) {
    if (!json_is(value, part->kind)) return false;
    if (part->kind < JSON_ARRAY) return merge_scalars_equal(value, part);
    FOR_ITEMS (wanted, part) {
        const JsonNode *item = value->first;
        for (; item != NULL; item = item->next) {
            if (++*pairs > MERGE_PAIRS_MAX) return false;
            if (bytes_equal(item->name, wanted->name) && merge_covers(item, wanted, pairs)) break;
        }
        if (item == NULL) return false;
    }
    return true;
}

static bool merge_contains(const JsonNode *value, const JsonNode *part, uint64_t *pairs) {
    FOR_ITEMS (item, value) {
        if (merge_contains(item, part, pairs)) return true;
    }
    return merge_covers(value, part, pairs);
}

static bool merge_contains_row(JsonWork *work) {
    const JsonNode *pair[2];
    if (!merge_parse_pair(work, pair)) return false;
    uint64_t pairs = 0;
    work->call->result->booleans[work->row] = merge_contains(pair[0], pair[1], &pairs);
    return pairs <= MERGE_PAIRS_MAX ||
           error_set(work->error, ERROR_RANGE, "it would compare more than %d pairs of items",
                     MERGE_PAIRS_MAX);
}

typedef enum { TIDY_SORTS, TIDY_STRIPS_NULLS } JsonTidying;

static void merge_tidy(JsonWork *work, const JsonNode *value) {
    Buffer *draft = &work->draft;
    if (value->count == 0) {
        buffer_append(draft, value->source);
        return;
    }
    bool named = value->kind == JSON_OBJECT, sorts = work->call->function->variant == TIDY_SORTS;
    JsonNodes members = merge_members(work, sorts ? value : NULL);
    size_t at = 0;
    buffer_append_byte(draft, named ? '{' : '[');
    FOR_ITEMS (written, value) {
        const JsonNode *item = at < members.count ? members.nodes[at++] : written;
        if (named && !sorts && item->kind == JSON_NULL) continue;
        if (named) json_draft_name(draft, item->name);
        if (!named && item != value->first) buffer_append_byte(draft, ',');
        merge_tidy(work, item);
    }
    buffer_append_byte(draft, named ? '}' : ']');
}

static bool merge_tidy_row(JsonWork *work) {
    const JsonNode *value = merge_parse(work, work->call->arguments[0].texts[work->row]);
    if (value != NULL) merge_tidy(work, value);
    return value != NULL && json_keep_draft(work);
}

// clang-format off
#define MERGES(keeps) {TYPE_JSON, TYPE_JSON}, TYPE_JSON, JSON_ROWS(merge_row), .variant = (keeps), \
    .variadic = true, .sees_nulls = true

static const Function json_merge_rows[] = {
    {"json_contains", {TYPE_JSON, TYPE_JSON}, TYPE_BOOLEAN, JSON_ROWS(merge_contains_row),
     .manual = {"json, part", "Whether some value within has all that the part has.",
                "json_contains('{\"a\": [1, 2, 3]}', '[3, 1]')", "true"}},
    {"json_merge_patch", MERGES(false),
     .manual = {"json, patch...", "Merges objects as RFC 7396 does: a null removes a member.",
                "json_merge_patch('{\"a\": 1}', '{\"a\": null, \"b\": 2}')", "{\"b\":2}"}},
    {"json_deep_merge", MERGES(true),
     .manual = {"json, patch...", "The same, but a null changes nothing.",
                "json_deep_merge('{\"a\": 1}', '{\"a\": null, \"b\": 2}')", "{\"a\":1,\"b\":2}"}},
    {"json_merge_patch_diff", {TYPE_JSON, TYPE_JSON}, TYPE_JSON, JSON_ROWS(merge_difference_row),
     .sees_nulls = true,
     .manual = {"before, after", "The patch that turns one into the other.",
                "json_merge_patch_diff('{\"a\": 1, \"b\": 2}', '{\"b\": 2}')", "{\"a\":null}"}},
    {"json_strip_nulls", {TYPE_JSON}, TYPE_JSON, JSON_ROWS(merge_tidy_row),
     .variant = TIDY_STRIPS_NULLS,
     .manual = {"json", "Without the members that are null.",
                "json_strip_nulls('{\"a\": null, \"b\": [null]}')", "{\"b\":[null]}"}},
    {"json_normalize", {TYPE_JSON}, TYPE_TEXT, JSON_ROWS(merge_tidy_row), .variant = TIDY_SORTS,
     .manual = {"json", "A text with the members sorted by name, so that equal values read alike.",
                "json_normalize('{\"b\": 1, \"a\": 2}')", "{\"a\":2,\"b\":1}"}},
};
// clang-format on

const FunctionFamily json_merge_functions = {"JSON", json_merge_rows, COUNT_OF(json_merge_rows)};
