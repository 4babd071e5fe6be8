// The widenings that a query cannot follow.
#include "engine/input/input.h"

static bool input_add_refusal(Input *input, Refusal refusal, Error *error) {
    Refusal *refusals = arena_grow_array(&input->arena, input->refusals, input->refusal_count,
                                         sizeof refusal, error);
    if (refusals == NULL) return false;
    input->refusals = refusals;
    refusals[input->refusal_count++] = refusal;
    return true;
}

bool input_refuse(Input *input, const char *hint, Bytes record, const Error *reason, Error *error) {
    char text[ERROR_TEXT_SIZE];
    error_text(reason, text);
    Arena *arena = &input->arena;
    Refusal refusal = {arena_printf(arena, error, "%s", hint),
                       input->refusal_count < RECORD_REFUSALS_MAX ? record : BYTES(""),
                       arena_printf(arena, error, "%s", text)};
    if (refusal.hint == NULL || refusal.reason == NULL ||
        !arena_keep(arena, &refusal.record, error) || !input_add_refusal(input, refusal, error)) {
        return false;
    }
    if (input->refusal_count < REFUSALS_MAX) return true;
    Refusal rest = {NULL, BYTES(""),
                    arena_printf(arena, error,
                                 "%d other widenings have been refused, which is the limit",
                                 REFUSALS_MAX)};
    return rest.reason != NULL && input_add_refusal(input, rest, error);
}

const Refusal *input_find_refusal(const Input *input, const char *hint, Bytes record) {
    for (size_t at = 0; at < input->refusal_count; at++) {
        const Refusal *refusal = &input->refusals[at];
        if ((refusal->hint == NULL || strcmp(refusal->hint, hint) == 0) &&
            (refusal->record.size == 0 || bytes_equal(refusal->record, record))) {
            return refusal;
        }
    }
    return NULL;
}
