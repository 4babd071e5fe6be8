#include "sql/function/json_common.h"

#include <stdlib.h>

#include "base/value/number.h"
#include "json/write.h"

bool json_run_rows(Call *call, JsonRowFunction *function, Error *error) {
    JsonWork work = {.call = call, .scratch.budget = call->arena->budget, .error = error};
    bool sound = true;
    FOR_SELECTED (row, call->selection) {
        work.row = row;
        work.draft.size = 0;
        if (work.scratch.blocks != NULL) arena_reset(&work.scratch);
        if (function(&work)) continue;
        sound = error->code == ERROR_DECODE || error->code == ERROR_RANGE;
        if (!sound) break;
        if (error->code == ERROR_DECODE) error->code = ERROR_CONVERSION;
        call_fail_with(call, row, error);
    }
    arena_release(&work.scratch);
    buffer_release(&work.draft);
    buffer_release(&work.matches);
    return sound;
}

bool json_run_setting(Call *call, Error *error) {
    return json_run_rows(call, *(JsonRowFunction *const *)call->settings, error);
}

bool json_draft_value(JsonWork *work, const Vector *vector, uint32_t row) {
    size_t room = TEXT_BYTES_MAX - MIN(work->draft.size, TEXT_BYTES_MAX);
    if (vector_value_exceeds(vector, row, room)) {
        return error_set(work->error, ERROR_RANGE, TEXT_TOO_LONG);
    }
    json_write_value(&work->draft, vector, row);
    return true;
}

bool json_keep(JsonWork *work, Bytes valid, JsonStyle style, Bytes *kept) {
    Buffer *text = &work->call->text;
    text->size = 0;
    if (!json_restyle(text, valid, style, TEXT_BYTES_MAX)) {
        return error_set(work->error, ERROR_RANGE, "the result would be nested more than %d deep",
                         JSON_DEPTH_MAX);
    }
    if (text->size > TEXT_BYTES_MAX) return error_set(work->error, ERROR_RANGE, TEXT_TOO_LONG);
    *kept = buffer_bytes(text);
    return buffer_check(text, work->error) && arena_keep(work->call->arena, kept, work->error);
}

bool json_keep_draft(JsonWork *work) {
    return buffer_check(&work->draft, work->error) &&
           json_keep(work, buffer_bytes(&work->draft), JSON_COMPACT,
                     &work->call->result->texts[work->row]);
}

const char *json_type_name(Bytes value) {
    int64_t integer;
    uint64_t natural;
    switch (value.data[0]) {
    case '{': return "OBJECT";
    case '[': return "ARRAY";
    case '"': return "VARCHAR";
    case 'n': return "NULL";
    case 't':
    case 'f': return "BOOLEAN";
    case '-': return number_parse_int64(value, &integer) ? "BIGINT" : "DOUBLE";
    default: return number_parse_uint64(value, &natural) ? "UBIGINT" : "DOUBLE";
    }
}

void json_draft_name(Buffer *draft, Bytes name) {
    if (!bytes_end_with(buffer_bytes(draft), BYTES("{"))) buffer_append_byte(draft, ',');
    json_write_string(draft, name);
    buffer_append_byte(draft, ':');
}

static int json_compare_members(const void *left_at, const void *right_at) {
    const JsonNode *left = *(const JsonNode *const *)left_at,
                   *right = *(const JsonNode *const *)right_at;
    int order = bytes_compare(left->name, right->name);
    return order != 0 ? order
                      : (left->source.data > right->source.data) -
                            (left->source.data < right->source.data);
}

void json_members_sort(JsonNodes members) {
    qsort(members.nodes, members.count, sizeof *members.nodes, json_compare_members);
}

size_t json_members_seek(JsonNodes members, Bytes name) {
    size_t low = 0;
    for (size_t high = members.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(members.nodes[middle]->name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
