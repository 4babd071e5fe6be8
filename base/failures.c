#include "base/failures.h"

static const Failure *failure_create(Arena *arena, const Error *source) {
    Error ignored; // `exhausted` stands for it.
    char text[ERROR_TEXT_SIZE];
    error_text(source, text);
    Failure *failure = arena_reserve(arena, sizeof *failure, &ignored);
    const char *reason = arena_printf(arena, &ignored, "%s", text);
    const char *hint = arena_printf(arena, &ignored, "%s", source->hint);
    if (failure == NULL || reason == NULL || hint == NULL) return NULL;
    *failure = (Failure){source->code, reason, hint};
    return failure;
}

static void failures_store(Failures *failures, uint32_t row, const Failure *failure) {
    CHECK(row < failures->row_count);
    Error ignored;
    if (failures->by_row == NULL) {
        failures->by_row = arena_allocate_array(failures->arena, failures->row_count,
                                                sizeof *failures->by_row, &ignored);
    }
    if (failures->by_row == NULL || failure == NULL) {
        failures->exhausted = true;
        return;
    }
    failures->by_row[row] = failure;
    failures->count++;
}

static const Failure failure_unworded = {ERROR_CONVERSION, "", ""};

void failures_add_error(Failures *failures, uint32_t row, const Error *error) {
    if (failures_find(failures, row) != NULL) return;
    failures_store(failures, row,
                   failures->muted ? &failure_unworded : failure_create(failures->arena, error));
}

void failures_add(Failures *failures, uint32_t row, ErrorCode code, const char *format, ...) {
    if (failures_find(failures, row) != NULL) return;
    if (failures->muted) {
        failures_store(failures, row, &failure_unworded);
        return;
    }
    Error error;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&error, code, format, arguments);
    va_end(arguments);
    failures_add_error(failures, row, &error);
}

void failures_inherit(Failures *failures, uint32_t row, const Failures *from, uint32_t from_row) {
    const Failure *failure = failures_find(from, from_row);
    if (failure != NULL && failures_find(failures, row) == NULL) {
        failures_store(failures, row, failure);
    }
}

bool failures_check(const Failures *failures, Error *error) {
    return !failures->exhausted ||
           error_set(error, ERROR_MEMORY, "out of memory while noting a bad record");
}

bool failures_remove(const Failures *failures, Selection *selection, Error *error) {
    if (!failures_check(failures, error)) return false;
    if (failures->count == 0) return true;
    uint32_t *rows = arena_reserve_array(failures->arena, selection->count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection->count; at++) {
        rows[kept] = selection->rows[at];
        kept += failures->by_row[rows[kept]] == NULL;
    }
    *selection = (Selection){rows, kept};
    return true;
}
