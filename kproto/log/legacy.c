#include "kproto/log/legacy.h"

#include "base/reader.h"

// A key or a value. Null has no data.
static Bytes legacy_read_field(Reader *reader) {
    int32_t size = (int32_t)reader_uint32(reader);
    return size == -1 ? (Bytes){NULL, 0} : reader_bytes(reader, (uint32_t)size);
}

static bool legacy_read_fields(const KafkaBatch *message, Bytes *key, Bytes *value, Error *error) {
    Reader reader = {.input = message->body};
    *key = legacy_read_field(&reader);
    *value = legacy_read_field(&reader);
    if (!reader.failed && reader_remaining(&reader) == 0) return true;
    return error_set(error, ERROR_DECODE, "a message of format %u is malformed", message->magic);
}

static uint64_t legacy_field_length(Bytes field) {
    return zigzag_encode(field.data == NULL ? -1 : (int64_t)field.size);
}

static size_t legacy_varint_size(uint64_t value) {
    return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static bool legacy_append_record(Buffer *records, const KafkaBatch *message, int64_t offset_delta,
                                 Error *error) {
    Bytes key, value;
    if (!legacy_read_fields(message, &key, &value, error)) return false;
    // The record's varints, each with the bytes that follow it. The first is its attributes, and
    // the last its count of headers.
    const struct {
        uint64_t number;
        Bytes bytes;
    } parts[] = {{.number = 0},
                 {.number = zigzag_encode(message->base_time_ms)},
                 {.number = zigzag_encode(offset_delta)},
                 {legacy_field_length(key), key},
                 {legacy_field_length(value), value},
                 {.number = 0}};
    size_t size = 0;
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        size += legacy_varint_size(parts[part].number) + parts[part].bytes.size;
    }
    buffer_append_varint(records, zigzag_encode((int64_t)size));
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        buffer_append_varint(records, parts[part].number);
        if (parts[part].bytes.size > 0) buffer_append(records, parts[part].bytes);
    }
    return buffer_check(records, error);
}

// Inner offsets are absolute in magic 0 and relative in magic 1. Their distances hold in both.
static bool legacy_append_inner(KafkaBatch *batch, Bytes messages, Buffer *records, Error *error) {
    int64_t first = 0, delta = 0;
    for (batch->record_count = 0; messages.size > 0; batch->record_count++) {
        KafkaBatch inner;
        if (!kafka_batch_read(&inner, messages, error)) return false;
        if (inner.magic != batch->magic || inner.compression != COMPRESSION_NONE) {
            return error_set(error, ERROR_DECODE, "a compressed message holds one of another kind");
        }
        if (batch->record_count == 0) first = inner.last_offset;
        delta = inner.last_offset - first;
        if (delta < 0 || delta > MIN(batch->last_offset, INT32_MAX)) {
            return error_set(error, ERROR_DECODE, "a compressed message has impossible offsets");
        }
        if (!legacy_append_record(records, &inner, delta, error)) return false;
        messages = bytes_drop(messages, inner.bytes.size);
    }
    batch->base_offset = batch->last_offset - delta;
    return true;
}

bool kafka_legacy_convert(KafkaBatch *batch, Decompressor *decompressor, size_t size_max,
                          Buffer *scratch, Buffer *records, Error *error) {
    KafkaBatch message = *batch;
    batch->base_time_ms = 0;
    if (message.compression == COMPRESSION_NONE) {
        return legacy_append_record(records, &message, 0, error);
    }
    Bytes key, value;
    if (!legacy_read_fields(&message, &key, &value, error)) return false;
    if (value.data == NULL) return error_set(error, ERROR_DECODE, "a compressed message is null");
    scratch->size = 0;
    return decompress(decompressor, message.compression, value, size_max, scratch, error) &&
           legacy_append_inner(batch, buffer_bytes(scratch), records, error);
}
