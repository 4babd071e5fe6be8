// record.c: what `_key` and `_headers` make of a record's lanes. The manual has them as columns.
#include "base/hash.h"
#include "base/utf8.h"
#include "base/value/value_text.h"
#include "sql/function/families.h"

// Bytes that are not UTF-8 become what a cast to VARCHAR makes of them.
static bool record_show(Call *call, const Vector *blobs, uint32_t row, Bytes *text, Error *error) {
    *text = blobs->texts[row];
    if (utf8_is_valid(*text)) return true;
    call->text.size = 0;
    value_format(&call->text, blobs, row);
    *text = buffer_bytes(&call->text);
    return buffer_check(&call->text, error) && arena_keep(call->arena, text, error);
}

static bool record_text(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        if (!record_show(call, &call->arguments[0], row, &call->result->texts[row], error)) {
            return false;
        }
    }
    return true;
}

// Lists the last header of each name, in the order in which the names first came.
static uint32_t *record_last_headers(const Vector *names, Span *headers, Arena *arena,
                                     Error *error) {
    size_t slot_count = 2 * (size_t)headers->count + 1;
    uint32_t *kept = arena_allocate_array(arena, headers->count + slot_count, sizeof *kept, error);
    if (kept == NULL) return NULL;
    uint32_t *slots = kept + headers->count, count = 0; // A slot holds a place in `kept`, from 1.
    for (uint32_t header = headers->start; header < headers->start + headers->count; header++) {
        if (names->nulls[header]) continue;
        Bytes name = names->texts[header];
        size_t slot = (size_t)hash_of_input(name) % slot_count;
        while (slots[slot] != 0 && !bytes_equal(names->texts[kept[slots[slot] - 1]], name)) {
            slot = (slot + 1) % slot_count;
        }
        if (slots[slot] == 0) slots[slot] = ++count;
        kept[slots[slot] - 1] = header;
    }
    headers->count = count;
    return kept;
}

static bool record_headers(Call *call, Error *error) {
    const Vector *names = &call->arguments[0].children->children[0], *values = names + 1;
    FOR_SELECTED (row, call->selection) {
        Span headers = call->arguments[0].lists[row];
        const uint32_t *kept = record_last_headers(names, &headers, call->arena, error);
        if (kept == NULL ||
            !vector_start_list(call->result, row, headers.count, call->arena, error)) {
            return false;
        }
        Vector *keys = &call->result->children->children[0], *texts = keys + 1;
        for (uint32_t at = 0, entry = call->result->lists[row].start; at < headers.count;
             at++, entry++) {
            keys->texts[entry] = names->texts[kept[at]];
            texts->nulls[entry] = values->nulls[kept[at]];
            if (texts->nulls[entry]) continue;
            if (!record_show(call, values, kept[at], &texts->texts[entry], error)) return false;
        }
    }
    return true;
}

static bool record_bind_headers(Binding *binding, Error *error) {
    const Type *text = type_of(TYPE_TEXT);
    binding->result = type_map(binding->builder->arena, text, text, error);
    if (binding->result == NULL) return false;
    return binding_cast(binding, 0, lane_type(LANE_HEADERS), error);
}

static const Function record_rows[] = {
    {"record text", {TYPE_BLOB}, TYPE_TEXT, .run = record_text},
    {"record headers", {TYPE_LIST}, .run = record_headers, .bind = record_bind_headers},
};

const FunctionFamily record_functions = {"Records", record_rows, COUNT_OF(record_rows)};
