// A value is an error code, which if it is not 0 has a reason and a hint after it; then the row.
#include "window/over/reordering.h"

Reordering reordering_empty(RowShape shape, Disk *disk) {
    return (Reordering){.shape = shape, .sorter = sorter_empty(disk)};
}

void reordering_release(Reordering *reordering) {
    sorter_clear(&reordering->sorter);
    buffer_release(&reordering->value);
}

bool reordering_add(Reordering *reordering, const Batch *batch, const Failures *failures,
                    const uint64_t *numbers, Error *error) {
    const Bytes *rows = rows_encode(reordering->shape, batch, failures->arena, error);
    if (rows == NULL || !failures_check(failures, error)) return false;
    Buffer *value = &reordering->value;
    for (uint32_t row = 0; row < batch->count; row++) {
        const Failure *failure = failures_find(failures, row);
        value->size = 0;
        buffer_append_byte(value, failure == NULL ? ERROR_NONE : (uint8_t)failure->code);
        if (failure != NULL) buffer_printf(value, "%s%c%s%c", failure->reason, 0, failure->hint, 0);
        buffer_append(value, rows[row]);
        SorterRow numbered = {BYTES(""), numbers[row], buffer_bytes(value)};
        if (!buffer_check(value, error) || !sorter_add(&reordering->sorter, numbered, error)) {
            return false;
        }
    }
    return sorter_settle(&reordering->sorter, error);
}

static void reordering_take_failure(Bytes *value, uint32_t row, Failures *failures) {
    ErrorCode code = (ErrorCode)reader_uint8(&(Reader){.input = *value});
    *value = bytes_drop(*value, 1);
    if (code == ERROR_NONE) return;
    Bytes reason, hint;
    bytes_cut(value, 0, &reason);
    bytes_cut(value, 0, &hint);
    Error failure;
    error_set(&failure, code, "%.*s", (int)reason.size, (const char *)reason.data);
    error_hint(&failure, "%.*s", (int)hint.size, (const char *)hint.data);
    failures_add_error(failures, row, &failure);
}

static bool reordering_give_read(Reordering *reordering, SorterReader *reader, ResultSink sink,
                                 Arena *arena, Error *error) {
    for (;; arena_reset(arena)) {
        uint32_t count;
        Bytes *values = sorter_reader_fill(reader, BATCH_ROWS_MAX, &count, arena, error);
        if (values == NULL || count == 0) return values != NULL;
        Failures failures = {.arena = arena, .row_count = count};
        for (uint32_t row = 0; row < count; row++) {
            reordering_take_failure(&values[row], row, &failures);
        }
        Batch batch;
        if (!rows_decode(reordering->shape, values, count, &batch, arena, error) ||
            !sink.take(sink.context, &batch, &failures, error)) {
            return false;
        }
    }
}

bool reordering_give(Reordering *reordering, ResultSink sink, Error *error) {
    SorterReader reader;
    Arena arena = {0};
    bool given = sorter_reader_open(&reader, &reordering->sorter, error) &&
                 reordering_give_read(reordering, &reader, sink, &arena, error);
    arena_release(&arena);
    sorter_reader_close(&reader);
    sorter_clear(&reordering->sorter);
    return given;
}
