#include "base/compress/intake.h"

enum { INTAKE_READ_BYTES = 64 * 1024 };

bool intake_fill(Intake *intake, size_t count, Error *error) {
    if (intake->rest.size >= count || intake->read == NULL) return true;
    Buffer *storage = &intake->storage;
    if (storage->size == 0) buffer_append_repeated(storage, 0, INTAKE_MARGIN);
    buffer_consume(storage,
                   storage->failed ? 0 : storage->size - intake->rest.size - INTAKE_MARGIN);
    size_t goal = INTAKE_MARGIN + count, end = goal + INTAKE_READ_BYTES;
    if (buffer_reserve(storage, end - storage->size) == NULL) return buffer_check(storage, error);
    while (storage->size < goal && intake->read != NULL) {
        size_t size = 0, capacity = end - storage->size;
        if (!intake->read(intake->context, storage->data + storage->size, capacity, &size, error)) {
            intake->read_failed = true;
            return false;
        }
        CHECK(size <= capacity);
        storage->size += size;
        if (size == 0) intake->read = NULL;
    }
    intake->rest = bytes_drop(buffer_bytes(storage), INTAKE_MARGIN);
    return true;
}

bool intake_take(Intake *intake, size_t count, Bytes *bytes, Error *error) {
    if (!intake_fill(intake, count, error)) return false;
    *bytes = bytes_take(intake->rest, count);
    intake_advance(intake, bytes->size);
    return bytes->size == count || compress_truncated(error);
}

bool intake_skip(Intake *intake, uint64_t count, Error *error) {
    while (count > 0) {
        Bytes bytes;
        if (!intake_take(intake, (size_t)MIN(count, INTAKE_READ_BYTES), &bytes, error)) {
            return false;
        }
        count -= bytes.size;
    }
    return true;
}

bool intake_number(Intake *intake, size_t size, uint64_t *number, Error *error) {
    Bytes bytes;
    if (!intake_take(intake, size, &bytes, error)) return false;
    *number = 0;
    memcpy(number, bytes.data, size);
    return true;
}

bool intake_skip_frame(Intake *intake, Error *error) {
    uint64_t size;
    return intake_number(intake, 4, &size, error) && intake_skip(intake, size, error);
}

bool compress_truncated(Error *error) {
    return compress_damaged("the data is truncated", error);
}

bool compress_too_large(size_t size_max, Error *error) {
    return error_set(error, ERROR_LIMIT, "it expands beyond the limit of %zu bytes", size_max);
}

bool compress_needs_dictionary(uint64_t id, Error *error) {
    error_set(error, ERROR_DECODE,
              "it needs dictionary %" PRIu64 ", and dictionaries are not supported", id);
    return error_hint(error, "compress the data without a dictionary");
}
